// The files that a command is given to read.
#pragma once

#include "options/flags.h"

// Fails if there are none, or if standard input is named twice.
bool operands_check(const char *command, const word_list *paths, struct error *error);
