// A machine's roofs, for people and for programs.
#pragma once

#include <jansson.h>

#include "expect/machine.h"
#include "report/text/screen.h"

// A new reference. Its keys are listed in docs/reference/json.md.
json_t *report_machine_document(const struct machine *machine, const note_list *warnings);

// Warnings are left to the caller.
void report_machine_terminal(FILE *out, const struct machine *machine,
                             const struct terminal *terminal);
