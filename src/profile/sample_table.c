#include "profile/sample_table.h"

#include <string.h>

struct sample_table *sample_table_new(struct dictionary *dictionary, enum table_summing summing)
{
    struct sample_table *table = NEW(struct sample_table, 1);
    table->dictionary = dictionary;
    table->summing = summing;
    intern_add(&table->label_sets, "", 0);
    intern_add(&table->links, &(struct span_link){0}, sizeof(struct span_link));
    return table;
}

void sample_table_free(struct sample_table *table)
{
    if (table == NULL) {
        return;
    }
    ARRAY_EACH (column, table->columns) {
        ARRAY_FREE(column->values);
    }
    ARRAY_FREE(table->columns);
    ARRAY_FREE(table->rows);
    intern_free(&table->label_sets);
    intern_free(&table->links);
    intern_free(&table->sum_ids);
    ARRAY_FREE(table->sum_rows);
    ARRAY_FREE(table->scratch);
    free(table);
}

size_t sample_table_add_column(struct sample_table *table, uint32_t name, uint32_t unit)
{
    size_t rows = table->rows.count;
    ARRAY_PUSH(table->columns, (struct table_column){name, unit, {NEW(int64_t, rows), rows, rows}});
    return table->columns.count - 1;
}

size_t sample_table_find_column(const struct sample_table *table, uint32_t name)
{
    for (size_t place = 0; place < table->columns.count; place++) {
        if (table->columns.items[place].name == name) {
            return place;
        }
    }
    return SIZE_MAX;
}

static bool place_type(struct sample_table *table, const struct sample_source *source, size_t index,
                       struct error *error)
{
    const struct value_type *type = &source->types[index];
    uint32_t name = dictionary_add_text(table->dictionary, type->name);
    uint32_t unit = dictionary_add_text(table->dictionary, type->unit);
    size_t place = sample_table_find_column(table, name);
    if (index >= TABLE_TYPE_LIMIT ||
        (place == SIZE_MAX && table->columns.count >= TABLE_TYPE_LIMIT)) {
        return error_set(error, "Pick one with --type.", "%s: it makes more than %d types",
                         source->name, TABLE_TYPE_LIMIT);
    }
    place = place != SIZE_MAX ? place : sample_table_add_column(table, name, unit);
    struct table_column *column = &table->columns.items[place];
    const char *known = dictionary_string(table->dictionary, column->unit);
    int64_t ours = 1;
    if (!units_relate(known, dictionary_string(table->dictionary, unit), &ours,
                      &table->factor_of_type[index])) {
        return error_set(error, "Take the files one at a time, or pick another type with --type.",
                         "%s: its type '%s' is in %s, and an earlier file's is in %s", source->name,
                         type->name, type->unit, known);
    }
    if (ours > 1) {
        column->unit = unit;
        ARRAY_EACH (value, column->values) {
            table->overflowed |= __builtin_mul_overflow(*value, ours, value);
        }
    }
    table->column_of_type[index] = place;
    return true;
}

static bool begin_source(void *context, const struct sample_source *source, struct error *error)
{
    struct sample_table *table = context;
    for (; table->type_count < source->type_count; table->type_count++) {
        if (!place_type(table, source, table->type_count, error)) {
            return false;
        }
    }
    return true;
}

static uint32_t add_labels(struct sample_table *table, const struct labelled_sample *sample)
{
    if (sample->label_count == 0) {
        return 0;
    }
    table->scratch.count = 0;
    for (size_t index = 0; index < sample->label_count; index++) {
        struct label label = sample->labels[index];
        label.number = label.text == NO_ID ? label.number : 0;
        ARRAY_PUSH(table->scratch, label);
    }
    return intern_add(&table->label_sets, table->scratch.items,
                      table->scratch.count * sizeof(struct label));
}

static struct table_row make_row(struct sample_table *table, const struct labelled_sample *sample)
{
    struct span_link link = {{sample->trace_id[0], sample->trace_id[1]}, sample->span_id};
    bool has_link = (link.trace_id[0] | link.trace_id[1] | link.span_id) != 0;
    bool is_timed = sample->timed && table->summing != SUM_ALL;
    table->met_times |= sample->timed;
    table->met_links |= has_link;
    return (struct table_row){
        .time = is_timed ? sample->time : 0,
        .duration = MAXIMUM(sample->duration, 0),
        .count = sample->count,
        .stack = sample->stack,
        .labels = add_labels(table, sample),
        .link = has_link && table->summing != SUM_ALL
                    ? intern_add(&table->links, &link, sizeof link)
                    : 0,
        .timed = is_timed,
        .on_cpu = sample->on_cpu,
    };
}

// The row that this one is added to: the next new one, if there is none.
static size_t find_row(struct sample_table *table, const struct table_row *row)
{
    if (table->summing == SUM_NONE || row->timed) {
        return table->rows.count;
    }
    uint32_t key[] = {row->stack, row->labels, row->link, row->on_cpu};
    uint32_t id = intern_add(&table->sum_ids, key, sizeof key);
    if (id == table->sum_rows.count) {
        ARRAY_PUSH(table->sum_rows, table->rows.count);
    }
    return table->sum_rows.items[id];
}

// What isn't known of a part isn't known of the sum.
static void add_to_row(struct table_row *sum, const struct table_row *row)
{
    if (sum->count == 0 || row->count == 0 ||
        __builtin_add_overflow(sum->count, row->count, &sum->count)) {
        sum->count = 0;
    }
    if (sum->duration == 0 || row->duration == 0 ||
        __builtin_add_overflow(sum->duration, row->duration, &sum->duration)) {
        sum->duration = 0;
    }
}

static void add_sample(void *context, const struct labelled_sample *sample)
{
    struct sample_table *table = context;
    struct table_row row = make_row(table, sample);
    size_t place = find_row(table, &row);
    if (place < table->rows.count) {
        add_to_row(&table->rows.items[place], &row);
    } else {
        ARRAY_PUSH(table->rows, row);
        ARRAY_EACH (column, table->columns) {
            ARRAY_PUSH(column->values, 0);
        }
    }
    for (size_t index = 0; index < table->type_count; index++) {
        int64_t *sum = &table->columns.items[table->column_of_type[index]].values.items[place];
        int64_t value = 0;
        table->overflowed |=
            __builtin_mul_overflow(sample->values[index], table->factor_of_type[index], &value) ||
            __builtin_add_overflow(*sum, value, sum);
    }
}

static void merge_facts(struct sample_source *facts, const struct sample_source *source)
{
    facts->has_start &= source->has_start && facts->wall_clock == source->wall_clock;
    facts->wall_clock &= source->wall_clock;
    facts->watched.start = MINIMUM(facts->watched.start, source->watched.start);
    facts->watched.end = MAXIMUM(facts->watched.end, source->watched.end);
    if (!facts->has_start) {
        facts->watched = (struct interval){0};
    }
    if (facts->length <= 0 || source->length <= 0 ||
        __builtin_add_overflow(facts->length, source->length, &facts->length)) {
        facts->length = 0;
    }
    if (facts->requests == 0 || source->requests == 0 ||
        __builtin_add_overflow(facts->requests, source->requests, &facts->requests)) {
        facts->requests = 0;
    }
    facts->host = facts->host == source->host ? facts->host : 0;
    facts->cpus = facts->cpus == source->cpus ? facts->cpus : 0;
}

static bool end_source(void *context, const struct sample_source *source, struct error *error)
{
    struct sample_table *table = context;
    struct sample_source *facts = &table->facts;
    if (!begin_source(table, source, error)) {
        return false;
    }
    if (table->source_count++ == 0) {
        *facts = *source;
        facts->name = facts->format = NULL;
        facts->types = NULL;
        facts->type_count = 0;
        facts->default_type = source->default_type < source->type_count
                                  ? table->column_of_type[source->default_type]
                                  : 0;
    } else {
        merge_facts(facts, source);
        facts->millicores = 0;
    }
    facts->blind_spot = facts->blind_spot != NULL ? facts->blind_spot : source->blind_spot;
    table->type_count = 0;
    return !table->overflowed ||
           error_set(error, "Check the input for damage, or pick another type with --type.",
                     "%s: its values add up to more than 63 bits can hold", source->name);
}

struct sample_sink sample_table_sink(struct sample_table *table)
{
    return (struct sample_sink){begin_source, add_sample, end_source, table};
}

const struct label *sample_table_labels(const struct sample_table *table, uint32_t id,
                                        size_t *count)
{
    const struct label *labels = intern_bytes(&table->label_sets, id, count);
    *count /= sizeof *labels;
    return labels;
}

const struct span_link *sample_table_link(const struct sample_table *table, uint32_t id)
{
    return intern_item(&table->links, id);
}

const struct label *sample_table_find_label(const struct sample_table *table, uint32_t id,
                                            const char *key)
{
    size_t count = 0;
    const struct label *labels = sample_table_labels(table, id, &count);
    for (size_t index = 0; index < count; index++) {
        if (strcmp(dictionary_string(table->dictionary, labels[index].key), key) == 0) {
            return &labels[index];
        }
    }
    return NULL;
}

int64_t sample_table_period(const struct sample_table *table)
{
    int64_t duration = 0;
    int64_t count = 0;
    ARRAY_EACH (row, table->rows) {
        if (row->on_cpu != table->rows.items[0].on_cpu || row->duration == 0 || row->count == 0 ||
            __builtin_add_overflow(duration, row->duration, &duration) ||
            __builtin_add_overflow(count, row->count, &count)) {
            return 0;
        }
    }
    return count > 0 ? duration / count : 0;
}
