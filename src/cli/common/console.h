// Messages on stderr. What they quote is escaped, so the input can't drive the terminal.
#pragma once

#include <stdio.h>

#include "base/error.h"

// Whether the stream is a terminal that can move its cursor.
bool console_is_interactive(FILE *stream);

// The same, unless NO_COLOR is set.
bool console_has_colour(FILE *stream);

// The terminal's width, or 0 if the stream isn't one.
int console_columns(FILE *stream);

void console_error(const struct error *error);
void console_warnings(const note_list *warnings);
void console_note(const char *label, const char *text);

// Fails if anything printed on stdout so far didn't arrive.
bool console_flush(struct error *error);
