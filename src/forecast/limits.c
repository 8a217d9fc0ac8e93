#include "forecast/limits.h"

#include <math.h>

// A record is a sample, a scheduler event or a span. Fewer than this count as this many.
#define FEWEST_RECORDS 100

// These leave room for one trace in a hundred, or for the most traffic on samples at 50 Hz.
#define REQUESTS_A_RECORD 100
#define CPU_SECONDS_A_RECORD 2
#define WINDOWS_A_RECORD 100

#define MOST_WINDOWS 100000
#define MOST_REQUESTS 20000000

// More traffic may add so many requests, as far as the records allow. It may always multiply them
// so many times, since sampled traces leave the records little to spare.
#define MOST_ADDED_REQUESTS 2000000
#define MOST_GROWTH 5

#define LESS_TRAFFIC "Give less --traffic, or more --replicas."

static double count_records(const struct profile *profile)
{
    size_t records = profile->spans.spans.count;
    ARRAY_EACH (timeline, profile->timelines) {
        records += timeline->samples.count + timeline->events.count;
    }
    return (double)MAXIMUM(records, FEWEST_RECORDS);
}

static bool check_cpu(double seconds, double records, const char *remedy, struct error *error)
{
    return seconds <= CPU_SECONDS_A_RECORD * records ||
           error_set(error, remedy,
                     "the replay would have %.0f s of CPU time, and the limit for this much data "
                     "is %.0f",
                     seconds, CPU_SECONDS_A_RECORD * records);
}

bool limits_check_cpu(const struct instance_set *instances, struct error *error)
{
    double seconds = 0;
    for (size_t index = 0; index < instances->count; index++) {
        seconds += (double)instances->activities[index].cpu / SECOND;
    }
    return check_cpu(seconds, count_records(instances->profile),
                     "Check the file for a damaged timestamp, or record with more samples.", error);
}

bool limits_check_windows(const struct instance_set *instances, int64_t window, struct error *error)
{
    double windows = 0;
    for (size_t index = 0; index < instances->count; index++) {
        windows += (double)instances->activities[index].length / (double)window;
    }
    double most = fmin(WINDOWS_A_RECORD * count_records(instances->profile), MOST_WINDOWS);
    return windows <= most ||
           error_set(error, "Give a longer --window.",
                     "the recording would have %.0f windows, and the limit is %.0f", windows, most);
}

bool limits_check_replay(const struct instance_set *instances,
                         const struct forecast_options *options, struct error *error)
{
    double recorded = 0;
    double requests = 0;
    double cpu_seconds = 0;
    for (size_t index = 0; index < instances->count; index++) {
        const struct instance *instance = &instances->items[index];
        const struct study *study = &instance->study;
        // The traffic that was recorded, and today's, are replayed too.
        double traffic =
            fmax(instance_traffic(instances, instance, options), instances_traffic_today(options));
        double own = study->visits.count > 0 ? entries_expect(study) : (double)study->chores.count;
        recorded += own;
        requests += own * traffic;
        cpu_seconds += (double)instance->activity->cpu / SECOND * traffic;
    }
    double records = count_records(instances->profile);
    double most = fmin(REQUESTS_A_RECORD * records, MOST_REQUESTS);
    const char *remedy = "Export spans for more of the requests, or use a shorter recording.";
    if (recorded <= most) {
        remedy = LESS_TRAFFIC;
        most = fmax(fmin(most, recorded + MOST_ADDED_REQUESTS),
                    fmin(recorded * MOST_GROWTH, MOST_REQUESTS));
    }
    if (requests > most) {
        return error_set(error, remedy,
                         "the replay would have %.0f requests, and the limit for this much data "
                         "is %.0f",
                         requests, most);
    }
    return check_cpu(cpu_seconds, records, LESS_TRAFFIC, error);
}
