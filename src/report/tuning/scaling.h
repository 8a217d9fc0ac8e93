// How a command scales over cores, for people and for programs.
#pragma once

#include "expect/scaling/scaling.h"
#include "report/text/screen.h"

// Its keys are listed in docs/reference/json.md.
void report_scaling_json(FILE *out, const struct scaling *scaling);

// Warnings are left to the caller.
void report_scaling_terminal(FILE *out, const struct scaling *scaling,
                             const struct terminal *terminal);

// Whole sentences on what is behind a loss. Release them with free().
char *scaling_loss_describe(const struct scaling_run *run, const struct scaling_loss *loss);
