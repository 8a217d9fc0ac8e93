// An open ELF file for this machine's architecture. libelf reads only the parts that are asked for.
#pragma once

#include <gelf.h>
#include <stdbool.h>
#include <stdint.h>

struct elf_file {
    int descriptor;
    Elf *elf; // NULL when closed
    uint64_t size;
};

enum elf_status {
    ELF_OPENED,
    ELF_DAMAGED,
    ELF_FOREIGN, // such as 32-bit
};

// Borrows the descriptor, which must stay open until the file is closed.
enum elf_status elf_file_open(struct elf_file *file, int descriptor);
void elf_file_close(struct elf_file *file);

// These find only sections that have bytes in the file, and return NULL otherwise.
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header);
Elf_Scn *elf_file_section_at(const struct elf_file *file, size_t index, GElf_Shdr *header);

// Empty for a section without bytes or without a name. It lives until the file is closed.
const char *elf_file_name_section(const struct elf_file *file, Elf_Scn *section, GElf_Shdr *header);

// Reads what the loader would put at `address`, and returns how many bytes there were.
size_t elf_file_read(const struct elf_file *file, uint64_t address, void *buffer, size_t size);
