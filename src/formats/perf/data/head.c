// The parts of a perf.data file that its header points to. They are read before its records,
// although the features lie after them.
#include "base/bytes.h"
#include "formats/perf/data/reader.h"

#include <inttypes.h>

#define HEADER_SIZE 104
#define OLD_HEADER_SIZE 72 // before there were features
#define SECTION_SIZE 16
#define FEATURE_COUNT 256

struct section {
    uint64_t offset;
    uint64_t size;
};

static struct section read_section(struct cursor *cursor)
{
    uint64_t offset = wire_read_64(cursor);
    return (struct section){offset, wire_read_64(cursor)};
}

static bool check_within(const struct data_reader *reader, struct section section)
{
    char last = 0;
    uint64_t end = section.offset + section.size;
    if (section.size == 0 ||
        (end > section.offset && input_read_at(reader->source->input, end - 1, &last, 1) == 1)) {
        return true;
    }
    return error_set(reader->error, "Copy the file again, or record again.",
                     "%s: byte %" PRIu64 ": the file is cut off, or its header is damaged: %" PRIu64
                     " bytes should start here",
                     input_name(reader->source->input), section.offset, section.size);
}

// The text lives until `room` is used again.
static bool load(const struct data_reader *reader, struct section section, byte_list *room,
                 struct text *bytes)
{
    if (!check_within(reader, section)) {
        return false;
    }
    if (section.size > (uint64_t)SECTION_LIMIT_MIB << 20) {
        return data_refuse(reader, section.offset, "a section passes the limit of 64 MiB");
    }
    ARRAY_RESERVE(*room, section.size);
    *bytes = (struct text){room->items, input_read_at(reader->source->input, section.offset,
                                                      room->items, section.size)};
    return bytes->size == section.size || data_refuse(reader, section.offset, "it can't be read");
}

// Each entry is an event's attributes, and then the section with its counters' ids.
static bool read_events(struct data_reader *reader, struct section section, uint64_t entry_size)
{
    if (entry_size < PERF_ATTR_SIZE_VER0 + SECTION_SIZE || section.size % entry_size != 0) {
        return data_refuse(reader, section.offset, "the list of events is malformed");
    }
    byte_list rooms[2] = {0};
    struct cursor cursor = {0};
    bool success = load(reader, section, &rooms[0], &cursor.rest);
    while (success && cursor.rest.size > 0) {
        struct text attributes = cursor_read_bytes(&cursor, entry_size - SECTION_SIZE);
        struct text ids = {0};
        success = load(reader, read_section(&cursor), &rooms[1], &ids) &&
                  (data_events_add(&reader->events, attributes, ids) ||
                   data_refuse(reader, section.offset, TOO_MANY_EVENTS));
    }
    ARRAY_FREE(rooms[0]);
    ARRAY_FREE(rooms[1]);
    return success;
}

// The table has a section for each bit that is set.
static bool read_features(struct data_reader *reader, struct text bits, uint64_t table)
{
    byte_list room = {0};
    bool success = true;
    for (size_t feature = 0; success && feature < bits.size * 8; feature++) {
        if (((uint8_t)bits.start[feature / 8] >> feature % 8 & 1) == 0) {
            continue;
        }
        struct cursor entry = {0};
        success = load(reader, (struct section){table, SECTION_SIZE}, &room, &entry.rest);
        table += SECTION_SIZE;
        struct section section = success ? read_section(&entry) : (struct section){0};
        struct text bytes = {0};
        if (success && data_wants_feature(feature)) {
            success = load(reader, section, &room, &bytes) &&
                      data_read_feature(reader, feature, bytes, section.offset);
        } else {
            success = success && check_within(reader, section);
        }
    }
    ARRAY_FREE(room);
    return success;
}

bool data_read_head(struct data_reader *reader, uint64_t *start, uint64_t *size)
{
    char bytes[HEADER_SIZE];
    if (!input_allow_reading_at(reader->source->input, reader->error)) {
        return false;
    }
    struct cursor cursor = {
        .rest = {bytes, input_read_at(reader->source->input, 0, bytes, sizeof bytes)}};
    wire_read_64(&cursor);
    uint64_t header_size = wire_read_64(&cursor);
    uint64_t entry_size = wire_read_64(&cursor);
    struct section events = read_section(&cursor);
    struct section data = read_section(&cursor);
    read_section(&cursor);
    struct text bits =
        cursor_read_bytes(&cursor, header_size == OLD_HEADER_SIZE ? 0 : FEATURE_COUNT / 8);
    if (cursor.failed || header_size < OLD_HEADER_SIZE || data.offset < header_size) {
        return data_refuse(reader, 0, "the header of perf.data is cut off or malformed");
    }
    if (data.size == 0) {
        return error_set(reader->error,
                         "Wait until `perf record` has ended. Stop it with SIGINT, not SIGKILL.",
                         "%s: byte 48: perf didn't finish writing it: it claims to have no records",
                         input_name(reader->source->input));
    }
    *start = data.offset;
    *size = data.size;
    return check_within(reader, data) && read_events(reader, events, entry_size) &&
           read_features(reader, bits, data.offset + data.size);
}
