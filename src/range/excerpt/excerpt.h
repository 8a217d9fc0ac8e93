// The profiles that a question about a range is asked of: a selector, a type, a time and a weight.
// Every analysis of stored profiles reads through one, so they all count the same samples.
#pragma once

#include "query/sums.h"
#include "range/excerpt/weight.h"
#include "range/scope/scope.h"

// Where an analysis reads, and whom it tells.
struct reader {
    struct store *store;
    const struct progress *progress; // may be NULL
    struct dictionary *dictionary;
    note_list *warnings;
};

struct range_query {
    const char *select; // NULL for every series
    struct interval range;
    int weight;                        // the top percentage of profiles to keep; 0 or 100 for all
    const struct selection *selection; // its times aren't used
    // Stands in for whatever the selector and the selection say of its label. May be NULL.
    const struct matcher *replacement;
    const char *kind;    // preferred, where series of several kinds match; may be NULL
    bool has_only_terms; // every matcher becomes a term, for what reads totals and no samples
};

struct excerpt {
    struct reader reader;
    struct selector selector;
    struct scope scope;
    const struct stored_type *type;
    bool is_snapshot;
    struct selection selection; // what is left to test on samples
    char *event;                // the one that excerpt_sum() chose among several; else NULL
    struct weight_cut cut;      // all zeroes without a weight
};

// Finds the series, of any type or none. An excerpt must not move. What the arguments point to must
// outlive it. Free it whatever the result.
bool excerpt_find(struct excerpt *excerpt, const struct reader *reader,
                  const struct range_query *query, struct error *error);

// Fails if there are none, and says what the store does have.
bool excerpt_check(const struct excerpt *excerpt, struct error *error);

// Finds them, and then settles the type and the weight. Fails if no profile matches.
bool excerpt_open(struct excerpt *excerpt, const struct reader *reader,
                  const struct range_query *query, struct error *error);
void excerpt_free(struct excerpt *excerpt);

// The series of spans that go with the profiles. Free both results whatever the outcome.
bool excerpt_find_spans(const struct excerpt *excerpt, struct selector *selector,
                        struct scope *spans, struct error *error);

// A view of the series at these places. It borrows from the excerpt.
struct excerpt excerpt_narrow(const struct excerpt *excerpt, const size_t *places, size_t count);
void excerpt_narrow_free(struct excerpt *narrow);

// The part of the range in which some series has anything.
struct interval excerpt_extent(const struct excerpt *excerpt);

// As store_list_totals(), of the profiles that the weight keeps.
bool excerpt_list_profiles(const struct excerpt *excerpt, int64_t step, total_list *list,
                           struct error *error);

// The same, with only the samples that the selector keeps, which may take far longer.
bool excerpt_list_totals(const struct excerpt *excerpt, int64_t step, total_list *list,
                         struct error *error);

#define TIMED_SAMPLE_LIMIT 10000000

// As scope_stream(), of the profiles that the weight keeps. A snapshot's values are each series'
// mean, and have no times. The selection's matchers are left to the sink.
bool excerpt_stream(const struct excerpt *excerpt, struct interval range,
                    struct sample_request request, const struct sample_sink *sink,
                    struct error *error);

// Sums the whole range, and holds later sums to the same event. Free the sums whatever the result.
bool excerpt_sum(struct excerpt *excerpt, struct stack_sums *sums, struct error *error);

// Sums a part, once the whole has been summed. Free the sums whatever the result.
bool excerpt_sum_part(const struct excerpt *excerpt, struct interval part, struct stack_sums *sums,
                      struct error *error);
