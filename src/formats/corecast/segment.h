// One segment's content, to and from its body. In memory it uses the ids of a dictionary that the
// caller keeps; in the body it has a dictionary of its own, with only what it uses.
#pragma once

#include "formats/corecast/schema.h"

struct rows {
    void *items;
    size_t count;
};

// The tables before TABLE_INSTANCE and TABLE_RECALLS are the dictionary, and exist only in the
// body.
struct segment {
    struct rows tables[TABLE_COUNT];
};

#define ROWS_OF(array) ((struct rows){(array).items, (array).count})

// Fills an empty body. Fails, with a cause only, for a value that the format can't hold.
bool segment_encode(const struct segment *segment, const struct dictionary *dictionary,
                    struct body *body, struct error *error);

enum segment_status {
    SEGMENT_READ,
    SEGMENT_DAMAGED,
    SEGMENT_TOO_NEW, // it requires something that this version doesn't know
};

// Every index that comes out is in range. The rows' weight is taken from `allowance`.
// The error has a cause only. Free the segment whatever the status.
enum segment_status segment_decode(struct text body, uint64_t *allowance,
                                   struct dictionary *dictionary, struct segment *segment,
                                   struct error *error);
void segment_free(struct segment *segment);
