// The forecast for one service over a range of a store: its busiest windows are replayed, and its
// sums speak for the rest. Method: docs/reference/fleet.md.
#pragma once

#include "forecast/result.h"
#include "range/forecast/reader.h"

typedef ARRAY(int32_t) pid_list;

// What is asked of a forecast, from files or from a store.
struct forecast_question {
    struct forecast_options options;
    pid_list pids; // none: every process
    int cpus;      // 0: as each recording says

    struct selector selector;
    struct interval range;
    const struct profile *spans; // in place of the store's, or NULL
};

// Narrows what was read to the question's processes, and gives it the question's CPUs.
bool forecast_question_apply(const struct forecast_question *question, struct profile *profile,
                             struct error *error);

// It must not move. The steps below fill it in, in their order.
struct range_forecast {
    const struct forecast_question *question;
    note_list warnings; // the store's
    struct scope scope;
    struct survey survey;
    struct window_reader reader;
    struct range_facts facts; // it shares the survey's usage
    struct profile *profile;
    struct forecast *forecast;
};

// Gives the usage. Fails unless the selector picks CPU profiles of one service. The question must
// outlive the work. Free that whatever the result.
bool range_forecast_survey(struct range_forecast *work, struct store *store,
                           const struct forecast_question *question,
                           const struct progress *progress, struct error *error);

// Chooses the windows, and reads them into `profile`. With `as_it_is`, as for a verification, only
// those at today's size are taken, and their traffic is never raised.
bool range_forecast_read(struct range_forecast *work, bool as_it_is, struct error *error);

bool range_forecast_run(struct range_forecast *work, struct error *error);

// All three steps.
bool range_forecast_make(struct range_forecast *work, struct store *store,
                         const struct forecast_question *question, const struct progress *progress,
                         struct error *error);

void range_forecast_free(struct range_forecast *work); // accepts all zeroes
