#include "range/scope/scope.h"

#include "base/units.h"
#include "query/listing.h"

// Whether the samples have the term's label, and whether one of its values may pass.
static bool test_sample_labels(const struct series *series, const struct selector_term *term,
                               bool *has_label, bool *may_pass, struct error *error)
{
    ARRAY_EACH (pair, series->sample_labels) {
        if (strcmp(pair->name, term->name) != 0) {
            continue;
        }
        *has_label = true;
        *may_pass |= pair->value[0] == '\0';
        if (!*may_pass && !selector_term_matches(term, pair->value, may_pass, error)) {
            return false;
        }
    }
    return true;
}

static bool test_series(const struct selector *selector, const struct series *series, bool *passes,
                        uint64_t *sample_terms, struct error *error)
{
    *passes = true;
    for (size_t index = 0; index < selector->terms.count && *passes; index++) {
        const struct selector_term *term = &selector->terms.items[index];
        const char *value = labels_get(&series->labels, term->name);
        bool is_for_samples = false;
        if (!selector_term_matches(term, value, passes, error) ||
            (value[0] == '\0' &&
             !test_sample_labels(series, term, &is_for_samples, passes, error))) {
            return false;
        }
        *sample_terms |= (uint64_t)is_for_samples << index;
    }
    return true;
}

static const char *find_service(const struct selector *selector)
{
    ARRAY_EACH (term, selector->terms) {
        if (term->kind == MATCH_EQUAL && strcmp(term->name, LABEL_SERVICE) == 0 &&
            term->value[0] != '\0') {
            return term->value;
        }
    }
    return NULL;
}

static void scope_take(struct scope *scope, struct series *series, uint64_t sample_terms)
{
    ARRAY_PUSH(scope->series, *series);
    ARRAY_PUSH(scope->read.series, series->id);
    ARRAY_PUSH(scope->sample_terms, sample_terms);
    *series = (struct series){0};
}

bool scope_find(struct scope *scope, struct store *store, const struct selector *selector,
                struct store_read read, struct error *error)
{
    read.series = (series_id_list){0};
    *scope = (struct scope){.store = store, .selector = selector, .read = read};
    series_list all;
    bool success = store_list_series(store, &read, find_service(selector), &all, error);
    ARRAY_EACH (series, all) {
        bool passes = false;
        uint64_t sample_terms = 0;
        success = success && progress_check(read.progress, error) &&
                  test_series(selector, series, &passes, &sample_terms, error);
        if (success && passes) {
            scope_take(scope, series, sample_terms);
        }
    }
    series_list_free(&all);
    return success;
}

struct scope scope_like(const struct scope *scope)
{
    struct scope empty = {.store = scope->store, .selector = scope->selector, .read = scope->read};
    empty.read.series = (series_id_list){0};
    return empty;
}

void scope_move(struct scope *to, struct scope *from, size_t place)
{
    scope_take(to, &from->series.items[place], from->sample_terms.items[place]);
}

void scope_keep(struct scope *scope,
                bool (*keeps)(const struct series *series, const void *context),
                const void *context)
{
    struct scope kept = scope_like(scope);
    for (size_t index = 0; index < scope->series.count; index++) {
        if (keeps(&scope->series.items[index], context)) {
            scope_move(&kept, scope, index);
        }
    }
    scope_free(scope);
    *scope = kept;
}

struct store_read scope_read_one(const struct scope *scope, size_t place, struct interval range)
{
    struct store_read read = scope->read;
    read.range = range;
    read.series = (series_id_list){&scope->series.items[place].id, 1, 1};
    return read;
}

void scope_free(struct scope *scope)
{
    series_list_free(&scope->series);
    ARRAY_FREE(scope->read.series);
    ARRAY_FREE(scope->sample_terms);
}

const struct stored_type *scope_series_type(const struct series *series, const char *name)
{
    ARRAY_EACH (type, series->types) {
        if (strcmp(type->name, name) == 0) {
            return type;
        }
    }
    return NULL;
}

static void add_values(struct name_listing *values, const struct series *series, const char *label)
{
    name_listing_add(values, labels_get(&series->labels, label));
    ARRAY_EACH (pair, series->sample_labels) {
        name_listing_add(values, strcmp(pair->name, label) == 0 ? pair->value : "");
    }
}

static void advise_on_label(const series_list *list, const char *label, char *remedy, size_t size)
{
    struct name_listing names = {0};
    ARRAY_EACH (series, *list) {
        add_values(&names, series, label);
    }
    if (names.seen.entries.count > 0) {
        snprintf(remedy, size, "Give '%.60s' one of its values: %s.", label, names.listing.text);
    } else {
        ARRAY_EACH (series, *list) {
            ARRAY_EACH (pair, series->labels) {
                name_listing_add(&names, pair->name);
            }
        }
        snprintf(remedy, size, "None has the label '%.60s'. They have: %s.", label,
                 names.listing.text);
    }
    intern_free(&names.seen);
}

static bool passes_selector(const struct series *series, const void *selector)
{
    bool passes = false;
    uint64_t sample_terms = 0;
    struct error unused;
    return test_series(selector, series, &passes, &sample_terms, &unused) && passes;
}

// Applies a term at a time, to find the first that leaves nothing.
static void advise(struct scope *all, const struct selector *selector, char *remedy, size_t size)
{
    if (all->series.count == 0) {
        snprintf(remedy, size, "The store is empty. Send it a profile, as with corecast upload.");
        return;
    }
    ARRAY_EACH (term, selector->terms) {
        advise_on_label(&all->series, term->name, remedy, size);
        scope_keep(all, passes_selector, &(struct selector){{term, 1, 1}});
        if (all->series.count == 0) {
            return;
        }
    }
    struct interval extent = all->series.items[0].extent;
    ARRAY_EACH (series, all->series) {
        extent.start = MINIMUM(extent.start, series->extent.start);
        extent.end = MAXIMUM(extent.end, series->extent.end);
    }
    snprintf(remedy, size, "Give another --from and --to: its data lies between %s and %s.",
             units_format_time(extent.start).text, units_format_time(extent.end).text);
}

bool scope_explain_empty(const struct scope *scope, struct error *error)
{
    note_list unused = {0};
    struct selector everything = {0};
    struct store_read read = {{0, INT64_MAX}, {0}, scope->read.progress, &unused, false};
    struct scope all;
    if (scope_find(&all, scope->store, &everything, read, error)) {
        char remedy[sizeof error->remedy];
        advise(&all, scope->selector, remedy, sizeof remedy);
        char *selector = selector_format(scope->selector);
        error_set(error, remedy, "nothing matches %.400s from %s to %s", selector,
                  units_format_time(scope->read.range.start).text,
                  units_format_time(scope->read.range.end).text);
        free(selector);
    }
    scope_free(&all);
    notes_free(&unused);
    return false;
}
