#include "symbols/past/naming.h"

#include <string.h>

#include "base/units.h"
#include "host/file.h"

// Each takes two descriptors.
#define OPEN_MAP_LIMIT 64
#define SHOWN_MODULES 3

#define PRINT_THERE "Run corecast where it was recorded, or print it there with `perf script`."

// Each follows the names of the modules.
static const char *const EXPLANATIONS[DOUBT_COUNT] = {
    [DOUBT_MISSING] = "the files aren't on this machine, or can't be read. " PRINT_THERE
                      " `perf archive` also brings them here.",
    [DOUBT_CHANGED] = "the files here aren't the builds that were recorded. " PRINT_THERE
                      " `perf archive` also brings them here.",
    [DOUBT_UNPROVEN] = "the recording has no build ids, so nothing shows that the files here are "
                       "the same. " PRINT_THERE,
    [DOUBT_OTHER_KERNEL] =
        "this machine isn't known to run the kernel that was recorded. " PRINT_THERE,
    [DOUBT_HIDDEN_KERNEL] = "the kernel hides its addresses. Record and read it as root, with the "
                            "sysctl kernel.kptr_restrict below 2.",
    [DOUBT_STRIPPED] =
        "their symbols were stripped. Install the debug package (libc6-dbg for libc, "
        "otherwise NAME-dbgsym or NAME-debuginfo).",
    [DOUBT_UNREADABLE] = "the files are damaged, 32-bit, or for another architecture. Print the "
                         "recording with `perf script`.",
    [DOUBT_NO_MAP] = "the code was made at run time, and no map of that process lists it. Have the "
                     "runtime write /tmp/perf-PID.map, and read the recording on that machine "
                     "before it restarts.",
    [DOUBT_UNTRUSTED_MAP] = "the map was ignored. It must be a readable, regular file with one "
                            "link, owned by the process's user, or by you once that has ended, or "
                            "by root.",
};

static void acquire(struct naming *naming, struct named_module *named, struct mapping mapping)
{
    named->binary = binaries_acquire(&naming->sites.processes.binaries, NO_PROCESS, &mapping);
}

static enum doubt find_file(struct naming *naming, struct named_module *named)
{
    char *path = NULL;
    struct stat status;
    enum doubt doubt = identity_find_file(naming->origin, named->module, &path, &status);
    if (doubt == DOUBT_NONE) {
        acquire(naming, named,
                (struct mapping){.device = status.st_dev, .inode = status.st_ino, .path = path});
    }
    free(path);
    return doubt;
}

static enum doubt find_kernel(struct naming *naming, struct named_module *named)
{
    enum doubt doubt = identity_check_kernel(naming->origin, named->module);
    if (doubt != DOUBT_NONE) {
        return doubt;
    }
    return identity_place_kernel(sites_load_kernel(&naming->sites), named->module, &named->shift);
}

struct jit *naming_open_map(struct naming *naming, struct named_module *named)
{
    if (named->jit != NULL) {
        return named->jit;
    }
    if (naming->open_maps.count == OPEN_MAP_LIMIT) {
        struct named_module *oldest = &naming->modules.items[naming->open_maps.items[0]];
        jit_free(oldest->jit);
        oldest->jit = NULL;
        memmove(naming->open_maps.items, naming->open_maps.items + 1,
                --naming->open_maps.count * sizeof(uint32_t));
    }
    named->jit =
        jit_new(named->module->pid, RUNTIME_OTHER, false, identity_find_boot(naming->origin));
    named->jit->serial = ++naming->sites.processes.binaries.serial;
    ARRAY_PUSH(naming->open_maps, named->module->index);
    return named->jit;
}

static enum doubt find_map(struct naming *naming, struct named_module *named)
{
    if (identity_find_boot(naming->origin) == 0) {
        return DOUBT_NO_MAP;
    }
    // A process that has the id now, and started after the recording, is another.
    time_t started = naming_open_map(naming, named)->source.started;
    bool is_later = naming->origin->ended > 0 && started > naming->origin->ended / SECOND;
    return is_later ? DOUBT_NO_MAP : DOUBT_NONE;
}

static enum doubt find_code(struct naming *naming, struct named_module *named)
{
    switch (named->module->kind) {
    case CODE_FILE:
        return find_file(naming, named);
    case CODE_VDSO:
        named->doubt = identity_check_vdso(naming->origin, named->module);
        if (named->doubt == DOUBT_NONE) {
            acquire(naming, named, (struct mapping){.path = "[vdso]"});
        }
        return named->doubt;
    case CODE_GENERATED:
        return find_map(naming, named);
    default:
        return find_kernel(naming, named);
    }
}

struct named_module *naming_find(struct naming *naming, const struct code_module *module)
{
    while (naming->modules.count <= module->index) {
        ARRAY_PUSH(naming->modules, (struct named_module){0});
    }
    struct named_module *named = &naming->modules.items[module->index];
    if (named->module != NULL) {
        return named;
    }
    named->module = module;
    named->doubt = find_code(naming, named);
    if (named->doubt != DOUBT_NONE) {
        // Its path only has to tell it from the others: the unwinder gives no more of a frame.
        named->binary = NEW(struct binary, 1);
        *named->binary = (struct binary){
            .path = memory_format("%u", module->index),
            .serial = ++naming->sites.processes.binaries.serial,
            .descriptor = -1,
            .fault = FAULT_UNREACHABLE,
        };
    }
    if (named->binary != NULL &&
        intern_add_text(&naming->paths, named->binary->path) == naming->path_owners.count) {
        ARRAY_PUSH(naming->path_owners, module->index);
    }
    return named;
}

// "nginx, libssl.so.3, libz.so.1 and others", or NULL for none.
static char *list_modules(const struct naming *naming, enum doubt doubt)
{
    struct intern_table listed = {0};
    char *list = NULL;
    ARRAY_EACH (named, naming->modules) {
        size_t count = listed.entries.count;
        if (named->shown != doubt || count > SHOWN_MODULES) {
            continue;
        }
        const char *name = file_base_name(named->module->path);
        if (intern_add_text(&listed, name) == count) {
            const char *joint = count == SHOWN_MODULES ? " and " : ", ";
            char *longer = memory_format("%s%s%s", count > 0 ? list : "", count > 0 ? joint : "",
                                         count == SHOWN_MODULES ? "others" : name);
            free(list);
            list = longer;
        }
    }
    intern_free(&listed);
    return list;
}

void naming_explain(const struct naming *naming, const char *file, note_list *warnings)
{
    for (enum doubt doubt = DOUBT_MISSING; doubt < DOUBT_COUNT; doubt++) {
        char *modules = list_modules(naming, doubt);
        if (modules != NULL) {
            notes_add(warnings, "%s: frames in %s have no name: %s", file, modules,
                      EXPLANATIONS[doubt]);
        }
        free(modules);
    }
    if (naming->cut_stacks * 200 > naming->stacks) {
        notes_add(warnings,
                  "%s: %.1f%% of stacks are cut off, as they are deeper than the part that was "
                  "copied or pass through code without unwinding rules. Record with a larger "
                  "copy, as in `--call-graph dwarf,32768`.",
                  file, 100 * (double)naming->cut_stacks / (double)naming->stacks);
    }
}

void naming_free(struct naming *naming)
{
    ARRAY_EACH (named, naming->modules) {
        jit_free(named->jit);
        if (named->doubt != DOUBT_NONE) {
            free(named->binary->path);
            free(named->binary);
        }
    }
    sites_free(&naming->sites);
    ARRAY_FREE(naming->modules);
    ARRAY_FREE(naming->open_maps);
    intern_free(&naming->paths);
    ARRAY_FREE(naming->path_owners);
    ARRAY_FREE(naming->process.regions);
    ARRAY_FREE(naming->stack);
    ARRAY_FREE(naming->translations);
    free(naming);
}
