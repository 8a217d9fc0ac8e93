// Works out which thread each id means at each time. The kernel hands an id out again after its
// thread has gone, and a wake-up may name a thread that the recording doesn't watch.
#include "formats/perf/recording.h"

#include "base/units.h"
#include "formats/perf/tids.h"

// The exit record comes before a thread has finished. A recording of whole CPUs goes on to show it
// freeing memory and waking its joiner, which under a quota can take several periods.
#define DYING_TIME SECOND

enum stage {
    STAGE_UNSEEN,
    STAGE_ALIVE,
    STAGE_DYING,
    STAGE_DYING_OFF_CPU,
};

// What is known of one thread id.
struct slot {
    enum stage stage;
    uint32_t thread;
    int64_t exit_time;
    uint32_t mention; // the latest event that waits for the id's next thread, or NO_ID
};

// An event about a thread that hasn't shown itself yet.
struct mention {
    size_t event;
    uint32_t earlier;
};

struct follower {
    struct timeline *timeline;
    struct tid_index tids; // gives the index in `slots`
    ARRAY(struct slot) slots;
    ARRAY(struct mention) mentions;
};

// Lives until the next call.
static struct slot *find_slot(struct follower *follower, int32_t tid)
{
    uint32_t index = tid_index_add(&follower->tids, tid);
    while (follower->slots.count <= index) {
        ARRAY_PUSH(follower->slots, (struct slot){.thread = NO_ID, .mention = NO_ID});
    }
    return &follower->slots.items[index];
}

static void start_thread(struct follower *follower, struct slot *slot, struct perf_task task)
{
    struct timeline *timeline = follower->timeline;
    slot->stage = STAGE_ALIVE;
    slot->thread = (uint32_t)timeline->threads.count;
    ARRAY_PUSH(timeline->threads,
               (struct thread){.pid = MAXIMUM(task.pid, 0), .tid = task.tid, .name = task.name});
    while (slot->mention < follower->mentions.count) {
        const struct mention *mention = &follower->mentions.items[slot->mention];
        timeline->events.items[mention->event].thread = slot->thread;
        slot->mention = mention->earlier;
    }
}

static bool is_dying(const struct slot *slot, int64_t time)
{
    return slot->stage >= STAGE_DYING && time - slot->exit_time <= DYING_TIME;
}

// The slot of a thread that has shown itself at this time.
static struct slot *see_task(struct follower *follower, struct perf_task task, int64_t time)
{
    struct slot *slot = find_slot(follower, task.tid);
    if (slot->stage == STAGE_ALIVE || is_dying(slot, time)) {
        struct thread *thread = &follower->timeline->threads.items[slot->thread];
        if (task.pid <= 0 || thread->pid == 0 || thread->pid == task.pid) {
            thread->pid = MAXIMUM(thread->pid, task.pid);
            // perf may no longer know the name of a thread that has exited.
            thread->name = task.name != 0 && slot->stage == STAGE_ALIVE ? task.name : thread->name;
            return slot;
        }
    }
    start_thread(follower, slot, task);
    return slot;
}

static uint32_t see_other(struct follower *follower, const struct perf_change *change)
{
    return change->other.tid > 0 ? see_task(follower, change->other, change->time)->thread : NO_ID;
}

static void add_event(struct follower *follower, int64_t time, enum event_kind kind,
                      uint32_t thread, uint32_t other)
{
    ARRAY_PUSH(follower->timeline->events, (struct scheduler_event){time, thread, other, kind});
}

// Adds an event that another thread told of. It stays only if its thread shows itself some time.
static void add_mention(struct follower *follower, const struct perf_change *change,
                        enum event_kind kind)
{
    uint32_t other = see_other(follower, change);
    if (change->task.tid <= 0) {
        return;
    }
    struct slot *slot = find_slot(follower, change->task.tid);
    if (slot->stage == STAGE_ALIVE) {
        add_event(follower, change->time, kind, slot->thread, other);
    } else if (!is_dying(slot, change->time)) {
        ARRAY_PUSH(follower->mentions,
                   (struct mention){follower->timeline->events.count, slot->mention});
        slot->mention = (uint32_t)follower->mentions.count - 1;
        add_event(follower, change->time, kind, NO_ID, other);
    }
}

static void follow_fork(struct follower *follower, const struct perf_change *change)
{
    if (change->time == 0) {
        see_task(follower, change->task, 0);
        return;
    }
    uint32_t parent = see_other(follower, change);
    struct slot *slot = find_slot(follower, change->task.tid);
    slot->mention = NO_ID; // they were of an earlier thread with this id
    start_thread(follower, slot, change->task);
    add_event(follower, change->time, EVENT_FORK, slot->thread, parent);
}

static void follow_name(struct follower *follower, const struct perf_change *change)
{
    // A thread that calls exec takes over the id of its process's main thread, which has exited.
    struct slot *slot = find_slot(follower, change->task.tid);
    if (slot->stage != STAGE_ALIVE) {
        slot->stage = STAGE_UNSEEN;
    }
    see_task(follower, change->task, change->time);
}

// An exit is a thread's last event, so the switches of a dying thread are left out.
static void follow_switch(struct follower *follower, const struct perf_change *change,
                          enum event_kind kind)
{
    struct slot *slot = find_slot(follower, change->task.tid);
    if (kind == EVENT_SWITCH_IN && slot->stage == STAGE_DYING) {
        slot->stage = STAGE_UNSEEN; // it never left the CPU, so this is another
    }
    slot = see_task(follower, change->task, change->time);
    if (slot->stage != STAGE_ALIVE) {
        slot->stage = kind == EVENT_SWITCH_IN ? STAGE_DYING : STAGE_DYING_OFF_CPU;
        return;
    }
    add_event(follower, change->time, kind, slot->thread, NO_ID);
    if (kind == EVENT_EXIT) {
        slot->stage = STAGE_DYING;
        slot->exit_time = change->time;
    }
}

static void follow_change(struct follower *follower, const struct perf_change *change)
{
    bool is_wake = change->kind == PERF_WAKING || change->kind == PERF_WAKEUP;
    if (change->task.tid <= 0 && !is_wake) {
        return;
    }
    switch (change->kind) {
    case PERF_SWITCH_IN:
        follow_switch(follower, change, EVENT_SWITCH_IN);
        break;
    case PERF_BLOCK:
    case PERF_TRACED_BLOCK:
        follow_switch(follower, change, EVENT_BLOCK);
        break;
    case PERF_PREEMPT:
    case PERF_TRACED_PREEMPT:
        follow_switch(follower, change, EVENT_PREEMPT);
        break;
    case PERF_EXIT:
    case PERF_TRACED_EXIT:
        follow_switch(follower, change, EVENT_EXIT);
        break;
    case PERF_FORK:
        follow_fork(follower, change);
        break;
    case PERF_EXEC:
        follower->timeline->saw_launch |= change->time > 0 && follower->timeline->events.count == 0;
        follow_name(follower, change);
        break;
    case PERF_NAME:
        follow_name(follower, change);
        break;
    case PERF_WAKING:
    case PERF_WAKEUP:
        add_mention(follower, change, EVENT_WAKE);
        break;
    case PERF_TRACED_SWITCH_IN:
        add_mention(follower, change, EVENT_SWITCH_IN);
        break;
    case PERF_CHANGE_KIND_COUNT:
        break;
    }
}

static void follow_sample(struct follower *follower, const struct perf_sample *sample)
{
    if (sample->task.tid > 0) {
        ARRAY_PUSH(follower->timeline->samples,
                   (struct sample){
                       .time = sample->time,
                       .period = (int64_t)sample->period,
                       .thread = see_task(follower, sample->task, sample->time)->thread,
                       .stack = sample->stack,
                   });
    }
}

void perf_recording_follow_threads(struct perf_recording *recording)
{
    struct timeline *timeline = &recording->timeline;
    struct follower follower = {.timeline = timeline};
    ARRAY_RESERVE(timeline->samples, recording->samples.count);
    ARRAY_RESERVE(timeline->events, recording->changes.count);

    size_t next = 0;
    ARRAY_EACH (sample, recording->samples) {
        while (next < recording->changes.count &&
               recording->changes.items[next].time <= sample->time) {
            follow_change(&follower, &recording->changes.items[next++]);
        }
        follow_sample(&follower, sample);
    }
    while (next < recording->changes.count) {
        follow_change(&follower, &recording->changes.items[next++]);
    }

    size_t kept = 0;
    ARRAY_EACH (event, timeline->events) {
        if (event->thread != NO_ID) {
            timeline->events.items[kept++] = *event;
        }
    }
    timeline->events.count = kept;

    ARRAY_FREE(follower.mentions);
    ARRAY_FREE(follower.slots);
    intern_free(&follower.tids.table);
}
