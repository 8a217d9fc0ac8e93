// Follows the kernel's records, and tells the sink what `perf script` would print of them.
#include "formats/perf/data/reader.h"

#define TOO_SHORT "a record is shorter than its fields"
#define THREAD_LIMIT ((size_t)1 << 22) // the kernel has no more ids

// Older headers lack it. The samples were dropped on purpose, by `--filter`.
#define MISC_FILTERED_OUT (1U << 15)

// The low bits of sched_switch's `prev_state` are all clear for a thread that can still run.
#define STATE_BITS 0xff
#define STATE_ENDED_BITS 0x30

// Lives until the next call.
static uint32_t *find_name(struct data_reader *reader, int32_t tid)
{
    uint32_t index = tid_index_add(&reader->tids, tid);
    while (reader->names.count <= index) {
        ARRAY_PUSH(reader->names,
                   tid == 0 ? dictionary_add_text(reader->source->dictionary, "swapper") : 0);
    }
    return &reader->names.items[index];
}

static void send_change(const struct data_reader *reader, int64_t time, enum perf_change_kind kind,
                        struct perf_task task, struct perf_task other)
{
    if (reader->sink->add_change != NULL && task.tid != UNKNOWN_TID) {
        struct perf_change change = {MAXIMUM(time, 0), kind, task, other};
        reader->sink->add_change(reader->sink->context, &change);
    }
}

static uint64_t read_field(struct cursor *fields, struct traced_field field)
{
    struct cursor cursor = *fields;
    cursor_read_bytes(&cursor, field.offset);
    uint64_t value = cursor_read_little_endian(&cursor, field.size);
    fields->failed |= cursor.failed || field.size == 0;
    return value;
}

static struct perf_task read_traced_task(struct cursor *fields, struct traced_field field)
{
    int32_t tid = (int32_t)read_field(fields, field);
    return (struct perf_task){.tid = MAXIMUM(tid, -1)};
}

static const char *follow_scheduling(struct data_reader *reader, const struct data_sample *sample)
{
    const struct tracepoint *tracepoint = &sample->event->tracepoint;
    struct cursor fields = {.rest = sample->fields};
    const struct perf_task none = {0};
    if (tracepoint->next_pid.size == 0) {
        const char *name = dictionary_string(reader->source->dictionary, tracepoint->name);
        send_change(reader, sample->time,
                    text_ends_with(text_of(name), "waking") ? PERF_WAKING : PERF_WAKEUP,
                    read_traced_task(&fields, tracepoint->pid), sample->task);
        return fields.failed ? TOO_SHORT : NULL;
    }
    uint64_t state = read_field(&fields, tracepoint->previous_state);
    enum perf_change_kind kind =
        (state & STATE_BITS) == 0 ? PERF_TRACED_PREEMPT : PERF_TRACED_BLOCK;
    kind = (state & STATE_ENDED_BITS) != 0 ? PERF_TRACED_EXIT : kind;
    struct perf_task previous = read_traced_task(&fields, tracepoint->previous_pid);
    send_change(reader, sample->time, kind,
                previous.tid == sample->task.tid ? sample->task : previous, none);
    send_change(reader, sample->time, PERF_TRACED_SWITCH_IN,
                read_traced_task(&fields, tracepoint->next_pid), none);
    return fields.failed ? TOO_SHORT : NULL;
}

// With `perf record -e '{a,b}:S'`, a sample stands for each counter that has grown since its last.
static void send_readings(struct data_reader *reader, const struct data_sample *raw,
                          struct perf_sample sample)
{
    for (struct cursor all = {.rest = raw->readings}; all.rest.size > 0;) {
        struct cursor reading = {.rest = cursor_read_bytes(&all, raw->reading_size)};
        uint64_t value = wire_read_64(&reading);
        cursor_read_bytes(&reading, raw->reading_id_offset - sizeof value);
        struct counter *counter = data_events_find(&reader->events, wire_read_64(&reading));
        if (counter == NULL || value == counter->value) {
            continue;
        }
        // A counter that threads inherit counts for each apart, so its readings may fall.
        sample.period = value > counter->value ? value - counter->value : 0;
        sample.event = reader->events.all.items[counter->event].name;
        counter->value = value;
        reader->sink->add_sample(reader->sink->context, &sample);
    }
}

static const char *follow_sample(struct data_reader *reader, const struct data_record *record)
{
    struct data_sample raw;
    const char *fault = data_sample_parse(&reader->events, record, &raw);
    if (fault != NULL) {
        return fault;
    }
    const struct data_event *event = raw.event;
    raw.task.name = *find_name(reader, raw.task.tid);
    if (event->is_scheduling && raw.fields.size > 0 && reader->sink->add_change != NULL) {
        fault = follow_scheduling(reader, &raw);
    }
    if ((event->is_traced && !reader->sink->wants_traced) ||
        (event->is_scheduling && (event->attributes.sample_type & PERF_SAMPLE_CALLCHAIN) == 0)) {
        return fault;
    }
    struct perf_sample sample = {raw.time, raw.task, event->name, raw.period,
                                 data_code_find_stack(&reader->code, &raw, record->misc)};
    if (raw.readings.size > 0) {
        send_readings(reader, &raw, sample);
    } else {
        reader->sink->add_sample(reader->sink->context, &sample);
    }
    return fault;
}

static int32_t read_id(struct cursor *cursor)
{
    int32_t id = (int32_t)wire_read_32(cursor);
    return MAXIMUM(id, -1);
}

static void follow_name(struct data_reader *reader, const struct data_record *record, int64_t time,
                        struct cursor *cursor)
{
    struct perf_task task = {.pid = read_id(cursor)};
    task.tid = read_id(cursor);
    struct text name = text_trim(wire_string(cursor->rest));
    task.name = dictionary_add_view(reader->source->dictionary, name);
    *find_name(reader, task.tid) = task.name;
    bool executed = (record->misc & PERF_RECORD_MISC_COMM_EXEC) != 0;
    send_change(reader, time, executed ? PERF_EXEC : PERF_NAME, task, (struct perf_task){0});
}

static void follow_fork_or_exit(struct data_reader *reader, const struct data_record *record,
                                int64_t time, struct cursor *cursor)
{
    struct perf_task task = {.pid = read_id(cursor)};
    struct perf_task parent = {.pid = read_id(cursor)};
    task.tid = read_id(cursor);
    parent.tid = read_id(cursor);
    if (record->type == PERF_RECORD_EXIT) {
        task.name = *find_name(reader, task.tid);
        send_change(reader, time, PERF_EXIT, task, (struct perf_task){0});
        return;
    }
    task.name = *find_name(reader, parent.tid);
    *find_name(reader, task.tid) = task.name;
    // For a process that was there already, perf goes on to list its own mappings.
    if (task.pid != parent.pid && (record->misc & PERF_RECORD_MISC_FORK_EXEC) == 0) {
        spaces_fork(&reader->code.spaces, parent.pid, task.pid);
    }
    send_change(reader, time, PERF_FORK, task, parent);
}

static void follow_switch(struct data_reader *reader, uint16_t misc, struct data_sample *origin)
{
    enum perf_change_kind kind = PERF_SWITCH_IN;
    if ((misc & PERF_RECORD_MISC_SWITCH_OUT) != 0) {
        kind = (misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0 ? PERF_PREEMPT : PERF_BLOCK;
    }
    if (origin->time != PERF_NO_TIME) {
        origin->task.name = *find_name(reader, origin->task.tid);
        send_change(reader, origin->time, kind, origin->task, (struct perf_task){0});
    }
}

static void follow_loss(struct data_reader *reader, const struct data_record *record, int64_t time,
                        struct cursor *cursor)
{
    uint64_t count = wire_read_64(cursor);
    if (record->type == PERF_RECORD_LOST) {
        count = wire_read_64(cursor); // the first was the counter's id
        reader->lost += MINIMUM(count, UINT64_MAX - reader->lost);
        reader->sink->add_loss(reader->sink->context, MAXIMUM(time, 0), count);
    } else if ((record->misc & MISC_FILTERED_OUT) == 0) {
        reader->lost_samples += MINIMUM(count, UINT64_MAX - reader->lost_samples);
    }
}

static const char *follow_other(struct data_reader *reader, struct data_record record)
{
    struct data_sample origin;
    const char *fault = data_sample_identify(&reader->events, &record, &origin);
    struct cursor cursor = {.rest = record.body};
    switch (fault == NULL ? record.type : 0) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        return data_code_map(&reader->code, &record);
    case PERF_RECORD_KSYMBOL:
        return data_code_add_kernel_symbol(&reader->code, &record);
    case PERF_RECORD_COMM:
        follow_name(reader, &record, origin.time, &cursor);
        break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        follow_fork_or_exit(reader, &record, origin.time, &cursor);
        break;
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        follow_switch(reader, record.misc, &origin);
        break;
    case PERF_RECORD_LOST:
    case PERF_RECORD_LOST_SAMPLES:
        follow_loss(reader, &record, origin.time, &cursor);
        break;
    default:
        break;
    }
    return cursor.failed ? TOO_SHORT : fault;
}

bool data_begin(struct data_reader *reader)
{
    for (size_t index = reader->header.settings.count; index < reader->events.all.count; index++) {
        struct data_event *event = &reader->events.all.items[index];
        data_event_settle(&reader->events, event);
        uint64_t rate = event->attributes.sample_period;
        ARRAY_PUSH(reader->header.settings,
                   (struct perf_event_setting){event->name, event->attributes.freq ? rate : 0,
                                               event->attributes.freq ? 0 : rate});
    }
    if (reader->has_begun) {
        return true;
    }
    reader->has_begun = true;
    return reader->sink->begin(reader->sink->context, &reader->header, reader->error);
}

bool data_follow_record(void *context, const struct data_record *record)
{
    struct data_reader *reader = context;
    // In a pipe, the names of events may follow the kernel's mappings.
    bool is_mapping = record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2;
    if (!is_mapping && !data_begin(reader)) {
        return false;
    }
    const char *fault = record->type == PERF_RECORD_SAMPLE ? follow_sample(reader, record)
                                                           : follow_other(reader, *record);
    if (reader->names.count > THREAD_LIMIT) {
        fault = "it passes the limit of 4,194,304 thread ids";
    }
    return fault == NULL || data_refuse(reader, record->offset, fault);
}
