// A scope's totals: the store's own, or added up from the samples where those are tested.
#include "query/source_types.h"
#include "range/scope/scope.h"

// Adds up one type, in the unit that its series lists.
struct adder {
    const struct stored_type *type;
    size_t column;
    int64_t of_source;
    int64_t sum;
    bool overflowed;
    total_list *list;
};

static bool adder_begin(void *context, const struct sample_source *source, struct error *error)
{
    (void)error;
    struct adder *adder = context;
    adder->column = source_find_type(source, adder->type->name);
    return true;
}

static void adder_add(void *context, const struct labelled_sample *sample)
{
    struct adder *adder = context;
    if (adder->column != NO_COLUMN) {
        int64_t value = sample->values[adder->column];
        adder->overflowed |= __builtin_add_overflow(adder->of_source, value, &adder->of_source);
    }
}

static bool adder_end(void *context, const struct sample_source *source, struct error *error)
{
    struct adder *adder = context;
    int64_t factor = 1;
    int64_t divisor = 1;
    int64_t value = 0;
    bool fits =
        (adder->column == NO_COLUMN ||
         units_relate(source->types[adder->column].unit, adder->type->unit, &factor, &divisor)) &&
        !adder->overflowed && !__builtin_mul_overflow(adder->of_source, factor, &value) &&
        !__builtin_add_overflow(adder->sum, value / divisor, &adder->sum);
    adder->of_source = 0;
    return fits || error_set(error, "Give a shorter range, or another --type.",
                             "the values of '%s' can't be added up", adder->type->name);
}

static void adder_end_step(void *context, const struct total *total)
{
    struct adder *adder = context;
    ARRAY_PUSH(*adder->list, *total);
    ARRAY_LAST(*adder->list).value = adder->sum;
    adder->sum = 0;
}

static bool list_tested_totals(const struct scope *scope, size_t place,
                               const struct stored_type *type, int64_t step, total_list *list,
                               struct error *error)
{
    struct adder adder = {.type = type, .list = list};
    struct step_sink sink = {{adder_begin, adder_add, adder_end, &adder}, adder_end_step};
    struct sample_request request = {.type = type->name};
    struct dictionary dictionary;
    dictionary_init(&dictionary);
    bool success = scope_stream_steps(scope, place, step, &request, &dictionary, &sink, error);
    dictionary_free(&dictionary);
    return success;
}

static int compare_totals(const void *first, const void *second)
{
    const struct total *one = first;
    const struct total *other = second;
    return one->start != other->start ? ORDER(one->start, other->start)
                                      : ORDER(one->series, other->series);
}

bool scope_list_totals(const struct scope *scope, const char *type, int64_t step, total_list *list,
                       struct error *error)
{
    *list = (total_list){0};
    struct store_read read = scope_read_tested_with(scope, 0);
    bool success =
        read.series.count == 0 || store_list_totals(scope->store, &read, type, step, list, error);
    ARRAY_FREE(read.series);
    size_t untested = list->count;
    for (size_t place = 0; success && place < scope->series.count; place++) {
        const struct stored_type *stored = scope_series_type(&scope->series.items[place], type);
        if (scope->sample_terms.items[place] != 0 && stored != NULL) {
            success = list_tested_totals(scope, place, stored, step, list, error);
        }
    }
    if (list->count > untested) {
        ARRAY_SORT(*list, compare_totals);
    }
    return success;
}
