// What a runtime makes of its settings, for people and for programs.
#pragma once

#include <jansson.h>

#include "report/text/screen.h"
#include "runtime/rules.h"

// A new reference. Its keys are listed in docs/reference/json.md.
json_t *report_explanation_document(const struct runtime_process *process,
                                    const struct runtime_outcome *outcome,
                                    const note_list *warnings);

// Warnings are left to the caller.
void report_explanation_terminal(FILE *out, const struct runtime_process *process,
                                 const struct runtime_outcome *outcome,
                                 const struct terminal *terminal);
