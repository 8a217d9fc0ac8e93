#include "symbols/local_namer.h"

#include <asm/perf_regs.h>
#include <string.h>

#include "profile/sink.h"
#include "symbols/demangle.h"
#include "symbols/past/naming.h"

#if defined(__x86_64__)
#define ARCHITECTURE "x86_64"
#define REGISTERS_OF(all)                                                                          \
    {                                                                                              \
        (all)[PERF_REG_X86_IP], (all)[PERF_REG_X86_SP], (all)[PERF_REG_X86_BP], 0                  \
    }
#else
#define ARCHITECTURE "aarch64"
#define REGISTERS_OF(all)                                                                          \
    {                                                                                              \
        (all)[PERF_REG_ARM64_PC], (all)[PERF_REG_ARM64_SP], (all)[PERF_REG_ARM64_X29],             \
            (all)[PERF_REG_ARM64_LR]                                                               \
    }
#endif

static struct naming *open_naming(const struct code_origin *origin, struct dictionary *dictionary)
{
    struct naming *naming = NEW(struct naming, 1);
    naming->origin = origin;
    naming->dictionary = dictionary;
    sites_init(&naming->sites, &(struct symbols_options){.lines = true});
    // All that it has mapped is told, so /proc is never read for it.
    naming->process =
        (struct process){.pid = NO_PROCESS, .next_reading = UINT64_MAX, .is_complete = true};
    naming->generated = NO_ID;
    return naming;
}

static void close_naming(struct naming *naming, const char *file, note_list *warnings)
{
    naming_explain(naming, file, warnings);
    naming_free(naming);
}

static void trim(struct naming *naming)
{
    if (sites_trim(&naming->sites)) {
        naming->translations.count = 0;
    }
}

static enum doubt doubt_of(enum fault fault)
{
    switch (fault) {
    case FAULT_NONE:
    case FAULT_UNMAPPED:
        return DOUBT_NONE;
    case FAULT_STRIPPED:
        return DOUBT_STRIPPED;
    case FAULT_UNREACHABLE:
        return DOUBT_MISSING;
    case FAULT_DAMAGED:
    case FAULT_FOREIGN:
        return DOUBT_UNREADABLE;
    case FAULT_UNTRUSTED_MAP:
        return DOUBT_UNTRUSTED_MAP;
    default:
        return DOUBT_NO_MAP;
    }
}

static void note_fault(struct named_module *named, enum doubt doubt)
{
    doubt = named->doubt != DOUBT_NONE ? named->doubt : doubt;
    named->shown = doubt != DOUBT_NONE ? doubt : named->shown;
}

static enum doubt place_in_binary(struct naming *naming, struct binary *binary, uint64_t offset,
                                  place_list *places)
{
    struct binaries *binaries = &naming->sites.processes.binaries;
    struct mapping mapping = {
        .device = binary->device, .inode = binary->inode, .path = binary->path};
    uint64_t address = binary_prepare(binaries, binary, NO_PROCESS, &mapping, offset);
    // A broken chain of frame pointers may point between a binary's segments.
    if (address == UINT64_MAX && binary->fault == FAULT_NONE) {
        return DOUBT_NONE;
    }
    enum fault fault = binary_name(binaries, binary, NO_PROCESS, address, places);
    // Even a whole table leaves out some code, such as a program's first instructions.
    GElf_Shdr table;
    bool has_table = fault == FAULT_STRIPPED &&
                     (elf_file_section(&binary->tables->file, ".symtab", &table) != NULL ||
                      elf_file_section(&binary->tables->debug_file, ".symtab", &table) != NULL);
    return has_table ? DOUBT_NONE : doubt_of(fault);
}

static enum doubt place_in_map(struct naming *naming, struct jit *jit, uint64_t address,
                               place_list *places)
{
    const struct jit_entry *entry =
        jit_find(jit, address, naming->sites.sample, &naming->sites.account);
    if (entry != NULL) {
        jit_map_name(&jit->map, entry, places);
    }
    return places->count > 0 ? DOUBT_NONE : doubt_of(jit_fault(jit));
}

static enum doubt place_in_kernel(const struct naming *naming, struct named_module *named,
                                  uint64_t address, place_list *places)
{
    const char *owner = NULL;
    const char *symbol = kernel_table_find(&naming->sites.kernel, address + named->shift, &owner);
    if (symbol == NULL) {
        return DOUBT_NONE;
    }
    if (named->module->kind == CODE_KERNEL_MODULE && owner != named->loaded_as) {
        if (!identity_has_kernel_module(named->module, owner)) {
            return DOUBT_OTHER_KERNEL;
        }
        named->loaded_as = owner;
    }
    // Some versions of perf stretch the kernel's mapping over its modules, which move on their own.
    if (named->shift != 0 && strcmp(owner, "[kernel]") != 0) {
        return DOUBT_OTHER_KERNEL;
    }
    ARRAY_PUSH(*places, (struct place){.function = demangle(symbol)});
    return DOUBT_NONE;
}

static enum doubt find_places(struct naming *naming, struct named_module *named, uint64_t offset,
                              place_list *places)
{
    if (named->doubt != DOUBT_NONE) {
        return named->doubt;
    }
    if (named->binary != NULL) {
        return place_in_binary(naming, named->binary, offset, places);
    }
    if (named->module->kind == CODE_GENERATED) {
        return place_in_map(naming, naming_open_map(naming, named), offset, places);
    }
    return place_in_kernel(naming, named, offset, places);
}

// As in `perf report`, code that was inlined counts as the function that holds it.
static uint32_t name_offset(struct naming *naming, const struct code_module *module,
                            uint64_t offset)
{
    trim(naming);
    struct named_module *named = naming_find(naming, module);
    place_list places = {0};
    note_fault(named, find_places(naming, named, offset, &places));
    struct place place = places.count > 0 ? ARRAY_LAST(places) : (struct place){0};
    struct frame frame = {
        .function = dictionary_add_text(naming->dictionary,
                                        place.function != NULL ? place.function : UNKNOWN_FUNCTION),
        .file = place.file != NULL ? dictionary_add_text(naming->dictionary, place.file) : 0,
        .module = module->name,
        .line = place.line,
    };
    places_free(&places);
    return dictionary_add_frame(naming->dictionary, &frame);
}

static void adopt_regions(struct naming *naming, const struct stack_copy *copy)
{
    naming->process_version = copy->version;
    naming->process.regions.count = 0;
    naming->generated = NO_ID;
    for (size_t index = 0; index < copy->region_count; index++) {
        const struct code_region *region = &copy->regions[index];
        struct binary *binary = naming_find(naming, region->module)->binary;
        naming->generated = binary == NULL ? region->module->index : naming->generated;
        ARRAY_PUSH(naming->process.regions,
                   (struct region){region->start, region->end, region->offset, binary, false});
    }
}

// NULL for an address that isn't mapped.
static struct named_module *find_owner(struct naming *naming, const struct site *site)
{
    const char *path = dictionary_string(&naming->sites.names, site->module);
    uint32_t index = intern_find(&naming->paths, path, strlen(path));
    if (index < naming->path_owners.count) {
        return &naming->modules.items[naming->path_owners.items[index]];
    }
    bool is_generated = strcmp(path, "[jit]") == 0 && naming->generated != NO_ID;
    return is_generated ? &naming->modules.items[naming->generated] : NULL;
}

static uint32_t translate(struct naming *naming, const struct site *site, uint32_t id)
{
    while (naming->translations.count <= id) {
        ARRAY_PUSH(naming->translations, 0);
    }
    if (naming->translations.items[id] == 0) {
        const struct dictionary *names = &naming->sites.names;
        struct named_module *owner = find_owner(naming, site);
        struct frame frame = *dictionary_frame(names, id);
        frame.function = dictionary_add_text(naming->dictionary, dictionary_function(names, id));
        frame.file = dictionary_add_text(naming->dictionary, dictionary_string(names, frame.file));
        frame.module = owner != NULL ? owner->module->name : 0;
        naming->translations.items[id] = dictionary_add_frame(naming->dictionary, &frame) + 1;
        if (owner != NULL) {
            note_fault(owner, doubt_of(site->fault));
        }
    }
    return naming->translations.items[id] - 1;
}

static bool unwind_copy(struct naming *naming, const struct stack_copy *copy, frame_list *frames)
{
    if (strcmp(naming->origin->architecture, ARCHITECTURE) != 0) {
        return false;
    }
    trim(naming);
    if (naming->process_version != copy->version) {
        adopt_regions(naming, copy);
    }
    naming->process.jit = naming->generated == NO_ID
                              ? NULL
                              : naming_open_map(naming, &naming->modules.items[naming->generated]);
    struct user_registers registers = REGISTERS_OF(copy->registers);
    struct raw_sample sample = {
        .pid = NO_PROCESS, .registers = &registers, .stack = copy->bytes, .stack_size = copy->size};
    struct site culprit;
    naming->stack.count = 0;
    naming->stacks++;
    naming->cut_stacks +=
        unwind(&naming->sites, &naming->process, &sample, &naming->stack, &culprit) != FAULT_NONE;
    ARRAY_EACH (site, naming->stack) {
        for (size_t index = 0; index < site->frame_count; index++) {
            uint32_t frame = naming->sites.frames.items[site->first_frame + index];
            ARRAY_PUSH(*frames, translate(naming, site, frame));
        }
    }
    return true;
}

const struct address_namer local_namer = {open_naming, name_offset, unwind_copy, close_naming};
