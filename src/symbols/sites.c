#include "symbols/sites.h"

#include "base/text.h"
#include "host/file.h"
#include "symbols/demangle.h"

enum {
    // Together about 7 MB. Hot addresses are soon back after the cache is emptied.
    SITE_LIMIT = 24 * 1024,
    NAME_BYTES_LIMIT = 4 * 1024 * 1024,
    NAME_OVERHEAD = 56,
};

enum site_kind {
    SITE_NAMED,
    SITE_UNWOUND,
    SITE_KERNEL,
    SITE_COMPILED,
    SITE_UNLISTED,
    SITE_UNMAPPED,
    SITE_GAP,
};

struct site_key {
    uint32_t kind;
    uint32_t owner; // the serial of a binary or a JIT map
    uint64_t place;
};

void sites_init(struct sites *sites, const struct symbols_options *options)
{
    *sites = (struct sites){.start = time(NULL)};
    sites->processes.binaries.options = *options;
    sites->tried_kernel = options->no_kernel_names;
    sites->processes.binaries.account = &sites->account;
    dictionary_init(&sites->names);
}

static void free_cache(struct sites *sites)
{
    intern_free(&sites->keys);
    dictionary_free(&sites->names);
    ARRAY_FREE(sites->by_key);
    ARRAY_FREE(sites->frames);
    sites->name_bytes = 0;
}

void sites_free(struct sites *sites)
{
    free_cache(sites);
    processes_free(&sites->processes);
    kernel_table_free(&sites->kernel);
    account_free(&sites->account);
}

bool sites_trim(struct sites *sites)
{
    sites->sample++;
    processes_trim(&sites->processes);
    binaries_trim(&sites->processes.binaries);
    if (sites->by_key.count < SITE_LIMIT && sites->name_bytes < NAME_BYTES_LIMIT) {
        return false;
    }
    free_cache(sites);
    dictionary_init(&sites->names);
    return true;
}

static bool recall(const struct sites *sites, struct site_key key, struct site *site)
{
    uint32_t id = intern_find(&sites->keys, &key, sizeof key);
    if (id >= sites->by_key.count) {
        *site = (struct site){.go_frame_size = -1};
        return false;
    }
    *site = sites->by_key.items[id];
    return true;
}

static uint32_t add_string(struct sites *sites, const char *string)
{
    size_t known = sites->names.strings.entries.count;
    uint32_t id = dictionary_add_string(&sites->names, string, strlen(string));
    sites->name_bytes += id >= known ? strlen(string) + NAME_OVERHEAD : 0;
    return id;
}

// Gives the site its frames, and frees `places`.
static void remember(struct sites *sites, struct site_key key, struct site *site,
                     const char *module, place_list *places)
{
    if (places->count == 0) {
        ARRAY_PUSH(*places, (struct place){0});
    }
    site->module = add_string(sites, module);
    site->first_frame = sites->frames.count;
    site->frame_count = places->count;
    ARRAY_EACH (place, *places) {
        struct frame frame = {
            .function = add_string(sites, place->function != NULL ? place->function : "[unknown]"),
            .file = place->file != NULL ? add_string(sites, place->file) : 0,
            .module = site->module,
            .line = place->line,
            .inlined = place != &ARRAY_LAST(*places),
        };
        size_t known = sites->names.frames.entries.count;
        ARRAY_PUSH(sites->frames, dictionary_add_frame(&sites->names, &frame));
        sites->name_bytes += ARRAY_LAST(sites->frames) >= known ? NAME_OVERHEAD : sizeof(uint32_t);
    }
    places_free(places);
    intern_add(&sites->keys, &key, sizeof key);
    ARRAY_PUSH(sites->by_key, *site);
}

static void add_function(place_list *places, const char *name)
{
    ARRAY_PUSH(*places, (struct place){.function = memory_format("%s", name)});
}

// The C library starts each thread, and may keep no frame pointer while it does.
static bool is_root(const place_list *places, const char *module)
{
    static const char *const roots[] = {
        "main",   "_start", "_dl_start", "_dl_start_user", "start_thread", "__libc_start_call_main",
        "clone3", "clone",
    };
    const char *name = places->count > 0 ? ARRAY_LAST(*places).function : NULL;
    if (name == NULL) {
        return text_starts_with(text_of(module), "libc.so") ||
               text_starts_with(text_of(module), "ld-");
    }
    for (size_t index = 0; index < COUNT_OF(roots); index++) {
        if (strcmp(name, roots[index]) == 0) {
            return true;
        }
    }
    return false;
}

static void find_in_binary(struct sites *sites, int32_t pid, const struct region *region,
                           uint64_t address, bool wants_rule, struct site *site)
{
    struct binaries *binaries = &sites->processes.binaries;
    struct binary *binary = region->binary;
    struct site_key key = {wants_rule ? SITE_UNWOUND : SITE_NAMED, binary->serial,
                           address - region->start + region->offset};
    if (recall(sites, key, site)) {
        return;
    }
    struct mapping mapping = {region->start,  region->end - region->start,
                              region->offset, binary->device,
                              binary->inode,  binary->path};
    uint64_t own_address = binary_prepare(binaries, binary, pid, &mapping, address);
    if (binary->tables != NULL) {
        site->go_frame_size = go_table_frame_size(&binary->tables->go, own_address);
    }
    if (wants_rule && site->go_frame_size < 0) {
        site->rule = binary_rule(binaries, binary, pid, own_address);
    }
    place_list places = {0};
    if (site->rule.kind == RULE_SIGNAL) {
        add_function(&places, "[signal]");
    } else {
        site->fault = binary_name(binaries, binary, pid, own_address, &places);
    }
    site->is_root = site->go_frame_size >= 0 || is_root(&places, file_base_name(binary->path));
    remember(sites, key, site, binary->path, &places);
}

static void find_in_jit(struct sites *sites, struct process *process, const struct region *region,
                        uint64_t address, struct site *site)
{
    static const char *const modules[] = {
        [RUNTIME_OTHER] = "[jit]",
        [RUNTIME_NODE] = "[javascript]",
        [RUNTIME_JVM] = "[java]",
        [RUNTIME_DOTNET] = "[dotnet]",
    };
    struct binaries *binaries = &sites->processes.binaries;
    if (process->jit == NULL) {
        process->jit =
            jit_new(process->pid, process->runtime, binaries->options.ask_jvms, sites->start);
        process->jit->serial = ++binaries->serial;
        if (process->jit->skips_callers) {
            account_add(&sites->account, FAULT_SKIPPED_CALLERS, modules[RUNTIME_JVM]);
        }
    }
    struct jit *jit = process->jit;
    const struct jit_entry *entry = jit_find(jit, address, sites->sample, &sites->account);
    enum fault fault = region->is_precompiled ? FAULT_PRECOMPILED : jit_fault(jit);
    struct site_key key = {SITE_UNLISTED, jit->runtime, fault};
    if (entry != NULL) {
        key = (struct site_key){SITE_COMPILED, jit->serial,
                                (uint64_t)jit->map.generation << 32 | entry->line};
    }
    if (recall(sites, key, site)) {
        return;
    }
    place_list places = {0};
    if (entry != NULL) {
        jit_map_name(&jit->map, entry, &places);
    }
    site->fault = places.count > 0 ? FAULT_NONE : fault;
    site->is_java = jit->runtime == RUNTIME_JVM;
    remember(sites, key, site, modules[jit->runtime], &places);
}

// V8's builtins are part of Node's binary. Where that is stripped, the JIT map still names them.
static void name_builtin(struct sites *sites, struct process *process, const struct region *region,
                         uint64_t address, struct site *site)
{
    struct site listed;
    find_in_jit(sites, process, region, address, &listed);
    if (listed.fault == FAULT_NONE) {
        site->first_frame = listed.first_frame;
        site->frame_count = listed.frame_count;
        site->fault = FAULT_NONE;
    }
}

bool sites_find(struct sites *sites, struct process *process, uint64_t address, bool wants_rule,
                struct site *site)
{
    const struct region *region = process_find(process, address);
    if (region != NULL && region->binary != NULL) {
        find_in_binary(sites, process->pid, region, address, wants_rule, site);
        if (site->fault == FAULT_STRIPPED && process->runtime == RUNTIME_NODE) {
            name_builtin(sites, process, region, address, site);
        }
    } else if (region != NULL) {
        find_in_jit(sites, process, region, address, site);
    }
    return region != NULL;
}

const struct kernel_table *sites_load_kernel(struct sites *sites)
{
    if (!sites->tried_kernel) {
        sites->tried_kernel = true;
        kernel_table_load(&sites->kernel, "/proc/kallsyms");
    }
    return &sites->kernel;
}

struct site sites_find_kernel(struct sites *sites, uint64_t address)
{
    struct site site;
    struct site_key key = {.kind = SITE_KERNEL, .place = address};
    if (recall(sites, key, &site)) {
        return site;
    }
    const char *module = NULL;
    const char *symbol = kernel_table_find(sites_load_kernel(sites), address, &module);
    place_list places = {0};
    if (symbol != NULL) {
        ARRAY_PUSH(places, (struct place){.function = demangle(symbol)});
    } else {
        site.fault = sites->kernel.entries.count > 0 ? FAULT_KERNEL_UNLISTED : FAULT_KERNEL_HIDDEN;
    }
    remember(sites, key, &site, module, &places);
    return site;
}

struct site sites_unmapped(struct sites *sites)
{
    struct site site;
    struct site_key key = {.kind = SITE_UNMAPPED};
    if (!recall(sites, key, &site)) {
        site.fault = FAULT_UNMAPPED;
        remember(sites, key, &site, "[unknown]", &(place_list){0});
    }
    return site;
}

struct site sites_gap(struct sites *sites)
{
    struct site site;
    struct site_key key = {.kind = SITE_GAP};
    if (!recall(sites, key, &site)) {
        place_list places = {0};
        add_function(&places, "[missing frames]");
        remember(sites, key, &site, "", &places);
    }
    return site;
}
