#include "record/router.h"

#include <stddef.h>

#define BETWEEN_CHECKS (2 * SECOND)

struct member {
    struct subject *subject; // NULL for a process that isn't watched
    int64_t next_check;
    int misses; // surveys in a row that didn't find it
};

struct subject *router_add_subject(struct router *router, uint32_t serial, void *owner)
{
    struct subject *subject = NEW(struct subject, 1);
    router->lanes = (router->lanes + 1) % INT32_MAX;
    subject->owner = owner;
    subject->piece_start = router->time;
    subject->last_record = router->time;
    subject->summary.by_cpu = true;
    subject->tracker = (struct tracker){
        .plan = router->plan,
        .summary = &subject->summary,
        .table = {.namer = router->namer,
                  .root = router->root,
                  .serials = serial,
                  .directory = &router->directory},
        .sees_everything = true,
        .start = router->time,
        .epoch_offset = router->epoch_offset,
        .lane = router->lanes,
    };
    ARRAY_PUSH(router->subjects, subject);
    return subject;
}

static void member_remove(struct router *router, int32_t pid)
{
    free(id_map_find(&router->members, pid));
    id_map_remove(&router->members, pid);
}

void router_remove_subject(struct router *router, struct subject *subject)
{
    id_list pids = id_map_list(&router->members);
    ARRAY_EACH (pid, pids) {
        if (((const struct member *)id_map_find(&router->members, *pid))->subject == subject) {
            member_remove(router, *pid);
        }
    }
    ARRAY_FREE(pids);
    task_list all = tasks_list(&subject->tracker.table);
    ARRAY_EACH (task, all) {
        tasks_remove(&subject->tracker.table, *task);
    }
    ARRAY_FREE(all);
    ARRAY_EACH (cpu, router->cpus) {
        cpu->subject = cpu->subject == subject ? NULL : cpu->subject;
    }
    ARRAY_EACH (each, router->subjects) {
        if (*each == subject) {
            *each = router->subjects.items[--router->subjects.count];
        }
    }
    tracker_free(&subject->tracker);
    free(subject);
}

static void process_evict(const struct router *router, struct subject *subject, int32_t pid)
{
    if (subject == NULL || !tasks_have_process(&subject->tracker.table, pid)) {
        return;
    }
    task_list all = tasks_list(&subject->tracker.table);
    ARRAY_EACH (task, all) {
        if ((*task)->facts.pid == pid) {
            tracker_retire(&subject->tracker, *task, router->time);
        }
    }
    ARRAY_FREE(all);
    subject->last_record = router->time;
}

// A sleeping thread must be known before it is woken.
static void process_admit(const struct router *router, struct subject *subject, int32_t pid)
{
    id_list tids = {0};
    if (subject != NULL && process_list_threads(router->root, pid, &tids)) {
        ARRAY_EACH (tid, tids) {
            tracker_admit(&subject->tracker, (struct task_ids){pid, *tid});
        }
    }
    ARRAY_FREE(tids);
}

static struct member *member_get(struct router *router, int32_t pid)
{
    struct member *member = id_map_find(&router->members, pid);
    if (member == NULL) {
        member = NEW(struct member, 1);
        id_map_put(&router->members, pid, member);
    }
    return member;
}

static void member_check(struct router *router, struct member *member, int32_t pid)
{
    struct subject *before = member->subject;
    router->find(router->context, pid, &member->subject);
    member->next_check = router->time + BETWEEN_CHECKS;
    if (member->subject != before) {
        process_evict(router, before, pid);
        process_admit(router, member->subject, pid);
    }
}

static struct subject *subject_of(struct router *router, struct task_ids ids)
{
    if (ids.pid <= 0 || ids.tid <= 0) {
        return NULL;
    }
    struct member *member = member_get(router, ids.pid);
    if (router->time >= member->next_check) {
        member_check(router, member, ids.pid);
    }
    // A tracker takes a process for ended once the threads that it knew have.
    struct subject *subject = member->subject;
    if (subject != NULL && tasks_find(&subject->tracker.table, ids.tid) == NULL &&
        !tasks_have_process(&subject->tracker.table, ids.pid)) {
        tracker_admit(&subject->tracker, ids);
    }
    return subject;
}

// A thread that is dead but still on the CPU has no ids.
static struct subject *subject_on_cpu(struct router *router, struct task_ids ids, int cpu)
{
    if (ids.tid >= 0 && ids.pid >= 0) {
        return subject_of(router, ids);
    }
    return router->cpus.items[cpu].subject;
}

static void deliver(struct router *router, struct subject *subject, const struct raw_record *record)
{
    if (subject == NULL) {
        return;
    }
    // A tracker sees only its own share of the CPU's records.
    struct routed_cpu *cpu = &router->cpus.items[record->cpu];
    struct cpu_state *own = tracker_cpu(&subject->tracker, record->cpu);
    own->heard = cpu->heard;
    tracker_take(&subject->tracker, record);
    subject->last_record = record->time;
    if (own->task != NULL) {
        cpu->subject = subject;
    } else if (cpu->subject == subject) {
        cpu->subject = NULL;
    }
}

// A switch-out names the next thread too.
static void switch_route(struct router *router, const struct raw_record *record)
{
    const struct switch_record *change = (const void *)record->header;
    bool is_out = (change->header.misc & PERF_RECORD_MISC_SWITCH_OUT) != 0;
    struct subject *last = router->cpus.items[record->cpu].subject;
    struct subject *own = subject_on_cpu(router, record_task(record->header), record->cpu);
    struct subject *next = is_out ? subject_of(router, change->other) : NULL;
    deliver(router, last != own && last != next ? last : NULL, record);
    deliver(router, own, record);
    deliver(router, next != own ? next : NULL, record);
    router->cpus.items[record->cpu].heard = true;
}

static void wake_route(struct router *router, const struct raw_record *record)
{
    struct wake wake;
    if (!wake_read(&router->plan->wake_layout, (const void *)record->header, &wake)) {
        return;
    }
    char *table = id_map_find(&router->directory, wake.woken);
    if (table != NULL) {
        deliver(router, (void *)(table - offsetof(struct subject, tracker.table)), record);
    }
}

static void fork_route(struct router *router, const struct raw_record *record)
{
    const struct task_record *fork = (const void *)record->header;
    struct subject *parent =
        subject_of(router, (struct task_ids){fork->parent_pid, fork->parent_tid});
    if (fork->pid != fork->parent_pid && fork->pid > 0) {
        // Where /proc told of the child first, it may have moved already.
        struct member *child = member_get(router, fork->pid);
        bool differs = child->subject != NULL && child->subject != parent;
        process_evict(router, differs ? child->subject : NULL, fork->pid);
        *child = (struct member){parent, differs ? 0 : router->time + BETWEEN_CHECKS, 0};
    }
    deliver(router, parent, record);
}

// Service managers and container runtimes move a process between its fork and its exec.
static void name_route(struct router *router, const struct raw_record *record)
{
    const struct name_record *named = (const void *)record->header;
    if ((named->header.misc & PERF_RECORD_MISC_COMM_EXEC) != 0 && named->ids.pid > 0) {
        member_get(router, named->ids.pid)->next_check = 0;
    }
    deliver(router, subject_of(router, named->ids), record);
}

static void loss_route(struct router *router, const struct raw_record *record)
{
    ARRAY_EACH (subject, router->subjects) {
        deliver(router, *subject, record);
    }
    router->cpus.items[record->cpu].heard = true;
    router->has_lost = true;
}

void router_take(struct router *router, const struct raw_record *record)
{
    while (router->cpus.count <= (size_t)record->cpu) {
        ARRAY_PUSH(router->cpus, (struct routed_cpu){0});
    }
    router->time = record->time;
    const struct perf_event_header *header = record->header;
    switch (header->type) {
    case PERF_RECORD_SWITCH_CPU_WIDE:
        if (router->plan->switches) {
            switch_route(router, record);
        }
        break;
    case PERF_RECORD_SAMPLE:
        if (record->ring == RING_SAMPLES) {
            struct task_ids ids = ((const struct sample_record *)header)->ids;
            deliver(router, subject_on_cpu(router, ids, record->cpu), record);
        } else if (router->plan->switches) {
            wake_route(router, record);
        }
        break;
    case PERF_RECORD_FORK:
        fork_route(router, record);
        break;
    case PERF_RECORD_COMM:
        name_route(router, record);
        break;
    case PERF_RECORD_EXIT:
    case PERF_RECORD_MMAP2:
        deliver(router, subject_on_cpu(router, record_task(header), record->cpu), record);
        break;
    case PERF_RECORD_LOST:
        loss_route(router, record);
        break;
    default:
        break;
    }
}

// The exit of a thread may have been among the lost records.
static void threads_sweep(const struct router *router, struct tracker *tracker)
{
    task_list all = tasks_list(&tracker->table);
    ARRAY_EACH (task, all) {
        if ((*task)->life == TASK_ALIVE && process_is_exiting(router->root, (*task)->facts.tid)) {
            tracker_retire(tracker, *task, router->time);
        }
    }
    ARRAY_FREE(all);
}

void router_survey(struct router *router)
{
    id_list pids = {0};
    process_list_all(router->root, &pids);
    ARRAY_EACH (pid, pids) {
        struct member *member = member_get(router, *pid);
        member->misses = -1;
        if (member->next_check == 0) {
            member_check(router, member, *pid);
        }
    }
    ARRAY_FREE(pids);

    // One that has just gone may have records still to come, and so waits for the next survey.
    pids = id_map_list(&router->members);
    ARRAY_EACH (pid, pids) {
        struct member *member = id_map_find(&router->members, *pid);
        if (++member->misses > 1) {
            process_evict(router, member->subject, *pid);
            member_remove(router, *pid);
        }
    }
    ARRAY_FREE(pids);
    for (size_t index = 0; router->has_lost && index < router->subjects.count; index++) {
        threads_sweep(router, &router->subjects.items[index]->tracker);
    }
    router->has_lost = false;
}

void router_reset_cpus(struct router *router)
{
    router->cpus.count = 0;
}

void router_free(struct router *router)
{
    ARRAY_EACH (subject, router->subjects) {
        tracker_free(&(*subject)->tracker);
        free(*subject);
    }
    ARRAY_FREE(router->subjects);
    ARRAY_FREE(router->cpus);
    id_map_free(&router->members, free);
    id_map_free(&router->directory, NULL);
}
