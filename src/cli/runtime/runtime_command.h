// The actions of `corecast runtime`. Each has a file of its own, and a row in runtime_command.c.
#pragma once

#include "cli/command.h"

extern const struct command runtime_plan_command;
extern const struct command runtime_explain_command;
extern const struct command runtime_audit_command;
