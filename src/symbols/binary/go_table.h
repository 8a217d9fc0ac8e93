// Go's own table of functions, lines and inlined calls (pclntab), which stripping leaves in.
// It is searched in the file, so it takes no memory. The formats are those of Go 1.18 and later.
#pragma once

#include "symbols/binary/elf_file.h"
#include "symbols/place.h"

// All zeroes is a table that covers nothing.
struct go_table {
    const struct elf_file *file;
    uint32_t function_count;
    uint32_t instruction_size;
    bool has_start_lines; // from Go 1.20

    // Addresses.
    uint64_t text;
    uint64_t function_data; // 0 if it wasn't found, which loses only the inlined calls
    uint64_t names;
    uint64_t units;
    uint64_t files;
    uint64_t values;
    uint64_t functions;
};

// False if the file has no such table. The file must outlive the table.
bool go_table_load(struct go_table *table, const struct elf_file *file);

// Adds nothing for an address outside Go's code. Without `lines`, it adds only the function.
void go_table_find(const struct go_table *table, uint64_t address, bool lines, place_list *places);

// How far the stack has grown since the function was entered, or -1 outside Go's code.
int32_t go_table_frame_size(const struct go_table *table, uint64_t address);
