// The executables and libraries that are mapped. Each is opened as soon as it is heard of, since it
// may be gone later, but a table is read only when an address needs it.
#pragma once

#include <sys/stat.h>

#include "symbols/account.h"
#include "symbols/binary/cfi.h"
#include "symbols/binary/functions.h"
#include "symbols/binary/go_table.h"
#include "symbols/binary/lines.h"
#include "symbols/symbols.h"

// What has been read from a binary. It can be dropped, and read again.
struct binary_tables {
    struct elf_file file;
    struct elf_file debug_file;
    struct go_table go;
    struct function_table functions;
    struct lines *lines;
    Dwarf_CFI *rules;
    uint64_t size; // about how much memory they take
    uint64_t dwarf_size;
    bool debug_file_is_system;
    bool tried_debug_file;
    bool tried_functions;
    bool tried_lines;
    bool tried_rules;
};

struct binary {
    char *path;
    uint64_t device;
    uint64_t inode;
    uint32_t serial;   // never reused
    uint32_t mappings; // how many refer to it
    uint64_t last_use;
    int descriptor;
    struct stat status;
    enum fault fault; // why it can't be read
    bool is_outdated; // the file has been written over since
    struct binary_tables *tables;
};

struct binaries {
    ARRAY(struct binary *) all;
    struct symbols_options options;
    struct account *account;
    uint32_t serial;
    uint64_t clock;
    bool has_grown;
};

// The binary behind a mapping, with one more reference counted in `mappings`.
struct binary *binaries_acquire(struct binaries *binaries, int32_t pid,
                                const struct mapping *mapping);

// Lets go of the least recently used until descriptors and memory are within bounds.
void binaries_trim(struct binaries *binaries);
void binaries_free(struct binaries *binaries);

// Makes the binary ready for the functions below, which work on what they can. `mapping` lets it be
// found again. Returns the binary's own address for a process's.
uint64_t binary_prepare(struct binaries *binaries, struct binary *binary, int32_t pid,
                        const struct mapping *mapping, uint64_t address);

// Returns why, if it adds nothing.
enum fault binary_name(struct binaries *binaries, struct binary *binary, int32_t pid,
                       uint64_t address, place_list *places);

struct unwind_rule binary_rule(struct binaries *binaries, struct binary *binary, int32_t pid,
                               uint64_t address);

// Used by the list.
void binary_open(struct binary *binary, int32_t pid, const struct mapping *mapping);
void binary_close(struct binary *binary);
