// Joins several recordings of one instance into one timeline. They may come in any order.
#include "profile/profile.h"

#include "base/rank.h"
#include "base/sort.h"
#include "base/units.h"

// A boot has one offset from its clock to the epoch, give or take corrections of the time.
#define SAME_BOOT_TOLERANCE (2 * SECOND)

// Where the source names no processes, a thread in common has to do.
static int32_t process_of(const struct thread *thread)
{
    return thread->pid != 0 ? thread->pid : thread->tid;
}

static bool share_a_process(const struct timeline *a, const struct timeline *b)
{
    struct intern_table processes = {0};
    ARRAY_EACH (thread, a->threads) {
        int32_t process = process_of(thread);
        intern_add(&processes, &process, sizeof process);
    }
    bool shared = false;
    ARRAY_EACH (thread, b->threads) {
        int32_t process = process_of(thread);
        shared = shared || intern_find(&processes, &process, sizeof process) != NO_ID;
    }
    intern_free(&processes);
    return shared;
}

static bool are_one_instance(const struct timeline *a, const struct timeline *b)
{
    return a->host == b->host && a->wall_clock == b->wall_clock &&
           llabs(a->clock_offset - b->clock_offset) <= SAME_BOOT_TOLERANCE && share_a_process(a, b);
}

static int64_t longest_period(const struct timeline *timeline)
{
    int64_t longest = 0;
    ARRAY_EACH (sample, timeline->samples) {
        longest = MAXIMUM(longest, sample->period);
    }
    return longest;
}

// A recording's first sample reaches one period back, into the file before it. More than that,
// or the whole of a stretch, is the same time recorded twice.
static bool cover_the_same_time(const struct timeline *a, const struct timeline *b)
{
    int64_t period_of_a = longest_period(a);
    int64_t period_of_b = longest_period(b);
    ARRAY_EACH (one, a->recorded) {
        ARRAY_EACH (other, b->recorded) {
            bool follows = one->end > other->end && one->start + period_of_a >= other->end;
            bool precedes = other->end > one->end && other->start + period_of_b >= one->end;
            if (!follows && !precedes) {
                return true;
            }
        }
    }
    return false;
}

// Two processes hardly ever take a sample in the same nanosecond, but a file given twice does.
static bool share_their_samples(const struct timeline *a, const struct timeline *b)
{
    size_t shared = 0;
    ARRAY_EACH (sample, b->samples) {
        size_t rank = ARRAY_RANK(a->samples, time, sample->time);
        shared += rank > 0 && a->samples.items[rank - 1].time == sample->time;
    }
    return 2 * shared > MINIMUM(a->samples.count, b->samples.count);
}

struct life {
    struct interval seen;     // from its first record to its last; inverted when it has none
    struct interval possible; // from its fork to its exit; open where they weren't recorded
};

static void life_see(struct life *life, int64_t time)
{
    life->seen.start = MINIMUM(life->seen.start, time);
    life->seen.end = MAXIMUM(life->seen.end, time);
}

static struct life *find_lives(const struct timeline *timeline)
{
    struct life *lives = NEW(struct life, timeline->threads.count);
    for (size_t index = 0; index < timeline->threads.count; index++) {
        lives[index] = (struct life){{INT64_MAX, INT64_MIN}, {INT64_MIN, INT64_MAX}};
    }
    ARRAY_EACH (sample, timeline->samples) {
        life_see(&lives[sample->thread], sample->time);
    }
    ARRAY_EACH (event, timeline->events) {
        struct life *life = &lives[event->thread];
        life_see(life, event->time);
        if (event->kind == EVENT_FORK) {
            life->possible.start = event->time;
        } else if (event->kind == EVENT_EXIT) {
            life->possible.end = event->time;
        }
    }
    return lives;
}

static bool life_allows(const struct life *life, const struct life *other)
{
    return other->seen.start >= life->possible.start && other->seen.end <= life->possible.end;
}

// Adds the threads that `into` lacks, and returns the new index of each thread of `from`.
static uint32_t *join_threads(struct timeline *into, const struct timeline *from)
{
    // The threads that had one id are chained, latest first.
    struct intern_table tids = {0};
    uint32_t *latest = NEW(uint32_t, into->threads.count);
    uint32_t *earlier = NEW(uint32_t, into->threads.count);
    for (uint32_t index = 0; index < into->threads.count; index++) {
        size_t known = tids.entries.count;
        uint32_t id = intern_add(&tids, &into->threads.items[index].tid, sizeof(int32_t));
        earlier[index] = id < known ? latest[id] : NO_ID;
        latest[id] = index;
    }

    struct life *old_lives = find_lives(into);
    struct life *new_lives = find_lives(from);
    uint32_t *indexes = NEW(uint32_t, from->threads.count);
    for (size_t index = 0; index < from->threads.count; index++) {
        const struct thread *thread = &from->threads.items[index];
        const struct life *life = &new_lives[index];
        uint32_t id = intern_find(&tids, &thread->tid, sizeof thread->tid);
        uint32_t match = id == NO_ID ? NO_ID : latest[id];
        for (; match != NO_ID; match = earlier[match]) {
            int32_t pid = into->threads.items[match].pid;
            if ((pid == thread->pid || pid == 0 || thread->pid == 0) &&
                life_allows(life, &old_lives[match]) && life_allows(&old_lives[match], life)) {
                break;
            }
        }
        if (match == NO_ID) {
            indexes[index] = (uint32_t)into->threads.count;
            ARRAY_PUSH(into->threads, *thread);
            continue;
        }
        indexes[index] = match;
        struct thread *known = &into->threads.items[match];
        known->pid = MAXIMUM(known->pid, thread->pid);
        known->namespace_tid = MAXIMUM(known->namespace_tid, thread->namespace_tid);
        if (life->seen.end > old_lives[match].seen.end) {
            known->name = thread->name;
        }
    }
    free(new_lives);
    free(old_lives);
    free(earlier);
    free(latest);
    intern_free(&tids);
    return indexes;
}

static void join_stretches(interval_list *into, const interval_list *from)
{
    ARRAY_APPEND(*into, from->items, from->count);
    ARRAY_SORT_BY_TIME(*into);
    for (size_t index = 1; index < into->count; index++) {
        struct interval *stretch = &into->items[index];
        stretch->start = MAXIMUM(stretch->start, into->items[index - 1].end);
        stretch->end = MAXIMUM(stretch->end, stretch->start);
    }
}

// Frees `from`.
static void join_timelines(struct timeline *into, struct timeline *from)
{
    uint32_t *indexes = join_threads(into, from);
    ARRAY_EACH (sample, from->samples) {
        sample->thread = indexes[sample->thread];
        ARRAY_PUSH(into->samples, *sample);
    }
    ARRAY_EACH (event, from->events) {
        event->thread = indexes[event->thread];
        event->other = event->other == NO_ID ? NO_ID : indexes[event->other];
        ARRAY_PUSH(into->events, *event);
    }
    ARRAY_APPEND(into->losses, from->losses.items, from->losses.count);
    ARRAY_APPEND(into->readings, from->readings.items, from->readings.count);
    ARRAY_SORT_BY_TIME(into->readings);
    ARRAY_SORT_BY_TIME(into->samples);
    ARRAY_SORT_BY_TIME(into->events);
    ARRAY_SORT_BY_TIME(into->losses);
    join_stretches(&into->recorded, &from->recorded);
    into->unsampled_share = MAXIMUM(into->unsampled_share, from->unsampled_share);
    into->cpus = MAXIMUM(into->cpus, from->cpus);
    into->saw_launch |= from->saw_launch;
    into->sampled_by_cpu &= from->sampled_by_cpu;
    free(indexes);
    timeline_free(from);
}

bool profile_add_timeline(struct profile *profile, struct timeline *timeline, struct error *error)
{
    ARRAY_EACH (known, profile->timelines) {
        if (!are_one_instance(known, timeline)) {
            continue;
        }
        bool overlaps = cover_the_same_time(known, timeline);
        if (overlaps && timeline->is_anonymous && !share_their_samples(known, timeline)) {
            continue; // a replica
        }
        if (overlaps) {
            error_set(error, "Give each stretch of time once: leave one of the files out.",
                      "%s: it covers the same process at the same time as %s%s",
                      dictionary_string(&profile->dictionary, timeline->source),
                      dictionary_string(&profile->dictionary, known->source),
                      known->recorded.count > 1 ? ", or a file after that" : "");
            timeline_free(timeline);
            return false;
        }
        join_timelines(known, timeline);
        return true;
    }
    ARRAY_PUSH(profile->timelines, *timeline);
    *timeline = (struct timeline){0};
    return true;
}
