// Makes text from the input safe to show. Each function takes any bytes.
#pragma once

#include <stdio.h>

// The text with control characters, direction overrides and bytes that aren't UTF-8 spelled out,
// as in "\x1b" and "\u202e". Release it with free().
char *escape_controls(const char *text);

// Writes the text for an HTML element or a quoted attribute, with controls spelled out too.
void escape_write_html(FILE *out, const char *text);

// Writes the text as one quoted cell, which a spreadsheet shows and never runs.
void escape_write_csv(FILE *out, const char *text);

// Like escape_controls(), with the middle replaced by "..." if it takes more than `columns`.
// Both ends stay, since routes and function names differ mostly at the end.
char *escape_shortened(const char *text, size_t columns);
