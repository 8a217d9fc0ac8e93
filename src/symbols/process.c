#include "symbols/process.h"

#include <stdio.h>
#include <sys/sysmacros.h>

#include "base/text.h"
#include "host/file.h"

enum {
    // The kernel doesn't report unmapping, and an exit can be lost.
    REGION_LIMIT = 8192,
    PROCESS_LIMIT = 2048,
    JIT_LIMIT = 64,
    JIT_ENTRY_LIMIT = 500 * 1000,
    TRIM_TICKS = 256,
    READING_TICKS = 200,
};

// Where the process is in the list, or belongs.
static size_t find_slot(const struct processes *processes, int32_t pid)
{
    size_t low = 0;
    for (size_t high = processes->all.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (processes->all.items[middle]->pid < pid) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

struct process *processes_get(struct processes *processes, int32_t pid)
{
    size_t slot = find_slot(processes, pid);
    if (slot == processes->all.count || processes->all.items[slot]->pid != pid) {
        ARRAY_RESERVE(processes->all, processes->all.count + 1);
        struct process **place = processes->all.items + slot;
        memmove(place + 1, place, (processes->all.count++ - slot) * sizeof *place);
        *place = NEW(struct process, 1);
        (*place)->pid = pid;
    }
    processes->all.items[slot]->last_use = processes->clock;
    return processes->all.items[slot];
}

static void count_reference(const struct region *region, int change)
{
    if (region->binary != NULL) {
        region->binary->mappings += change;
    }
}

static void clear_regions(struct process *process)
{
    ARRAY_EACH (region, process->regions) {
        count_reference(region, -1);
    }
    ARRAY_FREE(process->regions);
    process->is_complete = false;
}

static void destroy(struct process *process)
{
    clear_regions(process);
    jit_free(process->jit);
    free(process);
}

void processes_remove(struct processes *processes, int32_t pid)
{
    size_t slot = find_slot(processes, pid);
    if (slot < processes->all.count && processes->all.items[slot]->pid == pid) {
        struct process **place = processes->all.items + slot;
        destroy(*place);
        memmove(place, place + 1, (--processes->all.count - slot) * sizeof *place);
    }
}

void processes_fork(struct processes *processes, int32_t parent_pid, int32_t child_pid)
{
    if (parent_pid == child_pid) {
        return;
    }
    processes_remove(processes, child_pid);
    struct process *parent = processes_get(processes, parent_pid);
    if (!parent->is_complete) {
        process_read_mappings(processes, parent);
    }
    struct process *child = processes_get(processes, child_pid);
    child->runtime = parent->runtime;
    child->is_complete = parent->is_complete;
    ARRAY_EACH (region, parent->regions) {
        ARRAY_PUSH(child->regions, *region);
        count_reference(region, 1);
    }
}

static int compare_by_use(const void *left, const void *right)
{
    const struct process *a = *(struct process *const *)left;
    const struct process *b = *(struct process *const *)right;
    return ORDER(b->last_use, a->last_use);
}

static int compare_by_pid(const void *left, const void *right)
{
    return ORDER((*(struct process *const *)left)->pid, (*(struct process *const *)right)->pid);
}

void processes_trim(struct processes *processes)
{
    if (++processes->clock % TRIM_TICKS != 0) {
        return;
    }
    ARRAY_SORT(processes->all, compare_by_use);
    while (processes->all.count > PROCESS_LIMIT) {
        destroy(processes->all.items[--processes->all.count]);
    }
    size_t jits = 0;
    size_t entries = 0;
    ARRAY_EACH (each, processes->all) {
        struct process *process = *each;
        if (process->jit == NULL) {
            continue;
        }
        entries += process->jit->map.entries.count;
        bool is_idle = processes->clock - process->last_use > TRIM_TICKS;
        if (++jits > JIT_LIMIT || (entries > JIT_ENTRY_LIMIT && is_idle)) {
            jit_free(process->jit);
            process->jit = NULL;
        }
    }
    ARRAY_SORT(processes->all, compare_by_pid);
}

void processes_free(struct processes *processes)
{
    ARRAY_EACH (each, processes->all) {
        destroy(*each);
    }
    ARRAY_FREE(processes->all);
    binaries_free(&processes->binaries);
}

// The first region that ends after the address.
static size_t find_region(const struct process *process, uint64_t address)
{
    size_t low = 0;
    for (size_t high = process->regions.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (process->regions.items[middle].end <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

const struct region *process_find(const struct process *process, uint64_t address)
{
    size_t index = find_region(process, address);
    bool found = index < process->regions.count && process->regions.items[index].start <= address;
    return found ? &process->regions.items[index] : NULL;
}

static bool is_generated(const struct region *region)
{
    return region->binary == NULL && !region->is_precompiled;
}

// The new region replaces what it covers. Runtimes map their code a page at a time, so their
// regions join.
static void insert_region(struct process *process, struct region region)
{
    ARRAY_RESERVE(process->regions, process->regions.count + 2);
    struct region *regions = process->regions.items;
    size_t first = find_region(process, region.start > 0 ? region.start - 1 : 0);
    size_t end = first;
    while (end < process->regions.count && regions[end].start <= region.end) {
        count_reference(&regions[end++], -1);
    }
    struct region pieces[3];
    size_t count = 0;
    if (first < end && regions[first].start < region.start) {
        if (is_generated(&regions[first]) && is_generated(&region)) {
            region.start = regions[first].start;
        } else {
            pieces[count] = regions[first];
            pieces[count].end = region.start;
            count_reference(&pieces[count++], 1);
        }
    }
    pieces[count++] = region;
    if (first < end && regions[end - 1].end > region.end) {
        struct region rest = regions[end - 1];
        if (is_generated(&rest) && is_generated(&region)) {
            pieces[count - 1].end = rest.end;
        } else {
            rest.offset += region.end - rest.start;
            rest.start = region.end;
            count_reference(&rest, 1);
            pieces[count++] = rest;
        }
    }
    memmove(regions + first + count, regions + end,
            (process->regions.count - end) * sizeof *regions);
    memcpy(regions + first, pieces, count * sizeof *regions);
    process->regions.count += count - (end - first);
}

static bool is_binary(const struct mapping *mapping)
{
    struct text path = text_of(mapping->path);
    // A 32-bit process has a vDSO of its own kind.
    if (text_equals(path, "[vdso]")) {
        return mapping->start > UINT32_MAX;
    }
    return text_starts_with(path, "/") && !text_starts_with(path, "//anon") &&
           !text_starts_with(path, "/anon_hugepage") && !text_starts_with(path, "/dev/zero") &&
           !text_starts_with(path, "/memfd:doublemapper");
}

void process_map(struct processes *processes, struct process *process,
                 const struct mapping *mapping)
{
    struct region region = {
        .start = mapping->start,
        .end = mapping->start + mapping->length,
        .offset = mapping->offset,
        .is_precompiled = text_ends_with(text_of(mapping->path), ".dll"),
    };
    if (region.end <= region.start) {
        return;
    }
    if (process->regions.count >= REGION_LIMIT) {
        clear_regions(process);
    }
    if (is_binary(mapping) && !region.is_precompiled) {
        region.binary = binaries_acquire(&processes->binaries, process->pid, mapping);
        enum runtime runtime = jit_runtime_of(file_base_name(region.binary->path));
        process->runtime = runtime != RUNTIME_OTHER ? runtime : process->runtime;
    }
    insert_region(process, region);
}

// "55d0a000-55d0f000 r-xp 00002000 fe:01 131 /usr/bin/cat". False unless it is executable.
static bool parse_mapping(char *line, struct mapping *mapping)
{
    line[strcspn(line, "\n")] = '\0';
    mapping->start = strtoull(line, &line, 16);
    if (*line != '-') {
        return false;
    }
    mapping->length = strtoull(line + 1, &line, 16) - mapping->start;
    if (strnlen(line, 5) < 5 || line[3] != 'x') {
        return false;
    }
    mapping->offset = strtoull(line + 5, &line, 16);
    unsigned major = strtoul(line, &line, 16);
    unsigned minor = strtoul(line + (*line == ':'), &line, 16);
    mapping->device = makedev(major, minor);
    mapping->inode = strtoull(line, &line, 10);
    mapping->path = line + strspn(line, " ");
    return true;
}

void process_read_mappings(struct processes *processes, struct process *process)
{
    if (processes->clock < process->next_reading) {
        return;
    }
    process->next_reading = processes->clock + READING_TICKS;
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/maps", process->pid);
    FILE *file = fopen(path, "re");
    if (file == NULL) {
        return;
    }
    char *line = NULL;
    size_t room = 0;
    while (getline(&line, &room, file) > 0) {
        struct mapping mapping;
        // What we were told holds for the time of the sample, and /proc only for now.
        if (parse_mapping(line, &mapping) &&
            (process_find(process, mapping.start) == NULL ||
             process_find(process, mapping.start + mapping.length - 1) == NULL)) {
            process_map(processes, process, &mapping);
        }
    }
    free(line);
    fclose(file);
    process->is_complete = true;
}
