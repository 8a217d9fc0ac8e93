// The store's folder, and the segment files in it. A segment is named by its number.
#pragma once

#include <stdatomic.h>

#include "formats/corecast/envelope.h"

#define CATALOG_NAME "catalog.sqlite"
#define SEGMENTS_NAME "segments"
#define DAMAGED_NAME "damaged"

typedef ARRAY(int64_t) id_list;

struct disk {
    char *folder;
    int root; // descriptors of folders
    int segments;
    int (*fault)(void);
};

// Opens the folder, and changes nothing in it. Close the disk whatever the result.
bool disk_open(struct disk *disk, const char *folder, struct error *error);
// The same, but it makes the folder if need be, and fails if another has locked it.
bool disk_open_locked(struct disk *disk, const char *folder, struct error *error);
bool disk_lock(struct disk *disk, struct error *error);
bool disk_open_segments(struct disk *disk, bool may_make, struct error *error);
void disk_close(struct disk *disk);

// Fills the error from errno, as ERROR_UNAVAILABLE.
bool disk_fail(const struct disk *disk, const char *action, struct error *error);

// Writes, syncs, renames and syncs the folder. A failure leaves nothing behind.
bool disk_put(struct disk *disk, int64_t id, struct text bytes, struct error *error);

// Reads at most `size` bytes and one more. A file that is missing or gives EIO reads as empty.
bool disk_get(const struct disk *disk, int64_t id, size_t size, byte_list *bytes,
              struct error *error);

void disk_remove(struct disk *disk, int64_t id);
void disk_set_aside(struct disk *disk, int64_t id);

// Calls `visit` for each segment. With `tidies`, it removes those that were never finished.
bool disk_list(struct disk *disk, bool tidies, void (*visit)(void *context, int64_t id),
               void *context, struct error *error);

// While any other process holds the segments, disk_try_exclude() fails, and none may be removed.
bool disk_hold(struct disk *disk, struct error *error);
bool disk_try_exclude(struct disk *disk);
void disk_release(struct disk *disk);

// Fails when so little is free that compaction and retention need it.
bool disk_check_room(const struct disk *disk, struct error *error);

// Of a file in the folder itself; 0 if there is none.
int64_t disk_file_size(const struct disk *disk, const char *name);
