// What a selector picks from a store: the series, and the terms that are left for their samples.
// A term is held against a series' own label. Where the series lacks that label and its samples
// have it, each sample is tested.
#pragma once

#include "store/selector.h"
#include "store/store.h"

struct scope {
    struct store *store;
    const struct selector *selector;
    struct store_read read; // with the ids of `series`
    series_list series;
    // For each series, a bit for each of the selector's terms that its samples are tested with.
    ARRAY(uint64_t) sample_terms;
};

// `read.series` isn't used. What the arguments point to must outlive the scope. Free it whatever
// the result. Finding no series is no failure.
bool scope_find(struct scope *scope, struct store *store, const struct selector *selector,
                struct store_read read, struct error *error);

// A scope like this one, without series.
struct scope scope_like(const struct scope *scope);

// Moves a series from one scope to another. What it left is only good for more moves, and to free.
void scope_move(struct scope *to, struct scope *from, size_t place);

// Drops the series that `keeps` refuses.
void scope_keep(struct scope *scope,
                bool (*keeps)(const struct series *series, const void *context),
                const void *context);

// A read of the series at `place` alone. It borrows from the scope.
struct store_read scope_read_one(const struct scope *scope, size_t place, struct interval range);

// A read of the series whose samples are tested with just these terms. Free its `series`.
struct store_read scope_read_tested_with(const struct scope *scope, uint64_t terms);

// Fills the error for a scope without series, with what the store does have. Returns false.
bool scope_explain_empty(const struct scope *scope, struct error *error);

// Keeps the series of one kind that have the type, with a warning if other kinds have it too.
// Without a type it takes the default, of CPU profiles if there are any. `chosen` lives as long as
// the scope. Fails if there is no such series, and the error says what the store does have.
bool scope_choose_type(struct scope *scope, const char *type, const struct stored_type **chosen,
                       struct error *error);

// As store_stream_samples(), for a part of the scope's range, with the terms for samples applied.
// `least_rate` is held against whole profiles, before those terms, as store_list_totals() has them.
bool scope_stream(const struct scope *scope, struct interval range,
                  const struct sample_request *request, struct dictionary *dictionary,
                  const struct sample_sink *sink, struct error *error);

struct step_sink {
    struct sample_sink samples;
    // Follows each step's samples. The total's value is the store's, whatever the terms say.
    void (*end_step)(void *context, const struct total *total);
};

// Streams the series at `place` a step at a time. The steps are those that store_list_totals()
// gives for the request's type, and each gets the samples up to the next one's start.
bool scope_stream_steps(const struct scope *scope, size_t place, int64_t step,
                        const struct sample_request *request, struct dictionary *dictionary,
                        const struct step_sink *sink, struct error *error);

// As store_list_totals(), with the same applied.
bool scope_list_totals(const struct scope *scope, const char *type, int64_t step, total_list *list,
                       struct error *error);

// NULL if the series lacks it.
const struct stored_type *scope_series_type(const struct series *series, const char *name);

void scope_free(struct scope *scope);
