// Reads a store's block as the stores' reads would.
#pragma once

#include "base/text.h"

// Returns whether it opened.
bool bundle_read_all(struct text bytes);
