#include "formats/corecast/ranks.h"

struct usage {
    uint32_t id;
    uint32_t count;
};

static uint64_t find_greatest(const uint64_t *values, size_t rows)
{
    uint64_t greatest = 0;
    for (size_t row = 0; row < rows; row++) {
        greatest = MAXIMUM(greatest, values[row]);
    }
    return greatest;
}

bool ranks_suit(const uint64_t *values, size_t rows)
{
    uint64_t greatest = find_greatest(values, rows);
    return greatest > INT8_MAX && greatest <= rows && rows < UINT32_MAX;
}

// Those that are equally common ascend, so that the list's steps are small.
static int compare_usage(const void *left, const void *right)
{
    const struct usage *a = left;
    const struct usage *b = right;
    return a->count != b->count ? ORDER(b->count, a->count) : ORDER(a->id, b->id);
}

void ranks_write(struct body *body, uint64_t *values, size_t rows)
{
    size_t limit = find_greatest(values, rows) + 1;
    struct usage *usage = NEW(struct usage, limit);
    for (size_t row = 0; row < rows; row++) {
        usage[values[row]].id = (uint32_t)values[row];
        usage[values[row]].count++;
    }
    qsort(usage, limit, sizeof *usage, compare_usage);
    uint64_t *list = NEW(uint64_t, limit);
    uint32_t *ranks = NEW(uint32_t, limit);
    uint32_t count = 0;
    for (; count < limit && usage[count].count > 0; count++) {
        list[count] = usage[count].id;
        ranks[list[count]] = count;
    }
    for (size_t row = 0; row < rows; row++) {
        values[row] = ranks[values[row]];
    }
    bytes_append_varint(&body->bytes, count);
    steps_take(list, count);
    planes_write(body, list, count);
    planes_write(body, values, rows);
    free(ranks);
    free(list);
    free(usage);
}

void ranks_read(struct cursor *cursor, uint64_t *values, size_t rows)
{
    uint64_t count = cursor_read_varint(cursor);
    if (count > rows) {
        cursor_fail(cursor);
        return;
    }
    uint64_t *list = NEW(uint64_t, count);
    planes_read(cursor, list, count);
    steps_undo(list, count);
    planes_read(cursor, values, rows);
    for (size_t row = 0; row < rows; row++) {
        if (values[row] >= count) {
            cursor_fail(cursor);
            break;
        }
        values[row] = list[values[row]];
    }
    free(list);
}
