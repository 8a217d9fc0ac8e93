#include "server/ingest/holding.h"

#include "base/calendar.h"
#include "server/ingest/tables.h"
#include "store/common/times.h"

// Any two times within this can be added.
#define FARTHEST_TIME (INT64_MAX / 4)

bool holding_is_dated(const struct holding *holding)
{
    return holding->table->facts.wall_clock && holding->table->facts.has_start;
}

// On the holding's own clock. It is inverted if nothing has a time.
static struct interval find_times(const struct holding *holding)
{
    struct interval times = table_find_times(holding->table);
    if (holding->table->facts.has_start) {
        times = interval_join(times, holding->table->facts.watched);
    }
    if (holding->timeline != NULL) {
        ARRAY_EACH (stretch, holding->timeline->recorded) {
            times = interval_join(times, *stretch);
        }
    }
    return times;
}

struct interval holding_extent(const struct holding *holding)
{
    struct interval times = find_times(holding);
    times.end += times.end == times.start && times.end < INT64_MAX;
    return times;
}

// Damage may have put a reading or a loss far outside the recorded time.
static void time_shift(int64_t *time, int64_t shift)
{
    *time = CLAMP(*time, -FARTHEST_TIME, FARTHEST_TIME) + shift;
}

static void timeline_shift(struct timeline *timeline, int64_t shift)
{
    ARRAY_EACH (stretch, timeline->recorded) {
        time_shift(&stretch->start, shift);
        time_shift(&stretch->end, shift);
    }
    ARRAY_EACH (sample, timeline->samples) {
        time_shift(&sample->time, shift);
    }
    ARRAY_EACH (event, timeline->events) {
        time_shift(&event->time, shift);
    }
    ARRAY_EACH (loss, timeline->losses) {
        time_shift(&loss->time, shift);
    }
    ARRAY_EACH (reading, timeline->readings) {
        time_shift(&reading->time, shift);
    }
    time_shift(&timeline->clock_offset, shift);
    timeline->wall_clock = true;
}

static bool is_in_range(int64_t time)
{
    return time >= -FARTHEST_TIME && time <= FARTHEST_TIME;
}

bool holding_move(struct holding *holding, const struct dating *dating, const char *name,
                  struct error *error)
{
    struct sample_source *facts = &holding->table->facts;
    struct interval given = dating->interval;
    struct interval times = find_times(holding);
    if (times.start > times.end) {
        times = (struct interval){0, facts->length};
    }
    if (!is_in_range(times.start) || !is_in_range(times.end) || !is_in_range(given.start) ||
        !is_in_range(given.end) || !is_in_range(dating->length)) {
        return error_set(error,
                         "Check the profile for damage, and the times that it was sent with.",
                         "%s: its times are out of range", name);
    }
    if (facts->length <= 0) {
        facts->length =
            dating->has_start && dating->has_end ? given.end - given.start : dating->length;
        times.end = MAXIMUM(times.end, times.start + facts->length);
    }
    int64_t end = dating->has_end ? given.end : calendar_now();
    int64_t shift = dating->has_start ? given.start - times.start : end - times.end;
    ARRAY_EACH (row, holding->table->rows) {
        row->time += row->timed ? shift : 0;
    }
    if (holding->timeline != NULL) {
        timeline_shift(holding->timeline, shift);
    }
    facts->wall_clock = true;
    facts->has_start = true;
    facts->watched = (struct interval){times.start + shift, times.end + shift};
    return true;
}

enum {
    SEEN_OUTSIDE = 1,
    SEEN_INSIDE = 2
};

static void thread_mark(uint32_t *marks, uint32_t thread, bool is_inside)
{
    if (thread != NO_ID) {
        marks[thread] |= is_inside ? SEEN_INSIDE : SEEN_OUTSIDE;
    }
}

// Gives each thread's index in the slice. Those that never ran are kept, as they show a pool's
// size, and so is the first: slices are joined again by a process that they have in common.
static uint32_t *slice_threads(struct timeline *slice, const struct timeline *timeline,
                               struct interval range)
{
    uint32_t *places = NEW(uint32_t, timeline->threads.count);
    ARRAY_EACH (sample, timeline->samples) {
        thread_mark(places, sample->thread, interval_has(range, sample->time));
    }
    ARRAY_EACH (event, timeline->events) {
        thread_mark(places, event->thread, interval_has(range, event->time));
        thread_mark(places, event->other, interval_has(range, event->time));
    }
    for (size_t thread = 0; thread < timeline->threads.count; thread++) {
        bool is_kept = thread == 0 || places[thread] != SEEN_OUTSIDE;
        places[thread] = (uint32_t)slice->threads.count;
        if (is_kept) {
            ARRAY_PUSH(slice->threads, timeline->threads.items[thread]);
        }
    }
    return places;
}

static void slice_threads_records(struct timeline *slice, const struct timeline *timeline,
                                  struct interval range)
{
    uint32_t *places = slice_threads(slice, timeline, range);
    ARRAY_EACH (sample, timeline->samples) {
        if (interval_has(range, sample->time)) {
            struct sample copy = *sample;
            copy.thread = places[sample->thread];
            ARRAY_PUSH(slice->samples, copy);
        }
    }
    ARRAY_EACH (event, timeline->events) {
        if (interval_has(range, event->time)) {
            struct scheduler_event copy = *event;
            copy.thread = places[event->thread];
            copy.other = event->other != NO_ID ? places[event->other] : NO_ID;
            ARRAY_PUSH(slice->events, copy);
        }
    }
    free(places);
}

struct timeline *timeline_slice(const struct timeline *timeline, struct interval range)
{
    struct timeline *slice = NEW(struct timeline, 1);
    *slice = (struct timeline){
        .source = timeline->source,
        .host = timeline->host,
        .cpus = timeline->cpus,
        .wall_clock = timeline->wall_clock,
        .clock_offset = timeline->clock_offset,
        .saw_launch = timeline->saw_launch && timeline->recorded.count > 0 &&
                      interval_has(range, timeline->recorded.items[0].start),
        .sampled_by_cpu = timeline->sampled_by_cpu,
        .is_anonymous = timeline->is_anonymous,
        .unsampled_share = timeline->unsampled_share,
    };
    ARRAY_EACH (stretch, timeline->recorded) {
        struct interval part = interval_clip(*stretch, range);
        if (part.start < part.end || interval_has(range, stretch->end)) {
            ARRAY_PUSH(slice->recorded, part);
        }
    }
    slice_threads_records(slice, timeline, range);
    ARRAY_EACH (loss, timeline->losses) {
        if (interval_has(range, loss->time)) {
            ARRAY_PUSH(slice->losses, *loss);
        }
    }
    ARRAY_EACH (reading, timeline->readings) {
        if (interval_has(range, reading->time)) {
            ARRAY_PUSH(slice->readings, *reading);
        }
    }
    return slice;
}

// How much of the source's length lies before this time. Its gaps are taken as evenly spread.
static int64_t length_before(const struct sample_source *facts, int64_t time)
{
    struct interval watched = facts->watched;
    if (time <= watched.start || time >= watched.end) {
        return time <= watched.start ? 0 : facts->length;
    }
    return (int64_t)((__int128)facts->length * (time - watched.start) /
                     (watched.end - watched.start));
}

struct holding holding_slice(const struct holding *holding, struct interval range)
{
    const struct sample_table *table = holding->table;
    const struct sample_source *facts = &table->facts;
    struct holding slice = {.table = table_new_with_columns(table)};
    for (size_t row = 0; row < table->rows.count; row++) {
        const struct table_row *sample = &table->rows.items[row];
        if (interval_has(range, sample->timed ? sample->time : facts->watched.start)) {
            table_copy_row(slice.table, table, row);
        }
    }
    slice.table->facts.watched = interval_clip(facts->watched, range);
    slice.table->facts.length = length_before(facts, range.end) - length_before(facts, range.start);
    slice.table->facts.requests = 0;
    slice.timeline = holding->timeline != NULL ? timeline_slice(holding->timeline, range) : NULL;
    return slice;
}

void holding_free(struct holding *holding)
{
    sample_table_free(holding->table);
    if (holding->timeline != NULL) {
        timeline_free(holding->timeline);
    }
    free(holding->timeline);
    *holding = (struct holding){0};
}
