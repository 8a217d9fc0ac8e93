// Spans may be missing for a whole stretch, as when an export began late or a batch was dropped.
// If handlers were busy then, it may be the peak, so it is filled in like unsampled traces.
#include "forecast/infer/stages.h"

#define USUAL_GAPS 50 // a gap is at least this many times the mean one, and a second

static void consider(struct study *study, struct interval gap, int64_t shortest, double usual_cores)
{
    int64_t watched = intervals_overlap(&study->timeline->recorded, gap.start, gap.end);
    int64_t cpu = curve_area(&study->serving_cpu, gap.start, gap.end);
    if (watched >= shortest && (double)cpu >= 0.3 * usual_cores * (double)watched &&
        cpu >= 50 * MILLISECOND) {
        ARRAY_PUSH(study->gaps, gap);
    }
}

void gaps_find(struct study *study)
{
    struct interval range = study_span_range(study);
    int64_t length =
        MAXIMUM(intervals_overlap(&study->timeline->recorded, range.start, range.end), 1);
    double usual_cores =
        (double)curve_area(&study->serving_cpu, range.start, range.end) / (double)length;
    int64_t shortest = MAXIMUM(SECOND, length / (int64_t)study->visits.count * USUAL_GAPS);

    // What a program does before its first request is start-up.
    int64_t since =
        study->timeline->saw_launch ? range.start : study->timeline->recorded.items[0].start;
    interval_list windows = study_windows(study, false);
    ARRAY_EACH (window, windows) {
        consider(study, (struct interval){since, window->start}, shortest, usual_cores);
        since = window->end;
    }
    consider(study, (struct interval){since, ARRAY_LAST(study->timeline->recorded).end}, shortest,
             usual_cores);
    ARRAY_FREE(windows);
}

int64_t gaps_spanned_cpu(const struct study *study)
{
    struct interval range = study_span_range(study);
    int64_t cpu = curve_area(&study->serving_cpu, range.start, range.end);
    ARRAY_EACH (gap, study->gaps) {
        cpu -= curve_area(&study->serving_cpu, MAXIMUM(gap->start, range.start),
                          MINIMUM(gap->end, range.end));
    }
    return cpu;
}

void gaps_choose_filled(struct study *study)
{
    intervals_append(&study->filled, &study->gaps);
    if (study_is_sparse(study)) {
        ARRAY_PUSH(study->filled, study_span_range(study));
    }
    intervals_merge(&study->filled, 0);
}
