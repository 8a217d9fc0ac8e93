// Base64 as protobuf's JSON has it: in either alphabet, with or without padding.
#pragma once

#include "base/bytes.h"

// 0 to 63, or -1 for what is in neither alphabet.
int base64_value(char character);

// Adds to `bytes`. After a failure they may have a part.
bool base64_decode(struct text text, byte_list *bytes);
