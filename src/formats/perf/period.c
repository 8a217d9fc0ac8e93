// Finds how much CPU time each sample stands for.
#include "formats/perf/recording.h"

#include "base/rank.h"
#include "base/units.h"
#include "formats/perf/event.h"

// A hybrid CPU has one event for each kind of core. They are halves of one whole.
static bool are_halves(struct text a, struct text b)
{
    return ((text_take(&a, "cpu_core/") && text_take(&b, "cpu_atom/")) ||
            (text_take(&a, "cpu_atom/") && text_take(&b, "cpu_core/"))) &&
           text_same(a, b);
}

// The best-ranked event, and among equals the one with the most samples.
static uint32_t choose_event(const struct perf_recording *recording,
                             const struct dictionary *dictionary)
{
    size_t *counts = NEW(size_t, dictionary->strings.entries.count);
    ARRAY_EACH (sample, recording->samples) {
        counts[sample->event]++;
    }
    uint32_t best = NO_ID;
    enum perf_rank best_rank = PERF_RANK_OTHER;
    for (uint32_t event = 0; event < dictionary->strings.entries.count; event++) {
        if (counts[event] == 0) {
            continue;
        }
        enum perf_rank rank = perf_event_rank(text_of(dictionary_string(dictionary, event)));
        if (best == NO_ID || rank > best_rank ||
            (rank == best_rank && counts[event] > counts[best])) {
            best = event;
            best_rank = rank;
        }
    }
    free(counts);
    return best;
}

// Returns whether any samples were dropped.
static bool keep_event(struct perf_recording *recording, const struct dictionary *dictionary,
                       uint32_t event)
{
    struct text name = text_of(dictionary_string(dictionary, event));
    size_t kept = 0;
    ARRAY_EACH (sample, recording->samples) {
        if (sample->event == event ||
            are_halves(name, text_of(dictionary_string(dictionary, sample->event)))) {
            recording->samples.items[kept++] = *sample;
        }
    }
    bool dropped = kept < recording->samples.count;
    recording->samples.count = kept;
    return dropped;
}

// For each sample, the time since its thread's last one; 0 for a thread's first.
static int64_t *find_gaps(const struct perf_recording *recording)
{
    struct intern_table tids = {0};
    int64_t *last_times = NEW(int64_t, recording->samples.count);
    int64_t *gaps = NEW(int64_t, recording->samples.count);
    for (size_t index = 0; index < recording->samples.count; index++) {
        const struct perf_sample *sample = &recording->samples.items[index];
        size_t known = tids.entries.count;
        uint32_t id = intern_add(&tids, &sample->task.tid, sizeof sample->task.tid);
        // Every CPU's idle task has id 0.
        gaps[index] = id < known && sample->task.tid > 0 ? sample->time - last_times[id] : 0;
        last_times[id] = sample->time;
    }
    free(last_times);
    intern_free(&tids);
    return gaps;
}

// A thread that keeps running is sampled once a period. Sleep stretches gaps by any amount, and
// perf's first guesses at a frequency shrink them, so the period is where the gaps crowd: the
// middle of the fullest band that is 10% wide. 0 when there are no gaps.
static int64_t find_typical_gap(const int64_t *gaps, size_t count)
{
    integer_list sorted = {0};
    for (size_t index = 0; index < count; index++) {
        if (gaps[index] > 0 && gaps[index] <= PERF_PERIOD_LIMIT) {
            ARRAY_PUSH(sorted, gaps[index]);
        }
    }
    rank_sort(sorted.items, sorted.count);
    int64_t typical = 0;
    size_t fullest = 0;
    for (size_t low = 0, high = 0; low < sorted.count; low++) {
        while (high < sorted.count && sorted.items[high] * 10 <= sorted.items[low] * 11) {
            high++;
        }
        if (high - low > fullest) {
            fullest = high - low;
            typical = sorted.items[low + (fullest - 1) / 2];
        }
    }
    ARRAY_FREE(sorted);
    return typical;
}

static bool periods_are_printed(const struct perf_recording *recording)
{
    ARRAY_EACH (sample, recording->samples) {
        if (sample->period == 0 || sample->period > PERF_PERIOD_LIMIT) {
            return false;
        }
    }
    return true;
}

static void warn_of_estimate(struct profile *profile, const char *file, int64_t period)
{
    const char *advice = "Record with `-e cpu-clock`, or print with `perf script --header`.";
    if (period == 0) {
        notes_add(&profile->warnings, "%s: nothing tells how much CPU time a sample stands for. %s",
                  file, advice);
        return;
    }
    notes_add(&profile->warnings,
              "%s: the CPU time of a sample isn't stated, so it was taken from their spacing: "
              "%.3g ms. %s",
              file, (double)period / MILLISECOND, advice);
}

void perf_recording_weigh_samples(struct perf_recording *recording, struct profile *profile)
{
    if (recording->samples.count == 0) {
        return;
    }
    const char *file = dictionary_string(&profile->dictionary, recording->timeline.source);
    uint32_t event = choose_event(recording, &profile->dictionary);
    const char *name = dictionary_string(&profile->dictionary, event);
    enum perf_rank rank = perf_event_rank(text_of(name));
    if (keep_event(recording, &profile->dictionary, event)) {
        notes_add(&profile->warnings, "%s: it has samples of several events; only %s was used.",
                  file, name);
    }
    if (rank == PERF_RANK_OTHER && name[0] != '\0') {
        notes_add(&profile->warnings,
                  "%s: samples of %s were taken for CPU time, which they may not follow. Record "
                  "with `-e cpu-clock`.",
                  file, name);
    }
    if (rank >= PERF_RANK_TASK_CLOCK && periods_are_printed(recording)) {
        return;
    }

    int64_t *gaps = find_gaps(recording);
    struct perf_event_setting setting = perf_event_find(recording->header, event, text_of(name));
    int64_t period = perf_event_stated_time(setting, rank);
    if (period == 0) {
        period = find_typical_gap(gaps, recording->samples.count);
        warn_of_estimate(profile, file, period);
    }
    for (size_t index = 0; index < recording->samples.count; index++) {
        // While perf homes in on a frequency it samples far faster, and a thread can't have used
        // more time than has passed.
        bool is_early = gaps[index] > 0 && gaps[index] < period / 2;
        recording->samples.items[index].period = is_early ? gaps[index] : period;
    }
    free(gaps);
}
