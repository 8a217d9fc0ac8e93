// Functions over time, for people and for programs.
#pragma once

#include <jansson.h>

#include "range/history.h"
#include "report/text/screen.h"

// Returns a new reference.
json_t *report_history_document(const struct history *history, const note_list *warnings);

// A table for each function, without the steps that have no profiles.
void report_history_terminal(FILE *out, const struct history *history,
                             const struct terminal *terminal);
