#include "store/clickhouse/write/sample_columns.h"

#define BORN_COLUMN 5

struct sample_columns sample_columns_new(size_t types, size_t room)
{
    struct sample_columns columns = {.amounts = {NEW(number_list, types), types, types}};
    ARRAY_RESERVE(columns.stacks, room);
    ARRAY_RESERVE(columns.labels, room);
    ARRAY_RESERVE(columns.counts, room);
    ARRAY_RESERVE(columns.durations, room);
    ARRAY_EACH (amounts, columns.amounts) {
        ARRAY_RESERVE(*amounts, room);
    }
    return columns;
}

void sample_columns_free(struct sample_columns *columns)
{
    ARRAY_FREE(columns->stacks);
    ARRAY_FREE(columns->labels);
    ARRAY_FREE(columns->counts);
    ARRAY_FREE(columns->durations);
    ARRAY_EACH (amounts, columns->amounts) {
        ARRAY_FREE(*amounts);
    }
    ARRAY_FREE(columns->amounts);
}

static unsigned __int128 raise_to_sum(unsigned __int128 largest, const number_list *column)
{
    unsigned __int128 sum = 0;
    ARRAY_EACH (number, *column) {
        sum += (int64_t)*number < 0 ? -*number : *number;
    }
    return MAXIMUM(largest, sum);
}

static uint64_t find_magnitude(const struct row_facts *facts, const struct sample_columns *columns)
{
    unsigned __int128 largest = (uint64_t)MAXIMUM(facts->length, facts->requests);
    largest = raise_to_sum(raise_to_sum(largest, &columns->counts), &columns->durations);
    ARRAY_EACH (amounts, columns->amounts) {
        largest = raise_to_sum(largest, amounts);
    }
    return (uint64_t)MINIMUM(largest >> MAGNITUDE_SHIFT, (uint64_t)MAGNITUDE_LIMIT) + 1;
}

static void add_column(byte_list *row, uint64_t first, uint64_t second, const number_list *rest)
{
    row_add_count(row, HEAD_ENTRIES + rest->count);
    row_add_number(row, first);
    row_add_number(row, second);
    row_add_columns(row, rest->items, rest->count);
}

void sample_columns_write(byte_list *row, const struct row_facts *facts,
                          const struct sample_columns *columns)
{
    ROW_ADD_COLUMNS(row, facts->service, facts->strand, facts->hour,
                    slot_of(facts->strand, facts->hour), facts->id, facts->born, facts->written,
                    facts->interval.start, facts->interval.end, facts->length, facts->extent.start,
                    facts->extent.end, facts->flags, facts->cpus, facts->requests,
                    facts->millicores, facts->uploads, find_magnitude(facts, columns));
    add_column(row, facts->requests > 0 ? HEAD_LENGTH : HEAD_LENGTH_ALONE, HEAD_UPLOADS,
               &columns->stacks);
    add_column(row, 0, 0, &columns->labels);
    add_column(row, facts->requests, facts->id, &columns->counts);
    add_column(row, facts->length, facts->uploads, &columns->durations);
    row_add_count(row, columns->amounts.count);
    ARRAY_EACH (amounts, columns->amounts) {
        add_column(row, 0, 0, amounts);
    }
}

void sample_columns_set_born(char *row, int64_t born)
{
    bytes_put_little_endian(row + BORN_COLUMN * sizeof born, (uint64_t)born, sizeof born);
}
