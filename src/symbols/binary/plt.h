// The stubs through which a binary calls into its libraries. They have no symbols of their own.
#pragma once

#include "symbols/binary/elf_file.h"

// False outside the stubs. Otherwise `target` becomes the mangled name of the function that the
// stub jumps to, for the caller to free, or NULL if it has none.
bool plt_find(const struct elf_file *file, uint64_t address, char **target);
