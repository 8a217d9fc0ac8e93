// The methods that list types, labels and series. To Pyroscope, each type of a series is a series.
#include "server/querier/pick.h"
#include "store/common/times.h"

struct lister {
    struct querier_call *call;
    char *label;                // whose values are asked for
    struct intern_table wanted; // the labels that a series is listed with; none for all
    struct intern_table found;  // each item of the reply, once
    struct interval extent;
};

typedef void series_visit(struct lister *lister, const struct series *series,
                          const struct profile_type *type);

static bool read_matchers(struct message request, struct selector *for_store,
                          struct selector *for_types, struct error *error)
{
    struct message item;
    bool success = true;
    while (success && message_take(&request, "matchers", &item)) {
        char *text = memory_format("%.*s", (int)item.bytes.size, item.bytes.start);
        success = profile_type_part_terms(text, for_store, for_types, error);
        free(text);
    }
    return success;
}

static bool visit_all(struct lister *lister, series_visit *visit, struct error *error)
{
    struct querier_call *call = lister->call;
    struct selector for_store = {0};
    struct selector for_types = {0};
    struct store_read read = {.progress = call->progress, .warnings = &call->warnings};
    struct scope scope = {0};
    bool success = pick_read_range(call->request, true, &read.range, error) &&
                   read_matchers(call->request, &for_store, &for_types, error) &&
                   scope_find(&scope, call->store, &for_store, read, error);
    ARRAY_EACH (series, scope.series) {
        const struct stored_type *stored = NULL;
        for (size_t index = 0; (stored = profile_type_at(series, index)) != NULL; index++) {
            struct profile_type type;
            profile_type_describe(&type, series, stored);
            bool passes = false;
            success = success && profile_type_passes(&type, series, &for_types, &passes, error);
            if (success && passes) {
                visit(lister, series, &type);
            }
        }
    }
    scope_free(&scope);
    selector_free(&for_store);
    selector_free(&for_types);
    return success;
}

static int compare_entries(const void *first, const void *second)
{
    const struct intern_entry *one = first;
    const struct intern_entry *other = second;
    int order = memcmp(one->bytes, other->bytes, MINIMUM(one->size, other->size));
    return order != 0 ? order : ORDER(one->size, other->size);
}

// Replies with what the visits found, as a repeated field. Frees the lister.
static bool list(struct lister *lister, series_visit *visit, uint32_t field, bool is_sorted,
                 struct error *error)
{
    bool success = visit_all(lister, visit, error);
    if (is_sorted) {
        ARRAY_SORT(lister->found.entries, compare_entries);
    }
    ARRAY_EACH (entry, lister->found.entries) {
        protobuf_write_bytes(&lister->call->reply, field, (struct text){entry->bytes, entry->size});
    }
    intern_free(&lister->found);
    intern_free(&lister->wanted);
    free(lister->label);
    return success;
}

static void add_text(struct intern_table *texts, const char *text)
{
    if (text[0] != '\0') {
        intern_add_text(texts, text);
    }
}

static void add_message(struct lister *lister, struct protobuf_writer *item)
{
    struct text bytes = protobuf_written(item);
    intern_add(&lister->found, bytes.start, bytes.size);
    protobuf_writer_free(item);
}

static void visit_type(struct lister *lister, const struct series *series,
                       const struct profile_type *type)
{
    (void)series;
    static const uint32_t fields[PART_COUNT] = {2, 4, 5, 6, 7};
    struct protobuf_writer item = {0};
    protobuf_write_bytes(&item, 1, text_of(type->id));
    for (size_t part = 0; part < PART_COUNT; part++) {
        protobuf_write_bytes(&item, fields[part], text_of(type->parts[part]));
    }
    add_message(lister, &item);
}

bool querier_profile_types(struct querier_call *call, struct error *error)
{
    return list(&(struct lister){.call = call}, visit_type, 1, false, error);
}

static void add_series_names(struct intern_table *names, const struct series *series)
{
    for (size_t index = 0; index < TYPE_LABEL_COUNT; index++) {
        add_text(names, TYPE_LABELS[index]);
    }
    ARRAY_EACH (pair, series->labels) {
        add_text(names, pair->name);
    }
}

static void visit_names(struct lister *lister, const struct series *series,
                        const struct profile_type *type)
{
    (void)type;
    add_series_names(&lister->found, series);
    ARRAY_EACH (pair, series->sample_labels) {
        add_text(&lister->found, pair->name);
    }
}

bool querier_label_names(struct querier_call *call, struct error *error)
{
    return list(&(struct lister){.call = call}, visit_names, 1, true, error);
}

static void visit_values(struct lister *lister, const struct series *series,
                         const struct profile_type *type)
{
    const char *own = profile_type_label(type, series, lister->label);
    add_text(&lister->found, own);
    ARRAY_EACH (pair, series->sample_labels) {
        if (own[0] == '\0' && strcmp(pair->name, lister->label) == 0) {
            add_text(&lister->found, pair->value);
        }
    }
}

bool querier_label_values(struct querier_call *call, struct error *error)
{
    struct lister lister = {.call = call, .label = message_text(call->request, "name")};
    return list(&lister, visit_values, 1, true, error);
}

static void visit_series(struct lister *lister, const struct series *series,
                         const struct profile_type *type)
{
    struct intern_table names = {0};
    add_series_names(&names, series);
    ARRAY_SORT(names.entries, compare_entries);
    struct protobuf_writer item = {0};
    ARRAY_EACH (name, names.entries) {
        const char *value = profile_type_label(type, series, name->bytes);
        if (value[0] != '\0' && (lister->wanted.entries.count == 0 ||
                                 intern_find(&lister->wanted, name->bytes, name->size) != NO_ID)) {
            querier_write_label(&item, 1, name->bytes, value);
        }
    }
    add_message(lister, &item);
    intern_free(&names);
}

bool querier_series(struct querier_call *call, struct error *error)
{
    struct lister lister = {.call = call};
    message_gather(call->request, "label_names", &lister.wanted);
    return list(&lister, visit_series, 2, false, error);
}

static void visit_extent(struct lister *lister, const struct series *series,
                         const struct profile_type *type)
{
    (void)type;
    lister->extent = interval_join(lister->extent, series->extent);
}

bool querier_profile_stats(struct querier_call *call, struct error *error)
{
    struct lister lister = {.call = call, .extent = NO_EXTENT};
    bool success = visit_all(&lister, visit_extent, error);
    if (lister.extent.start <= lister.extent.end) {
        protobuf_write_number(&call->reply, 1, true);
        protobuf_write_number(&call->reply, 2, (uint64_t)(lister.extent.start / MILLISECOND));
        protobuf_write_number(&call->reply, 3, (uint64_t)(lister.extent.end / MILLISECOND));
    }
    return success;
}
