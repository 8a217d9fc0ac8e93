#include "formats/perf/recording.h"

#include <inttypes.h>

#include "base/sort.h"

static bool begin_recording(void *context, const struct perf_header *header, struct error *error)
{
    (void)error;
    struct perf_recording *recording = context;
    recording->header = header;
    return true;
}

static void add_sample(void *context, const struct perf_sample *sample)
{
    struct perf_recording *recording = context;
    recording->lacks_columns |= sample->time == PERF_NO_TIME || sample->task.tid == UNKNOWN_TID;
    ARRAY_PUSH(recording->samples, *sample);
}

static void add_change(void *context, const struct perf_change *change)
{
    struct perf_recording *recording = context;
    recording->change_counts[change->kind]++;
    ARRAY_PUSH(recording->changes, *change);
}

static void add_loss(void *context, int64_t time, uint64_t count)
{
    struct perf_recording *recording = context;
    ARRAY_PUSH(recording->timeline.losses, (struct loss){time, count});
}

static void interval_extend(struct interval *interval, int64_t start, int64_t end)
{
    interval->start = MINIMUM(interval->start, start);
    interval->end = MAXIMUM(interval->end, end);
}

// Records of the idle task count too: the recorder was watching then.
static struct interval find_recorded(const struct perf_recording *recording)
{
    struct interval recorded = {INT64_MAX, INT64_MIN};
    ARRAY_EACH (sample, recording->samples) {
        interval_extend(&recorded, sample->time - (int64_t)sample->period, sample->time);
    }
    ARRAY_EACH (change, recording->changes) {
        if (change->time > 0 ||
            (change->kind != PERF_NAME && change->kind != PERF_EXEC && change->kind != PERF_FORK)) {
            interval_extend(&recorded, change->time, change->time);
        }
    }
    ARRAY_EACH (loss, recording->timeline.losses) {
        if (loss->time > 0) {
            interval_extend(&recorded, loss->time, loss->time);
        }
    }
    return recorded;
}

static bool is_traced_switch(enum perf_change_kind kind)
{
    return kind == PERF_TRACED_SWITCH_IN || kind == PERF_TRACED_BLOCK ||
           kind == PERF_TRACED_PREEMPT || kind == PERF_TRACED_EXIT;
}

// sched_switch fires in the thread that leaves. So a recording of some processes only, unlike one
// of whole CPUs, misses a thread's return after anyone else, the idle task included.
static bool traced_switches_are_whole(const struct perf_recording *recording)
{
    struct intern_table tids = {0};
    ARRAY(bool) is_out = {0};
    size_t departures = 0;
    size_t missed_returns = 0;
    ARRAY_EACH (change, recording->changes) {
        if (!is_traced_switch(change->kind) || change->task.tid <= 0) {
            continue;
        }
        uint32_t id = intern_add(&tids, &change->task.tid, sizeof change->task.tid);
        while (is_out.count <= id) {
            ARRAY_PUSH(is_out, false);
        }
        bool leaves = change->kind != PERF_TRACED_SWITCH_IN;
        departures += leaves;
        missed_returns += leaves && is_out.items[id];
        is_out.items[id] = leaves;
    }
    ARRAY_FREE(is_out);
    intern_free(&tids);
    return missed_returns * 10 <= departures;
}

// Two kinds of record can tell of one switch, and two of one wake-up. Keeps the better of each.
static void choose_changes(struct perf_recording *recording, struct profile *profile,
                           const char *name)
{
    const size_t *counts = recording->change_counts;
    bool keep_traced = counts[PERF_SWITCH_IN] + counts[PERF_BLOCK] + counts[PERF_PREEMPT] == 0;
    if (keep_traced && !traced_switches_are_whole(recording)) {
        keep_traced = false;
        notes_add(&profile->warnings,
                  "%s: sched_switch shows threads leaving the CPU but often not coming back, so it "
                  "was left out. Record with --switch-events, and print with --show-switch-events.",
                  name);
    }
    size_t kept = 0;
    ARRAY_EACH (change, recording->changes) {
        if ((keep_traced || !is_traced_switch(change->kind)) &&
            (counts[PERF_WAKING] == 0 || change->kind != PERF_WAKEUP)) {
            recording->changes.items[kept++] = *change;
        }
    }
    recording->changes.count = kept;
}

void perf_warn_of_lost(note_list *warnings, const char *name, uint64_t count)
{
    if (count > 0) {
        notes_add(warnings,
                  "%s: perf lost %" PRIu64 " record%s, so some CPU time is missing. Record with a "
                  "larger buffer, such as `perf record -m 16M`.",
                  name, count, count == 1 ? "" : "s");
    }
}

static void warn_of_losses(const struct timeline *timeline, struct profile *profile,
                           const char *name)
{
    uint64_t total = 0;
    ARRAY_EACH (loss, timeline->losses) {
        total += MINIMUM(loss->count, UINT64_MAX - total);
    }
    perf_warn_of_lost(&profile->warnings, name, total);
}

static void set_clock(struct timeline *timeline, const struct perf_header *header,
                      struct interval recorded)
{
    int64_t offset = header->clock_offset;
    timeline->clock_offset = offset;
    timeline->wall_clock = perf_header_is_wall_clock(header, recorded.start);
    ARRAY_PUSH(timeline->recorded,
               (struct interval){recorded.start + offset, recorded.end + offset});
    ARRAY_EACH (sample, timeline->samples) {
        sample->time += offset;
    }
    ARRAY_EACH (event, timeline->events) {
        event->time += offset;
    }
    ARRAY_EACH (loss, timeline->losses) {
        loss->time = MAXIMUM(loss->time, recorded.start) + offset;
    }
}

static bool add_timeline(struct perf_recording *recording, struct profile *profile,
                         const char *name, struct error *error)
{
    if (recording->lacks_columns) {
        return error_set(
            error,
            "Record with times (`perf record -T`), and print it with "
            "`" PERF_SCRIPT_COMMAND "`. 'corecast top' reads the file as it is.",
            "%s: its samples lack a thread id or a time, so it can't show who ran when", name);
    }
    struct timeline *timeline = &recording->timeline;
    timeline->source = dictionary_add_text(&profile->dictionary, name);
    timeline->host = recording->header->host;
    timeline->cpus = recording->header->cpus;

    // perf orders records a batch at a time, and a late one is printed late.
    ARRAY_SORT_BY_TIME(recording->samples);
    ARRAY_SORT_BY_TIME(recording->changes);
    ARRAY_SORT_BY_TIME(timeline->losses);
    perf_recording_weigh_samples(recording, profile);
    struct interval recorded = find_recorded(recording);
    choose_changes(recording, profile, name);
    perf_recording_follow_threads(recording);
    if (timeline->samples.count == 0 && timeline->events.count == 0) {
        return error_set(error,
                         "Record again while the service is under load, and print it with "
                         "`" PERF_SCRIPT_COMMAND "`.",
                         "%s: it has no samples and no scheduler events of any process", name);
    }
    set_clock(timeline, recording->header, recorded);
    warn_of_losses(timeline, profile, name);
    return profile_add_timeline(profile, timeline, error);
}

static void clear_recording(struct perf_recording *recording)
{
    timeline_free(&recording->timeline);
    ARRAY_FREE(recording->changes);
    ARRAY_FREE(recording->samples);
    *recording = (struct perf_recording){.profile = recording->profile, .name = recording->name};
}

static bool end_recording(void *context, struct error *error)
{
    struct perf_recording *recording = context;
    bool success = add_timeline(recording, recording->profile, recording->name, error);
    clear_recording(recording);
    return success;
}

bool perf_recording_read(perf_reader *read, struct profile *profile, struct input *input,
                         const struct address_namer *namer, struct error *error)
{
    struct perf_recording recording = {.profile = profile, .name = input_name(input)};
    struct perf_source source = {input, &profile->dictionary, &profile->warnings, namer};
    struct perf_sink sink = {
        .begin = begin_recording,
        .add_sample = add_sample,
        .add_change = add_change,
        .add_loss = add_loss,
        .end = end_recording,
        .context = &recording,
    };
    bool success = read(&source, &sink, error);
    clear_recording(&recording);
    return success;
}
