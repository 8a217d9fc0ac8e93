#include "formats/perf/data/spaces.h"

#define REGION_LIMIT ((size_t)8 << 20)

// A change may move this many regions on average, which is what the kernel lets a process have.
// So time grows no faster than the file.
#define EFFORT_ALLOWANCE 65536
#define EFFORT_LIMIT (UINT64_C(1) << 26)

static const struct space EMPTY_SPACE;

const struct space *spaces_find(struct spaces *spaces, int32_t pid)
{
    if (spaces->last_space == NULL || spaces->last_pid != pid) {
        uint32_t index = intern_find(&spaces->pids, &pid, sizeof pid);
        const struct space *space =
            index < spaces->by_process.count ? spaces->by_process.items[index] : NULL;
        spaces->last_pid = pid;
        spaces->last_space = space != NULL ? space : &EMPTY_SPACE;
    }
    return spaces->last_space;
}

// Lives until the next call.
static struct space **find_place(struct spaces *spaces, int32_t pid)
{
    spaces->last_space = NULL;
    uint32_t index = intern_add(&spaces->pids, &pid, sizeof pid);
    while (spaces->by_process.count <= index) {
        ARRAY_PUSH(spaces->by_process, NULL);
    }
    return &spaces->by_process.items[index];
}

static void release(struct spaces *spaces, struct space *space)
{
    if (space != NULL && --space->users == 0) {
        spaces->regions -= space->regions.count;
        ARRAY_FREE(space->regions);
        free(space);
    }
}

// The first region that ends after the address.
static size_t find_region(const struct space *space, uint64_t address)
{
    size_t low = 0;
    for (size_t count = space->regions.count; count > 0;) {
        size_t half = count / 2;
        bool is_before = space->regions.items[low + half].end <= address;
        low += is_before ? half + 1 : 0;
        count = is_before ? count - half - 1 : half;
    }
    return low;
}

const struct code_region *space_find(const struct space *space, uint64_t address)
{
    size_t index = find_region(space, address);
    bool found = index < space->regions.count && space->regions.items[index].start <= address;
    return found ? &space->regions.items[index] : NULL;
}

static bool insert(struct spaces *spaces, struct space *space, struct code_region region)
{
    if (region.end <= region.start) {
        return true;
    }
    ARRAY_RESERVE(space->regions, space->regions.count + 2);
    struct code_region *regions = space->regions.items;
    size_t first = find_region(space, region.start);
    size_t end = first;
    while (end < space->regions.count && regions[end].start < region.end) {
        end++;
    }
    struct code_region pieces[3];
    size_t count = 0;
    if (first < end && regions[first].start < region.start) {
        pieces[count] = regions[first];
        pieces[count++].end = region.start;
    }
    pieces[count++] = region;
    if (first < end && regions[end - 1].end > region.end) {
        pieces[count] = regions[end - 1];
        pieces[count].offset += region.end - pieces[count].start;
        pieces[count++].start = region.end;
    }
    size_t after = space->regions.count - end;
    memmove(regions + first + count, regions + end, after * sizeof *regions);
    memcpy(regions + first, pieces, count * sizeof *regions);
    space->regions.count = first + count + after;
    space->version = ++spaces->version;
    spaces->regions += count - (end - first);
    spaces->effort += after;
    spaces->effort -= MINIMUM(spaces->effort, EFFORT_ALLOWANCE);
    return spaces->regions <= REGION_LIMIT && spaces->effort <= EFFORT_LIMIT;
}

bool spaces_map(struct spaces *spaces, int32_t pid, struct code_region region)
{
    struct space **place = find_place(spaces, pid);
    struct space *shared = *place;
    if (shared != NULL && shared->users == 1) {
        return insert(spaces, shared, region);
    }
    struct space *own = NEW(struct space, 1);
    own->users = 1;
    if (shared != NULL) {
        ARRAY_APPEND(own->regions, shared->regions.items, shared->regions.count);
        own->version = shared->version;
        shared->users--;
    }
    spaces->regions += own->regions.count;
    spaces->effort += own->regions.count;
    *place = own;
    return insert(spaces, own, region);
}

bool spaces_map_kernel(struct spaces *spaces, struct code_region region)
{
    return insert(spaces, &spaces->kernel, region);
}

void spaces_fork(struct spaces *spaces, int32_t parent_pid, int32_t child_pid)
{
    struct space *inherited = *find_place(spaces, parent_pid);
    if (inherited != NULL) {
        inherited->users++;
    }
    struct space **place = find_place(spaces, child_pid);
    release(spaces, *place);
    *place = inherited;
}

void spaces_free(struct spaces *spaces)
{
    ARRAY_EACH (space, spaces->by_process) {
        release(spaces, *space);
    }
    ARRAY_FREE(spaces->by_process);
    ARRAY_FREE(spaces->kernel.regions);
    intern_free(&spaces->pids);
}
