// What one instance's recording shows about how it works: which threads do what, what each request
// cost, and where requests wait for each other.
#pragma once

#include "base/progress.h"
#include "base/units.h"
#include "forecast/observe/requests.h"
#include "forecast/replay/workload.h"
#include "runtime/sighting.h"

#define MOST_LOCK_PARTS 8
#define THOUSANDTHS 1000
// As a clump: the service hardly rested, so all that it took in one stretch may have come together.
#define WHOLE_BACKLOG SIZE_MAX

enum role {
    ROLE_BACKGROUND,
    ROLE_SERVING, // runs handlers
    ROLE_FRONT,   // accepts requests and hands them to serving threads
    ROLE_HELPER,  // works for a handler, which waits for it
    ROLE_PAUSE,   // runs while all handlers stand still
    ROLE_COUNT,
};

// A request, and the work that it was found to be.
struct visit {
    struct request request; // with its times put right where they were cut or missing
    int64_t clump_arrival;  // when it came, if the study's clumps each came at once
    int64_t from;           // its work lies between these, a little outside its span
    int64_t to;
    int64_t cpu; // on serving threads
    int64_t helper_cpu;
    uint32_t thread;     // that it started on, or NO_ID
    uint32_t first_step; // in `shapes`
    uint32_t step_count;
    bool whole;  // its thread went idle just before and just after it
    bool alone;  // no other known request's work overlaps it
    bool traced; // its steps were read off the recording, not estimated
};

struct endpoint_study {
    size_t requests;
    bool uses_helpers;
    double intensity; // cores that an open request uses when nothing holds it back
    // The parts of its CPU time that hold the lock, in order, in thousandths.
    struct interval lock_parts[MOST_LOCK_PARTS];
    size_t lock_part_count;
};

// Work that belongs to no request.
struct chore {
    int64_t time;
    uint32_t first_step; // in `shapes`
    uint32_t step_count;
    bool warm_up;      // a compiler's, which a running service does only once
    bool follows_load; // requests set it off, as with a collector; otherwise the clock does
};

struct study {
    const struct progress *progress; // once it is cancelled, all that is built on this is void
    const struct dictionary *dictionary;
    const struct timeline *timeline;
    const struct activity *activity;
    ARRAY(struct visit) visits; // by start
    size_t endpoint_count;
    struct endpoint_study *endpoints;
    int64_t quota;          // in force while recording, or 0
    int64_t unstated_quota; // that the recording seems to have been under, though none was given
    int64_t phase;          // of its periods
    bool prompt_slices;     // see struct limit

    struct sighting sighting;
    enum role *roles; // by thread
    int role_counts[ROLE_COUNT];
    bool dedicated;       // a thread serves one request at a time, and waits with it
    bool pinned;          // a request stays on the thread that it started on
    bool labelled;        // samples name their spans
    bool exact;           // each piece of requests' CPU time is known to be one request's
    bool locks;           // handlers were seen to wait for each other
    double sampled_share; // of the requests, that have spans; below 1 only if many have none
    int parallelism;      // handlers that can run at once
    int pool;             // workers, where requests queue for one; else 0
    int helper_places;    // 0 when helpers are made on demand
    int64_t front_cpu;    // for each request
    int64_t overhead;     // latency outside the service, such as the network's
    size_t queued;        // requests whose wait before the handler was estimated
    size_t clump;         // how many of those seem to come together; 1 if they come singly

    struct curve serving_cpu;
    struct curve serving_runnable;
    struct curve helper_cpu;
    interval_list serving_busy; // each list is merged
    interval_list helper_busy;
    interval_list gaps;   // with work but no spans
    interval_list filled; // where stand-ins make up for missing spans
    interval_list pauses;
    interval_list stalls;     // pauses and throttles
    interval_list crowded;    // when a handler that was ready might not have got to run
    burst_list helper_bursts; // by `ready`
    // Without scheduler events, by sample: whether requests account for it, and which (or NO_ID).
    bool *claimed_samples;
    uint32_t *sample_owners;

    step_list shapes;
    ARRAY(struct chore) chores; // by time
    int64_t warm_up_cpu;
    double stolen_share; // of the time that threads seemed to run
    uint32_t lane_count;
};

// The timeline and activity must outlive the study.
void study_build(struct study *study, const struct dictionary *dictionary,
                 const struct timeline *timeline, const struct activity *activity,
                 const request_list *requests, size_t endpoint_count, int64_t quota,
                 const struct progress *progress);
void study_free(struct study *study);

static inline bool study_is_sparse(const struct study *study)
{
    return study->sampled_share < 1;
}

// Of the time that threads seemed to run around this moment, the share that they really did.
double study_kept_share(const struct study *study, int64_t time);

// LANE_COLLECTOR or LANE_MARKING for a collector's thread, and otherwise LANE_FREE.
uint32_t study_collector_lane(const struct study *study, size_t thread);

// From the first request's work to the last one's.
struct interval study_span_range(const struct study *study);

// The union of the work of the requests, or of just those that use helpers.
interval_list study_windows(const struct study *study, bool with_helpers);

// The requests' spans, not merged.
interval_list study_spans(const struct study *study);

int64_t study_count_waits(const struct study *study, const struct visit *visit);
const char *study_thread_name(const struct study *study, size_t thread);

// How many requests are being worked on, over time.
struct curve study_open_requests(const struct study *study);
