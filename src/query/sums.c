#include "query/sums.h"

#include "query/filter.h"
#include "query/source_types.h"
#include "query/window.h"

struct event_total {
    uint32_t name; // string id; 0 for samples without one
    uint64_t rows;
    uint64_t count;
    int64_t duration;
    bool lacks_count;
    bool lacks_duration;
    bool on_cpu;
};

struct cell {
    uint32_t event; // index in `events`
    struct stack_sum sum;
};

typedef ARRAY(uint32_t) place_list;

struct summer {
    const struct dictionary *dictionary;
    const struct selection *selection;
    struct filter *filter;
    struct time_window window;
    uint32_t event_key;
    bool splits_events; // as the selection doesn't say which to take

    char *type;
    char *unit;
    size_t column;  // of the type, among the present source's
    int64_t factor; // from that source's unit to ours
    size_t type_count;
    struct intern_table other_types; // those that have values, while ours has none
    const struct value_type *types;

    uint64_t samples_seen;
    uint64_t samples_kept;
    int64_t magnitude; // the sum of the values' sizes, which bounds every other sum
    bool overflowed;
    int64_t length;
    bool lacks_length;
    uint64_t requests;
    bool lacks_requests;

    struct intern_table event_ids;
    ARRAY(struct event_total) events;
    // Nearly all samples are of the first event, and find their cell without hashing.
    place_list first_cells;        // by stack: its place in `cells` plus one, or 0
    struct intern_table other_ids; // of an event and a stack
    place_list other_cells;        // by that id, likewise
    ARRAY(struct cell) cells;
};

struct summer *summer_new(struct dictionary *dictionary, const struct selection *selection)
{
    struct summer *summer = NEW(struct summer, 1);
    summer->dictionary = dictionary;
    summer->selection = selection;
    summer->filter = filter_new(dictionary, selection);
    summer->window.selection = selection;
    summer->event_key = dictionary_add_text(dictionary, LABEL_EVENT);
    summer->splits_events = !filter_names(summer->filter, summer->event_key);
    return summer;
}

void summer_free(struct summer *summer)
{
    if (summer == NULL) {
        return;
    }
    ARRAY_FREE(summer->cells);
    ARRAY_FREE(summer->other_cells);
    intern_free(&summer->other_ids);
    ARRAY_FREE(summer->first_cells);
    ARRAY_FREE(summer->events);
    intern_free(&summer->event_ids);
    intern_free(&summer->other_types);
    free(summer->unit);
    free(summer->type);
    filter_free(summer->filter);
    free(summer);
}

static void refine_unit(struct summer *summer, const char *unit, int64_t factor)
{
    summer->overflowed |= __builtin_mul_overflow(summer->magnitude, factor, &summer->magnitude);
    ARRAY_EACH (cell, summer->cells) {
        cell->sum.value *= summer->overflowed ? 1 : factor;
    }
    free(summer->unit);
    summer->unit = memory_format("%s", unit);
}

static bool agree_on_unit(struct summer *summer, const char *source, const char *unit,
                          struct error *error)
{
    int64_t ours = 1;
    int64_t theirs = 1;
    if (summer->unit == NULL) {
        refine_unit(summer, unit, 1);
    } else if (!units_relate(summer->unit, unit, &ours, &theirs)) {
        return error_set(error, "Look at the files one at a time.",
                         "%s: its type '%s' is in %s, and an earlier file's is in %s", source,
                         summer->type, unit, summer->unit);
    } else if (ours > 1) {
        refine_unit(summer, unit, ours);
    }
    summer->factor = theirs;
    return true;
}

static bool begin_source(void *context, const struct sample_source *source, struct error *error)
{
    struct summer *summer = context;
    if (summer->type == NULL && source->type_count > 0) {
        summer->type = source_choose_type(source, summer->selection->type);
    }
    summer->types = source->types;
    summer->type_count = source->type_count;
    summer->column = source_find_type(source, summer->type);
    return window_begin(&summer->window, source, error) &&
           (summer->column == NO_COLUMN ||
            agree_on_unit(summer, source->name, source->types[summer->column].unit, error));
}

static bool end_source(void *context, const struct sample_source *source, struct error *error)
{
    struct summer *summer = context;
    if (summer->column == NO_COLUMN && source->type_count > 0) {
        return source_refuse_type(source, summer->type, error);
    }
    int64_t length = 0;
    if (!window_end(&summer->window, source, &length, error)) {
        return false;
    }
    summer->lacks_length |=
        source->length <= 0 || __builtin_add_overflow(summer->length, length, &summer->length);
    summer->lacks_requests |= source->requests == 0 || length != source->length;
    summer->requests += source->requests;
    return true;
}

static uint32_t find_event(struct summer *summer, const struct labelled_sample *sample)
{
    uint32_t name = 0;
    for (size_t index = 0; index < sample->label_count; index++) {
        const struct label *label = &sample->labels[index];
        if (label->key == summer->event_key && label->text != NO_ID) {
            name = label->text;
        }
    }
    if (summer->events.count > 0 && summer->events.items[0].name == name) {
        return 0;
    }
    uint32_t id = intern_add(&summer->event_ids, &name, sizeof name);
    if (id == summer->events.count) {
        ARRAY_PUSH(summer->events, (struct event_total){.name = name});
    }
    return id;
}

static void note_other_types(struct summer *summer, const struct labelled_sample *sample)
{
    for (size_t column = 0; summer->cells.count == 0 && column < summer->type_count; column++) {
        if (sample->values[column] != 0) {
            intern_add_text(&summer->other_types, summer->types[column].name);
        }
    }
}

static struct stack_sum *find_sum(struct summer *summer, uint32_t event, uint32_t stack)
{
    uint32_t key[] = {event, stack};
    uint32_t id = event == 0 ? stack : intern_add(&summer->other_ids, key, sizeof key);
    place_list *places = event == 0 ? &summer->first_cells : &summer->other_cells;
    if (id >= places->count) {
        ARRAY_RESERVE(*places, (size_t)id + 1);
        memset(places->items + places->count, 0,
               (places->capacity - places->count) * sizeof *places->items);
        places->count = places->capacity;
    }
    if (places->items[id] == 0) {
        ARRAY_PUSH(summer->cells, (struct cell){event, {.stack = stack}});
        places->items[id] = (uint32_t)summer->cells.count;
    }
    return &summer->cells.items[places->items[id] - 1].sum;
}

static void add_sample(void *context, const struct labelled_sample *sample)
{
    struct summer *summer = context;
    summer->samples_seen++;
    bool is_in_time = window_keeps(&summer->window, sample);
    if (!filter_keeps(summer->filter, sample) || !is_in_time) {
        return;
    }
    summer->samples_kept++;
    int64_t value = summer->column != NO_COLUMN ? sample->values[summer->column] : 0;
    if (value == 0) {
        note_other_types(summer, sample);
        return;
    }
    summer->overflowed |=
        __builtin_mul_overflow(value, summer->factor, &value) || value == INT64_MIN ||
        __builtin_add_overflow(summer->magnitude, llabs(value), &summer->magnitude);
    if (summer->overflowed) {
        return;
    }
    uint32_t index = find_event(summer, sample);
    index = summer->splits_events ? index : 0;
    struct stack_sum *sum = find_sum(summer, index, sample->stack);
    sum->value += value;
    sum->count += sample->count;

    struct event_total *event = &summer->events.items[index];
    event->rows++;
    event->on_cpu |= sample->on_cpu;
    event->lacks_count |=
        sample->count == 0 || __builtin_add_overflow(event->count, sample->count, &event->count);
    event->lacks_duration |=
        sample->duration <= 0 ||
        __builtin_add_overflow(event->duration, sample->duration, &event->duration);
}

struct sample_sink summer_sink(struct summer *summer)
{
    return (struct sample_sink){begin_source, add_sample, end_source, summer};
}

// Among those of CPU time if there are any, the one with the most samples.
static const struct event_total *choose_event(const struct summer *summer, struct stack_sums *sums,
                                              note_list *warnings)
{
    const struct event_total *chosen = summer->events.items;
    ARRAY_EACH (event, summer->events) {
        bool has_more = MAXIMUM(event->count, event->rows) > MAXIMUM(chosen->count, chosen->rows);
        chosen = (event->on_cpu == chosen->on_cpu ? has_more : event->on_cpu) ? event : chosen;
    }
    sums->chose_event = summer->splits_events && summer->events.count > 1;
    if (chosen->name != 0 && (sums->chose_event || summer->events.count == 1)) {
        sums->event = memory_format("%s", dictionary_string(summer->dictionary, chosen->name));
    }
    if (sums->chose_event) {
        struct listing others = {0};
        ARRAY_EACH (event, summer->events) {
            if (event != chosen) {
                listing_add(&others, event->name == 0
                                         ? "(unnamed)"
                                         : dictionary_string(summer->dictionary, event->name));
            }
        }
        notes_add(warnings,
                  "There are samples of several events, and only those of %s are shown. Choose "
                  "with --where " LABEL_EVENT "=NAME. The others: %s.",
                  chosen->name == 0 ? "the unnamed one" : sums->event, others.text);
    }
    return chosen;
}

static void explain_nothing(const struct summer *summer, note_list *warnings)
{
    if (summer->samples_kept == 0) {
        notes_add(warnings, "No sample passes every %s.",
                  window_is_bounded(&summer->window) ? "filter of labels and time" : "--where");
        return;
    }
    struct listing others = {0};
    for (uint32_t id = 0; id < summer->other_types.entries.count; id++) {
        listing_add(&others, intern_text(&summer->other_types, id));
    }
    notes_add(warnings, "No sample has a value for '%s'.%s%s%s", summer->type,
              others.text[0] != '\0' ? " Try --type with one that has: " : "", others.text,
              others.text[0] != '\0' ? "." : "");
}

bool summer_finish(const struct summer *summer, struct stack_sums *sums, note_list *warnings,
                   struct error *error)
{
    *sums = (struct stack_sums){
        .type = memory_format("%s", summer->type != NULL ? summer->type : ""),
        .unit = memory_format("%s", summer->unit != NULL ? summer->unit : ""),
        .length = summer->lacks_length ? 0 : summer->length,
        .requests = summer->lacks_requests ? 0 : summer->requests,
    };
    if (summer->samples_seen == 0) {
        notes_add(warnings, "There are no samples. Record while the program is using CPU time.");
        return true;
    }
    if (!filter_explain(summer->filter, warnings, error)) {
        return false;
    }
    if (summer->overflowed) {
        return error_set(error, "Check the input for damage, or use --type samples.",
                         "the values of '%s' add up to more than 63 bits can hold", sums->type);
    }
    if (summer->cells.count == 0) {
        explain_nothing(summer, warnings);
        return true;
    }
    const struct event_total *event = choose_event(summer, sums, warnings);
    sums->count = event->lacks_count ? 0 : event->count;
    sums->duration = event->lacks_duration ? 0 : event->duration;
    ARRAY_EACH (cell, summer->cells) {
        if (&summer->events.items[cell->event] == event && cell->sum.value != 0) {
            ARRAY_PUSH(sums->stacks, cell->sum);
            sums->total += cell->sum.value;
        }
    }
    return true;
}

void stack_sums_free(struct stack_sums *sums)
{
    free(sums->type);
    free(sums->unit);
    free(sums->event);
    ARRAY_FREE(sums->stacks);
    *sums = (struct stack_sums){0};
}
