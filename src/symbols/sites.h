// All that is known of an address of code, worked out once and then cached.
#pragma once

#include <time.h>

#include "symbols/kernel.h"
#include "symbols/process.h"

struct site {
    struct unwind_rule rule;
    int32_t go_frame_size; // -1 outside Go's code
    uint32_t module;       // a string of `names`
    uint32_t first_frame;  // in `frames`
    uint8_t frame_count;
    uint8_t fault; // why it has no name
    bool is_root;  // a chain of frame pointers that gets this far is whole
    bool is_java;
};

struct sites {
    struct processes processes;
    struct account account;
    struct kernel_table kernel;
    bool tried_kernel;
    time_t start;
    uint64_t sample;

    struct intern_table keys;
    ARRAY(struct site) by_key;
    struct dictionary names;
    ARRAY(uint32_t) frames; // of `names`, innermost first for each site
    size_t name_bytes;
};

// `options` must outlive the sites, which must stay where they are.
void sites_init(struct sites *sites, const struct symbols_options *options);
void sites_free(struct sites *sites);

// Call it between samples. Returns true if it emptied the cache, and `names` with it.
bool sites_trim(struct sites *sites);

// The rule is left out unless it is wanted. False if nothing is mapped at the address.
bool sites_find(struct sites *sites, struct process *process, uint64_t address, bool wants_rule,
                struct site *site);

struct site sites_find_kernel(struct sites *sites, uint64_t address);

// Only the first call reads it.
const struct kernel_table *sites_load_kernel(struct sites *sites);

// Stand-ins for a frame at an address that isn't mapped, and for frames that were passed over.
struct site sites_unmapped(struct sites *sites);
struct site sites_gap(struct sites *sites);
