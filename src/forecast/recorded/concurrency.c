#include "forecast/recorded/concurrency.h"

#include "base/numbers.h"
#include "base/rank.h"

struct tally {
    const struct instance_set *instances;
    interval_list *windows; // by instance
    size_t window_count;
    size_t rows;
    double *seconds; // by window, then row
};

// A last sliver of a window joins the one before it, so that it doesn't count as a whole one.
static interval_list cut_windows(const struct timeline *timeline, int64_t length)
{
    interval_list windows = {0};
    ARRAY_EACH (stretch, timeline->recorded) {
        for (int64_t start = stretch->start; start < stretch->end;
             start = ARRAY_LAST(windows).end) {
            bool last = stretch->end - start < length + length / 10;
            ARRAY_PUSH(windows, (struct interval){start, last ? stretch->end : start + length});
        }
    }
    return windows;
}

// Samples of threads that took turns on a CPU overlap, so they can seem to use more than there are.
static size_t top_level(const struct activity *activity)
{
    int peak = curve_peak(&activity->active);
    return (size_t)MINIMUM(peak, activity->cpus);
}

static void tally_intervals(const struct tally *tally, size_t instance, size_t first_window,
                            const interval_list *intervals)
{
    const struct activity *activity = &tally->instances->activities[instance];
    const interval_list *windows = &tally->windows[instance];
    int top = MINIMUM((int)tally->rows - 1, activity->cpus);
    ARRAY_EACH (interval, *intervals) {
        for (size_t index = intervals_from(windows, interval->start);
             index < windows->count && windows->items[index].start < interval->end; index++) {
            curve_tally(&activity->active, MAXIMUM(interval->start, windows->items[index].start),
                        MINIMUM(interval->end, windows->items[index].end), top,
                        tally->seconds + (first_window + index) * tally->rows);
        }
    }
}

static histogram combine_windows(const struct tally *tally, enum aggregate aggregate)
{
    histogram combined = {0};
    size_t count = tally->window_count;
    double *values = NEW(double, count);
    for (size_t row = 0; row < tally->rows; row++) {
        double sum = 0;
        for (size_t window = 0; window < count; window++) {
            values[window] = tally->seconds[window * tally->rows + row];
            sum += values[window];
        }
        if (aggregate == AGGREGATE_MEDIAN) {
            sum = numbers_median(values, count);
        }
        ARRAY_PUSH(combined, aggregate == AGGREGATE_MEAN ? sum / (double)count : sum);
    }
    free(values);
    return combined;
}

static void add_own_runs(const struct study *study, const struct visit *visit, interval_list *own)
{
    const struct track *track = &study->activity->tracks[visit->thread];
    for (size_t index = ARRAY_RANK(track->runs, end, visit->from);
         index < track->runs.count && track->runs.items[index].start < visit->to; index++) {
        const struct run *run = &track->runs.items[index];
        ARRAY_PUSH(*own, (struct interval){MAXIMUM(run->start, visit->from),
                                           MINIMUM(run->end, visit->to)});
    }
}

// When the endpoint was on a CPU, or where that isn't known, when it might have been.
static interval_list endpoint_times(const struct study *study, size_t endpoint, double *cpu_seconds)
{
    interval_list own = {0};
    ARRAY_EACH (visit, study->visits) {
        if (visit->request.endpoint != endpoint) {
            continue;
        }
        *cpu_seconds += (double)(visit->cpu + visit->helper_cpu) / SECOND;
        if (!study->exact || visit->helper_cpu > 0) {
            ARRAY_PUSH(own, (struct interval){visit->from, visit->to});
        } else if (study->activity->scheduler && visit->thread != NO_ID) {
            add_own_runs(study, visit, &own);
        }
    }
    for (size_t index = 0;
         study->exact && study->sample_owners != NULL && index < study->timeline->samples.count;
         index++) {
        const struct sample *sample = &study->timeline->samples.items[index];
        uint32_t owner = study->sample_owners[index];
        if (owner != NO_ID && study->visits.items[owner].request.endpoint == endpoint) {
            ARRAY_PUSH(own, (struct interval){sample->time - sample->period, sample->time});
        }
    }
    intervals_merge(&own, 0);
    return own;
}

// Idle time is no part of an endpoint's own, and it can't have run for longer than its CPU time.
static void tally_endpoint(const struct tally *tally, size_t instance, size_t first_window,
                           size_t endpoint)
{
    double cpu_seconds = 0;
    interval_list own =
        endpoint_times(&tally->instances->items[instance].study, endpoint, &cpu_seconds);
    double *seconds = tally->seconds + first_window * tally->rows;
    size_t cells = tally->windows[instance].count * tally->rows;
    for (size_t cell = 0; cell < cells; cell++) {
        seconds[cell] = 0;
    }
    tally_intervals(tally, instance, first_window, &own);
    ARRAY_FREE(own);
    double busy = 0;
    for (size_t cell = 0; cell < cells; cell++) {
        seconds[cell] = cell % tally->rows == 0 ? 0 : seconds[cell];
        busy += seconds[cell];
    }
    for (size_t cell = 0; busy > cpu_seconds && cell < cells; cell++) {
        seconds[cell] *= cpu_seconds / busy;
    }
}

static void list_windows(struct recorded *recorded, const struct tally *tally)
{
    for (size_t instance = 0; instance < tally->instances->count; instance++) {
        ARRAY_EACH (window, tally->windows[instance]) {
            struct window listed = {
                .start_seconds =
                    (double)(window->start - tally->windows[instance].items[0].start) / SECOND,
                .instance = instance,
            };
            for (size_t row = 0; row < tally->rows; row++) {
                ARRAY_PUSH(listed.concurrency,
                           tally->seconds[recorded->windows.count * tally->rows + row]);
            }
            ARRAY_PUSH(recorded->windows, listed);
        }
    }
}

void concurrency_measure(struct recorded *recorded, const struct instance_set *instances,
                         const struct forecast_options *options)
{
    struct tally tally = {
        .instances = instances, .windows = NEW(interval_list, instances->count), .rows = 1};
    size_t *firsts = NEW(size_t, instances->count);
    for (size_t instance = 0; instance < instances->count; instance++) {
        tally.windows[instance] = cut_windows(instances->items[instance].timeline, options->window);
        firsts[instance] = tally.window_count;
        tally.window_count += tally.windows[instance].count;
        size_t rows = top_level(&instances->activities[instance]) + 1;
        tally.rows = MAXIMUM(tally.rows, rows);
    }
    tally.seconds = NEW(double, tally.window_count *tally.rows);

    for (size_t instance = 0; instance < instances->count; instance++) {
        tally_intervals(&tally, instance, firsts[instance], &tally.windows[instance]);
    }
    list_windows(recorded, &tally);
    recorded->concurrency = combine_windows(&tally, options->aggregate);
    for (size_t endpoint = 0; endpoint < recorded->endpoints.count; endpoint++) {
        for (size_t instance = 0; instance < instances->count; instance++) {
            tally_endpoint(&tally, instance, firsts[instance], endpoint);
        }
        recorded->endpoints.items[endpoint].concurrency =
            combine_windows(&tally, options->aggregate);
    }

    for (size_t instance = 0; instance < instances->count; instance++) {
        ARRAY_FREE(tally.windows[instance]);
    }
    free(tally.windows);
    free(tally.seconds);
    free(firsts);
}

double concurrency_impacted(const histogram *seconds, double cores)
{
    double impacted = 0;
    double all = 0;
    for (size_t active = 0; active < seconds->count; active++) {
        impacted += (double)active > cores ? seconds->items[active] : 0;
        all += seconds->items[active];
    }
    return all > 0 ? impacted / all : 0;
}
