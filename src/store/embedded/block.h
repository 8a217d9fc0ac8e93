// A block is one immutable segment and its row in the catalog. Each upload is in exactly one block
// of level 0 for each kind that it has. Blocks of higher levels are rollups.
#pragma once

#include "store/common/bundle.h"
#include "store/common/strand.h"
#include "store/embedded/catalog.h"
#include "store/embedded/levels.h"

// The catalog holds the numbers of these states and flags.
enum block_state {
    BLOCK_SOUND,
    BLOCK_LOST,    // its bytes were damaged. The row stays, so that answers can say so
    BLOCK_EXPIRED, // the same, for retention
};

enum block_flag {
    BLOCK_IN_FILE = 1,
    BLOCK_FRESH = 2,        // as it was uploaded, and lightly packed
    BLOCK_FULL = 4,         // compaction adds no more to it
    BLOCK_LACKS_LABELS = 8, // of sums: only LABEL_EVENT was kept
    BLOCK_IS_NOTED = 16,    // as damaged, by an export. It is never stored
};

struct place {
    int64_t strand;
    int level;
    int64_t hour; // the bucket's first
};

struct block {
    int64_t id;
    struct place place;
    enum block_kind kind;
    enum block_state state;
    int64_t flags;
    struct interval extent; // any range that holds it holds all of the block
    int64_t rows;
    int64_t size;
    int64_t checksum;
};
typedef ARRAY(struct block) block_list;

#define BLOCK_COLUMNS                                                                              \
    "id, strand, level, hour, kind, state, flags, first, last, rows, size, checksum"

struct block block_of_row(struct catalog *catalog, sqlite3_stmt *row);

// Those of a level whose buckets start in `hours`, in order. Free the list.
block_list blocks_list(struct catalog *catalog, int64_t strand, int level, struct interval hours);

// Those of level 0 in the place's hour. Free the list.
block_list blocks_list_hour(struct catalog *catalog, struct place place);

// A failure is the disk's or the catalog's. Damage is none: it leaves `bytes` empty.
bool block_fetch(const struct block *block, struct catalog *catalog, const struct disk *disk,
                 byte_list *bytes, struct error *error);

enum load {
    LOAD_DONE,
    LOAD_MISSING, // it is damaged, or has expired
    LOAD_FAILED,  // the error says why
};

// Decodes what was fetched. One of a newer format fails, as it isn't damaged. With a strand,
// samples must have its types. Free the bundle whatever the result.
enum load block_open(const struct block *block, const struct strand *strand, struct text bytes,
                     struct dictionary *dictionary, struct bundle *bundle, struct error *error);

// "segments/12.corecast", or "block 12 of catalog.sqlite".
struct short_text block_name(const struct block *block);

int64_t block_checksum(struct text bytes);
