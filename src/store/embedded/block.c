#include "store/embedded/block.h"

#include <inttypes.h>
#include <xxhash.h>

struct block block_of_row(struct catalog *catalog, sqlite3_stmt *row)
{
    struct block block = {
        .id = row_number(row, 0),
        .place = {row_number(row, 1), (int)row_number(row, 2), row_number(row, 3)},
        .kind = (enum block_kind)row_number(row, 4),
        .state = (enum block_state)row_number(row, 5),
        .flags = row_number(row, 6),
        .extent = {row_number(row, 7), MINIMUM(row_number(row, 8), INT64_MAX - 1) + 1},
        .rows = row_number(row, 9),
        .size = row_number(row, 10),
        .checksum = row_number(row, 11),
    };
    if ((uint64_t)block.size > ENVELOPE_HEADER_SIZE + ENVELOPE_SIZE_LIMIT ||
        (unsigned)block.kind >= KIND_COUNT || (unsigned)block.place.level > TOP_LEVEL) {
        catalog_refuse(catalog);
        return (struct block){0};
    }
    return block;
}

block_list blocks_list(struct catalog *catalog, int64_t strand, int level, struct interval hours)
{
    block_list blocks = {0};
    sqlite3_stmt *row = QUERY(catalog,
                              "SELECT " BLOCK_COLUMNS " FROM blocks WHERE strand = ? AND level = ?"
                              " AND hour >= ? AND hour < ? ORDER BY hour",
                              strand, level, hours.start, hours.end);
    while (catalog_next(catalog, row)) {
        ARRAY_PUSH(blocks, block_of_row(catalog, row));
    }
    return blocks;
}

block_list blocks_list_hour(struct catalog *catalog, struct place place)
{
    return blocks_list(catalog, place.strand, 0, (struct interval){place.hour, place.hour + 1});
}

int64_t block_checksum(struct text bytes)
{
    return (int64_t)XXH3_64bits(bytes.start, bytes.size);
}

bool block_fetch(const struct block *block, struct catalog *catalog, const struct disk *disk,
                 byte_list *bytes, struct error *error)
{
    bytes->count = 0;
    if (!(block->flags & BLOCK_IN_FILE)) {
        sqlite3_stmt *row = QUERY(catalog, "SELECT bytes FROM payloads WHERE id = ?", block->id);
        if (catalog_next(catalog, row)) {
            struct text payload = row_bytes(row, 0);
            bytes_append(bytes, payload.start, payload.size);
        }
        sqlite3_reset(row);
    } else if (!disk_get(disk, block->id, (size_t)block->size, bytes, error)) {
        return false;
    }
    if (block_checksum(bytes_text(*bytes)) != block->checksum) {
        bytes->count = 0;
    }
    return catalog_check(catalog, error);
}

enum load block_open(const struct block *block, const struct strand *strand, struct text bytes,
                     struct dictionary *dictionary, struct bundle *bundle, struct error *error)
{
    enum segment_status status = bundle_open(bundle, bytes, dictionary);
    if (status == SEGMENT_TOO_NEW) {
        bundle_refuse_newer(block_name(block).text, error);
        return LOAD_FAILED;
    }
    bool fits = strand == NULL || block->kind > KIND_SUMS ||
                bundle->segment.tables[TABLE_TYPES].count == strand->types.count;
    return status == SEGMENT_READ && fits ? LOAD_DONE : LOAD_MISSING;
}

struct short_text block_name(const struct block *block)
{
    struct short_text name;
    snprintf(name.text, sizeof name.text,
             block->flags & BLOCK_IN_FILE ? SEGMENTS_NAME "/%" PRId64 ".corecast"
                                          : "block %" PRId64 " of " CATALOG_NAME,
             block->id);
    return name;
}
