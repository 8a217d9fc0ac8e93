// Cuts a series' timelines into windows, and chooses the few that a forecast replays. The choice
// depends only on the windows, never on their order.
#pragma once

#include "base/units.h"
#include "forecast/range_facts.h"
#include "store/store.h"

#define LONGEST_UNCUT (5 * MINUTE) // so that an ordinary recording is replayed as its file would be

// What a choice may hold. The leading window is taken whatever its size.
#define CHOICE_MOST_WINDOWS 12
#define CHOICE_MOST_TIME (4 * MINUTE)
#define CHOICE_MOST_CPU (10 * MINUTE)
#define CHOICE_MOST_SPANS 400000

// Stretches of one series that follow each other, with one size and one kind of evidence.
struct timeline_window {
    size_t series; // index in the scope
    struct interval interval;
    struct interval reach; // a little more, but none of its neighbours' time
    int64_t length;
    int64_t cpu;
    int64_t periods;
    int64_t throttled_periods;
    struct cpu_size size;
    bool has_scheduler;

    // The caller's to fill in.
    bool holds_peak;
    bool is_old_version;
    bool has_spans; // as far as is known
    size_t spans;   // 0 until they are counted
};
typedef ARRAY(struct timeline_window) window_list;

struct window_choice {
    ARRAY(size_t) windows; // the leading one first
    double shortfall;      // the peak's load over theirs, rounded up; 1 when they cover it
};

// Cores in use. A moment counts for less, so that it can't pass for a peak.
double usage_load(int64_t cpu, int64_t length);

double window_throttled_share(const struct timeline_window *window);

struct cpu_size stretch_size(const struct stretch *stretch);
bool cpu_sizes_differ(struct cpu_size one, struct cpu_size other);
double cpu_size_cores(struct cpu_size size); // 0 when unknown

// Leaves of each stretch what lies in the range.
void stretches_clip(stretch_list *stretches, struct interval range);

// The stretches are one series', sorted by start.
window_list windows_cut(const stretch_list *stretches, size_t series);

// Adds those of one series' windows that a choice could want: a few dozen at most.
void windows_shortlist(window_list *own, window_list *shortlist);

// All that are chosen have scheduler events, or none has. It sorts the windows. `peak` is the load
// of the range's busiest minute. Release the choice's list with ARRAY_FREE.
struct window_choice windows_choose(window_list *windows, double peak);
