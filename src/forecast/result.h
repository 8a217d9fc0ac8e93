// What a forecast found. Shares run from 0 to 1. Sizes are per replica.
#pragma once

#include "forecast/options.h"
#include "runtime/rules.h"

// Seconds with 0, 1, 2, ... cores active: item N is for N cores.
typedef ARRAY(double) histogram;

// Milliseconds, by statistic. `low` to `high` is a 90% interval for a real run.
struct latency {
    bool known;
    double value[STATISTIC_COUNT];
    double low[STATISTIC_COUNT];
    double high[STATISTIC_COUNT];
};

struct recorded_endpoint {
    const char *name;
    size_t requests;
    double cpu_ms;         // mean per request; estimated unless attribution is by thread
    histogram concurrency; // cores that the service had active while this endpoint was on a CPU
    struct latency latency;
};

struct window {
    double start_seconds; // since the recording's start
    size_t instance;
    histogram concurrency;
};

// Cores in use by the busiest instance, in steps of `step_seconds` from its start. A recording too
// long for 6,000 steps gets wider steps, each holding the highest value inside it.
struct usage_series {
    double resolution_seconds; // what each value is a mean over: 0.01, 10 or 60
    double step_seconds;
    double peak;
    ARRAY(float) cores;
};

struct burst_stack {
    ARRAY(const char *) functions; // leaf first
    double burst_share;            // of the samples in bursts
    double calm_share;             // of the other samples
};

// Where a stretch of recorded time lies on the usage charts, which leave out the gaps.
struct charted_stretch {
    struct interval interval;
    double offset_seconds;
};

struct recorded_runtime {
    enum runtime_kind kind;
    enum collector collector;
    bool is_assumed; // the recording doesn't show the collector, so the usual one is taken
};

// All measured. Over a range it covers the replayed windows alone, but `replicas`, `cpus`,
// `limited` and `cores` are the range's.
struct recorded {
    const char *service; // service.name, or else the busiest thread's name
    size_t instances;
    int replicas; // instances that follow each other on one host count once
    bool wall_clock;
    int64_t start;  // since the epoch if `wall_clock`
    double seconds; // summed over instances
    int cpus;
    bool cpus_are_guessed; // from how many were seen active at once
    bool limited;          // a quota was in force
    bool refuted;          // by bursts that it would have stopped; only forecast_measure() looks
    double cores;          // that quota, or else `cpus`
    double mean_cores;
    size_t requests;
    struct recorded_runtime runtime; // of the busiest instance
    histogram concurrency;           // the windows, combined as the options ask
    ARRAY(struct window) windows;
    struct latency latency;
    ARRAY(struct recorded_endpoint) endpoints; // by name
    struct usage_series usage[3];
    size_t charted_instance;
    size_t charted_window; // among a range's windows
    ARRAY(struct charted_stretch) charted;
    double burst_cores;                     // a burst is 100 ms that used more than this
    ARRAY(struct burst_stack) burst_stacks; // the heaviest in bursts first; at most 12
};

enum attribution {
    ATTRIBUTION_NONE,
    ATTRIBUTION_SPAN,
    ATTRIBUTION_THREAD,
    ATTRIBUTION_TIME,
};

enum latency_source {
    LATENCY_NONE,
    LATENCY_CALLER,
    LATENCY_SERVER,
};

struct evidence {
    bool scheduler; // CPU time comes from scheduler events, not from samples
    enum attribution attribution;
    enum latency_source latency;
    double coverage;       // the share of CPU time tied to a request
    note_list measured;    // sentences: what was read off the recording
    note_list inferred;    // sentences: what was worked out from it, such as the pool's size
    note_list assumptions; // sentences: what was taken as given
};

// The replay at the recorded size, before any correction, against what was measured.
struct fit {
    bool known;
    bool poor;
    double error; // mean ratio less one, over each endpoint's mean, p95 and p99
    struct latency replayed;
};

// One goal, on one endpoint, at one size.
struct goal_check {
    bool known;
    const struct goal *goal;
    size_t endpoint;
    double cores;
    double cautious; // the cautious end of the forecast, in the unit of `goal->bound`
};

struct candidate_endpoint {
    double impacted_share;
    struct latency latency;
    struct goal_check check; // of its tightest goal; unknown if it has none
    bool meets_goals;
};

// What the recorded runtime chooses by itself when it starts at a size.
struct runtime_choice {
    enum collector collector;
    int processors; // that it sizes its threads by
    int gc_threads; // this and the next are as in struct runtime_outcome
    int background_threads;
    bool is_cliff;          // the collector is not today's
    const char *avoided_by; // at a cliff: the setting that keeps today's; a constant
    setting_list settings;  // variables that fit it to the size, with no fall to one thread
};

struct candidate {
    double cores;
    enum limit_kind limit_kind;
    bool overloaded;
    bool slows_callers; // they wait for their answers, and it is too small for their traffic
    bool meets_goals;
    double impacted_share;
    double throttled_share;
    double request_cores; // this and the next are as in the advice, were this size taken
    double saved_cores;
    struct latency latency;
    struct runtime_choice runtime;        // all zeroes where no runtime is known
    struct latency added_delay;           // without spans: added to a thread's burst of work
    struct candidate_endpoint *endpoints; // as many as `recorded.endpoints`, in that order
};

// Where a goal lies on one endpoint's chart.
struct goal_line {
    const struct goal *goal;
    size_t endpoint;
    double milliseconds;
};

enum provisioning {
    PROVISIONING_UNKNOWN,
    PROVISIONING_UNDER,
    PROVISIONING_WELL,
    PROVISIONING_OVER,
};

// What a right-sizer that takes the 95th percentile of usage would pick.
struct usage_rule {
    double step_seconds; // it saw usage averaged over this long
    struct candidate candidate;
};

struct advice {
    bool given;
    bool is_doubted; // it is withheld because the evidence is unfit, whatever the sizes did
    char *reason;    // when not given: why, and what to record or try
    enum provisioning provisioning;
    ARRAY(struct goal_line) goal_lines;

    // The rest holds only when advice is given.
    size_t candidate; // index in `candidates`
    double limit_cores;
    double request_cores;
    char *request_rule;          // a sentence
    struct goal_check binding;   // the worst miss at the next size down, or else the closest call
    double request_today;        // as given, or else the recorded size
    double saved_cores;          // of limit, over all replicas; negative when more are needed
    double saved_per_month;      // saved_cores x price x 730 hours; 0 without a price
    double autoscaler_factor;    // multiply today's utilisation target by this
    double autoscaler_target;    // the new target; 0 when today's is unknown
    bool autoscaler_unreachable; // today's scaling point lies at or above the new limit
};

struct forecast {
    struct forecast_options options; // with the defaults filled in; `cores` is as given
    struct recorded recorded;
    struct evidence evidence;
    struct fit fit;
    struct candidate baseline;          // today's size and traffic, replayed
    ARRAY(struct candidate) candidates; // in the order given, or else largest first
    struct usage_rule usage_rule;
    struct advice advice;
    note_list warnings; // the readers' too
};
