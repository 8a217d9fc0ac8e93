#include "forecast/gc_timing.h"

#include "forecast/observe/phase.h"
#include "forecast/period.h"
#include "runtime/sighting.h"

#define FULL_SHARE 0.9     // of the quota: without counters, such a period is taken as throttled
#define LEAST_COVERAGE 0.8 // of the cgroup's CPU time
#define MOST_PERIODS 10000000

struct timing {
    const struct dictionary *dictionary;
    const struct timeline *timeline;
    struct activity activity;
    struct sighting sighting;
    // CPU time by its samples. With scheduler events, GC threads are left out of `gc`, and are in
    // `gc_threads`.
    struct curve all;
    struct curve gc;
    struct curve unclear;
    struct curve gc_threads;
};

typedef ARRAY(struct gc_split) split_list;

// Only where all collecting is done by threads that do nothing else.
static void measure(const struct timing *timing, struct gc_process *process)
{
    struct gc_split split = {0};
    struct sign sign = {.kind = process->sign.kind};
    bool has_gc_threads = false;
    for (size_t index = 0; index < timing->activity.track_count; index++) {
        const struct thread *thread = &timing->timeline->threads.items[index];
        if (thread->pid == process->pid) {
            struct sign own = sign_of_thread(dictionary_string(timing->dictionary, thread->name));
            gc_split_add(&split, own.duty, (double)timing->activity.tracks[index].cpu);
            sign = signs_join(sign, own);
            has_gc_threads |= own.duty == DUTY_GC;
        }
    }
    if (sign.collector != COLLECTOR_NONE) {
        process->sign.collector = sign.collector;
        process->collector_is_guessed = false;
    }
    if (split.total > 0 && (has_gc_threads || sign.collector != COLLECTOR_NONE) &&
        timing->activity.scheduler && timing->timeline->losses.count == 0) {
        process->basis = GC_MEASURED;
        process->split = split;
        process->is_timed = true;
    }
}

static void build_curves(struct timing *timing)
{
    bool scheduler = timing->activity.scheduler;
    timing->all = curve_from_samples(timing->timeline);
    struct sign_reader reader = {.dictionary = timing->dictionary};
    ARRAY_EACH (sample, timing->timeline->samples) {
        enum duty own = timing->sighting.duties[sample->thread];
        enum duty duty = MAXIMUM(own, sign_of_stack(&reader, sample->stack).duty);
        if (duty_is_gc(duty) && !(scheduler && duty_is_gc(own))) {
            curve_add_instant(&timing->gc, sample->time, sample->period);
        } else if (duty == DUTY_SHARED && timing->sighting.collector != COLLECTOR_SERVER) {
            curve_add_instant(&timing->unclear, sample->time, sample->period);
        }
    }
    sign_reader_free(&reader);
    interval_list runs = {0};
    for (size_t thread = 0; scheduler && thread < timing->activity.track_count; thread++) {
        ARRAY_EACH (run, timing->activity.tracks[thread].runs) {
            if (duty_is_gc(timing->sighting.duties[thread])) {
                ARRAY_PUSH(runs, (struct interval){run->start, run->end});
            }
        }
    }
    timing->gc_threads = curve_from_intervals(&runs);
    ARRAY_FREE(runs);
}

// Adds the recorded periods that end after `start`, up to `end`.
static void list_periods(const struct timing *timing, struct interval range, int64_t phase,
                         int64_t period, split_list *periods)
{
    const struct curve *all = timing->activity.scheduler ? &timing->activity.active : &timing->all;
    ARRAY_EACH (stretch, timing->timeline->recorded) {
        int64_t last = MINIMUM(stretch->end, range.end);
        for (int64_t end = boundary_after(MAXIMUM(stretch->start, range.start), phase, period);
             end <= last && periods->count < MOST_PERIODS; end += period) {
            int64_t start = end - period;
            ARRAY_PUSH(*periods, (struct gc_split){
                                     (double)curve_area(all, start, end),
                                     (double)(curve_area(&timing->gc, start, end) +
                                              curve_area(&timing->gc_threads, start, end)),
                                     (double)curve_area(&timing->unclear, start, end),
                                 });
        }
    }
}

static void add_period(struct gc_throttling *throttling, const struct gc_split *period,
                       bool is_throttled)
{
    struct gc_split *sum = is_throttled ? &throttling->in_throttled : &throttling->in_others;
    sum->total += period->total;
    sum->gc += period->gc;
    sum->unclear += period->unclear;
    if (is_throttled) {
        double notable = MAXIMUM(GC_NOTABLE_SHARE * period->total, 1);
        enum duty duty = period->gc + period->unclear >= notable ? DUTY_SHARED : DUTY_OTHER;
        gc_split_add(&throttling->periods_hit, period->gc >= notable ? DUTY_GC : duty, 1);
    }
}

static int compare_usage(const void *left, const void *right)
{
    return ORDER(((const struct gc_split *)right)->total, ((const struct gc_split *)left)->total);
}

static bool is_limited(const struct cpu_reading *reading)
{
    return reading->quota > 0 && reading->period >= MILLISECOND && reading->period <= SECOND;
}

// The kernel counts how many periods were throttled between two readings, but not which. They are
// taken to be those that used the most.
static void follow_counters(const struct timing *timing, const struct cpu_reading *limit,
                            struct gc_throttling *throttling, note_list *warnings)
{
    const struct timeline *timeline = timing->timeline;
    int64_t phase = phase_find(&timing->activity, limit->period);
    double usage = 0;
    split_list periods = {0};
    for (size_t index = 1; index < timeline->readings.count; index++) {
        const struct cpu_reading *now = &timeline->readings.items[index];
        const struct cpu_reading *before = now - 1;
        // A counter that falls belongs to a new cgroup, and one across a gap saw more than we did.
        if (before->quota != limit->quota || before->period != limit->period ||
            before->periods < 0 || before->throttled_periods < 0 ||
            now->periods < before->periods || now->throttled_periods < before->throttled_periods ||
            intervals_overlap(&timeline->recorded, before->time, now->time) <
                (now->time - before->time) / 2) {
            continue;
        }
        int64_t throttled = MINIMUM(now->throttled_periods - before->throttled_periods, INT32_MAX);
        int64_t counted = MINIMUM(now->periods - before->periods, INT32_MAX);
        throttling->periods += counted;
        throttling->throttled += throttled;
        usage += MAXIMUM((double)now->usage - (double)before->usage, 0);
        periods.count = 0;
        list_periods(timing, (struct interval){before->time, now->time}, phase, limit->period,
                     &periods);
        ARRAY_SORT(periods, compare_usage);
        // Our grid can have a period more than the kernel counted.
        for (size_t rank = 0; rank < MINIMUM(periods.count, (size_t)counted); rank++) {
            add_period(throttling, &periods.items[rank], (int64_t)rank < throttled);
        }
    }
    ARRAY_FREE(periods);
    double seen = throttling->in_throttled.total + throttling->in_others.total;
    if (throttling->throttled > 0 && seen < LEAST_COVERAGE * usage) {
        notes_add(warnings,
                  "%s holds %.0f%% of its cgroup's CPU time, so other processes had a part in the "
                  "throttling. Record the whole cgroup with --cgroup.",
                  dictionary_string(timing->dictionary, timeline->source), 100 * seen / usage);
    }
}

static void follow_usage(const struct timing *timing, struct gc_throttling *throttling)
{
    split_list periods = {0};
    list_periods(timing, (struct interval){INT64_MIN, INT64_MAX},
                 phase_find(&timing->activity, QUOTA_PERIOD), QUOTA_PERIOD, &periods);
    ARRAY_EACH (period, periods) {
        bool is_throttled = period->total >= FULL_SHARE * throttling->quota * QUOTA_PERIOD;
        throttling->periods += period->total > 0;
        throttling->throttled += is_throttled;
        add_period(throttling, period, is_throttled);
    }
    ARRAY_FREE(periods);
}

static void add_throttling(struct gc_account *account, struct timing *timing, double quota,
                           note_list *warnings)
{
    const struct cpu_reading *limit = NULL;
    bool has_changed = false;
    ARRAY_EACH (reading, timing->timeline->readings) {
        has_changed |= reading->quota != timing->timeline->readings.items[0].quota;
        limit = is_limited(reading) ? reading : limit;
    }
    if (limit == NULL && quota == 0) {
        return;
    }
    build_curves(timing);
    struct gc_throttling throttling = {
        .quota = limit != NULL ? (double)limit->quota / (double)limit->period : quota,
        .is_counted = limit != NULL,
    };
    if (limit != NULL) {
        follow_counters(timing, limit, &throttling, warnings);
    } else {
        follow_usage(timing, &throttling);
    }
    if (limit != NULL && (has_changed || quota > 0)) {
        notes_add(warnings, "Throttling in %s is given for the time under its %s quota, %g cores.",
                  account->file, has_changed ? "last" : "own", throttling.quota);
    }
    ARRAY_PUSH(account->throttlings, throttling);
}

void gc_timing_add(struct gc_account *account, const struct profile *profile, double quota,
                   note_list *warnings)
{
    bool is_seen = false;
    ARRAY_EACH (process, account->processes) {
        is_seen |= process->basis != GC_UNSEEN;
    }
    ARRAY_EACH (timeline, profile->timelines) {
        struct timing timing = {&profile->dictionary, timeline,
                                .sighting = sighting_find(&profile->dictionary, timeline)};
        activity_build(&timing.activity, timeline);
        // Replicas may have the same process ids.
        for (size_t index = 0; profile->timelines.count == 1 && index < account->processes.count;
             index++) {
            measure(&timing, &account->processes.items[index]);
        }
        if (is_seen && timing.sighting.kind != RUNTIME_UNKNOWN) {
            add_throttling(account, &timing, quota, warnings);
        }
        curve_free(&timing.all);
        curve_free(&timing.gc);
        curve_free(&timing.unclear);
        curve_free(&timing.gc_threads);
        sighting_free(&timing.sighting);
        activity_free(&timing.activity);
    }
    if (quota > 0 && profile->timelines.count == 0) {
        notes_add(warnings, "The samples of %s have no times, so throttled periods can't be found.",
                  account->file);
    }
}
