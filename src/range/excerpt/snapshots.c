#include "range/excerpt/snapshots.h"

#include <math.h>

#include "query/row_order.h"
#include "range/excerpt/presence.h"
#include "range/steps.h"

struct counted_series {
    const struct series *series;
    uint64_t profiles;
    double share; // of its mean
};
typedef ARRAY(struct counted_series) counted_list;

// Values are whole numbers. What rounding takes from one stack it gives to the next, so that rare
// stacks don't vanish from the total. The stacks are sorted, or the store would decide which gain.
struct averager {
    const struct sample_sink *next;
    struct intern_table type_names;
    double share; // of the series that are being read
    long double carries[TABLE_TYPE_LIMIT];
};

bool snapshots_are_asked(const struct scope *scope, const char *type)
{
    bool found = type != NULL && value_type_is_snapshot(type);
    ARRAY_EACH (series, scope->series) {
        ARRAY_EACH (own, series->types) {
            found |= type == NULL && value_type_is_snapshot(own->name);
        }
    }
    return found;
}

static int compare_counts(const void *left, const void *right)
{
    const struct counted_series *a = left;
    const struct counted_series *b = right;
    if (a->profiles != b->profiles) {
        return ORDER(a->profiles, b->profiles);
    }
    return a->share != b->share ? ORDER(a->share, b->share) : ORDER(a->series, b->series);
}

static void series_share(counted_list *list, struct interval range, note_list *warnings)
{
    struct presence *presences = NEW(struct presence, list->count);
    for (size_t index = 0; index < list->count; index++) {
        presences[index].life = list->items[index].series->extent;
        presences[index].profiles = list->items[index].profiles;
        if (presences[index].profiles > 1) {
            notes_add(warnings, SNAPSHOTS_NOTE);
        }
    }
    if (presences_share(presences, list->count, range)) {
        notes_add(warnings, HANDOVER_NOTE);
    }
    for (size_t index = 0; index < list->count; index++) {
        list->items[index].share = presences[index].share;
    }
    free(presences);
}

// Sorted by how many profiles they have in the range, and then by their shares.
static bool series_count(const struct excerpt *excerpt, struct interval range, counted_list *list,
                         struct error *error)
{
    struct intern_table places = {0};
    ARRAY_EACH (series, excerpt->scope.series) {
        intern_add(&places, &series->id, sizeof series->id);
        ARRAY_PUSH(*list, (struct counted_series){series, 0, 1});
    }
    struct excerpt part = *excerpt;
    part.scope.read.range = range;
    total_list totals = {0};
    bool good = excerpt_list_profiles(&part, DAY, &totals, error);
    ARRAY_EACH (total, totals) {
        uint32_t place = intern_find(&places, &total->series, sizeof total->series);
        if (place < list->count) {
            list->items[place].profiles += total->profiles;
        }
    }
    series_share(list, range, excerpt->reader.warnings);
    ARRAY_SORT(*list, compare_counts);
    ARRAY_FREE(totals);
    intern_free(&places);
    return good;
}

static void row_send(struct averager *averager, const struct sample_table *table, size_t index,
                     const uint32_t *places, uint64_t profiles)
{
    int64_t values[TABLE_TYPE_LIMIT];
    for (size_t column = 0; column < table->columns.count; column++) {
        values[column] = table->columns.items[column].values.items[index];
        if (places[column] < TABLE_TYPE_LIMIT && values[column] != 0) {
            long double *carry = &averager->carries[places[column]];
            long double mean = (long double)values[column] * averager->share / profiles;
            int64_t whole = (int64_t)mean;
            long double rest = mean - whole;
            *carry += rest;
            int64_t more = rest != 0 ? llroundl(*carry) : 0;
            *carry -= more;
            values[column] = whole + more;
        }
    }
    const struct table_row *row = &table->rows.items[index];
    struct labelled_sample sample = {.stack = row->stack, .values = values};
    sample.labels = sample_table_labels(table, row->labels, &sample.label_count);
    // A mean isn't a count of what was seen.
    sample.count = profiles == 1 && averager->share == 1 ? row->count : 0;
    averager->next->add(averager->next->context, &sample);
}

static bool table_send(struct averager *averager, const struct sample_table *table,
                       uint64_t profiles, struct error *error)
{
    struct value_type types[TABLE_TYPE_LIMIT];
    uint32_t places[TABLE_TYPE_LIMIT];
    for (size_t column = 0; column < table->columns.count; column++) {
        const struct table_column *own = &table->columns.items[column];
        const char *name = dictionary_string(table->dictionary, own->name);
        types[column] = (struct value_type){name, dictionary_string(table->dictionary, own->unit)};
        places[column] =
            value_type_is_snapshot(name) ? intern_add_text(&averager->type_names, name) : NO_ID;
    }
    struct sample_source source = table->facts;
    source.name = "the stored snapshots";
    source.format = "corecast";
    source.types = types;
    source.type_count = table->columns.count;
    const struct sample_sink *next = averager->next;
    if (!next->begin(next->context, &source, error)) {
        return false;
    }
    for (size_t index = 0; index < table->rows.count; index++) {
        row_send(averager, table, index, places, profiles);
    }
    return next->end(next->context, &source, error);
}

// Series with the same divisor and share are read together.
static bool group_stream(struct averager *averager, const struct excerpt *excerpt,
                         struct interval range, const struct sample_request *request,
                         counted_list group, struct error *error)
{
    size_t *places = NEW(size_t, group.count);
    for (size_t index = 0; index < group.count; index++) {
        places[index] = (size_t)(group.items[index].series - excerpt->scope.series.items);
    }
    struct excerpt narrow = excerpt_narrow(excerpt, places, group.count);
    struct sample_table *table = sample_table_new(excerpt->reader.dictionary, SUM_ALL);
    struct sample_sink sink = sample_table_sink(table);
    bool good = scope_stream(&narrow.scope, range, request, table->dictionary, &sink, error);
    rows_sort(table);
    good = good && (table->source_count == 0 ||
                    table_send(averager, table, MAXIMUM(group.items[0].profiles, 1), error));
    sample_table_free(table);
    excerpt_narrow_free(&narrow);
    free(places);
    return good;
}

bool snapshots_stream(const struct excerpt *excerpt, struct interval range,
                      const struct sample_request *request, const struct sample_sink *sink,
                      struct error *error)
{
    counted_list list = {0};
    struct averager averager = {.next = sink};
    bool good = series_count(excerpt, range, &list, error);
    for (size_t first = 0; good && first < list.count;) {
        counted_list group = {&list.items[first], 0, 0};
        while (first < list.count && list.items[first].profiles == group.items[0].profiles &&
               list.items[first].share == group.items[0].share) {
            group.count++;
            first++;
        }
        averager.share = group.items[0].share;
        good = group_stream(&averager, excerpt, range, request, group, error);
    }
    intern_free(&averager.type_names);
    ARRAY_FREE(list);
    return good;
}
