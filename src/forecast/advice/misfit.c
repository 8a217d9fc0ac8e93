#include "forecast/advice/misfit.h"

#define NOTABLE_WAIT 0.3 // for each second of CPU time

// The time that threads were runnable and not running, less what they waited for one another.
static int64_t wait_for_others(const struct activity *activity)
{
    interval_list bursts = {0};
    for (size_t thread = 0; thread < activity->track_count; thread++) {
        ARRAY_EACH (burst, activity->tracks[thread].bursts) {
            ARRAY_PUSH(bursts, (struct interval){burst->ready, burst->end});
        }
    }
    struct curve runnable = curve_from_intervals(&bursts);
    int64_t could_run = 0;
    for (size_t index = 1; index < runnable.points.count; index++) {
        const struct curve_point *point = &runnable.points.items[index - 1];
        could_run += MINIMUM(point->level, activity->cpus) * (point[1].time - point->time);
    }
    curve_free(&runnable);
    ARRAY_FREE(bursts);
    return could_run - activity->cpu;
}

char *misfit_explain(const struct instance_set *instances)
{
    bool scheduler = true;
    double waited = 0;
    double ran = 0;
    for (size_t index = 0; index < instances->count; index++) {
        const struct instance *instance = &instances->items[index];
        scheduler &= instance->activity->scheduler;
        // Under a quota, a throttle looks like such a wait.
        if (instance->activity->scheduler && instance->quota == 0) {
            waited += (double)wait_for_others(instance->activity);
            ran += (double)instance->activity->cpu;
        }
    }
    if (waited > NOTABLE_WAIT * ran) {
        return memory_format(
            "The host seems to have been busy: for each second that the service "
            "ran, it waited %.1f s for a CPU. Record on a host with CPUs to spare.",
            waited / ran);
    }
    if (!scheduler) {
        return memory_format("Record with scheduler events, on a host with CPUs to spare.");
    }
    if (instances->requests.latency != LATENCY_CALLER) {
        return memory_format("Add the callers' spans or a proxy's log, which show how requests "
                             "queue.");
    }
    return memory_format("Try a size on one replica, and check it with 'corecast verify'.");
}
