// What a forecast says of the recorded runtime at a size. The caller frees the text, which is NULL
// when there is nothing to say.
#pragma once

#include "forecast/restart.h"

// The collector and the threads that it would start with.
char *restart_choice_text(const struct forecast *forecast, const struct candidate *size);
