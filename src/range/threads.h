// What each thread did over a short range, and the spans of that time.
#pragma once

#include "base/units.h"
#include "range/excerpt/excerpt.h"

#define THREADS_USUAL_LENGTH (5 * SECOND)
#define THREADS_SECOND_LIMIT 60
#define THREADS_SERIES_LIMIT 16
#define THREADS_ITEM_LIMIT 200000 // of events, samples and spans together

struct thread_track {
    const struct timeline *timeline;
    const struct thread *thread;
    interval_list running;
    interval_list waiting; // runnable, and not on a CPU
    ARRAY(const struct sample *) samples;
};

struct threads {
    struct interval range;
    struct profile *profile;           // with the timelines and the spans
    ARRAY(struct thread_track) tracks; // by timeline; only of threads that did anything
};

// The reader's dictionary isn't used. Free the result whatever the outcome.
bool threads_find(struct threads *threads, const struct reader *reader,
                  const struct range_query *query, struct error *error);
void threads_free(struct threads *threads);
