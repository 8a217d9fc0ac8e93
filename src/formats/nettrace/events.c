// Blocks of events.
#include "base/units.h"
#include "formats/nettrace/trace.h"

#define BLOCK_HEADER_SIZE 20
#define HEADERS_COMPRESSED 1
#define GUID_SIZE 16
// A century. With it, times and their differences fit in 63 bits.
#define LENGTH_LIMIT (36500 * DAY)

// What a compressed header has. The rest is as in the event before.
enum header_flag {
    HAS_TYPE = 1,
    HAS_WRITER = 2,
    HAS_THREAD = 4,
    HAS_STACK = 8,
    HAS_LABELS = 16, // an activity's id, up to version 5
    HAS_RELATED_ACTIVITY = 32,
    HAS_SIZE = 128,
};

struct event {
    uint64_t type;
    uint32_t sequence;
    uint64_t writer; // the thread that wrote it
    uint64_t thread; // the one that it is about
    uint64_t stack;
    uint64_t ticks;
    uint64_t size;
    struct cursor payload;
};

static void read_if(struct cursor *block, uint64_t is_there, uint64_t *field)
{
    if (is_there) {
        *field = cursor_read_varint(block);
    }
}

static void read_compressed(bool is_plain, struct cursor *block, struct event *event)
{
    uint64_t flags = cursor_read_little_endian(block, 1);
    uint64_t ignored = 0;
    read_if(block, flags & HAS_TYPE, &event->type);
    if (flags & HAS_WRITER) {
        event->sequence += (uint32_t)cursor_read_varint(block);
        event->writer = cursor_read_varint(block);
        cursor_read_varint(block); // the CPU
    }
    event->sequence++;
    read_if(block, flags & HAS_THREAD, &event->thread);
    read_if(block, flags & HAS_STACK, &event->stack);
    event->ticks += cursor_read_varint(block);
    if (is_plain) {
        read_if(block, flags & HAS_LABELS, &ignored);
    } else {
        cursor_read_bytes(block, flags & HAS_LABELS ? GUID_SIZE : 0);
        cursor_read_bytes(block, flags & HAS_RELATED_ACTIVITY ? GUID_SIZE : 0);
    }
    read_if(block, flags & HAS_SIZE, &event->size);
    event->payload = (struct cursor){.rest = cursor_read_bytes(block, event->size)};
}

static void read_uncompressed(bool is_plain, struct cursor *block, struct event *event)
{
    uint64_t size = cursor_read_little_endian(block, 4);
    struct cursor row = {.rest = cursor_read_bytes(block, size)};
    cursor_read_bytes(block, is_plain ? 0 : MINIMUM(-size % 4, block->rest.size));
    event->type = cursor_read_little_endian(&row, 4) & INT32_MAX;
    event->sequence = (uint32_t)cursor_read_little_endian(&row, 4);
    event->thread = cursor_read_little_endian(&row, 8);
    event->writer = cursor_read_little_endian(&row, 8);
    cursor_read_bytes(&row, 4); // the CPU
    event->stack = cursor_read_little_endian(&row, 4);
    event->ticks = cursor_read_little_endian(&row, 8);
    cursor_read_bytes(&row, is_plain ? 4 : 2 * GUID_SIZE);
    event->size = cursor_read_little_endian(&row, 4);
    event->payload = (struct cursor){.rest = cursor_read_bytes(&row, event->size)};
    if (row.failed) {
        cursor_fail(block);
    }
}

static bool convert_ticks(const struct trace *trace, uint64_t ticks, int64_t *time)
{
    __int128 since_start =
        ((__int128)ticks - trace->start_ticks) * SECOND / trace->ticks_per_second;
    if (since_start > LENGTH_LIMIT || since_start < -LENGTH_LIMIT) {
        return false;
    }
    *time = trace->stream->source.watched.start + (int64_t)since_start;
    return true;
}

// NO_ID if there is no such stack.
static uint32_t find_addresses(struct trace *trace, uint64_t key)
{
    struct intern_table *lists = &trace->samples.address_lists;
    uint32_t index = intern_find(&trace->stack_ids, &key, sizeof key);
    if (index == NO_ID) {
        return key == 0 ? intern_add(lists, "", 0) : NO_ID;
    }
    struct trace_stack *stack = &trace->stacks.items[index];
    if (stack->addresses == NO_ID) {
        size_t known = lists->entries.count;
        stack->addresses = intern_add(lists, trace->stack_bytes.items + stack->start, stack->size);
        trace->samples.address_bytes += stack->addresses == known ? stack->size : 0;
    }
    return stack->addresses;
}

static const char *add_sample(struct trace *trace, const struct event *event,
                              struct trace_thread *thread, uint64_t kind)
{
    struct sample_origin origin = {
        .process = thread->process,
        .thread = thread->id,
        .thread_name = thread->name,
        .addresses = find_addresses(trace, event->stack),
        .kind = kind,
    };
    int64_t time = 0;
    if (origin.addresses == NO_ID || !thread->is_defined) {
        return "a sample's stack or thread hasn't been defined";
    }
    if (!convert_ticks(trace, event->ticks, &time)) {
        return "a sample's time is out of range";
    }
    trace_samples_add(&trace->samples, &origin, time);
    if (kind != SAMPLE_CPU) {
        if (thread->last_sample != 0 && time > thread->last_sample) {
            trace_samples_add_gap(&trace->samples, time - thread->last_sample);
        }
        thread->last_sample = time;
    }
    return NULL;
}

static const char *use_event(struct trace *trace, struct event *event)
{
    uint32_t type = intern_find(&trace->type_ids, &event->type, sizeof event->type);
    if (type == NO_ID) {
        return "an event's type hasn't been defined";
    }
    struct trace_thread *writer = trace_find_thread(trace, event->writer);
    trace_catch_up(trace, writer, event->sequence - 1);
    writer->sequence = event->sequence;

    struct trace_thread *thread = trace_find_thread(trace, event->thread);
    switch (trace->types.items[type]) {
    case EVENT_THREAD_SAMPLE: {
        uint64_t kind = cursor_read_little_endian(&event->payload, 4);
        return add_sample(trace, event, thread, kind <= SAMPLE_MANAGED ? kind : SAMPLE_UNKNOWN);
    }
    case EVENT_CPU_SAMPLE:
        return add_sample(trace, event, thread, SAMPLE_CPU);
    case EVENT_METHOD:
        code_names_add_method(&trace->names, thread->process, &event->payload);
        break;
    case EVENT_MODULE:
        code_names_add_module(&trace->names, thread->process, &event->payload);
        break;
    case EVENT_SYMBOL:
        code_names_add_symbol(&trace->names, thread->process, &event->payload);
        break;
    case EVENT_MAPPING:
        code_names_add_mapping(&trace->names, thread->process, &event->payload);
        break;
    case EVENT_OTHER:
        break;
    }
    return NULL;
}

const char *trace_read_events(struct trace *trace, struct cursor *block, bool are_types)
{
    uint64_t header_size = cursor_read_little_endian(block, 2);
    uint64_t flags = cursor_read_little_endian(block, 2);
    if (header_size < BLOCK_HEADER_SIZE) {
        cursor_fail(block);
    }
    cursor_read_bytes(block, header_size - 4);
    struct event event = {0};
    const char *fault = NULL;
    while (block->rest.size > 0 && fault == NULL) {
        if (flags & HEADERS_COMPRESSED) {
            read_compressed(trace->is_plain, block, &event);
        } else {
            read_uncompressed(trace->is_plain, block, &event);
        }
        if (block->failed) {
            break;
        }
        if (are_types) {
            trace_read_type(trace, &event.payload);
        } else {
            fault = use_event(trace, &event);
        }
        fault = event.payload.failed ? "an event is shorter than its fields" : fault;
    }
    return fault;
}
