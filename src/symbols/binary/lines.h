// Files, lines and inlined calls from DWARF. A unit is indexed when an address first falls in it.
#pragma once

#include <elfutils/libdw.h>

#include "symbols/binary/elf_file.h"
#include "symbols/place.h"

struct lines;

// The memory that the file's DWARF takes once it is unpacked, or 0 if it has none.
uint64_t lines_measure(const struct elf_file *file);

// Sets `size` to that measure, with the part that dwz moved to another file. NULL if that is more
// than `room`, or if the DWARF is damaged or incomplete. The file must outlive the result.
struct lines *lines_new(const struct elf_file *file, uint64_t room, uint64_t *size);
void lines_free(struct lines *lines); // accepts NULL

// Adds nothing for an address that the DWARF doesn't cover.
void lines_find(struct lines *lines, uint64_t address, place_list *places);

// The rules of .debug_frame, or NULL. They live as long as `lines`.
Dwarf_CFI *lines_rules(const struct lines *lines);
