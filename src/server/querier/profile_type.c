#include "server/querier/profile_type.h"

#include "base/unicode.h"
#include "range/scope/scope.h"
#include "server/ingest/identity.h"

#define LABEL_TYPE_ID "__profile_type__"

// The first are in the order of `enum type_part`.
const char *const TYPE_LABELS[TYPE_LABEL_COUNT] = {
    LABEL_KIND,        "__type__",    "__unit__",        "__period_type__",
    "__period_unit__", LABEL_TYPE_ID, "__service_name__"};

static const struct {
    const char *kind;
    const char *type;
    const char *unit;
} PERIODS[] = {
    {KIND_CPU, "cpu", "nanoseconds"},     {KIND_WALL, "wall", "nanoseconds"},
    {KIND_MEMORY, "space", "bytes"},      {KIND_GOROUTINES, "goroutine", "count"},
    {KIND_MUTEX, "contentions", "count"}, {KIND_BLOCK, "contentions", "count"},
};

// What some SDKs and dashboards call a kind or a type, and what it is listed as.
static const struct {
    enum type_part part;
    const char *other;
    const char *listed;
} SYNONYMS[] = {
    {PART_KIND, "", "profile"},
    {PART_KIND, "goroutine", "goroutines"},
    {PART_TYPE, "goroutines", "goroutine"},
    {PART_TYPE, "space", "inuse_space"},
    {PART_TYPE, "objects", "inuse_objects"},
    {PART_TYPE, "alloc_in_new_tlab_bytes", "alloc_space"},
    {PART_TYPE, "alloc_in_new_tlab_objects", "alloc_objects"},
};

const struct stored_type DERIVED_CPU = {"cpu", "nanoseconds"};

const struct stored_type *profile_type_at(const struct series *series, size_t index)
{
    if (index != series->types.count) {
        return index < series->types.count ? &series->types.items[index] : NULL;
    }
    bool derives =
        index > 0 && series->has_timelines && scope_series_type(series, DERIVED_CPU.name) == NULL;
    return derives ? &DERIVED_CPU : NULL;
}

// A colon would shift the parts of the id, and a long name is cut between characters.
static void set_part(struct profile_type *type, enum type_part part, struct text text)
{
    for (size_t index = 0; index < COUNT_OF(SYNONYMS); index++) {
        if (SYNONYMS[index].part == part && text_equals(text, SYNONYMS[index].other)) {
            text = text_of(SYNONYMS[index].listed);
        }
    }
    text.size = MINIMUM(text.size, TYPE_PART_SIZE - 1);
    while (!unicode_is_valid(text)) {
        text.size--;
    }
    for (size_t index = 0; index < text.size; index++) {
        type->parts[part][index] = (char)(text.start[index] == ':' ? '_' : text.start[index]);
    }
    type->parts[part][text.size] = '\0';
}

static void join_parts(struct profile_type *type)
{
    char *end = type->id;
    for (size_t part = 0; part < PART_COUNT; part++) {
        end = stpcpy(stpcpy(end, part > 0 ? ":" : ""), type->parts[part]);
    }
}

void profile_type_describe(struct profile_type *type, const struct series *series,
                           const struct stored_type *stored)
{
    const char *unit = unit_bytes(stored->unit) > 0 ? "bytes" : stored->unit;
    unit = unit_nanoseconds(unit) > 0 ? "nanoseconds" : unit;
    set_part(type, PART_KIND, text_of(labels_get(&series->labels, LABEL_KIND)));
    set_part(type, PART_TYPE, text_of(stored->name));
    set_part(type, PART_UNIT, text_of(unit));
    set_part(type, PART_PERIOD_TYPE, text_of(stored->name));
    set_part(type, PART_PERIOD_UNIT, text_of(unit));
    for (size_t index = 0; index < COUNT_OF(PERIODS); index++) {
        if (strcmp(PERIODS[index].kind, type->parts[PART_KIND]) == 0) {
            set_part(type, PART_PERIOD_TYPE, text_of(PERIODS[index].type));
            set_part(type, PART_PERIOD_UNIT, text_of(PERIODS[index].unit));
        }
    }
    join_parts(type);
}

bool profile_type_parse(struct profile_type *type, const char *id, struct error *error)
{
    struct text rest = text_of(id);
    for (enum type_part part = 0; part < PART_COUNT; part++) {
        set_part(type, part, text_first(rest, text_find(rest, ":")));
        if (!text_take_through(&rest, ":") && part < PART_PERIOD_UNIT) {
            return error_set(error, "Give one such as process_cpu:cpu:nanoseconds:cpu:nanoseconds.",
                             "'%.100s' isn't the id of a profile type", id);
        }
    }
    join_parts(type);
    return true;
}

bool profile_type_serves(const struct profile_type *listed, const struct profile_type *asked)
{
    int64_t unused[2];
    return strcmp(listed->parts[PART_KIND], asked->parts[PART_KIND]) == 0 &&
           strcmp(listed->parts[PART_TYPE], asked->parts[PART_TYPE]) == 0 &&
           units_relate(listed->parts[PART_UNIT], asked->parts[PART_UNIT], &unused[0], &unused[1]);
}

// TYPE_LABEL_COUNT if it is none of them.
static size_t find_label(const char *name)
{
    size_t place = 0;
    while (place < TYPE_LABEL_COUNT && strcmp(TYPE_LABELS[place], name) != 0) {
        place++;
    }
    return place;
}

const char *profile_type_label(const struct profile_type *type, const struct series *series,
                               const char *name)
{
    size_t place = find_label(name);
    if (place <= PART_COUNT) {
        return place < PART_COUNT ? type->parts[place] : type->id;
    }
    return labels_get(&series->labels, place < TYPE_LABEL_COUNT ? LABEL_SERVICE : name);
}

bool profile_type_part_terms(const char *text, struct selector *for_store,
                             struct selector *for_types, struct error *error)
{
    struct selector all;
    bool success = selector_parse(&all, text, error);
    ARRAY_EACH (term, all.terms) {
        struct selector *side = find_label(term->name) < TYPE_LABEL_COUNT ? for_types : for_store;
        success = success && selector_add(side, term->name, term->kind, term->value, error);
    }
    selector_free(&all);
    return success;
}

bool profile_type_passes(const struct profile_type *type, const struct series *series,
                         const struct selector *for_types, bool *passes, struct error *error)
{
    *passes = true;
    for (size_t index = 0; index < for_types->terms.count && *passes; index++) {
        const struct selector_term *term = &for_types->terms.items[index];
        struct profile_type asked;
        if (term->kind == MATCH_EQUAL && strcmp(term->name, LABEL_TYPE_ID) == 0) {
            *passes =
                profile_type_parse(&asked, term->value, error) && profile_type_serves(type, &asked);
        } else if (!selector_term_matches(term, profile_type_label(type, series, term->name),
                                          passes, error)) {
            return false;
        }
    }
    return true;
}
