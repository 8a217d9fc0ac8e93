// A plan's files on disk. Nothing that exists is ever replaced.
#pragma once

#include "runtime/plan/plan.h"

// Fills FOLDER/process-1 and so on, and makes FOLDER if need be. On failure it leaves nothing new.
bool plan_folder_write(const char *folder, const struct plan *plan, struct error *error);
