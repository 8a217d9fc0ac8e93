// The state of local_namer. naming.c finds each module's code, and local_namer.c makes frames of
// it.
#pragma once

#include "symbols/past/identity.h"
#include "symbols/unwind.h"

struct named_module {
    const struct code_module *module; // NULL until it is first needed
    enum doubt doubt;                 // why none of it can be named
    enum doubt shown;                 // why some frame wasn't

    struct binary *binary; // for a doubted module, one that has nothing
    struct jit *jit;       // NULL until it is needed, and again once it is dropped
    uint64_t shift;        // from a kernel's recorded addresses to today's
    const char *loaded_as; // a kernel module's name, once it is found in its place
};

struct naming {
    const struct code_origin *origin;
    struct dictionary *dictionary;
    struct sites sites;
    ARRAY(struct named_module) modules; // by index
    ARRAY(uint32_t) open_maps;          // modules that have a `jit`, oldest first
    struct intern_table paths;          // of binaries; gives the index in `path_owners`
    ARRAY(uint32_t) path_owners;

    // For unwinding.
    struct process process;
    uint64_t process_version;
    uint32_t generated; // the module of the process's generated code, or NO_ID
    site_list stack;
    ARRAY(uint32_t) translations; // for each frame of the sites' dictionary, ours plus one, or 0
    uint64_t stacks;
    uint64_t cut_stacks;
};

// Lives until the next call.
struct named_module *naming_find(struct naming *naming, const struct code_module *module);

// The map of a module of generated code that isn't doubted. It lives until the next call.
struct jit *naming_open_map(struct naming *naming, struct named_module *named);

void naming_explain(const struct naming *naming, const char *file, note_list *warnings);
void naming_free(struct naming *naming);
