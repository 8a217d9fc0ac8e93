// Chooses the one kind of profile, and the one type, that a scope adds up.
#include "query/listing.h"
#include "range/scope/scope.h"

struct choice {
    const char *kind;
    const char *type; // NULL for any
};

static const char *kind_of(const struct series *series)
{
    return labels_get(&series->labels, LABEL_KIND);
}

static bool has_type(const struct series *series, const char *type)
{
    return type == NULL ? series->types.count > 0 : scope_series_type(series, type) != NULL;
}

static bool fits_choice(const struct series *series, const void *context)
{
    const struct choice *choice = context;
    return strcmp(kind_of(series), choice->kind) == 0 && has_type(series, choice->type);
}

static size_t count_fitting(const struct scope *scope, struct choice choice)
{
    size_t count = 0;
    ARRAY_EACH (series, scope->series) {
        count += fits_choice(series, &choice);
    }
    return count;
}

// NULL if no series has the type.
static const char *choose_kind(const struct scope *scope, const char *type)
{
    static const char *const preferred[] = {"process_cpu", "wall", "memory"};
    for (size_t index = 0; index < COUNT_OF(preferred); index++) {
        if (count_fitting(scope, (struct choice){preferred[index], type}) > 0) {
            return preferred[index];
        }
    }
    ARRAY_EACH (series, scope->series) {
        if (has_type(series, type)) {
            return kind_of(series);
        }
    }
    return NULL;
}

// Where the series' defaults differ, CPU time is what adds up across profilers.
static const char *choose_default(const struct scope *scope, const char *kind)
{
    const char *first = NULL;
    bool all_agree = true;
    ARRAY_EACH (series, scope->series) {
        if (fits_choice(series, &(struct choice){kind, NULL})) {
            first = first != NULL ? first : series->types.items[0].name;
            all_agree &= strcmp(first, series->types.items[0].name) == 0;
        }
    }
    return !all_agree && count_fitting(scope, (struct choice){kind, "cpu"}) > 0 ? "cpu" : first;
}

static bool explain_missing_type(const struct scope *scope, const char *type, struct error *error)
{
    struct name_listing types = {0};
    ARRAY_EACH (series, scope->series) {
        ARRAY_EACH (stored, series->types) {
            name_listing_add(&types, stored->name);
        }
    }
    intern_free(&types.seen);
    if (type == NULL || types.listing.text[0] == '\0') {
        return error_set(error, "Send profiles too, or give another selector or range.",
                         "the selection has spans, and no profiles");
    }
    char remedy[sizeof error->remedy];
    snprintf(remedy, sizeof remedy, "Give --type one of its types: %s.", types.listing.text);
    return error_set(error, remedy, "the selection has no type '%.100s'", type);
}

static void warn_of_rest(const struct scope *scope, struct choice choice)
{
    struct name_listing others = {0};
    ARRAY_EACH (series, scope->series) {
        if (has_type(series, choice.type) && !fits_choice(series, &choice)) {
            name_listing_add(&others, kind_of(series)[0] != '\0' ? kind_of(series) : "\"\"");
        }
    }
    if (others.seen.entries.count > 0) {
        notes_add(scope->read.warnings,
                  "Only '%s' profiles are counted, though others have the type '%s' too: %s. "
                  "Choose with __name__ in the selector.",
                  choice.kind, choice.type, others.listing.text);
    }
    intern_free(&others.seen);
    size_t all = count_fitting(scope, (struct choice){choice.kind, NULL});
    size_t lacking = all - count_fitting(scope, choice);
    if (lacking > 0) {
        notes_add(scope->read.warnings, "Series without the type '%s' are left out: %zu of %zu.",
                  choice.type, lacking, all);
    }
}

// Gives the type of the series whose unit is the finest.
static bool find_finest(const struct scope *scope, const char *name,
                        const struct stored_type **finest, struct error *error)
{
    *finest = NULL;
    ARRAY_EACH (series, scope->series) {
        const struct stored_type *type = scope_series_type(series, name);
        int64_t factor = 1;
        int64_t unused = 1;
        if (*finest != NULL && !units_relate((*finest)->unit, type->unit, &factor, &unused)) {
            return error_set(error, "Select the series of one profiler, or give another --type.",
                             "the type '%s' is in %s in one series, and in %s in another", name,
                             (*finest)->unit, type->unit);
        }
        *finest = *finest == NULL || factor > 1 ? type : *finest;
    }
    return true;
}

bool scope_choose_type(struct scope *scope, const char *type, const struct stored_type **chosen,
                       struct error *error)
{
    if (scope->series.count == 0) {
        return scope_explain_empty(scope, error);
    }
    struct choice choice = {choose_kind(scope, type), type};
    if (choice.kind == NULL) {
        return explain_missing_type(scope, type, error);
    }
    choice.type = type != NULL ? type : choose_default(scope, choice.kind);
    if (scope->read.warnings != NULL) {
        warn_of_rest(scope, choice);
    }
    // The choice's texts may be those of a series that is dropped.
    char *name = memory_format("%s", choice.type);
    scope_keep(scope, fits_choice, &choice);
    bool success = find_finest(scope, name, chosen, error);
    free(name);
    return success;
}
