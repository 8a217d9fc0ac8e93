#include "forecast/replay/traffic.h"

#include <math.h>

#include "base/heap.h"
#include "base/rank.h"

#define FEWEST_NEIGHBOURS 2
// An added request copies one from a wide stretch, so a chance run of heavy ones isn't doubled.
#define MIX_NEIGHBOURS 100

struct copy {
    int64_t arrival;
    uint32_t source; // a job's index
    bool added;
};
typedef ARRAY(struct copy) copy_list;
typedef ARRAY(uint32_t) index_list;

static int compare_copies(const void *left, const void *right)
{
    const struct copy *a = left;
    const struct copy *b = right;
    if (a->arrival != b->arrival) {
        return ORDER(a->arrival, b->arrival);
    }
    return a->source != b->source ? ORDER(a->source, b->source) : ORDER(a->added, b->added);
}

// A random place near `index` among `count`, folded back in at the ends.
static size_t nearby(size_t index, size_t count, struct random *random)
{
    double last = (double)count - 1;
    double place =
        fabs((double)index + (2 * random_unit(random) - 1) * MINIMUM(MIX_NEIGHBOURS, last));
    return (size_t)lround(place > last ? 2 * last - place : place);
}

// The mean of the gaps within `reach` of the one after arrival `index`, with it or without.
static double mean_gap(const integer_list *arrivals, size_t index, size_t reach, bool with_own)
{
    size_t first = index > reach ? index - reach : 0;
    size_t last = MINIMUM(index + 1 + reach, arrivals->count - 1);
    int64_t own = with_own ? 0 : arrivals->items[index + 1] - arrivals->items[index];
    double gaps = (double)(last - first - !with_own);
    return (double)(arrivals->items[last] - arrivals->items[first] - own + 1) / MAXIMUM(gaps, 1);
}

// A burst should grow with the traffic, but a chance cluster in steady traffic should not. The rate
// is smoothed over as many arrivals as best predict each gap from its neighbours.
static size_t choose_reach(const integer_list *arrivals)
{
    size_t best = FEWEST_NEIGHBOURS;
    double best_surprise = INFINITY;
    for (size_t reach = FEWEST_NEIGHBOURS; reach < arrivals->count; reach *= 2) {
        double surprise = 0;
        for (size_t index = 0; index + 1 < arrivals->count; index++) {
            double mean = mean_gap(arrivals, index, reach, false);
            double ratio = (double)(arrivals->items[index + 1] - arrivals->items[index]) / mean;
            // The gap after a burst is no fault of a reach.
            surprise += log(mean) + MINIMUM(ratio, 10);
        }
        if (surprise < best_surprise) {
            best = reach;
            best_surprise = surprise;
        }
    }
    return best;
}

static void add_requests(const job_list *jobs, const index_list *requests, double share,
                         struct random *random, copy_list *copies)
{
    integer_list arrivals = {0};
    ARRAY_EACH (request, *requests) {
        ARRAY_PUSH(arrivals, jobs->items[*request].arrival);
    }
    // The best predictor blurs the edges of bursts. A narrower one errs on the cautious side.
    size_t reach = MAXIMUM(choose_reach(&arrivals) / 4, 1);
    double *weights = NEW(double, arrivals.count);
    double total = 0;
    for (size_t index = 0; index + 1 < arrivals.count; index++) {
        int64_t gap = arrivals.items[index + 1] - arrivals.items[index];
        weights[index] = (double)(gap + 1) / mean_gap(&arrivals, index, reach, true);
        total += weights[index];
    }
    // They come as a Poisson process at that rate.
    double owed = log(random_unit(random));
    for (size_t index = 0; index + 1 < arrivals.count; index++) {
        owed += share * (double)arrivals.count * weights[index] / total;
        size_t gap = (size_t)(arrivals.items[index + 1] - arrivals.items[index]);
        while (owed >= 0) {
            int64_t arrival = arrivals.items[index] + (int64_t)random_below(random, gap);
            uint32_t source = requests->items[nearby(index, requests->count, random)];
            ARRAY_PUSH(*copies, (struct copy){arrival, source, true});
            owed += log(random_unit(random));
        }
    }
    free(weights);
    ARRAY_FREE(arrivals);
}

static copy_list choose_copies(const job_list *jobs, double factor, struct random *random)
{
    copy_list copies = {0};
    index_list requests = {0};
    for (uint32_t id = 0; id < jobs->count; id++) {
        const struct job *job = &jobs->items[id];
        bool request = job->endpoint != NO_ID;
        if (request) {
            ARRAY_PUSH(requests, id);
        }
        if (job->release == RELEASE_AT_TIME && (!request || random_unit(random) < factor)) {
            ARRAY_PUSH(copies, (struct copy){job->arrival, id, false});
        }
    }
    if (factor > 1) {
        add_requests(jobs, &requests, factor - 1, random, &copies);
    }
    ARRAY_FREE(requests);
    ARRAY_SORT(copies, compare_copies);
    return copies;
}

struct workload traffic_scale(const struct workload *workload, double factor, struct random *random)
{
    const job_list *jobs = &workload->jobs;
    struct workload scaled = {.program = workload->program, .length = workload->length};
    copy_list copies = choose_copies(jobs, factor, random);
    struct followers followers = followers_link(jobs);
    ARRAY_EACH (copy, copies) {
        uint32_t trigger = (uint32_t)scaled.jobs.count;
        struct job job = jobs->items[copy->source];
        job.arrival = copy->arrival;
        job.request = copy->added ? NO_ID : job.request;
        ARRAY_PUSH(scaled.jobs, job);
        for (uint32_t id = followers.first[copy->source]; id != NO_ID; id = followers.next[id]) {
            struct job follower = jobs->items[id];
            follower.trigger = trigger;
            ARRAY_PUSH(scaled.jobs, follower);
        }
    }
    followers_free(&followers);
    ARRAY_FREE(copies);
    return scaled;
}

void traffic_close_loop(struct workload *workload, const int64_t *latencies, int callers)
{
    struct heap answered = {0}; // each caller's last job, by when its answer came
    for (uint32_t id = 0; id < workload->jobs.count; id++) {
        struct job *job = &workload->jobs.items[id];
        if (job->endpoint == NO_ID) {
            continue;
        }
        int64_t sent = job->arrival;
        if (answered.entries.count >= (size_t)callers) {
            int64_t free_since = heap_least(&answered);
            sent = MAXIMUM(sent, free_since);
            job->release = RELEASE_AFTER_FINISH;
            job->delay = sent - free_since;
            job->trigger = heap_remove(&answered, 0);
        }
        heap_push(&answered, sent + latencies[id], id);
    }
    ARRAY_FREE(answered.entries);
}
