#include "server/ingest/tables.h"

#include <string.h>

#include "store/common/times.h"

struct sample_table *table_new_like(const struct sample_table *model)
{
    struct sample_table *table = sample_table_new(model->dictionary, SUM_NONE);
    table->facts = model->facts;
    table->facts.default_type = 0;
    table->source_count = 1;
    return table;
}

void table_copy_column(struct sample_table *table, const struct sample_table *model, size_t place)
{
    const struct table_column *column = &model->columns.items[place];
    if (sample_table_find_column(table, column->name) != SIZE_MAX) {
        return;
    }
    size_t added = sample_table_add_column(table, column->name, column->unit);
    if (place == model->facts.default_type) {
        table->facts.default_type = added;
    }
}

struct sample_table *table_new_with_columns(const struct sample_table *model)
{
    struct sample_table *table = table_new_like(model);
    for (size_t place = 0; place < model->columns.count; place++) {
        table_copy_column(table, model, place);
    }
    return table;
}

void table_copy_row(struct sample_table *into, const struct sample_table *from, size_t row)
{
    struct table_row copy = from->rows.items[row];
    if (copy.labels != 0) {
        size_t count = 0;
        const struct label *labels = sample_table_labels(from, copy.labels, &count);
        copy.labels = intern_add(&into->label_sets, labels, count * sizeof *labels);
    }
    if (copy.link != 0) {
        const struct span_link *link = sample_table_link(from, copy.link);
        copy.link = intern_add(&into->links, link, sizeof *link);
    }
    into->met_times |= copy.timed;
    into->met_links |= copy.link != 0;
    ARRAY_PUSH(into->rows, copy);
    ARRAY_EACH (column, into->columns) {
        size_t place = sample_table_find_column(from, column->name);
        ARRAY_PUSH(column->values,
                   place != SIZE_MAX ? from->columns.items[place].values.items[row] : 0);
    }
}

size_t table_find_type(const struct sample_table *table, const char *name)
{
    return sample_table_find_column(table,
                                    intern_find(&table->dictionary->strings, name, strlen(name)));
}

const char *table_type_name(const struct sample_table *table, size_t place)
{
    return dictionary_string(table->dictionary, table->columns.items[place].name);
}

struct interval table_find_times(const struct sample_table *table)
{
    struct interval seen = NO_EXTENT;
    ARRAY_EACH (row, table->rows) {
        if (row->timed) {
            seen = interval_join(seen, (struct interval){row->time, row->time});
        }
    }
    return seen;
}
