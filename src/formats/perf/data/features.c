// What a recording says of itself: in sections after its records, or for a pipe in records that
// come first.
#include "formats/perf/data/reader.h"

#include <time.h>

#include "base/units.h"

enum feature {
    FEATURE_TRACING_DATA = 1,
    FEATURE_BUILD_IDS = 2,
    FEATURE_HOST = 3,
    FEATURE_RELEASE = 4,
    FEATURE_ARCHITECTURE = 6,
    FEATURE_CPUS = 7,
    FEATURE_EVENT_NAMES = 12,
    FEATURE_DIRECTORY = 24,
    FEATURE_CLOCK = 29,
};

#define UPDATE_OF_NAME 2
#define TRACING_MAGIC "\x17\x08\x44tracing"

static uint32_t add_string(const struct data_reader *reader, struct text text)
{
    return dictionary_add_view(reader->source->dictionary, text);
}

static const char *keep_string(const struct data_reader *reader, struct cursor *cursor)
{
    return dictionary_string(reader->source->dictionary,
                             add_string(reader, wire_read_string(cursor)));
}

static struct text read_terminated(struct cursor *cursor)
{
    struct text string = wire_string(cursor->rest);
    cursor_read_bytes(cursor, string.size + 1);
    return string;
}

// From a line such as "field:pid_t pid;\toffset:24;\tsize:4;\tsigned:1;".
static struct traced_field find_field(struct text format, const char *name)
{
    uint64_t offset = 0;
    uint64_t size = 0;
    bool found = text_take_through(&format, name) && text_take_through(&format, "offset:") &&
                 text_take_number(&format, UINT16_MAX, &offset) &&
                 text_take_through(&format, "size:") &&
                 text_take_number(&format, sizeof(uint64_t), &size);
    return (struct traced_field){(uint32_t)offset, found ? (uint32_t)size : 0};
}

// "name: sched_waking\nID: 358\nformat:\n..."
static bool read_tracepoint(struct data_reader *reader, struct text system, struct text format)
{
    struct text rest = format;
    uint64_t id = 0;
    if (!text_take(&format, "name: ") || !text_take_through(&rest, "\nID: ") ||
        !text_take_number(&rest, UINT64_MAX, &id)) {
        return false;
    }
    struct tracepoint *tracepoint = data_events_tracepoint(&reader->events, id);
    if (tracepoint == NULL) {
        return false;
    }
    char *name = memory_format("%.*s:%.*s", (int)MINIMUM(system.size, UINT8_MAX), system.start,
                               (int)text_find(format, "\n"), format.start);
    *tracepoint = (struct tracepoint){
        .name = add_string(reader, text_of(name)),
        .pid = find_field(rest, " pid;"),
        .previous_pid = find_field(rest, " prev_pid;"),
        .previous_state = find_field(rest, " prev_state;"),
        .next_pid = find_field(rest, " next_pid;"),
    };
    free(name);
    return true;
}

bool data_read_tracing(struct data_reader *reader, struct text bytes, uint64_t offset)
{
    bool is_valid = text_take(&bytes, TRACING_MAGIC);
    struct cursor cursor = {.rest = bytes};
    read_terminated(&cursor);      // its version
    cursor_read_bytes(&cursor, 6); // the byte order, and the sizes of a long and a page
    for (int header = 0; header < 2; header++) {
        read_terminated(&cursor);
        cursor_read_bytes(&cursor, wire_read_64(&cursor));
    }
    for (uint32_t own = wire_read_32(&cursor); own > 0 && !cursor.failed; own--) {
        cursor_read_bytes(&cursor, wire_read_64(&cursor)); // an event of ftrace itself
    }
    for (uint32_t systems = wire_read_32(&cursor); systems > 0 && !cursor.failed; systems--) {
        struct text system = read_terminated(&cursor);
        for (uint32_t count = wire_read_32(&cursor); count > 0 && is_valid; count--) {
            is_valid =
                read_tracepoint(reader, system, cursor_read_bytes(&cursor, wire_read_64(&cursor)));
        }
    }
    return (is_valid && !cursor.failed) ||
           data_refuse(reader, offset, "the description of its tracepoints is malformed");
}

static void read_build_ids(struct data_reader *reader, struct cursor *cursor)
{
    while (cursor->rest.size > 0) {
        struct data_record record = {0};
        size_t size = wire_read_header(cursor_read_bytes(cursor, RECORD_HEADER_SIZE), &record);
        record.body = cursor_read_bytes(cursor, size - RECORD_HEADER_SIZE);
        if (data_code_add_build_id(&reader->code, &record) != NULL) {
            cursor_fail(cursor);
        }
    }
}

static void name_event(struct data_reader *reader, size_t index, struct text name)
{
    if (index < reader->events.all.count && !reader->events.all.items[index].is_settled) {
        reader->events.all.items[index].name = add_string(reader, name);
    }
}

static void read_event_names(struct data_reader *reader, struct cursor *cursor)
{
    uint32_t count = wire_read_32(cursor);
    uint32_t attributes_size = wire_read_32(cursor);
    for (uint32_t index = 0; index < count && !cursor->failed; index++) {
        cursor_read_bytes(cursor, attributes_size);
        uint32_t id_count = wire_read_32(cursor);
        struct text name = wire_read_string(cursor);
        struct cursor ids = {.rest = wire_read_items(cursor, id_count, sizeof(uint64_t))};
        const struct counter *counter = data_events_find(&reader->events, wire_read_64(&ids));
        name_event(reader, counter != NULL ? counter->event : index, name);
    }
}

static void read_clock(struct perf_header *header, struct cursor *cursor)
{
    wire_read_32(cursor); // its version
    uint32_t clock = wire_read_32(cursor);
    uint64_t time_of_day = wire_read_64(cursor);
    uint64_t time = wire_read_64(cursor);
    if (MAXIMUM(time_of_day, time) > PERF_SECONDS_LIMIT * SECOND) {
        cursor_fail(cursor);
        return;
    }
    header->names_clock = true;
    header->wall_clock = true;
    header->clock_offset = clock == CLOCK_REALTIME ? 0 : (int64_t)time_of_day - (int64_t)time;
}

bool data_wants_feature(uint64_t feature)
{
    return feature <= FEATURE_EVENT_NAMES || feature == FEATURE_DIRECTORY ||
           feature == FEATURE_CLOCK;
}

bool data_read_feature(struct data_reader *reader, uint64_t feature, struct text bytes,
                       uint64_t offset)
{
    struct cursor cursor = {.rest = bytes};
    struct code_origin *origin = &reader->code.origin;
    switch (feature) {
    case FEATURE_TRACING_DATA:
        return bytes.size == 0 || data_read_tracing(reader, bytes, offset);
    case FEATURE_BUILD_IDS:
        read_build_ids(reader, &cursor);
        break;
    case FEATURE_HOST:
        origin->host = keep_string(reader, &cursor);
        reader->header.host = add_string(reader, text_of(origin->host));
        break;
    case FEATURE_RELEASE:
        origin->release = keep_string(reader, &cursor);
        break;
    case FEATURE_ARCHITECTURE:
        origin->architecture = keep_string(reader, &cursor);
        break;
    case FEATURE_CPUS: {
        wire_read_32(&cursor); // those that are present
        uint32_t online = wire_read_32(&cursor);
        reader->header.cpus = online <= PERF_CPU_LIMIT ? (int)online : 0;
        break;
    }
    case FEATURE_EVENT_NAMES:
        read_event_names(reader, &cursor);
        break;
    case FEATURE_DIRECTORY:
        return error_set(reader->error,
                         "Print the folder as text with `" PERF_SCRIPT_COMMAND
                         " -i FOLDER`, or record without --threads.",
                         "%s: it is part of a perf.data folder, and its samples are in other files",
                         input_name(reader->source->input));
    case FEATURE_CLOCK:
        // A pipe's writer may list it with nothing to say.
        if (bytes.size > 0) {
            read_clock(&reader->header, &cursor);
        }
        break;
    default:
        break;
    }
    return !cursor.failed || data_refuse(reader, offset, "a section of its header is malformed");
}

static const char *read_attributes(struct data_reader *reader, struct text body)
{
    struct cursor cursor = {.rest = body};
    wire_read_32(&cursor);
    size_t size = wire_read_32(&cursor);
    size = size == 0 ? PERF_ATTR_SIZE_VER0 : size;
    if (size < PERF_ATTR_SIZE_VER0 || size > body.size) {
        return "an event's attributes are malformed";
    }
    return data_events_add(&reader->events, text_first(body, size), text_after(body, size))
               ? NULL
               : TOO_MANY_EVENTS;
}

bool data_read_description(struct data_reader *reader, const struct data_record *record)
{
    struct cursor cursor = {.rest = record->body};
    const char *fault = NULL;
    if (record->type == RECORD_ATTRIBUTES) {
        fault = read_attributes(reader, record->body);
    } else if (record->type == RECORD_BUILD_ID) {
        fault = data_code_add_build_id(&reader->code, record);
    } else if (record->type == RECORD_FEATURE && !reader->has_begun) {
        uint64_t feature = wire_read_64(&cursor);
        return data_read_feature(reader, feature, cursor.rest, record->offset);
    } else if (record->type == RECORD_EVENT_UPDATE && wire_read_64(&cursor) == UPDATE_OF_NAME) {
        const struct counter *counter = data_events_find(&reader->events, wire_read_64(&cursor));
        name_event(reader, counter != NULL ? counter->event : SIZE_MAX, wire_string(cursor.rest));
    }
    return fault == NULL || data_refuse(reader, record->offset, fault);
}
