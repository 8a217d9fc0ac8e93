// The functions that use the most, for people and for programs.
#pragma once

#include <jansson.h>

#include "query/top.h"
#include "report/text/screen.h"

json_t *report_top_document(const struct top *top, const note_list *warnings); // a new reference

// Names are shortened only to fit a terminal of known width.
void report_top_terminal(FILE *out, const struct top *top, const struct terminal *terminal);
