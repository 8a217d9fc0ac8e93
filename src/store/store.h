// Where profiles, timelines and spans are kept. One interface stands before the embedded store,
// ClickHouse and a remote server. Every function may be called from several threads at once, but
// for closing. Times are since the epoch. A range holds its start and not its end.
#pragma once

#include "base/progress.h"
#include "profile/profile.h"
#include "profile/sample_table.h"
#include "store/labels.h"

struct store;

// What one request brought for one series. Each part may be NULL.
struct upload {
    label_set labels;
    // Of the body that it came in. An upload with the same labels, interval and digest counts once.
    uint64_t digest[2];
    struct interval interval;
    const struct dictionary *dictionary;

    // One profile. Its times are since the epoch, and its facts have a start and a length.
    const struct sample_table *samples;
    // With `samples`, where there are scheduler events or cgroup readings: the same samples again.
    const struct timeline *timeline;
    const struct span_set *spans;
};

struct write_result {
    size_t stored;
    size_t repeats;
};

// Success means that all of them are durable, and that reads see them. After a failure, each is
// stored whole or not at all. The error's kind tells a limit from overload and from a failing disk.
bool store_write(struct store *store, const struct upload *uploads, size_t count,
                 struct write_result *result, struct error *error);

struct stored_type {
    char *name;
    char *unit;
};

struct series {
    uint64_t id; // labels_hash()
    label_set labels;
    struct interval extent;
    ARRAY(struct stored_type) types; // the default is first
    // Its samples' own labels, sorted, with a pair for each value. A key with numbers, or with too
    // many values to list, has a pair whose value is "".
    ARRAY(struct label_pair) sample_labels;
    bool has_timelines; // or timed samples of CPU time
    bool has_spans;
};
typedef ARRAY(struct series) series_list;
typedef ARRAY(uint64_t) series_id_list;

// What every read is given.
struct store_read {
    struct interval range;
    series_id_list series;
    const struct progress *progress; // may be NULL
    note_list *warnings;             // an answer that lacks damaged or expired data says so here
    bool omits_parents;              // of spans: looking for them reads every series
};

// The series with anything in the range, or with `service` only those of that service. They are
// sorted by their labels. `read->series` isn't used. Free the list whatever the result.
bool store_list_series(struct store *store, const struct store_read *read, const char *service,
                       series_list *list, struct error *error);
void series_list_free(series_list *list);

// A sample with a time is in the range if that time is. One without counts at its profile's start.
struct sample_request {
    const char *type; // series that lack it are left out; NULL takes every type
    // Keeps the profiles whose total of `type` is at least this for each second of their length,
    // or in all for a snapshot. 0 keeps all.
    double least_rate;
    // Samples may come summed by stack, without times, spans and labels, unless these ask for them.
    // LABEL_EVENT is always kept.
    bool keeps_times; // and spans, and every label
    bool keeps_labels;
    ARRAY(const char *) kept_labels; // where `keeps_labels` is false
};

// Hands over any number of sources, in no order. Their lengths add up to that of the profiles
// within the range. The sink shares the dictionary.
bool store_stream_samples(struct store *store, const struct store_read *read,
                          const struct sample_request *request, struct dictionary *dictionary,
                          const struct sample_sink *sink, struct error *error);

// The profiles of one series that start in one step. The value is in the unit that the series
// lists.
struct total {
    uint64_t series;
    int64_t start;  // of the step
    int64_t length; // how long they ran
    uint64_t profiles;
    int64_t value;
};
typedef ARRAY(struct total) total_list;

// Steps count from the epoch, and empty ones are left out. A step of 0 gives each profile apart.
// They are sorted by start. Free the list whatever the result.
bool store_list_totals(struct store *store, const struct store_read *read, const char *type,
                       int64_t step, total_list *list, struct error *error);

// A stretch of one series that a forecast can replay: what one upload covered.
struct stretch {
    uint64_t series;
    struct interval interval;
    bool has_scheduler;
    int64_t cpu; // the time that its samples stand for
    int cpus;    // 0 when unknown
    // From its cgroup, if it has readings: the last quota, and how the counters grew.
    int64_t quota; // in each period; 0 for none
    int64_t period;
    int64_t periods;
    int64_t throttled_periods;
};
typedef ARRAY(struct stretch) stretch_list;

// Those that overlap the range, sorted by start. Free the list whatever the result.
bool store_list_stretches(struct store *store, const struct store_read *read, stretch_list *list,
                          struct error *error);

// Adds what the series' stretches hold within the range, as reading the uploaded files would.
// Timelines of different series are never joined. Each one's source is its series' labels.
bool store_read_timelines(struct store *store, const struct store_read *read,
                          struct profile *profile, struct error *error);

// Adds the series' spans that overlap the range, and from any series the parents of those that are
// requests, unless the read omits them.
bool store_read_spans(struct store *store, const struct store_read *read, struct profile *profile,
                      struct error *error);

// Work that the servers of one store share out, named by a hash of all that its result rests on.
struct shared_task {
    uint64_t key[2];
    uint64_t owner; // the store's own
};

enum task_state {
    TASK_OURS,   // do it, and then finish it
    TASK_THEIRS, // it is being done elsewhere: ask again in a while
    TASK_DONE,
};

// A store with one server gives TASK_OURS, and keeps no result. With TASK_DONE, free `result`.
bool store_claim_task(struct store *store, struct shared_task *task,
                      const struct progress *progress, enum task_state *state, char **result,
                      struct error *error);
// Without a result, the task is left to others. So it is after a while, if this fails.
void store_finish_task(struct store *store, const struct shared_task *task, const char *result);

// For /metrics and /ready. The texts are static.
struct store_metric {
    const char *name; // "corecast_store_bytes"; one that ends in "_total" is a counter
    const char *help;
    double value;
};
typedef ARRAY(struct store_metric) store_metric_list;

void store_list_metrics(struct store *store, store_metric_list *list);

void store_close(struct store *store); // accepts NULL
