#include "server/ingest/pyroscope_jfr.h"

#include "base/protobuf.h"
#include "server/ingest/identity.h"
#include "server/ingest/tables.h"

#define CONTEXT_LABEL_LIMIT 64
#define CONTEXT_SIZE_LIMIT 4096

// From the SDK's jfr_labels.proto. An entry of a map has a key and a value.
enum {
    SNAPSHOT_CONTEXT = PROTOBUF_TAG(1, PROTOBUF_BYTES),
    SNAPSHOT_STRING = PROTOBUF_TAG(2, PROTOBUF_BYTES),
    CONTEXT_LABEL = PROTOBUF_TAG(1, PROTOBUF_BYTES),
    ENTRY_KEY = 1,
    ENTRY_VALUE = 2,
    ENTRY_FIELD_COUNT,
};

struct map {
    struct intern_table keys;
    ARRAY(struct text) values;
};

struct labeller {
    struct dictionary *dictionary;
    struct map contexts;
    struct map strings;
    ARRAY(uint32_t) string_ids; // by the place in `strings`
    ARRAY(struct label) labels;
};

static bool map_read(struct map *map, struct text snapshot, uint32_t tag)
{
    struct cursor message = {.rest = snapshot};
    for (struct text entry; protobuf_find_field(&message, tag, &entry);) {
        uint64_t numbers[ENTRY_FIELD_COUNT];
        if (!protobuf_read_numbers(entry, numbers, ENTRY_FIELD_COUNT)) {
            return false;
        }
        struct text value = text_of("");
        protobuf_find_field(&(struct cursor){.rest = entry},
                            PROTOBUF_TAG(ENTRY_VALUE, PROTOBUF_BYTES), &value);
        if (intern_add(&map->keys, &numbers[ENTRY_KEY], sizeof(uint64_t)) == map->values.count) {
            ARRAY_PUSH(map->values, value);
        }
    }
    return !message.failed;
}

static void map_free(struct map *map)
{
    intern_free(&map->keys);
    ARRAY_FREE(map->values);
}

// 0 where the snapshot lacks it.
static uint32_t find_string(const struct labeller *labeller, uint64_t key)
{
    uint32_t place = intern_find(&labeller->strings.keys, &key, sizeof key);
    return place < labeller->string_ids.count ? labeller->string_ids.items[place] : 0;
}

static void add_label(struct labeller *labeller, uint32_t key, uint32_t text)
{
    if (key != 0 && text != 0) {
        ARRAY_PUSH(labeller->labels, (struct label){key, text, 0});
    }
}

static bool add_context(struct labeller *labeller, int64_t id)
{
    uint32_t place = intern_find(&labeller->contexts.keys, &id, sizeof id);
    if (place >= labeller->contexts.values.count) {
        return true;
    }
    struct cursor message = {.rest = labeller->contexts.values.items[place]};
    if (message.rest.size > CONTEXT_SIZE_LIMIT) {
        return false;
    }
    size_t count = 0;
    for (struct text entry; protobuf_find_field(&message, CONTEXT_LABEL, &entry);) {
        uint64_t numbers[ENTRY_FIELD_COUNT];
        if (++count > CONTEXT_LABEL_LIMIT ||
            !protobuf_read_numbers(entry, numbers, ENTRY_FIELD_COUNT)) {
            return false;
        }
        add_label(labeller, find_string(labeller, numbers[ENTRY_KEY]),
                  find_string(labeller, numbers[ENTRY_VALUE]));
    }
    return !message.failed;
}

// NO_ID for a context that is malformed.
static uint32_t translate_set(struct labeller *labeller, struct sample_table *table, uint32_t set)
{
    size_t count = 0;
    const struct label *labels = sample_table_labels(table, set, &count);
    labeller->labels.count = 0;
    for (const struct label *label = labels; label < labels + count; label++) {
        struct text key = text_of(dictionary_string(labeller->dictionary, label->key));
        if (text_equals(key, "span_name_id")) {
            add_label(labeller, dictionary_add_text(labeller->dictionary, "span_name"),
                      find_string(labeller, (uint64_t)label->number));
        } else if (!text_equals(key, "context_id")) {
            ARRAY_PUSH(labeller->labels, *label);
        } else if (!add_context(labeller, label->number)) {
            return NO_ID;
        }
    }
    size_t size = labeller->labels.count * sizeof(struct label);
    return size > 0 ? intern_add(&table->label_sets, labeller->labels.items, size) : 0;
}

static bool translate_rows(struct labeller *labeller, struct sample_table *table)
{
    size_t count = table->label_sets.entries.count;
    uint32_t *sets = NEW(uint32_t, count);
    bool success = true;
    for (uint32_t set = 1; success && set < count; set++) {
        sets[set] = translate_set(labeller, table, set);
        success = sets[set] != NO_ID;
    }
    ARRAY_EACH (row, table->rows) {
        row->labels = success ? sets[row->labels] : row->labels;
    }
    free(sets);
    return success;
}

bool pyroscope_label_jfr(struct sample_table *table, struct text snapshot, struct error *error)
{
    struct labeller labeller = {.dictionary = table->dictionary};
    bool success = map_read(&labeller.contexts, snapshot, SNAPSHOT_CONTEXT) &&
                   map_read(&labeller.strings, snapshot, SNAPSHOT_STRING);
    ARRAY_EACH (text, labeller.strings.values) {
        ARRAY_PUSH(labeller.string_ids, dictionary_add_view(table->dictionary, *text));
    }
    success = success && translate_rows(&labeller, table);
    map_free(&labeller.contexts);
    map_free(&labeller.strings);
    ARRAY_FREE(labeller.string_ids);
    ARRAY_FREE(labeller.labels);
    return success ||
           error_set(error, "Send a LabelsSnapshot as protobuf, or leave the part out.",
                     "the part 'labels' is malformed, or a context has more than %d labels",
                     CONTEXT_LABEL_LIMIT);
}

static struct sample_table *cut_kind(const struct sample_table *table, const char *kind)
{
    struct sample_table *part = table_new_like(table);
    ARRAY(const int64_t *) columns = {0};
    for (size_t place = 0; place < table->columns.count; place++) {
        const char *own = identity_kind_of_type(table_type_name(table, place));
        if (strcmp(own != NULL ? own : KIND_CPU, kind) == 0) {
            table_copy_column(part, table, place);
            ARRAY_PUSH(columns, table->columns.items[place].values.items);
        }
    }
    for (size_t row = 0; row < table->rows.count; row++) {
        bool has_value = false;
        ARRAY_EACH (values, columns) {
            has_value |= (*values)[row] != 0;
        }
        if (has_value) {
            table_copy_row(part, table, row);
            // An event that is in two kinds must not give its CPU time twice.
            ARRAY_LAST(part->rows).on_cpu &= strcmp(kind, KIND_CPU) == 0;
        }
    }
    ARRAY_FREE(columns);
    return part;
}

bool pyroscope_add_jfr(struct delivery *delivery, const label_set *labels,
                       const struct sample_table *table, struct error *error)
{
    // A stretch without allocations or waits counts too, or their rates would be too high.
    static const struct {
        const char *name;
        bool counts_empty;
    } kinds[] = {
        {KIND_CPU, false},  {KIND_WALL, false}, {KIND_MEMORY, true},
        {KIND_MUTEX, true}, {KIND_BLOCK, true},
    };
    label_set own = labels_copy(labels);
    bool success = true;
    for (size_t index = 0; success && index < COUNT_OF(kinds); index++) {
        const char *kind = kinds[index].name;
        struct holding part = {.table = cut_kind(table, kind)};
        if (part.table->rows.count > 0 || kinds[index].counts_empty ||
            strcmp(kind, identity_kind(table)) == 0) {
            success = labels_put(&own, text_of(LABEL_KIND), text_of(kind), error) &&
                      delivery_add(delivery, &own, &part, error);
        }
        holding_free(&part);
    }
    labels_free(&own);
    return success;
}
