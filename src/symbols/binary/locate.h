// Finding the file behind a mapping, and its separate debug file. Only local files are tried.
// Each function returns a descriptor for the caller to close, or -1.
#pragma once

#include "base/text.h"
#include "symbols/binary/elf_file.h"
#include "symbols/symbols.h"

// The very file that is mapped, even if it was deleted or is in another mount namespace.
int locate_mapped_file(int32_t pid, const struct mapping *mapping);

// A copy of our own vDSO, which every 64-bit process shares.
int locate_vdso(void);

// By build id, then by .gnu_debuglink, among our files and those of the process.
// `path` is the binary's as the process sees it. `directory` may be NULL. `is_system` tells whether
// the file is one of the distribution's.
int locate_debug_file(const struct elf_file *binary, const char *path, int32_t pid,
                      const char *directory, bool *is_system);

// The file in which dwz keeps what several debug files share. `path` may be relative to `file`.
int locate_shared_debug_file(const struct elf_file *file, const char *path, struct text build_id);
