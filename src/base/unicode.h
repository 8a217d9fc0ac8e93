// Tells UTF-8 from other bytes, and writes it.
#pragma once

#include "base/bytes.h"

// The length of the character that the text starts with, or 0 if it is NUL or malformed.
size_t unicode_character_length(struct text text);

bool unicode_is_valid(struct text text);

// A copy with U+FFFD for each byte that is NUL or malformed. Release it with free().
char *unicode_repair(struct text text);

// Takes a code point of up to 21 bits. A surrogate is written as any other, which isn't valid.
void unicode_append(byte_list *bytes, uint32_t character);
