#include "range/forecast/windows.h"

#include <math.h>

#include "forecast/options.h"
#include "forecast/period.h"

#define MOMENT (5 * SECOND)
#define LONGEST_GAP SECOND
#define SHORTEST_CUT (30 * SECOND)
#define SHORTLIST 16       // for each series and kind of evidence
#define NEAR_ENOUGH 1.25   // better evidence is preferred while the peak is within this of it
#define THROTTLED 0.05     // of periods
#define SHORTFALL_STEPS 20 // in each whole

double usage_load(int64_t cpu, int64_t length)
{
    return (double)cpu / (double)MAXIMUM(length, MOMENT);
}

struct cpu_size stretch_size(const struct stretch *stretch)
{
    struct cpu_size size = {.cpus = CLAMP(stretch->cpus, 0, FORECAST_MOST_CORES)};
    double cores = stretch->period > 0 ? (double)stretch->quota / (double)stretch->period : 0;
    if (cores > 0 && cores <= FORECAST_MOST_CORES) {
        size.quota = quota_of_cores(MAXIMUM(cores, FORECAST_LEAST_CORES));
    }
    return size;
}

bool cpu_sizes_differ(struct cpu_size one, struct cpu_size other)
{
    return one.quota != other.quota ||
           (one.quota == 0 && one.cpus > 0 && other.cpus > 0 && one.cpus != other.cpus);
}

double cpu_size_cores(struct cpu_size size)
{
    return size.quota > 0 ? quota_in_cores(size.quota) : size.cpus;
}

void stretches_clip(stretch_list *stretches, struct interval range)
{
    size_t kept = 0;
    ARRAY_EACH (stretch, *stretches) {
        struct interval whole = stretch->interval;
        struct interval part = {MAXIMUM(whole.start, range.start), MINIMUM(whole.end, range.end)};
        if (part.end > part.start) {
            double share = (double)(part.end - part.start) / (double)(whole.end - whole.start);
            stretch->cpu = llround((double)stretch->cpu * share);
            stretch->interval = part;
            stretches->items[kept++] = *stretch;
        }
    }
    stretches->count = kept;
}

static bool continues(const struct stretch *before, const struct stretch *stretch)
{
    return stretch->interval.start - before->interval.end <= LONGEST_GAP &&
           stretch->has_scheduler == before->has_scheduler &&
           !cpu_sizes_differ(stretch_size(before), stretch_size(stretch));
}

static struct timeline_window join_stretches(const stretch_list *stretches, size_t first,
                                             size_t end)
{
    const struct stretch *all = stretches->items;
    struct timeline_window window = {
        .interval = all[first].interval,
        .size = stretch_size(&all[first]),
        .has_scheduler = all[first].has_scheduler,
    };
    for (size_t index = first; index < end; index++) {
        window.interval.end = MAXIMUM(window.interval.end, all[index].interval.end);
        window.length += all[index].interval.end - all[index].interval.start;
        window.cpu += all[index].cpu;
        window.periods += all[index].periods;
        window.throttled_periods += all[index].throttled_periods;
    }
    // A piece's first sample reaches back a little into the piece before it.
    int64_t before = first > 0 ? all[first - 1].interval.end : INT64_MIN;
    int64_t after = end < stretches->count ? all[end].interval.start : INT64_MAX;
    int64_t slack = MINIMUM(LONGEST_GAP, window.length / 4);
    struct interval own = window.interval;
    window.reach.start = CLAMP(before, own.start - slack, own.start + slack);
    window.reach.end = CLAMP(after, own.end - slack, own.end + slack);
    return window;
}

// A long run is cut where the minutes of the sums begin, so that a window can be the peak's own.
static bool starts_window(const struct stretch *stretch, int64_t since, struct interval run)
{
    int64_t start = stretch->interval.start;
    return run.end - run.start > LONGEST_UNCUT &&
           start / MINUTE != stretch[-1].interval.start / MINUTE && start - since >= SHORTEST_CUT &&
           run.end - start >= SHORTEST_CUT;
}

window_list windows_cut(const stretch_list *stretches, size_t series)
{
    window_list windows = {0};
    const struct stretch *all = stretches->items;
    for (size_t first = 0; first < stretches->count;) {
        size_t end = first + 1;
        while (end < stretches->count && continues(&all[end - 1], &all[end])) {
            end++;
        }
        struct interval run = {all[first].interval.start, all[end - 1].interval.end};
        for (size_t next = first + 1; first < end; next++) {
            if (next == end || starts_window(&all[next], all[first].interval.start, run)) {
                ARRAY_PUSH(windows, join_stretches(stretches, first, next));
                ARRAY_LAST(windows).series = series;
                first = next;
            }
        }
    }
    return windows;
}

static double load_of(const struct timeline_window *window)
{
    return usage_load(window->cpu, window->length);
}

double window_throttled_share(const struct timeline_window *window)
{
    return (double)window->throttled_periods / (double)MAXIMUM(window->periods, 1);
}

// Those with spans, then the peak's own, then the busiest, then the latest.
static int compare_windows(const void *left, const void *right)
{
    const struct timeline_window *a = left;
    const struct timeline_window *b = right;
    const int orders[] = {
        ORDER(b->has_spans, a->has_spans), ORDER(b->holds_peak, a->holds_peak),
        ORDER(load_of(b), load_of(a)),     ORDER(b->interval.start, a->interval.start),
        ORDER(a->series, b->series),
    };
    for (size_t index = 0; index < COUNT_OF(orders); index++) {
        if (orders[index] != 0) {
            return orders[index];
        }
    }
    return 0;
}

// Whether two windows may be pooled.
static bool are_alike(const struct timeline_window *one, const struct timeline_window *other)
{
    return one->has_spans == other->has_spans && one->has_scheduler == other->has_scheduler &&
           one->is_old_version == other->is_old_version;
}

// Of those that are like the leader. It is the leader itself unless another is worse.
static size_t find_most_throttled(const window_list *windows, size_t leader)
{
    const struct timeline_window *all = windows->items;
    size_t worst = leader;
    for (size_t index = leader + 1; index < windows->count; index++) {
        if (are_alike(&all[index], &all[leader]) && all[index].length >= MOMENT &&
            !cpu_sizes_differ(all[index].size, all[leader].size) &&
            window_throttled_share(&all[index]) >
                MAXIMUM(window_throttled_share(&all[worst]), THROTTLED)) {
            worst = index;
        }
    }
    return worst;
}

void windows_shortlist(window_list *own, window_list *shortlist)
{
    ARRAY_SORT(*own, compare_windows);
    size_t taken[2] = {0};
    size_t most_throttled[2] = {0};
    for (size_t index = 0; index < own->count; index++) {
        size_t kind = own->items[index].has_scheduler;
        if (taken[kind] == 0) {
            most_throttled[kind] = find_most_throttled(own, index);
        }
        if (taken[kind]++ < SHORTLIST || index == most_throttled[kind]) {
            ARRAY_PUSH(*shortlist, own->items[index]);
        }
    }
}

static bool take_if_room(struct timeline_window *sum, const struct timeline_window *window)
{
    if (sum->length > 0 && (sum->length + window->length > CHOICE_MOST_TIME ||
                            sum->cpu + window->cpu > CHOICE_MOST_CPU ||
                            sum->spans + window->spans > CHOICE_MOST_SPANS)) {
        return false;
    }
    sum->length += window->length;
    sum->cpu += window->cpu;
    sum->spans += window->spans;
    return true;
}

// Calmer windows would water the peak down, so only those about as busy are pooled with the leader.
// The most throttled one joins them, since its bursts may bind where its mean doesn't.
static struct window_choice choose_around(const window_list *windows, size_t leader, double peak)
{
    const struct timeline_window *all = windows->items;
    double least = PEAK_TOLERANCE * MINIMUM(load_of(&all[leader]), peak);
    least = all[leader].holds_peak ? PEAK_TOLERANCE * load_of(&all[leader]) : least;
    size_t throttled = find_most_throttled(windows, leader);
    struct window_choice choice = {0};
    struct timeline_window sum = {0};
    for (size_t index = leader; index < windows->count; index++) {
        if (are_alike(&all[index], &all[leader]) && load_of(&all[index]) >= least &&
            (index == leader || index != throttled) &&
            choice.windows.count + (throttled != leader) < CHOICE_MOST_WINDOWS &&
            take_if_room(&sum, &all[index])) {
            ARRAY_PUSH(choice.windows, index);
        }
    }
    if (throttled != leader && all[throttled].length <= LONGEST_UNCUT) {
        ARRAY_PUSH(choice.windows, throttled);
    }
    double load = MAXIMUM(load_of(&sum), FORECAST_LEAST_CORES / 100);
    bool covers = all[leader].holds_peak || load >= PEAK_TOLERANCE * peak;
    choice.shortfall = covers ? 1 : ceil(peak / load * SHORTFALL_STEPS - 1e-9) / SHORTFALL_STEPS;
    return choice;
}

// The first with this evidence, and with spans if any window has them. SIZE_MAX if there is none.
static size_t find_leader(const window_list *windows, bool has_scheduler, bool is_old_version)
{
    struct timeline_window wanted = {
        .has_spans = windows->items[0].has_spans,
        .has_scheduler = has_scheduler,
        .is_old_version = is_old_version,
    };
    for (size_t index = 0; index < windows->count; index++) {
        if (are_alike(&windows->items[index], &wanted)) {
            return index;
        }
    }
    return SIZE_MAX;
}

// The present version is better evidence than an old one, and scheduler events than samples. Worse
// evidence is taken only where it comes clearly nearer to the peak.
struct window_choice windows_choose(window_list *windows, double peak)
{
    ARRAY_SORT(*windows, compare_windows);
    struct window_choice best = {.shortfall = INFINITY};
    for (int rank = 0; rank < 4 && windows->count > 0 && best.shortfall > NEAR_ENOUGH; rank++) {
        size_t leader = find_leader(windows, rank % 2 == 0, rank >= 2);
        if (leader == SIZE_MAX) {
            continue;
        }
        struct window_choice choice = choose_around(windows, leader, peak);
        if (choice.shortfall * NEAR_ENOUGH < best.shortfall) {
            ARRAY_FREE(best.windows);
            best = choice;
        } else {
            ARRAY_FREE(choice.windows);
        }
    }
    return best;
}
