// A forecast beside what was measured, for people and for programs.
#pragma once

#include "forecast/verification.h"
#include "report/text/screen.h"

// One JSON document. Its keys are listed in docs/reference/json.md.
void report_verification_json(FILE *out, const struct verification *verification);

// Warnings are left to the caller.
void report_verification_terminal(FILE *out, const struct verification *verification,
                                  const struct terminal *terminal);
