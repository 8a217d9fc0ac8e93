// A recording made under a quota holds its throttles, which look like waits and must come out.
#include "base/rank.h"
#include "forecast/infer/stages.h"
#include "forecast/observe/phase.h"
#include "forecast/period.h"

#define STILL (10 * MILLISECOND)
#define PHASE_BIN (QUOTA_PERIOD / PHASE_BINS)

// When the period that ends at `boundary` had used all but `spare` of its CPU time.
static int64_t find_stop(const struct curve *cpu, int64_t boundary, int64_t spare)
{
    int64_t early = boundary - QUOTA_PERIOD;
    int64_t late = boundary;
    while (late - early > PHASE_BIN) {
        int64_t middle = early + (late - early) / 2;
        if (curve_area(cpu, middle, boundary) > spare) {
            early = middle;
        } else {
            late = middle;
        }
    }
    return late;
}

// Again and again, the service uses the same CPU time in a period, stands still with requests open,
// and resumes on the same 100 ms grid. Returns that CPU time, or 0.
static int64_t suspect_quota(const struct study *study)
{
    if (!study->activity->scheduler || study->timeline->readings.count > 0) {
        return 0;
    }
    const struct curve *cpu = &study->activity->active;
    int64_t phase = phase_find(study->activity, QUOTA_PERIOD);
    integer_list used = {0};
    int64_t last_boundary = 0;
    ARRAY_EACH (visit, study->visits) {
        int64_t boundary = boundary_after(visit->request.arrival + STILL, phase, QUOTA_PERIOD);
        if (boundary > last_boundary && boundary < visit->request.end &&
            curve_area(cpu, boundary - STILL, boundary - PHASE_BIN) < STILL / 10 &&
            curve_area(cpu, boundary, boundary + 2 * MILLISECOND) > MILLISECOND) {
            ARRAY_PUSH(used, curve_area(cpu, boundary - QUOTA_PERIOD, boundary));
            last_boundary = boundary;
        }
    }
    int64_t usual = rank_percentile(&used, 0.5);
    int64_t spread = rank_percentile(&used, 0.75) - rank_percentile(&used, 0.25);
    bool steady =
        used.count >= 8 && usual >= 5 * MILLISECOND && spread < MAXIMUM(usual / 8, KERNEL_TICK);
    ARRAY_FREE(used);
    // A quota is also never passed by much.
    for (int64_t start = study->timeline->recorded.items[0].start; steady && start < last_boundary;
         start += QUOTA_PERIOD) {
        steady = curve_area(cpu, start, start + 5 * QUOTA_PERIOD) < 7 * usual;
    }
    return steady ? usual : 0;
}

void throttles_find(struct study *study)
{
    if (study->quota == 0) {
        study->unstated_quota = suspect_quota(study);
        return;
    }
    const struct activity *activity = study->activity;
    study->phase = phase_find(study->activity, QUOTA_PERIOD);
    struct curve sampled = curve_from_samples(study->timeline);
    const struct curve *cpu = activity->scheduler ? &activity->active : &sampled;
    // Earlier debt, and balances on idle CPUs, make a period fall short of its quota.
    int64_t shortfall = activity->scheduler ? 2 * KERNEL_TICK : activity->sample_period;
    int64_t full = MAXIMUM(study->quota - shortfall, study->quota / 2);
    // Since Linux 6.18, a thread that wakes in a throttle runs briefly.
    int64_t spare = activity->scheduler ? MILLISECOND : 0;

    ARRAY_EACH (stretch, study->timeline->recorded) {
        for (int64_t boundary = boundary_after(stretch->start, study->phase, QUOTA_PERIOD);
             boundary < stretch->end; boundary += QUOTA_PERIOD) {
            int64_t resumed = activity->scheduler ? 3 * MILLISECOND : 2 * activity->sample_period;
            if (curve_area(cpu, boundary - QUOTA_PERIOD, boundary) >= full &&
                curve_area(cpu, boundary, boundary + resumed) > 0) {
                int64_t stop = find_stop(cpu, boundary, spare) +
                               activity->sample_period / 2 * !activity->scheduler;
                ARRAY_PUSH(study->stalls, (struct interval){MINIMUM(stop, boundary - PHASE_BIN),
                                                            boundary + 3 * PHASE_BIN});
            }
        }
    }
    intervals_merge(&study->stalls, 0);
    curve_free(&sampled);
}
