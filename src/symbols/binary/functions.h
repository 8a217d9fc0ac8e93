// The functions of an ELF symbol table, by address. Each takes 12 bytes: names stay in the file.
#pragma once

#include "base/array.h"
#include "symbols/binary/elf_file.h"

struct function_entry {
    uint32_t start; // from `base`
    uint32_t size;
    uint32_t name; // from `names`
};

// All zeroes is an empty table.
struct function_table {
    ARRAY(struct function_entry) entries;
    uint64_t base;
    uint64_t names; // the string table's offset in the file
    int descriptor;
};

// Reads ".symtab" or ".dynsym". False if it is missing or has no functions. No code lies below
// `base`. The file must outlive the table.
bool function_table_load(struct function_table *table, const struct elf_file *file,
                         const char *section, uint64_t base);
void function_table_free(struct function_table *table);

// Where a function is only a jump to nameless code, gives that code its name too.
void function_table_follow_jumps(struct function_table *table, const struct elf_file *file);

// The symbol that covers `address`, still mangled, or NULL. Release it with free().
char *function_table_find(const struct function_table *table, uint64_t address);
