// What is expected of a loop nest, for people and for programs.
#pragma once

#include <jansson.h>

#include "expect/expectation.h"
#include "report/text/screen.h"

// A new reference. Its keys are listed in docs/reference/json.md.
json_t *report_expectation_document(const struct expectation *expectation,
                                    const note_list *warnings);

// Warnings are left to the caller. A measurement that follows gives its own advice.
void report_expectation_terminal(struct screen *screen, const struct expectation *expectation,
                                 bool with_advice);
