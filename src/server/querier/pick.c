#include "server/querier/pick.h"

#include "base/units.h"
#include "formats/words.h"

#define LATEST_MS (INT64_MAX / MILLISECOND / 2)
#define HEX_DIGITS 16 // in 64 bits

bool pick_read_range(struct message request, bool is_listing, struct interval *range,
                     struct error *error)
{
    int64_t start = message_number(request, "start");
    int64_t end = message_number(request, "end");
    if (is_listing && end == 0) {
        end = LATEST_MS;
    }
    if (start < 0 || end <= 0 || end > LATEST_MS || start > end) {
        return error_set(error, "Give start and end in milliseconds since 1970, in that order.",
                         "the request has no usable range of time");
    }
    *range = (struct interval){start * MILLISECOND, end * MILLISECOND};
    return true;
}

static bool read_ids(struct message request, const char *name, size_t words,
                     struct intern_table *ids, struct error *error)
{
    struct message item;
    while (message_take(&request, name, &item)) {
        uint64_t id[2] = {0};
        bool is_id =
            item.bytes.size == words * HEX_DIGITS && word_parse_hex_id(item.bytes, id, words);
        if (!is_id || (id[0] | id[1]) == 0) {
            return error_set(error, "Give a span's in 16 hexadecimal digits, and a trace's in 32.",
                             "'%.*s' isn't an id", (int)MINIMUM(item.bytes.size, 40),
                             item.bytes.start);
        }
        intern_add(ids, id, words * sizeof *id);
    }
    return true;
}

static bool read_sample_tests(struct pick *pick, struct querier_call *call, struct message request,
                              struct error *error)
{
    struct message stacks = message_child(request, "stack_trace_selector");
    if (message_has(stacks, "go_pgo")) {
        return querier_refuse_feature(call, "go_pgo", error);
    }
    if (message_has(request, "profile_id_selector")) {
        return querier_refuse_feature(call, "profiles by their id", error);
    }
    struct message caller;
    while (message_take(&stacks, "call_site", &caller)) {
        char *name = message_text(caller, "name");
        ARRAY_PUSH(pick->call_site, dictionary_add_text(pick->dictionary, name));
        free(name);
    }
    return read_ids(request, "span_selector", 1, &pick->spans, error) &&
           read_ids(request, "trace_id_selector", 2, &pick->traces, error);
}

// Gives the series' type that answers for the pick's, or NULL.
static bool find_type(const struct pick *pick, const struct series *series,
                      const struct stored_type **stored, struct error *error)
{
    for (size_t index = 0; (*stored = profile_type_at(series, index)) != NULL; index++) {
        struct profile_type listed;
        profile_type_describe(&listed, series, *stored);
        if (profile_type_serves(&listed, &pick->type)) {
            bool passes = false;
            bool success = profile_type_passes(&listed, series, &pick->for_types, &passes, error);
            *stored = passes ? *stored : NULL;
            return success;
        }
    }
    return true;
}

static struct scope *find_part(struct pick *pick, const struct scope *all,
                               const struct series *series, const struct stored_type *stored)
{
    bool is_derived = stored == &DERIVED_CPU;
    const char *name = is_derived ? series->types.items[0].name : stored->name;
    ARRAY_EACH (part, pick->parts) {
        if (strcmp(part->name, name) == 0 && part->is_derived == is_derived) {
            return &part->scope;
        }
    }
    ARRAY_PUSH(pick->parts, (struct pick_part){scope_like(all), name, is_derived});
    return &ARRAY_LAST(pick->parts).scope;
}

static bool has_several_events(const struct series *series)
{
    size_t events = 0;
    ARRAY_EACH (pair, series->sample_labels) {
        events += strcmp(pair->name, LABEL_EVENT) == 0;
    }
    return events > 1;
}

static bool find_parts(struct pick *pick, struct querier_call *call, struct interval range,
                       struct error *error)
{
    struct store_read read = {range, {0}, call->progress, &call->warnings, false};
    struct scope all;
    bool success = scope_find(&all, call->store, &pick->for_store, read, error);
    for (size_t place = 0; success && place < all.series.count; place++) {
        const struct series *series = &all.series.items[place];
        const struct stored_type *stored = NULL;
        success = find_type(pick, series, &stored, error);
        if (stored != NULL) {
            pick->mixes_events |= has_several_events(series);
            scope_move(find_part(pick, &all, series, stored), &all, place);
        }
    }
    pick->mixes_events &= !selector_names(&pick->for_store, LABEL_EVENT);
    scope_free(&all);
    return success;
}

bool pick_open(struct pick *pick, struct querier_call *call, struct message request,
               struct interval range, struct dictionary *dictionary, struct error *error)
{
    *pick = (struct pick){.dictionary = dictionary};
    char *id = message_text(request, "profile_typeID");
    char *selector = message_text(request, "label_selector");
    bool success = profile_type_parse(&pick->type, id, error) &&
                   profile_type_part_terms(selector, &pick->for_store, &pick->for_types, error) &&
                   read_sample_tests(pick, call, request, error) &&
                   find_parts(pick, call, range, error);
    pick->is_snapshot = value_type_is_snapshot(pick->type.parts[PART_TYPE]);
    free(selector);
    free(id);
    return success;
}

void pick_free(struct pick *pick)
{
    ARRAY_EACH (part, pick->parts) {
        scope_free(&part->scope);
    }
    ARRAY_FREE(pick->parts);
    ARRAY_FREE(pick->call_site);
    intern_free(&pick->spans);
    intern_free(&pick->traces);
    selector_free(&pick->for_store);
    selector_free(&pick->for_types);
}

double pick_scale(const struct pick *pick, const char *unit)
{
    int64_t factor = 1;
    int64_t divisor = 1;
    units_relate(unit, pick->type.parts[PART_UNIT], &factor, &divisor);
    return (double)factor / (double)divisor;
}

static bool passes_call_site(const struct pick *pick, uint32_t stack)
{
    size_t depth = 0;
    const uint32_t *frames = dictionary_stack(pick->dictionary, stack, &depth);
    bool passes = depth >= pick->call_site.count;
    for (size_t level = 0; passes && level < pick->call_site.count; level++) {
        passes = dictionary_frame(pick->dictionary, frames[depth - 1 - level])->function ==
                 pick->call_site.items[level];
    }
    return passes;
}

static bool passes_ids(const struct intern_table *ids, const void *id, size_t size)
{
    return ids->entries.count == 0 || intern_find(ids, id, size) != NO_ID;
}

static struct sample_source narrow_source(struct pick_filter *filter,
                                          const struct sample_source *source)
{
    struct value_type *type = &filter->type;
    const struct profile_type *asked = &filter->pick->type;
    *type = (struct value_type){asked->parts[PART_TYPE], asked->parts[PART_UNIT]};
    filter->column = SIZE_MAX;
    for (size_t column = 0; column < source->type_count; column++) {
        if (strcmp(source->types[column].name, filter->part->name) == 0) {
            filter->column = column;
            type->unit = filter->part->is_derived ? DERIVED_CPU.unit : source->types[column].unit;
        }
    }
    struct sample_source narrowed = *source;
    narrowed.types = type;
    narrowed.type_count = 1;
    narrowed.default_type = 0;
    return narrowed;
}

static bool filter_begin(void *context, const struct sample_source *source, struct error *error)
{
    struct pick_filter *filter = context;
    struct sample_source narrowed = narrow_source(filter, source);
    return filter->next.begin(filter->next.context, &narrowed, error);
}

static void filter_add(void *context, const struct labelled_sample *sample)
{
    const struct pick_filter *filter = context;
    const struct pick *pick = filter->pick;
    if (filter->column != SIZE_MAX && passes_call_site(pick, sample->stack) &&
        passes_ids(&pick->spans, &sample->span_id, sizeof sample->span_id) &&
        passes_ids(&pick->traces, sample->trace_id, sizeof sample->trace_id)) {
        struct labelled_sample passed = *sample;
        int64_t cpu = sample->on_cpu ? sample->duration : 0;
        passed.values = filter->part->is_derived ? &cpu : &sample->values[filter->column];
        passed.label_count = filter->drops_labels ? 0 : sample->label_count;
        filter->next.add(filter->next.context, &passed);
    }
}

static bool filter_end(void *context, const struct sample_source *source, struct error *error)
{
    struct pick_filter *filter = context;
    struct sample_source narrowed = narrow_source(filter, source);
    return filter->next.end(filter->next.context, &narrowed, error);
}

struct sample_sink pick_filter_sink(struct pick_filter *filter)
{
    return (struct sample_sink){filter_begin, filter_add, filter_end, filter};
}
