// Sums samples by stack and labels.
#include "formats/corecast/listing.h"
#include "store/common/requests.h"
#include "store/embedded/upkeep/pile.h"

// False, with nothing changed, if a sum would overflow.
static bool add_to_row(struct sample_table *table, size_t place, const struct table_row *row,
                       const int64_t *values)
{
    struct table_row sum = table->rows.items[place];
    int64_t unused = 0;
    bool overflows = __builtin_add_overflow(sum.count, row->count, &sum.count) ||
                     __builtin_add_overflow(sum.duration, row->duration, &sum.duration);
    for (size_t type = 0; type < table->columns.count; type++) {
        overflows |= __builtin_add_overflow(table->columns.items[type].values.items[place],
                                            values[type], &unused);
    }
    if (overflows) {
        return false;
    }
    table->rows.items[place] = sum;
    for (size_t type = 0; type < table->columns.count; type++) {
        table->columns.items[type].values.items[place] += values[type];
    }
    return true;
}

// Rows whose count or duration isn't known stay apart from those where it is.
static void add_row(struct pile *pile, const struct table_row *row, const int64_t *values)
{
    struct sample_table *table = pile->table;
    uint32_t key[] = {row->stack, row->labels,
                      row->on_cpu | (row->count == 0) << 1 | (row->duration == 0) << 2};
    uint32_t id = intern_add(&pile->sum_ids, key, sizeof key);
    if (id >= pile->sum_rows.count) {
        ARRAY_PUSH(pile->sum_rows, 0);
    } else if (add_to_row(table, pile->sum_rows.items[id], row, values)) {
        return;
    }
    pile->sum_rows.items[id] = table->rows.count;
    ARRAY_PUSH(table->rows, *row);
    for (size_t type = 0; type < table->columns.count; type++) {
        ARRAY_PUSH(table->columns.items[type].values, values[type]);
    }
}

static uint32_t add_labels(struct pile *pile, const struct label *labels, size_t count)
{
    if (pile->lacks_labels) {
        uint32_t event = dictionary_add_text(&pile->dictionary, LABEL_EVENT);
        for (; count > 0 && labels->key != event; count--) {
            labels++;
        }
        count = MINIMUM(count, 1);
    }
    return intern_add(&pile->table->label_sets, labels, count * sizeof *labels);
}

// Sums the rows again, in place: a row never moves past where it was.
static void drop_labels(struct pile *pile)
{
    struct sample_table *table = pile->table;
    struct sample_table before = *table;
    pile->lacks_labels = true;
    intern_free(&pile->sum_ids);
    pile->sum_rows.count = 0;
    table->label_sets = (struct intern_table){0};
    intern_add(&table->label_sets, "", 0);
    table->rows.count = 0;
    ARRAY_EACH (column, table->columns) {
        column->values.count = 0;
    }
    int64_t values[TABLE_TYPE_LIMIT] = {0};
    for (size_t place = 0; place < before.rows.count; place++) {
        struct table_row row = table->rows.items[place];
        size_t count = 0;
        const struct label *labels = sample_table_labels(&before, row.labels, &count);
        row.labels = add_labels(pile, labels, count);
        for (size_t type = 0; type < table->columns.count; type++) {
            values[type] = table->columns.items[type].values.items[place];
        }
        add_row(pile, &row, values);
    }
    intern_free(&before.label_sets);
}

static void add_part(struct pile *pile, const struct part *part)
{
    if (pile->parts.count == 0) {
        ARRAY_PUSH(pile->parts, (struct part){.start = part->start,
                                              .span = part->span,
                                              .gaps = part->gaps,
                                              .flags = part->flags & PART_IS_RECORDING,
                                              .cpus = part->cpus,
                                              .requests = part->requests});
        return;
    }
    struct part *sum = pile->parts.items;
    int64_t length = sum->span - sum->gaps;
    int64_t end = MAXIMUM(sum->start + sum->span, part->start + part->span);
    length += MINIMUM(part->span - part->gaps, LATEST_TIME - length);
    sum->start = MINIMUM(sum->start, part->start);
    sum->span = end - sum->start;
    sum->gaps = sum->span - length;
    sum->flags |= part->flags & PART_IS_RECORDING;
    sum->cpus = sum->cpus == part->cpus ? sum->cpus : 0;
    if (sum->requests == 0 || part->requests == 0 ||
        __builtin_add_overflow(sum->requests, part->requests, &sum->requests)) {
        sum->requests = 0;
    }
}

static void add_rows(struct pile *pile, const struct segment *segment)
{
    struct listing listing = listing_open(segment);
    size_t set_count = segment->tables[TABLE_LABEL_SETS].count;
    uint32_t *sets = NEW(uint32_t, set_count + 1);
    for (size_t set = 1; set <= set_count; set++) {
        size_t first = listing.ends[set - 1];
        sets[set] = add_labels(pile, listing.labels + first, listing.ends[set] - first);
    }
    const struct table_row *rows = segment->tables[TABLE_ROWS].items;
    int64_t values[TABLE_TYPE_LIMIT] = {0};
    for (size_t place = 0; place < segment->tables[TABLE_ROWS].count; place++) {
        struct labelled_sample sample = listing_sample(&listing, place, values);
        struct table_row row = {.duration = sample.duration,
                                .count = sample.count,
                                .stack = sample.stack,
                                .labels = sets[rows[place].labels],
                                .on_cpu = sample.on_cpu};
        add_row(pile, &row, values);
    }
    free(sets);
    listing_close(&listing);
}

void pile_add_sums(struct pile *pile, const struct block *block, const struct bundle *bundle)
{
    add_rows(pile, &bundle->segment);
    bool is_affordable =
        sums_afford_labels(pile->table->rows.count, pile->dictionary.stacks.entries.count);
    if (!pile->lacks_labels && ((block->flags & BLOCK_LACKS_LABELS) || !is_affordable)) {
        drop_labels(pile);
    }
    ARRAY_EACH (part, bundle->parts) {
        add_part(pile, part);
    }
    if (pile->parts.count > 0) {
        pile->parts.items[0].rows = (int64_t)pile->table->rows.count;
    }
}
