// The list of binaries, and its bounds. Reading one is in binary.c.
#include <string.h>

#include "base/text.h"
#include "host/file.h"
#include "symbols/binary/binary.h"

#define TABLES_LIMIT (UINT64_C(20) << 20)

enum {
    DESCRIPTOR_LIMIT = 300,
    UNUSED_LIMIT = 64, // kept for the next process that runs them
    // Dropping tables that are in steady use would only have them read again.
    IDLE_TICKS = 200,
};

static struct binary *find(struct binaries *binaries, const struct mapping *mapping)
{
    ARRAY_EACH (each, binaries->all) {
        struct binary *binary = *each;
        if (binary->inode != mapping->inode || binary->device != mapping->device ||
            binary->is_outdated) {
            continue;
        }
        // Once nothing holds a file, its inode's number may go to another.
        struct stat status;
        binary->is_outdated = binary->descriptor < 0
                                  ? binary->mappings == 0
                                  : fstat(binary->descriptor, &status) != 0 ||
                                        !file_is_unchanged(&binary->status, &status);
        if (!binary->is_outdated) {
            return binary;
        }
    }
    return NULL;
}

struct binary *binaries_acquire(struct binaries *binaries, int32_t pid,
                                const struct mapping *mapping)
{
    struct binary *binary = find(binaries, mapping);
    if (binary == NULL) {
        struct text path = text_of(mapping->path);
        path.size -= text_ends_with(path, " (deleted)") ? strlen(" (deleted)") : 0;
        binary = NEW(struct binary, 1);
        binary->path = memory_format("%.*s", (int)path.size, path.start);
        binary->device = mapping->device;
        binary->inode = mapping->inode;
        binary->serial = ++binaries->serial;
        binary->descriptor = -1;
        ARRAY_PUSH(binaries->all, binary);
    }
    if (binary->descriptor < 0) {
        // What was cached while it was out of reach no longer holds.
        binary->serial = binary->fault == FAULT_UNREACHABLE ? ++binaries->serial : binary->serial;
        binary_open(binary, pid, mapping);
        binaries->has_grown = true;
    }
    binary->mappings++;
    binary->last_use = binaries->clock;
    return binary;
}

static void destroy(struct binary *binary)
{
    binary_close(binary);
    free(binary->path);
    free(binary);
}

static int compare_by_use(const void *left, const void *right)
{
    const struct binary *a = *(struct binary *const *)left;
    const struct binary *b = *(struct binary *const *)right;
    return ORDER(b->last_use, a->last_use);
}

void binaries_trim(struct binaries *binaries)
{
    binaries->clock++;
    if (!binaries->has_grown) {
        return;
    }
    binaries->has_grown = false;
    ARRAY_SORT(binaries->all, compare_by_use);
    size_t kept = 0;
    size_t unused = 0;
    size_t descriptors = 0;
    uint64_t size = 0;
    ARRAY_EACH (each, binaries->all) {
        struct binary *binary = *each;
        if (binary->mappings == 0 && ++unused > UNUSED_LIMIT) {
            destroy(binary);
            continue;
        }
        const struct binary_tables *tables = binary->tables;
        descriptors += (binary->descriptor >= 0) + (tables && tables->debug_file.descriptor >= 0);
        size += tables != NULL ? tables->size : 0;
        bool is_idle = binaries->clock - binary->last_use > IDLE_TICKS;
        if (descriptors > DESCRIPTOR_LIMIT || (tables != NULL && is_idle && size > TABLES_LIMIT)) {
            binary_close(binary);
        }
        binaries->all.items[kept++] = binary;
    }
    binaries->all.count = kept;
}

void binaries_free(struct binaries *binaries)
{
    ARRAY_EACH (each, binaries->all) {
        destroy(*each);
    }
    ARRAY_FREE(binaries->all);
}
