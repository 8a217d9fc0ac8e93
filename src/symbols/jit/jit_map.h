// The names that a runtime writes for its compiled code, as lines of "START SIZE NAME".
// Each takes 16 bytes: the name stays in the file.
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

#include "symbols/place.h"

struct jit_entry {
    uint64_t start;
    uint32_t size;
    uint32_t line; // its offset in the file, so a later line has a greater one
};

enum jit_status {
    JIT_MISSING,
    JIT_UNTRUSTED,
    JIT_READ,
};

// Start one with jit_map_init().
struct jit_map {
    ARRAY(struct jit_entry) entries; // in order, and apart
    enum jit_status status;
    int descriptor;
    struct stat seen;    // the file when it was last read
    uint64_t consumed;   // up to the end of the last whole line
    uint32_t generation; // changes when the file is rewritten, and lines with it
    uint64_t damaged_lines;
    bool overflowed;
};

// Where a process keeps its map, and what makes a file there its own.
struct jit_source {
    int directory; // its /tmp
    int32_t pid;   // as it sees itself
    uid_t user;
    time_t started; // an older file was left by an earlier process
    bool rewrites;  // it replaces the whole file each time, and doesn't append
};

void jit_map_init(struct jit_map *map);
void jit_map_free(struct jit_map *map); // leaves it as it was after jit_map_init()

// Reads what is new. Where code overlaps, the later line holds.
void jit_map_update(struct jit_map *map, const struct jit_source *source);

// NULL if no line covers the address. The entry lives until the next update.
const struct jit_entry *jit_map_find(const struct jit_map *map, uint64_t address);

// Adds the entry's function under one name for all its tiers, unless its line has changed since.
void jit_map_name(const struct jit_map *map, const struct jit_entry *entry, place_list *places);
