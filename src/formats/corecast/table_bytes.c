#include "formats/corecast/table_bytes.h"

#include "base/numbers.h"
#include "formats/corecast/samples.h"

#define CPU_LIMIT (1 << 20)

// Rows with many types or labels make a segment with fewer rows.
#define SEGMENT_CELLS ((size_t)1 << 22)

// The rows of one segment, in the form in which they are stored.
struct slice {
    const struct sample_table *table;
    size_t first;
    bool is_whole; // it takes every row, however many
    struct source_row source;
    ARRAY(struct type_row) types;
    ARRAY(struct label_row) labels;
    ARRAY(uint32_t) set_sizes;
    ARRAY(struct span_link) links;
    ARRAY(struct table_row) rows;
    ARRAY(int64_t) values;
    struct intern_table set_ids; // the table's, in order of first use
    struct intern_table link_ids;
};

static void slice_free(struct slice *slice)
{
    ARRAY_FREE(slice->types);
    ARRAY_FREE(slice->labels);
    ARRAY_FREE(slice->set_sizes);
    ARRAY_FREE(slice->links);
    ARRAY_FREE(slice->rows);
    ARRAY_FREE(slice->values);
    intern_free(&slice->set_ids);
    intern_free(&slice->link_ids);
}

static uint32_t use_labels(struct slice *slice, uint32_t id)
{
    uint32_t place = intern_add(&slice->set_ids, &id, sizeof id);
    if (place == slice->set_sizes.count) {
        size_t count = 0;
        const struct label *labels = sample_table_labels(slice->table, id, &count);
        for (const struct label *label = labels; label < labels + count; label++) {
            bool is_number = label->text == NO_ID;
            ARRAY_PUSH(slice->labels, (struct label_row){label->number, label->key,
                                                         is_number ? 0 : label->text, is_number});
        }
        ARRAY_PUSH(slice->set_sizes, (uint32_t)count);
    }
    return place + 1;
}

static uint32_t use_link(struct slice *slice, uint32_t id)
{
    uint32_t place = intern_add(&slice->link_ids, &id, sizeof id);
    if (place == slice->links.count) {
        ARRAY_PUSH(slice->links, *sample_table_link(slice->table, id));
    }
    return place + 1;
}

static bool slice_is_full(const struct slice *slice)
{
    return slice->rows.count >= SEGMENT_ROWS ||
           slice->rows.count * slice->table->columns.count + slice->labels.count >= SEGMENT_CELLS;
}

static void take_rows(struct slice *slice)
{
    const struct sample_table *table = slice->table;
    while (slice->first + slice->rows.count < table->rows.count &&
           (slice->is_whole || !slice_is_full(slice))) {
        struct table_row row = table->rows.items[slice->first + slice->rows.count];
        row.labels = row.labels != 0 ? use_labels(slice, row.labels) : 0;
        row.link = row.link != 0 ? use_link(slice, row.link) : 0;
        ARRAY_PUSH(slice->rows, row);
    }
}

// Whether each value is its row's count times one factor, and which.
static bool follows_count(const struct slice *slice, const int64_t *values, int64_t *factor)
{
    const struct table_row *rows = slice->rows.items;
    bool is_found = false;
    *factor = 0;
    for (size_t index = 0; index < slice->rows.count; index++) {
        if (!is_found && (int64_t)rows[index].count > 0) {
            *factor = values[index] / (int64_t)rows[index].count;
            is_found = true;
        }
        int64_t product = 0;
        if (rows[index].count > INT64_MAX ||
            __builtin_mul_overflow(rows[index].count, *factor, &product) ||
            product != values[index]) {
            *factor = 0;
            return false;
        }
    }
    return true;
}

// Most types only repeat the count or the duration, and most durations the count.
static void take_values(struct slice *slice)
{
    size_t count = slice->rows.count;
    int64_t *durations = NEW(int64_t, count);
    for (size_t index = 0; index < count; index++) {
        durations[index] = slice->rows.items[index].duration;
    }
    ARRAY_EACH (column, slice->table->columns) {
        const int64_t *values = column->values.items + slice->first;
        struct type_row type = {.name = column->name, .unit = column->unit};
        if (follows_count(slice, values, &type.factor)) {
            type.basis = BASIS_COUNT;
        } else if (memcmp(values, durations, count * sizeof *values) == 0) {
            type.basis = BASIS_DURATION;
        }
        for (size_t index = 0; type.basis == BASIS_VALUES && index < count; index++) {
            ARRAY_PUSH(slice->values, values[index]);
        }
        ARRAY_PUSH(slice->types, type);
    }
    if (follows_count(slice, durations, &slice->source.period)) {
        ARRAY_EACH (row, slice->rows) {
            row->duration = 0;
        }
    }
    free(durations);
}

// Many profilers' clocks move a microsecond or a millisecond at a time.
static void count_in_ticks(struct slice *slice)
{
    int64_t origin = INT64_MAX;
    ARRAY_EACH (row, slice->rows) {
        origin = row->timed ? MINIMUM(origin, row->time) : origin;
    }
    uint64_t tick = 0;
    ARRAY_EACH (row, slice->rows) {
        if (row->timed) {
            slice->source.origin = origin;
            tick = greatest_common_divisor((uint64_t)row->time - (uint64_t)origin, tick);
        }
    }
    slice->source.tick = tick;
    uint64_t ticks = 0; // a row without a time repeats the one before, which costs least
    ARRAY_EACH (row, slice->rows) {
        if (row->timed && tick > 0) {
            ticks = ((uint64_t)row->time - (uint64_t)origin) / tick;
        }
        row->time = (int64_t)ticks;
    }
}

static struct source_row describe_source(const struct sample_table *table, bool has_timeline)
{
    const struct sample_source *facts = &table->facts;
    return (struct source_row){
        .watched = facts->watched,
        .length = MAXIMUM(facts->length, 0),
        .requests = facts->requests,
        .millicores = facts->millicores,
        .default_type = (uint32_t)facts->default_type,
        .host = facts->host,
        .blind_spot = facts->blind_spot != NULL
                          ? dictionary_add_text(table->dictionary, facts->blind_spot)
                          : 0,
        .cpus = CLAMP(facts->cpus, 0, CPU_LIMIT),
        .wall_clock = facts->wall_clock,
        .has_start = facts->has_start,
        .has_timeline = has_timeline,
    };
}

// The segment lives as long as the slice.
static struct segment slice_fill(struct slice *slice)
{
    take_rows(slice);
    take_values(slice);
    count_in_ticks(slice);
    return (struct segment){{
        [TABLE_SOURCE] = {&slice->source, 1},
        [TABLE_TYPES] = ROWS_OF(slice->types),
        [TABLE_LABELS] = ROWS_OF(slice->labels),
        [TABLE_LABEL_SETS] = ROWS_OF(slice->set_sizes),
        [TABLE_LINKS] = ROWS_OF(slice->links),
        [TABLE_ROWS] = ROWS_OF(slice->rows),
        [TABLE_VALUES] = ROWS_OF(slice->values),
    }};
}

bool body_add_table(struct body *body, const struct sample_table *table, struct error *error)
{
    struct slice slice = {
        .table = table, .is_whole = true, .source = describe_source(table, false)};
    struct segment segment = slice_fill(&slice);
    bool success = segment_encode(&segment, table->dictionary, body, error);
    slice_free(&slice);
    return success;
}

bool body_take_table(struct body *body, struct sample_table *table, struct error *error)
{
    // Each of the slice's rows is written over the one that it was made from.
    struct slice slice = {.table = table,
                          .is_whole = true,
                          .source = describe_source(table, false),
                          .rows = {table->rows.items, 0, table->rows.capacity}};
    struct segment segment = slice_fill(&slice);
    table->rows.items = NULL;
    ARRAY_FREE(table->rows);
    ARRAY_EACH (column, table->columns) {
        ARRAY_FREE(column->values);
    }
    bool success = segment_encode(&segment, table->dictionary, body, error);
    slice_free(&slice);
    return success;
}

bool batch_add_table(struct batch *batch, const struct sample_table *table, bool has_timeline,
                     bool is_last, struct error *error)
{
    struct source_row source = describe_source(table, has_timeline);
    size_t next = 0;
    bool success = true;
    do {
        struct slice slice = {.table = table, .first = next, .source = source};
        struct segment segment = slice_fill(&slice);
        next += slice.rows.count;
        success = batch_add_segment(batch, &segment, is_last && next == table->rows.count, error);
        slice_free(&slice);
        source.continues = true;
    } while (success && next < table->rows.count);
    return success;
}

bool corecast_stream_bytes(struct text bytes, const char *name, struct dictionary *dictionary,
                           const struct sample_sink *sink, note_list *warnings, struct error *error)
{
    struct input *input = input_open_memory(bytes, name);
    struct sample_stream stream = relay_stream(input, dictionary, warnings, sink);
    bool success = corecast_stream_samples(&stream, NULL, error) && stream_end(&stream, error);
    stream_free(&stream);
    input_close(input);
    return success;
}
