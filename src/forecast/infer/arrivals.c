// A SERVER span starts after the request has waited in a socket or a queue. If the service was free
// to take it, it arrived when its thread woke. If not, it arrived at some time since the service
// last was, and before the requests that were taken after it. Where requests seem to come in
// clumps, each also gets the time at which it would have come with its clump.
#include <math.h>

#include "base/random.h"
#include "base/rank.h"
#include "forecast/infer/stages.h"

#define HAND_OVER (300 * MICROSECOND)
#define HELPER_ERRAND (2 * MILLISECOND)
#define MOSTLY_QUEUED 0.9 // of the requests

// A stretch in which the service could take no request at once.
struct backlog {
    struct interval closed;
    bool has_opener; // a request, whose arrival began it
    size_t first;    // of the requests that then queued
    size_t count;
};

struct queues {
    ARRAY(struct backlog) backlogs; // only those with a request
    ARRAY(struct visit *) queued;
};

// An event loop that blocks briefly for a helper is not taking requests either.
static interval_list shared_closed_times(const struct study *study)
{
    interval_list closed = {0};
    intervals_append(&closed, &study->crowded);
    ARRAY_EACH (helped, study->helper_busy) {
        if (helped->end - helped->start < HELPER_ERRAND &&
            intervals_overlap(&study->crowded, helped->start - HAND_OVER,
                              helped->start + HAND_OVER) > 0) {
            ARRAY_PUSH(closed, *helped);
        }
    }
    return closed;
}

static interval_list dedicated_closed_times(const struct study *study)
{
    struct curve open = study_open_requests(study);
    interval_list closed = curve_stretches(&open, study->pool > 0 ? study->pool : INT32_MAX, 0);
    intervals_append(&closed, &study->stalls);
    curve_free(&open);
    return closed;
}

// Under an interpreter's lock, a thread wakes for its request and at once waits for the lock.
static int64_t first_woken(const struct study *study, const struct visit *visit, int64_t free_since)
{
    const struct track *track = &study->activity->tracks[visit->thread];
    int64_t woken = visit->from;
    for (size_t index = track_burst_from(track, woken); index > 0; index--) {
        const struct burst *burst = &track->bursts.items[index - 1];
        int64_t held_back = intervals_overlap(&study->crowded, burst->end, woken);
        if (burst->ready <= free_since || 10 * held_back < 8 * (woken - burst->end)) {
            break;
        }
        woken = burst->ready;
    }
    return woken;
}

static void set_seen_times(struct study *study)
{
    int64_t *free_since = NEW(int64_t, study->activity->track_count);
    ARRAY_EACH (visit, study->visits) {
        int64_t seen = study->activity->scheduler ? visit->from : visit->request.start;
        if (study->locks && visit->thread != NO_ID) {
            seen = first_woken(study, visit, free_since[visit->thread]);
            free_since[visit->thread] = visit->to;
        }
        if (!visit->request.has_caller) {
            visit->request.arrival = MINIMUM(seen, visit->request.start);
        }
        visit->clump_arrival = visit->request.arrival;
    }
    free(free_since);
}

static struct queues find_queues(struct study *study, const interval_list *closed)
{
    struct queues queues = {0};
    ARRAY_EACH (visit, study->visits) {
        int64_t seen = visit->request.arrival;
        size_t index = intervals_from(closed, seen - HAND_OVER);
        if (visit->request.has_caller || index == closed->count ||
            closed->items[index].start - HAND_OVER > seen) {
            continue;
        }
        struct interval stretch = closed->items[index];
        if (queues.backlogs.count == 0 ||
            ARRAY_LAST(queues.backlogs).closed.start != stretch.start) {
            ARRAY_PUSH(queues.backlogs, (struct backlog){stretch, .first = queues.queued.count});
        }
        struct backlog *backlog = &ARRAY_LAST(queues.backlogs);
        if (stretch.start + HAND_OVER >= seen) {
            backlog->has_opener = true;
        } else {
            ARRAY_PUSH(queues.queued, visit);
            backlog->count++;
        }
    }
    return queues;
}

static size_t count_requests(const struct backlog *backlog)
{
    return backlog->has_opener + backlog->count;
}

// How long a second request had to come, if it was to queue behind the first.
static int64_t find_reach(const struct queues *queues, const struct backlog *backlog)
{
    int64_t second =
        count_requests(backlog) > 1
            ? queues->queued.items[backlog->first + !backlog->has_opener]->request.arrival
            : backlog->closed.end;
    return second - backlog->closed.start;
}

// The last moments don't count, as a clump takes some time to fill a pool.
static bool follows_lull(const struct study *study, const struct backlog *backlog, int64_t reach)
{
    int64_t start = backlog->closed.start;
    size_t earlier = ARRAY_RANK(study->visits, request.start, start - reach / 4);
    return backlog[-1].closed.end <= start - reach &&
           (earlier == 0 || study->visits.items[earlier - 1].request.start <= start - reach);
}

// Requests that come by themselves, however their rate varies, are as likely to have another just
// before them as just after. In a clump, the first has none before it and another at its heels.
// Returns the usual size of a clump, or 1 unless most backlogs after a lull begin with one.
static size_t find_clump(const struct study *study, const struct queues *queues)
{
    double after_lull = 0;
    integer_list sizes = {0}; // of those in which a second request came
    for (size_t index = 1; index < queues->backlogs.count; index++) {
        const struct backlog *backlog = &queues->backlogs.items[index];
        if (follows_lull(study, backlog, find_reach(queues, backlog))) {
            after_lull++;
            if (count_requests(backlog) > 1) {
                ARRAY_PUSH(sizes, (int64_t)count_requests(backlog));
            }
        }
    }
    // The count must be nearer to all of them than to chance, by a margin for its own noise.
    double by_chance = after_lull * (1 - after_lull / (double)MAXIMUM(queues->backlogs.count, 1));
    bool is_clumped = (double)sizes.count > (by_chance + after_lull) / 2 + sqrt(after_lull) / 2;
    size_t clump = is_clumped ? (size_t)rank_percentile(&sizes, 0.5) : 1;
    ARRAY_FREE(sizes);
    return clump;
}

// A backlog is taken for as few clumps as have at least the usual size.
static size_t clump_in(const struct backlog *backlog, size_t usual)
{
    size_t requests = count_requests(backlog);
    size_t clumps = MAXIMUM(requests / usual, 1);
    return (requests + clumps - 1) / clumps;
}

static int64_t *arrival_of(struct visit *visit, size_t clump)
{
    return clump > 1 ? &visit->clump_arrival : &visit->request.arrival;
}

// Places a backlog's clumps, which may be of one, from the last back, each as the latest of so many
// uniform arrivals. The opener's own clump came with it.
static void place_queued(struct visit **queued, const struct backlog *backlog, size_t clump,
                         struct random *random)
{
    size_t with_opener = backlog->has_opener ? clump - 1 : 0;
    int64_t since = backlog->closed.start;
    int64_t latest = INT64_MAX;
    size_t end = backlog->count;
    while (end > with_opener) {
        size_t earlier = (end - with_opener - 1) / clump;
        size_t first = with_opener + earlier * clump;
        for (size_t index = first; index < end; index++) {
            latest = MINIMUM(latest, *arrival_of(queued[index], clump));
        }
        double share = pow(random_unit(random), 1 / (double)(earlier + 1));
        latest = since + (int64_t)((double)(latest - since) * share);
        while (end > first) {
            *arrival_of(queued[--end], clump) = latest;
        }
    }
    while (end > 0) {
        *arrival_of(queued[--end], clump) = since;
    }
}

void arrivals_estimate(struct study *study)
{
    set_seen_times(study);
    interval_list closed =
        study->dedicated ? dedicated_closed_times(study) : shared_closed_times(study);
    intervals_merge(&closed, HAND_OVER / 3);
    struct queues queues = find_queues(study, &closed);
    study->queued = queues.queued.count;
    study->clump = find_clump(study, &queues);
    if (study->clump == 1 && (double)study->queued > MOSTLY_QUEUED * (double)study->visits.count) {
        study->clump = WHOLE_BACKLOG;
    }

    struct random random = {0};
    ARRAY_EACH (backlog, queues.backlogs) {
        if (backlog->count == 0) {
            continue;
        }
        struct visit **queued = &queues.queued.items[backlog->first];
        place_queued(queued, backlog, 1, &random);
        if (clump_in(backlog, study->clump) > 1) {
            place_queued(queued, backlog, clump_in(backlog, study->clump), &random);
        }
    }
    ARRAY_FREE(queues.backlogs);
    ARRAY_FREE(queues.queued);
    ARRAY_FREE(closed);
}
