#include "server/ingest/growth.h"

#include <string.h>
#include <xxhash.h>

#include "server/ingest/tables.h"

static uint64_t hash_string(const struct dictionary *dictionary, uint32_t id, uint64_t seed)
{
    const char *text = dictionary_string(dictionary, id);
    return XXH3_64bits_withSeed(text, strlen(text), seed);
}

static uint64_t hash_number(int64_t number, uint64_t seed)
{
    return XXH3_64bits_withSeed(&number, sizeof number, seed);
}

// Each profile has a dictionary of its own, so only the text is the same.
static uint64_t hash_row(const struct sample_table *table, const struct table_row *row)
{
    const struct dictionary *dictionary = table->dictionary;
    uint64_t hash = 0;
    size_t count = 0;
    const uint32_t *frames = dictionary_stack(dictionary, row->stack, &count);
    for (size_t index = 0; index < count; index++) {
        const struct frame *frame = dictionary_frame(dictionary, frames[index]);
        hash = hash_number(frame->line, hash_string(dictionary, frame->function, hash));
    }
    const struct label *labels = sample_table_labels(table, row->labels, &count);
    for (const struct label *label = labels; label < labels + count; label++) {
        hash = hash_number(label->number, hash_string(dictionary, label->key, hash));
        hash = label->text != NO_ID ? hash_string(dictionary, label->text, hash) : hash;
    }
    return hash;
}

// Sums the rows by key. `first_rows` gets a row for each key. False if a sum overflows.
static bool baseline_fill(struct baseline *baseline, const struct sample_table *table,
                          size_t *first_rows)
{
    size_t width = table->columns.count;
    ARRAY_EACH (column, table->columns) {
        baseline->shape = hash_string(table->dictionary, column->name, baseline->shape);
    }
    bool overflows = false;
    for (size_t row = 0; row < table->rows.count; row++) {
        uint64_t key = hash_row(table, &table->rows.items[row]);
        size_t known = baseline->keys.entries.count;
        size_t id = intern_add(&baseline->keys, &key, sizeof key);
        first_rows[id] = id == known ? row : first_rows[id];
        for (size_t place = 0; place < width; place++) {
            int64_t value = table->columns.items[place].values.items[row];
            if (id == known) {
                ARRAY_PUSH(baseline->values, 0);
            }
            int64_t *sum = &baseline->values.items[id * width + place];
            overflows |= value < 0 || __builtin_add_overflow(*sum, value, sum);
        }
    }
    return !overflows;
}

// Takes `before` from the counters in `values`, which are laid out as those of `now`.
// False if any of them shrank.
static bool subtract(int64_t *values, const struct baseline *now, const struct baseline *before,
                     const bool *is_counter, size_t width)
{
    for (uint32_t old = 0; old < before->keys.entries.count; old++) {
        const struct intern_entry *key = &before->keys.entries.items[old];
        size_t id = intern_find(&now->keys, key->bytes, key->size);
        for (size_t place = 0; place < width; place++) {
            int64_t had = is_counter[place] ? before->values.items[old * width + place] : 0;
            if (had > (id != NO_ID ? values[id * width + place] : 0)) {
                return false;
            }
            if (id != NO_ID) {
                values[id * width + place] -= had;
            }
        }
    }
    return true;
}

static void add_row(struct sample_table *table, const struct sample_table *model, size_t row,
                    const int64_t *values)
{
    bool has_value = false;
    for (size_t place = 0; place < table->columns.count; place++) {
        has_value |= values[place] != 0;
    }
    if (!has_value) {
        return;
    }
    table_copy_row(table, model, row);
    for (size_t place = 0; place < table->columns.count; place++) {
        ARRAY_LAST(table->columns.items[place].values) = values[place];
    }
    // These were of the process's whole life.
    ARRAY_LAST(table->rows).count = 0;
    ARRAY_LAST(table->rows).duration = 0;
}

struct sample_table *baseline_advance(struct baseline *baseline, const struct sample_table *table)
{
    size_t width = table->columns.count;
    bool is_counter[TABLE_TYPE_LIMIT];
    for (size_t place = 0; place < width; place++) {
        is_counter[place] = !value_type_is_snapshot(table_type_name(table, place));
    }
    struct baseline now = {0};
    size_t *first_rows = NEW(size_t, table->rows.count);
    now.is_set = baseline_fill(&now, table, first_rows);
    ARRAY(int64_t) values = {0};
    ARRAY_APPEND(values, now.values.items, now.values.count);
    bool has_grown = now.is_set && baseline->is_set && baseline->shape == now.shape &&
                     subtract(values.items, &now, baseline, is_counter, width);

    struct sample_table *growth = has_grown ? table_new_with_columns(table) : NULL;
    for (size_t id = 0; has_grown && id < now.keys.entries.count; id++) {
        add_row(growth, table, first_rows[id], &values.items[id * width]);
    }
    ARRAY_FREE(values);
    free(first_rows);
    baseline_free(baseline);
    *baseline = now;
    return growth;
}

void baseline_free(struct baseline *baseline)
{
    intern_free(&baseline->keys);
    ARRAY_FREE(baseline->values);
    *baseline = (struct baseline){0};
}
