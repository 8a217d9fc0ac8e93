// A machine's split between processes, for people and for programs.
#pragma once

#include "report/text/screen.h"
#include "runtime/plan/plan.h"

// Its keys are listed in docs/reference/json.md.
void report_plan_json(FILE *out, const struct plan *plan);

// Warnings are left to the caller.
void report_plan_terminal(FILE *out, const struct plan *plan, const struct terminal *terminal);
