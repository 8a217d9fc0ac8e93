// The blocks that events refer to: the trace's start, types of events, stacks and threads.
#include <time.h>

#include "base/units.h"
#include "formats/nettrace/trace.h"

#define RUNTIME "Microsoft-Windows-DotNETRuntime"
#define RUNDOWN RUNTIME "Rundown"
#define FIRST_YEAR 1970
#define LAST_YEAR 2100
#define FLUSH_THREADS 1
#define FLUSH_TYPES 2

enum thread_field {
    THREAD_NAME = 1,
    THREAD_PROCESS,
    THREAD_ID,
    THREAD_PAIR,
};

// The runtime's events have no names in a trace, and the universal ones have no fixed ids.
static const struct known_event {
    const char *provider;
    const char *name;
    uint32_t id;
    enum event_use kind;
} KNOWN_EVENTS[] = {
    {"Microsoft-DotNETCore-SampleProfiler", NULL, 0, EVENT_THREAD_SAMPLE},
    {RUNTIME, NULL, 143, EVENT_METHOD}, // MethodLoadVerbose
    {RUNTIME, NULL, 144, EVENT_METHOD}, // MethodUnloadVerbose
    {RUNTIME, NULL, 152, EVENT_MODULE}, // ModuleLoad
    {RUNTIME, NULL, 153, EVENT_MODULE}, // ModuleUnload
    {RUNDOWN, NULL, 143, EVENT_METHOD}, // MethodDCStartVerbose
    {RUNDOWN, NULL, 144, EVENT_METHOD}, // MethodDCEndVerbose
    {RUNDOWN, NULL, 153, EVENT_MODULE}, // ModuleDCStart
    {RUNDOWN, NULL, 154, EVENT_MODULE}, // ModuleDCEnd
    {"Universal.Events", "cpu", 0, EVENT_CPU_SAMPLE},
    {"Universal.System", "ProcessSymbol", 0, EVENT_SYMBOL},
    {"Universal.System", "ProcessMapping", 0, EVENT_MAPPING},
};

static struct text read_string(struct cursor *cursor)
{
    return cursor_read_bytes(cursor, cursor_read_varint(cursor));
}

static struct cursor read_row(struct cursor *block)
{
    return (struct cursor){.rest = cursor_read_bytes(block, cursor_read_little_endian(block, 2))};
}

static bool read_date(struct cursor *block, int64_t *time)
{
    int fields[8];
    for (size_t index = 0; index < COUNT_OF(fields); index++) {
        fields[index] = (int)cursor_read_little_endian(block, 2);
    }
    struct tm date = {
        .tm_year = fields[0] - 1900,
        .tm_mon = fields[1] - 1,
        .tm_mday = fields[3], // after the day of the week
        .tm_hour = fields[4],
        .tm_min = fields[5],
        .tm_sec = fields[6],
    };
    time_t seconds = timegm(&date);
    if (date.tm_year + 1900 < FIRST_YEAR || date.tm_year + 1900 > LAST_YEAR) {
        return false;
    }
    *time = seconds * SECOND + fields[7] * MILLISECOND;
    return true;
}

static void read_settings(struct trace *trace, struct cursor *block)
{
    uint64_t cpus = 0;
    uint64_t period = 0;
    if (!trace->is_plain) {
        trace->process = cursor_read_little_endian(block, 4);
        cpus = cursor_read_little_endian(block, 4);
        period = cursor_read_little_endian(block, 4);
    }
    uint64_t count = trace->is_plain ? cursor_read_little_endian(block, 4) : 0;
    for (; count > 0 && !block->failed; count--) {
        struct text key = read_string(block);
        struct text value = read_string(block);
        if (text_equals(key, "ProcessId")) {
            text_take_number(&value, UINT32_MAX, &trace->process);
        } else if (text_equals(key, "HardwareThreadCount")) {
            text_take_number(&value, UINT32_MAX, &cpus);
        } else if (text_equals(key, "ExpectedCPUSamplingRate")) {
            text_take_number(&value, UINT32_MAX, &period);
        }
    }
    trace->stream->source.cpus = cpus <= INT32_MAX ? (int)cpus : 0;
    trace->samples.stated_period = (int64_t)period;
}

const char *trace_read_start(struct trace *trace, struct cursor *block)
{
    struct sample_source *source = &trace->stream->source;
    // Without a date, times count from the trace's start.
    source->wall_clock = read_date(block, &source->watched.start);
    source->has_start = true;
    trace->start_ticks = cursor_read_little_endian(block, 8);
    trace->ticks_per_second = cursor_read_little_endian(block, 8);
    trace->samples.pointer_size = cursor_read_little_endian(block, 4);
    read_settings(trace, block);
    bool is_valid = trace->ticks_per_second > 0 &&
                    (trace->samples.pointer_size == 4 || trace->samples.pointer_size == 8);
    return is_valid ? NULL : "the trace's clock or its size of a pointer is impossible";
}

static void define_type(struct trace *trace, uint64_t key, struct text provider, uint64_t id,
                        struct text name)
{
    uint32_t index = intern_add(&trace->type_ids, &key, sizeof key);
    if (index == trace->types.count) {
        ARRAY_PUSH(trace->types, EVENT_OTHER);
    }
    trace->types.items[index] = EVENT_OTHER;
    for (const struct known_event *known = KNOWN_EVENTS;
         known < KNOWN_EVENTS + COUNT_OF(KNOWN_EVENTS); known++) {
        if (text_equals(provider, known->provider) &&
            (known->name != NULL ? text_equals(name, known->name) : id == known->id)) {
            trace->types.items[index] = known->kind;
        }
    }
}

void trace_read_type(struct trace *trace, struct cursor *payload)
{
    uint64_t key = cursor_read_little_endian(payload, 4);
    struct text provider = code_names_read_wide(&trace->names, payload);
    define_type(trace, key, provider, cursor_read_little_endian(payload, 4), text_of(""));
}

void trace_read_plain_types(struct trace *trace, struct cursor *block)
{
    read_row(block); // a header that is kept for later versions
    while (block->rest.size > 0) {
        struct cursor row = read_row(block);
        uint64_t key = cursor_read_varint(&row);
        struct text provider = read_string(&row);
        uint64_t id = cursor_read_varint(&row);
        define_type(trace, key, provider, id, read_string(&row));
        if (row.failed) {
            cursor_fail(block);
        }
    }
}

const char *trace_read_stacks(struct trace *trace, struct cursor *block)
{
    uint64_t key = cursor_read_little_endian(block, 4);
    uint64_t count = cursor_read_little_endian(block, 4);
    for (; count > 0 && !block->failed; count--, key++) {
        struct text bytes = cursor_read_bytes(block, cursor_read_little_endian(block, 4));
        if (bytes.size % trace->samples.pointer_size != 0 ||
            bytes.size / trace->samples.pointer_size > STACK_DEPTH_LIMIT) {
            return "a stack has a part of an address, or is deeper than the limit of 65536 frames";
        }
        struct trace_stack stack = {trace->stack_bytes.count, bytes.size, NO_ID};
        bytes_append_text(&trace->stack_bytes, bytes);
        uint32_t index = intern_add(&trace->stack_ids, &key, sizeof key);
        if (index == trace->stacks.count) {
            ARRAY_PUSH(trace->stacks, stack);
        }
        trace->stacks.items[index] = stack;
    }
    return NULL;
}

struct trace_thread *trace_find_thread(struct trace *trace, uint64_t key)
{
    uint32_t index = intern_add(&trace->thread_ids, &key, sizeof key);
    if (index == trace->threads.count) {
        struct trace_thread thread = {
            .process = trace->process,
            .id = key,
            .is_defined = !trace->is_plain,
            // Version 6 may forget a thread, and bring it back in the middle of its sequence.
            .has_sequence = !trace->is_plain,
        };
        ARRAY_PUSH(trace->threads, thread);
    }
    return &trace->threads.items[index];
}

void trace_catch_up(struct trace *trace, struct trace_thread *thread, uint32_t sequence)
{
    // The numbers wrap around. One that is behind is a mere lower bound.
    uint32_t ahead = sequence - thread->sequence;
    if (ahead <= INT32_MAX || !thread->has_sequence) {
        trace->lost_events += thread->has_sequence ? ahead : 0;
        thread->sequence = sequence;
        thread->has_sequence = true;
    }
}

static struct trace_thread *read_last_sequence(struct trace *trace, struct cursor *block)
{
    uint64_t key =
        trace->is_plain ? cursor_read_varint(block) : cursor_read_little_endian(block, 8);
    uint64_t last =
        trace->is_plain ? cursor_read_varint(block) : cursor_read_little_endian(block, 4);
    struct trace_thread *thread = trace_find_thread(trace, key);
    trace_catch_up(trace, thread, (uint32_t)last);
    return thread;
}

void trace_read_sequence_point(struct trace *trace, struct cursor *block)
{
    cursor_read_bytes(block, 8); // its time
    uint64_t flags = trace->is_plain ? cursor_read_little_endian(block, 4) : 0;
    for (uint64_t count = cursor_read_little_endian(block, 4); count > 0 && !block->failed;
         count--) {
        read_last_sequence(trace, block);
    }
    intern_free(&trace->stack_ids);
    trace->stacks.count = 0;
    trace->stack_bytes.count = 0;
    if (flags & FLUSH_THREADS) {
        intern_free(&trace->thread_ids);
        trace->threads.count = 0;
    }
    if (flags & FLUSH_TYPES) {
        intern_free(&trace->type_ids);
        trace->types.count = 0;
    }
}

static void read_thread(struct trace *trace, struct cursor *row)
{
    struct trace_thread *thread = trace_find_thread(trace, cursor_read_varint(row));
    thread->is_defined = true;
    while (row->rest.size > 0) {
        uint64_t field = cursor_read_little_endian(row, 1);
        if (field == THREAD_NAME) {
            struct text name = read_string(row);
            thread->name = dictionary_add_view(trace->stream->dictionary, name);
        } else if (field == THREAD_PROCESS) {
            thread->process = cursor_read_varint(row);
        } else if (field == THREAD_ID) {
            thread->id = cursor_read_varint(row);
        } else if (field == THREAD_PAIR) {
            read_string(row);
            read_string(row);
        } else {
            return; // a later version's, of a size that isn't known
        }
    }
}

void trace_read_threads(struct trace *trace, struct cursor *block)
{
    while (block->rest.size > 0) {
        struct cursor row = read_row(block);
        read_thread(trace, &row);
        if (row.failed) {
            cursor_fail(block);
        }
    }
}

void trace_read_removed_threads(struct trace *trace, struct cursor *block)
{
    while (block->rest.size > 0) {
        *read_last_sequence(trace, block) = (struct trace_thread){.process = trace->process};
    }
}
