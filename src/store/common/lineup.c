#include "store/common/lineup.h"

#define LINEUP_TAG 65
#define THREAD_COLUMN 1

struct rows lineup_write(struct body *body, const struct timeline *timeline, size_t most)
{
    size_t count = timeline->threads.count;
    struct intern_table distinct = {0};
    uint64_t *ids = NEW(uint64_t, count);
    for (size_t index = 0; index < count; index++) {
        ids[index] = intern_add(&distinct, &timeline->threads.items[index], sizeof(struct thread));
    }
    // A part may list threads that look alike, and the segment must have as many as it refers to.
    bool has_lineup = distinct.entries.count < count && distinct.entries.count >= most;
    struct thread_row *rows = NEW(struct thread_row, count);
    for (size_t index = 0; index < count; index++) {
        rows[has_lineup ? ids[index] : index].thread = timeline->threads.items[index];
    }
    if (has_lineup) {
        section_open(body, LINEUP_TAG, true, count);
        column_add(body, THREAD_COLUMN, CODING_PLANES, 0, ids, count);
        section_close(body);
        body->weight += count * SCHEMA[TABLE_THREADS].row_weight;
        count = distinct.entries.count;
    }
    free(ids);
    intern_free(&distinct);
    return (struct rows){rows, count};
}

struct section lineup_find(struct cursor *body)
{
    struct cursor ahead = *body;
    struct section section;
    if (!section_read(&ahead, &section) || section.tag != LINEUP_TAG) {
        return (struct section){0};
    }
    *body = ahead;
    return section;
}

static enum segment_status read_ids(const struct section *lineup, uint64_t *ids)
{
    struct cursor columns = {lineup->columns, false};
    for (struct column column; column_read(&columns, &column);) {
        bool is_known = column.tag == THREAD_COLUMN && column.coding < CODING_COUNT;
        if (!is_known && column.required) {
            return SEGMENT_TOO_NEW;
        }
        if (is_known && !column_decode(&column, ids, lineup->rows)) {
            return SEGMENT_DAMAGED;
        }
    }
    return SEGMENT_READ;
}

enum segment_status lineup_apply(const struct section *lineup, uint64_t allowance,
                                 struct rows *threads)
{
    if (lineup->tag == 0) {
        return SEGMENT_READ;
    }
    if (lineup->rows > allowance / SCHEMA[TABLE_THREADS].row_weight) {
        return SEGMENT_DAMAGED;
    }
    uint64_t *ids = NEW(uint64_t, lineup->rows);
    struct thread_row *listed = NEW(struct thread_row, lineup->rows);
    enum segment_status status = read_ids(lineup, ids);
    for (size_t row = 0; status == SEGMENT_READ && row < lineup->rows; row++) {
        if (ids[row] < threads->count) {
            listed[row] = ((const struct thread_row *)threads->items)[ids[row]];
        } else {
            status = SEGMENT_DAMAGED;
        }
    }
    free(ids);
    free(threads->items);
    *threads = (struct rows){listed, lineup->rows};
    return status;
}
