// What a range of time shows beyond the few windows of it that are replayed. Usage is in cores, and
// for one replica. docs/reference/fleet.md gives the rules.
#pragma once

#include "base/error.h"
#include "profile/timeline.h"

// A miss of the peak by less than this is within the noise of a forecast.
#define PEAK_TOLERANCE 0.9

// A stretch of one instance's time.
struct named_window {
    char *instance;
    char *version; // "" when it has none
    char *select;  // a selector for its series
    struct interval interval;
    double cores;
    double throttled_share;
};

struct cpu_size {
    int64_t quota; // for a period of 100 ms; 0 for none
    int cpus;      // 0 when unknown
};

struct usage_point {
    float mean; // negative where nothing was profiled
    float peak;
};

// From the sums, which cover more time than the timelines do.
struct range_usage {
    struct interval range;
    struct interval seen;   // from the first profile to the last
    double alive_seconds;   // with at least one instance alive
    double watched_seconds; // summed over instances
    size_t instances;
    int replicas;                // the most that were alive at once, for more than a moment
    double mean_replicas;        // while any was alive
    bool may_have_more_replicas; // some with sums only may, or may not, be others by another name
    bool has_lost_replicas;      // its last day had fewer
    bool is_gone;                // not seen in the range's last day
    bool is_intermittent;        // alive for under half of `seen`
    double mean_cores;
    double p95_cores;                 // of one instance's minutes
    struct named_window peak;         // the busiest of those minutes
    struct cpu_size size;             // the latest that was recorded
    int64_t step;                     // of `points`
    ARRAY(struct usage_point) points; // from the range's start
};

struct range_facts {
    char *service;
    char *select;
    struct range_usage usage;

    ARRAY(struct named_window) windows; // that are replayed, the leading one first
    bool has_scheduler;
    double replayed_seconds;
    double replayed_cores; // their mean usage
    bool is_whole;         // they are all but a sliver of what was watched
    double shortfall;      // the peak's usage over theirs; 1 when they cover it
    // Their traffic is raised by this to meet the peak, at today's size too. 1 when it isn't.
    double lift;
    bool misses_peak; // even with the traffic that is replayed

    bool is_old_version;   // the windows are of a version that no longer runs
    bool is_young_version; // the present one has run for under a day, and after another
    bool is_resized;       // some windows had another size than today's
    char *refusal;         // why no size may be advised, or NULL
    note_list warnings;
};

// Whether today's latency is replayed, because the windows weren't measured as things are today.
// Accepts NULL.
static inline bool range_estimates_today(const struct range_facts *range)
{
    return range != NULL && (range->lift > 1 || range->is_resized);
}
