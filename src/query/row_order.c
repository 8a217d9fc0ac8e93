#include "query/row_order.h"

#include <string.h>

static int order_strings(const struct dictionary *dictionary, uint32_t one, uint32_t other)
{
    return one == other
               ? 0
               : strcmp(dictionary_string(dictionary, one), dictionary_string(dictionary, other));
}

static int order_frames(const struct dictionary *dictionary, uint32_t one, uint32_t other)
{
    const struct frame *a = dictionary_frame(dictionary, one);
    const struct frame *b = dictionary_frame(dictionary, other);
    int order = order_strings(dictionary, a->function, b->function);
    order = order != 0 ? order : order_strings(dictionary, a->file, b->file);
    order = order != 0 ? order : order_strings(dictionary, a->module, b->module);
    order = order != 0 ? order : ORDER(a->line, b->line);
    return order != 0 ? order : ORDER(a->inlined, b->inlined);
}

static int order_stacks(const struct dictionary *dictionary, uint32_t one, uint32_t other)
{
    size_t a_depth = 0;
    size_t b_depth = 0;
    const uint32_t *a = dictionary_stack(dictionary, one, &a_depth);
    const uint32_t *b = dictionary_stack(dictionary, other, &b_depth);
    for (; a_depth > 0 && b_depth > 0; a_depth--, b_depth--) {
        if (a[a_depth - 1] != b[b_depth - 1]) {
            return order_frames(dictionary, a[a_depth - 1], b[b_depth - 1]);
        }
    }
    return ORDER(a_depth, b_depth);
}

// Texts come before numbers.
static int order_label(const struct dictionary *dictionary, const struct label *a,
                       const struct label *b)
{
    int order = order_strings(dictionary, a->key, b->key);
    order = order != 0 ? order : ORDER(a->text == NO_ID, b->text == NO_ID);
    order = order != 0 ? order : order_strings(dictionary, a->text, b->text);
    return order != 0 ? order : ORDER(a->number, b->number);
}

static int order_labels(const struct sample_table *table, uint32_t one, uint32_t other)
{
    size_t a_count = 0;
    size_t b_count = 0;
    const struct label *a = sample_table_labels(table, one, &a_count);
    const struct label *b = sample_table_labels(table, other, &b_count);
    int order = 0;
    for (size_t index = 0; order == 0 && index < MINIMUM(a_count, b_count); index++) {
        order = order_label(table->dictionary, &a[index], &b[index]);
    }
    return order != 0 ? order : ORDER(a_count, b_count);
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const struct sample_table *table = context;
    size_t one = *(const size_t *)left;
    size_t other = *(const size_t *)right;
    const struct table_row *a = &table->rows.items[one];
    const struct table_row *b = &table->rows.items[other];
    int order = a->timed != b->timed ? ORDER(a->timed, b->timed) : ORDER(a->time, b->time);
    order = order != 0 ? order : order_stacks(table->dictionary, a->stack, b->stack);
    order = order != 0 ? order : order_labels(table, a->labels, b->labels);
    order = order != 0 ? order
                       : memcmp(sample_table_link(table, a->link),
                                sample_table_link(table, b->link), sizeof(struct span_link));
    order = order != 0 ? order : ORDER(a->on_cpu, b->on_cpu);
    order = order != 0 ? order : ORDER(a->duration, b->duration);
    ARRAY_EACH (column, table->columns) {
        order = order != 0 ? order : ORDER(column->values.items[one], column->values.items[other]);
    }
    return order;
}

static void swap_rows(struct sample_table *table, size_t one, size_t other)
{
    struct table_row row = table->rows.items[one];
    table->rows.items[one] = table->rows.items[other];
    table->rows.items[other] = row;
    ARRAY_EACH (column, table->columns) {
        int64_t value = column->values.items[one];
        column->values.items[one] = column->values.items[other];
        column->values.items[other] = value;
    }
}

static uint32_t copy_entry(struct intern_table *to, const struct intern_table *from, uint32_t id)
{
    size_t size = 0;
    const void *bytes = intern_bytes(from, id, &size);
    return intern_add(to, bytes, size);
}

// A writer may group rows by these ids, so they follow the rows' order.
static void renumber(struct sample_table *table)
{
    struct intern_table label_sets = {0};
    struct intern_table links = {0};
    copy_entry(&label_sets, &table->label_sets, 0);
    copy_entry(&links, &table->links, 0);
    ARRAY_EACH (row, table->rows) {
        row->labels = copy_entry(&label_sets, &table->label_sets, row->labels);
        row->link = copy_entry(&links, &table->links, row->link);
    }
    intern_free(&table->label_sets);
    intern_free(&table->links);
    table->label_sets = label_sets;
    table->links = links;
}

void rows_sort(struct sample_table *table)
{
    size_t count = table->rows.count;
    size_t *sources = NEW(size_t, count); // of the row that each place is to get
    for (size_t place = 0; place < count; place++) {
        sources[place] = place;
    }
    qsort_r(sources, count, sizeof *sources, compare_rows, table);
    // The rows move a cycle at a time, as a copy of millions of them would be large.
    for (size_t first = 0; first < count; first++) {
        size_t place = first;
        while (sources[place] != first) {
            size_t source = sources[place];
            swap_rows(table, place, source);
            sources[place] = place;
            place = source;
        }
        sources[place] = place;
    }
    free(sources);
    renumber(table);
}
