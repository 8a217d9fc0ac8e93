#include "formats/perf/script/change.h"

#include "formats/perf/script/line.h"

static void send_change(const struct perf_origin *origin, enum perf_change_kind kind,
                        struct perf_task task, struct perf_task other)
{
    if (origin->wants_changes) {
        struct perf_change change = {origin->time, kind, task, other};
        origin->sink->add_change(origin->sink->context, &change);
    }
}

// "IN", "OUT" or "OUT preempt". A CPU-wide record goes on to name the other thread, which has a
// record of its own.
static bool read_switch(const struct perf_origin *origin, struct text body)
{
    enum perf_change_kind kind = PERF_SWITCH_IN;
    if (text_take(&body, "OUT")) {
        kind = text_starts_with(text_trim_start(body), "preempt") ? PERF_PREEMPT : PERF_BLOCK;
    } else if (!text_take(&body, "IN")) {
        return false;
    }
    send_change(origin, kind, origin->task, (struct perf_task){0});
    return true;
}

// "(PID:TID)"
static bool take_task(struct text *text, struct perf_task *task)
{
    return text_take(text, "(") && perf_take_id(text, &task->pid) && text_take(text, ":") &&
           perf_take_id(text, &task->tid) && text_take(text, ")");
}

// "(PID:TID):(PARENT_PID:PARENT_TID)"
static bool read_fork_or_exit(const struct perf_origin *origin, enum perf_change_kind kind,
                              struct text body)
{
    struct perf_task task = {.name = origin->task.name};
    struct perf_task parent = {0};
    if (!take_task(&body, &task) || !text_take(&body, ":") || !take_task(&body, &parent)) {
        return false;
    }
    send_change(origin, kind, task, kind == PERF_FORK ? parent : (struct perf_task){0});
    return true;
}

// ": NAME:PID/TID", or " exec: NAME:PID/TID"
static bool read_name(const struct perf_origin *origin, struct text body)
{
    bool executed = text_take(&body, " exec");
    if (!text_take_through(&body, ": ")) {
        return false;
    }
    size_t colon = text_find_last(body, ":");
    struct text ids = text_after(body, colon);
    struct perf_task task = {0};
    if (!text_take(&ids, ":") || !perf_take_id(&ids, &task.pid) || !text_take(&ids, "/") ||
        !perf_take_id(&ids, &task.tid)) {
        return false;
    }
    task.name = dictionary_add_string(origin->dictionary, body.start, colon);
    send_change(origin, executed ? PERF_EXEC : PERF_NAME, task, (struct perf_task){0});
    return true;
}

// "lost COUNT"
static bool read_loss(const struct perf_origin *origin, struct text body)
{
    uint64_t count = 0;
    if (!text_take_through(&body, "lost")) {
        return false;
    }
    text_take(&body, ":");
    body = text_trim_start(body);
    if (!text_take_number(&body, UINT64_MAX, &count)) {
        return false;
    }
    origin->sink->add_loss(origin->sink->context, MAXIMUM(origin->time, 0), count);
    return true;
}

bool perf_read_side_record(const struct perf_origin *origin, struct text body)
{
    if (text_take(&body, "SWITCH")) {
        text_take(&body, "_CPU_WIDE");
        return read_switch(origin, text_trim_start(body));
    }
    if (text_take(&body, "FORK")) {
        return read_fork_or_exit(origin, PERF_FORK, body);
    }
    if (text_take(&body, "EXIT")) {
        return read_fork_or_exit(origin, PERF_EXIT, body);
    }
    if (text_take(&body, "COMM")) {
        return read_name(origin, body);
    }
    // LOST_SAMPLES sums up what LOST records have told already.
    if (text_take(&body, "LOST") && !text_starts_with(body, "_")) {
        return read_loss(origin, body);
    }
    return true;
}

// The thread id in the kernel's style, "comm=NAME pid=TID prio=120", where `key` is " pid=", or in
// that of libtraceevent's plugin, "NAME:TID [120]". Searches from the end, since a name may hold
// anything. Leaves what follows the id in `fields`.
static bool take_traced_thread(struct text *fields, const char *key, int32_t *tid)
{
    struct text rest = text_after(*fields, text_find_last(*fields, key));
    if (!text_take(&rest, key)) {
        struct text thread = text_first(*fields, text_find_last(*fields, " ["));
        size_t colon = text_find_last(thread, ":");
        if (thread.size == fields->size || colon == thread.size) {
            return false;
        }
        rest = text_after(*fields, colon + 1);
    }
    *fields = rest;
    return perf_take_id(fields, tid);
}

static bool read_wake(const struct perf_origin *origin, enum perf_change_kind kind,
                      struct text fields)
{
    struct perf_task target = {0};
    if (!take_traced_thread(&fields, " pid=", &target.tid)) {
        return false;
    }
    send_change(origin, kind, target, origin->task);
    return true;
}

// "PREVIOUS STATE ==> NEXT"
static bool read_traced_switch(const struct perf_origin *origin, struct text fields)
{
    struct text before = text_first(fields, text_find(fields, " ==> "));
    struct perf_task previous = {0};
    struct perf_task next = {0};
    if (!text_take_through(&fields, " ==> ") ||
        !take_traced_thread(&before, " prev_pid=", &previous.tid) ||
        !take_traced_thread(&fields, " next_pid=", &next.tid) ||
        !(text_take_through(&before, "prev_state=") || text_take_through(&before, "] "))) {
        return false;
    }
    enum perf_change_kind kind = PERF_TRACED_BLOCK;
    if (text_starts_with(before, "R")) {
        kind = PERF_TRACED_PREEMPT;
    } else if (text_equals(before, "X") || text_equals(before, "Z")) {
        kind = PERF_TRACED_EXIT;
    }
    send_change(origin, kind, previous.tid == origin->task.tid ? origin->task : previous,
                (struct perf_task){0});
    send_change(origin, PERF_TRACED_SWITCH_IN, next, (struct perf_task){0});
    return true;
}

bool perf_read_tracepoint(const struct perf_origin *origin, struct text name, struct text fields)
{
    // Without the `trace` column there is nothing to read.
    if (!origin->wants_changes || fields.size == 0 || !text_take(&name, "sched:sched_")) {
        return true;
    }
    if (text_equals(name, "waking")) {
        return read_wake(origin, PERF_WAKING, fields);
    }
    if (text_equals(name, "wakeup") || text_equals(name, "wakeup_new")) {
        return read_wake(origin, PERF_WAKEUP, fields);
    }
    return !text_equals(name, "switch") || read_traced_switch(origin, fields);
}
