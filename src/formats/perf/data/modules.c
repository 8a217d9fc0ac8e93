// Modules, from the records that map them.
#include "formats/perf/data/code.h"

#include <stdio.h>
#include <sys/sysmacros.h>

#define KERNEL_NAME "[kernel.kallsyms]"
#define MODULE_LIMIT ((size_t)1 << 20)
#define TOO_SHORT "a mapping's record is shorter than its fields"
#define TOO_MANY "it passes the limit of 1,048,576 modules or 8,388,608 mappings"

// Older headers lack these.
#define MISC_HAS_BUILD_ID (1U << 14)
#define MISC_HAS_BUILD_ID_SIZE (1U << 15)

// All that makes a module another. It has no padding, as it is hashed.
struct module_key {
    uint64_t device;
    uint64_t inode;
    uint64_t generation;
    uint64_t address;
    uint32_t kind;
    uint32_t name;
    uint32_t anchor;
    int32_t pid;
    uint32_t has_build_id;
    uint8_t build_id[BUILD_ID_SIZE];
};

static uint32_t add_string(const struct data_code *code, struct text text)
{
    return dictionary_add_view(code->source->dictionary, text);
}

static const struct code_module *add_module(struct data_code *code, const struct module_key *key)
{
    uint32_t index = intern_add(&code->module_keys, key, sizeof *key);
    if (index >= code->modules.count) {
        struct code_module *module = NEW(struct code_module, 1);
        *module = (struct code_module){
            .index = index,
            .kind = key->kind,
            .name = key->name,
            .path = dictionary_string(code->source->dictionary, key->name),
            .has_build_id = key->has_build_id,
            .device = key->device,
            .inode = key->inode,
            .generation = key->generation,
            .pid = key->pid,
            .anchor = dictionary_string(code->source->dictionary, key->anchor),
            .address = key->address,
        };
        memcpy(module->build_id, key->build_id, BUILD_ID_SIZE);
        ARRAY_PUSH(code->modules, module);
    }
    return code->modules.items[index];
}

static void copy_build_id(uint8_t *to, struct text bytes, size_t size)
{
    memcpy(to, bytes.start, MINIMUM(MINIMUM(size, BUILD_ID_SIZE), bytes.size));
}

// What PERF_RECORD_MMAP2 has over PERF_RECORD_MMAP.
static void read_identity(struct cursor *cursor, uint16_t misc, struct module_key *key)
{
    if ((misc & MISC_HAS_BUILD_ID) != 0) {
        size_t size = wire_read_32(cursor) & UINT8_MAX;
        copy_build_id(key->build_id, cursor_read_bytes(cursor, BUILD_ID_SIZE), size);
        key->has_build_id = size > 0;
    } else {
        uint32_t major = wire_read_32(cursor);
        key->device = makedev(major, wire_read_32(cursor));
        key->inode = wire_read_64(cursor);
        key->generation = wire_read_64(cursor);
    }
    wire_read_64(cursor); // its protection and flags
}

static bool is_generated(struct text path)
{
    static const char *const prefixes[] = {
        "//anon", "/anon_hugepage", "/dev/zero", "/memfd:doublemapper",
        "/SYSV",  "[heap]",         "[stack",    "[anon",
    };
    for (size_t index = 0; index < COUNT_OF(prefixes); index++) {
        if (text_starts_with(path, prefixes[index])) {
            return true;
        }
    }
    return false;
}

static void describe_kernel(const struct data_code *code, struct text path, struct module_key *key,
                            struct code_region *region)
{
    key->kind = CODE_KERNEL_MODULE;
    key->address = region->start;
    // The name goes on with a symbol, whose address stands in the place of the offset.
    if (text_take(&path, KERNEL_NAME)) {
        key->kind = CODE_KERNEL;
        key->name = add_string(code, text_of(KERNEL_NAME));
        key->anchor = add_string(code, path);
        key->address = region->offset;
        // perf leaves the range empty where the kernel hides its addresses.
        region->end = region->end == 0 ? UINT64_MAX : region->end;
    }
    region->offset = region->start;
}

static void describe_user(const struct data_code *code, struct text path, int32_t pid,
                          struct module_key *key, struct code_region *region)
{
    key->kind = text_equals(path, "[vdso]") ? CODE_VDSO : CODE_FILE;
    if (key->kind == CODE_VDSO) {
        region->offset = 0;
        key->address = region->start <= UINT32_MAX; // a 32-bit process has one of its own kind
    } else if (is_generated(path)) {
        char name[40];
        snprintf(name, sizeof name, "/tmp/perf-%d.map", pid);
        *key = (struct module_key){
            .kind = CODE_GENERATED, .name = add_string(code, text_of(name)), .pid = pid};
        region->offset = region->start;
    }
}

const char *data_code_map(struct data_code *code, const struct data_record *record)
{
    struct cursor cursor = {.rest = record->body};
    int32_t pid = (int32_t)wire_read_32(&cursor);
    wire_read_32(&cursor);
    struct code_region region = {.start = wire_read_64(&cursor)};
    uint64_t length = wire_read_64(&cursor);
    region.end = region.start + MINIMUM(length, UINT64_MAX - region.start);
    region.offset = wire_read_64(&cursor);
    struct module_key key = {0};
    if (record->type == PERF_RECORD_MMAP2) {
        read_identity(&cursor, record->misc, &key);
    }
    if (cursor.failed) {
        return TOO_SHORT;
    }
    unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    if ((record->misc & PERF_RECORD_MISC_MMAP_DATA) != 0 || mode > PERF_RECORD_MISC_USER) {
        return NULL;
    }
    struct text path = wire_string(cursor.rest);
    key.name = add_string(code, path);
    if (mode == PERF_RECORD_MISC_KERNEL) {
        describe_kernel(code, path, &key, &region);
    } else {
        describe_user(code, path, pid, &key, &region);
    }
    region.module = add_module(code, &key);
    bool fits = mode == PERF_RECORD_MISC_KERNEL ? spaces_map_kernel(&code->spaces, region)
                                                : spaces_map(&code->spaces, pid, region);
    return fits && code->modules.count <= MODULE_LIMIT ? NULL : TOO_MANY;
}

const char *data_code_add_kernel_symbol(struct data_code *code, const struct data_record *record)
{
    struct cursor cursor = {.rest = record->body};
    struct code_region region = {.start = wire_read_64(&cursor)};
    region.end = region.start + wire_read_32(&cursor);
    bool is_removed = (wire_read_32(&cursor) >> 16 & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER) != 0;
    if (cursor.failed || is_removed) {
        return cursor.failed ? TOO_SHORT : NULL;
    }
    struct module_key key = {.kind = CODE_KERNEL_FUNCTION,
                             .name = add_string(code, wire_string(cursor.rest))};
    region.module = add_module(code, &key);
    bool fits = spaces_map_kernel(&code->spaces, region);
    return fits && code->modules.count <= MODULE_LIMIT ? NULL : TOO_MANY;
}

const char *data_code_add_build_id(struct data_code *code, const struct data_record *record)
{
    struct cursor cursor = {.rest = record->body};
    wire_read_32(&cursor);
    struct text bytes = cursor_read_bytes(&cursor, BUILD_ID_SIZE);
    size_t size = wire_read_32(&cursor) & UINT8_MAX;
    if (cursor.failed) {
        return "a build id's record is shorter than its fields";
    }
    if ((record->misc & PERF_RECORD_MISC_CPUMODE_MASK) > PERF_RECORD_MISC_USER) {
        return NULL; // a guest's
    }
    struct listed_build_id listed = {0};
    copy_build_id(listed.bytes, bytes,
                  (record->misc & MISC_HAS_BUILD_ID_SIZE) != 0 ? size : BUILD_ID_SIZE);
    uint32_t path = add_string(code, wire_string(cursor.rest));
    uint32_t index = intern_add(&code->paths, &path, sizeof path);
    if (index >= code->build_ids.count) {
        ARRAY_PUSH(code->build_ids, listed);
    }
    struct listed_build_id *known = &code->build_ids.items[index];
    known->is_ambiguous |= memcmp(known->bytes, listed.bytes, BUILD_ID_SIZE) != 0;
    return code->build_ids.count <= MODULE_LIMIT ? NULL : TOO_MANY;
}

void data_code_complete(struct data_code *code, const struct code_module *module)
{
    uint32_t index = intern_find(&code->paths, &module->name, sizeof module->name);
    if (!module->has_build_id && index < code->build_ids.count &&
        !code->build_ids.items[index].is_ambiguous) {
        struct code_module *own = code->modules.items[module->index];
        own->has_build_id = true;
        memcpy(own->build_id, code->build_ids.items[index].bytes, BUILD_ID_SIZE);
    }
}
