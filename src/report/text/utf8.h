// UTF-8, as far as showing it needs. Nothing here depends on the locale.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define UTF8_INVALID UINT32_MAX

// Reads one character and moves `*text` past it. A byte that starts none gives UTF8_INVALID.
uint32_t utf8_next(const char **text);

// The terminal columns that the first `size` bytes take.
size_t utf8_columns(const char *text, size_t size);

// How many bytes of the text fit in `columns`, in whole characters.
size_t utf8_fit(const char *text, size_t columns);
