#include "formats/perf/data/reader.h"

#include <inttypes.h>

#include "base/unpacker.h"

#define MAGIC "PERFILE2"
#define PIPE_HEADER_SIZE 16
#define UNPACKING_STEP ((size_t)256 * 1024)
#define CUT_OFF "the file is cut off within a record"
#define PRINT_THERE "Print it where it was recorded, with `" PERF_SCRIPT_COMMAND " > perf.txt`."

bool perf_data_detect(struct text head)
{
    return text_starts_with(head, MAGIC) || text_starts_with(head, "2ELIFREP") ||
           text_starts_with(head, "PERFFILE");
}

bool data_refuse(const struct data_reader *reader, uint64_t offset, const char *fault)
{
    return error_set(
        reader->error,
        "Copy the file again. If `perf script` reads it, give the text that it prints.",
        "%s: byte %" PRIu64 ": %s", input_name(reader->source->input), offset, fault);
}

static bool is_followed(const struct data_reader *reader, uint32_t type)
{
    if (type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE) {
        return reader->sink->add_change != NULL;
    }
    return type == PERF_RECORD_SAMPLE || type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2 ||
           type == PERF_RECORD_COMM || type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT ||
           type == PERF_RECORD_LOST || type == PERF_RECORD_LOST_SAMPLES ||
           type == PERF_RECORD_KSYMBOL;
}

// One that stands alone: it isn't compressed, and no bytes follow it.
static bool take_record(struct data_reader *reader, const struct data_record *record)
{
    if (record->type == RECORD_FINISHED_ROUND) {
        return data_ordering_end_round(&reader->ordering);
    }
    // perf has taken a few dozen numbers in fifteen years.
    if (record->type == 0 || record->type > UINT8_MAX) {
        return data_refuse(reader, record->offset, "a record is of no known type");
    }
    if (record->type >= RECORD_ATTRIBUTES) {
        return data_read_description(reader, record);
    }
    if (!is_followed(reader, record->type)) {
        return true;
    }
    struct data_record copy = *record;
    struct data_sample sample;
    const char *fault = data_sample_identify(&reader->events, &copy, &sample);
    return fault == NULL ? data_ordering_add(&reader->ordering, record, sample.time)
                         : data_refuse(reader, record->offset, fault);
}

static bool take_unpacked(struct data_reader *reader, uint64_t offset)
{
    struct text rest = bytes_text(reader->unpacked);
    while (rest.size >= RECORD_HEADER_SIZE) {
        struct data_record record = {.offset = offset};
        size_t size = wire_read_header(rest, &record);
        if (size < RECORD_HEADER_SIZE) {
            return data_refuse(reader, offset, "a compressed record is smaller than its header");
        }
        if (size > rest.size) {
            break;
        }
        record.body = text_after(text_first(rest, size), RECORD_HEADER_SIZE);
        if (!take_record(reader, &record)) {
            return false;
        }
        rest = text_after(rest, size);
    }
    memmove(reader->unpacked.items, rest.start, rest.size);
    reader->unpacked.count = rest.size;
    return true;
}

// All of a file's compressed records are one zstd stream, and a record may lie across two.
static bool unpack(struct data_reader *reader, const struct data_record *record)
{
    struct cursor cursor = {.rest = record->body};
    struct text packed = record->type == RECORD_COMPRESSED
                             ? record->body
                             : cursor_read_bytes(&cursor, wire_read_64(&cursor));
    reader->zstd = reader->zstd != NULL ? reader->zstd : ZSTD_createDStream();
    reader->packed_bytes += packed.size;
    ZSTD_inBuffer from = {packed.start, packed.size, 0};
    for (bool has_more = true; has_more;) {
        ARRAY_RESERVE(reader->unpacked, reader->unpacked.count + UNPACKING_STEP);
        ZSTD_outBuffer to = {reader->unpacked.items + reader->unpacked.count, UNPACKING_STEP, 0};
        if (cursor.failed || ZSTD_isError(ZSTD_decompressStream(reader->zstd, &to, &from))) {
            return data_refuse(reader, record->offset, "the compressed data is damaged");
        }
        reader->unpacked.count += to.pos;
        reader->unpacked_bytes += to.pos;
        if (reader->unpacked_bytes >
            (UNPACK_ALLOWANCE_MIB << 20) + reader->packed_bytes * UNPACK_ZSTD_RATIO) {
            return data_refuse(reader, record->offset,
                               "it unpacks past the limit of 32 MiB plus 4,000 times its size");
        }
        if (!take_unpacked(reader, record->offset)) {
            return false;
        }
        has_more = from.pos < from.size || to.pos == to.size;
    }
    return true;
}

// Shows exactly `size` bytes, which must lie before `end`.
static bool peek(const struct data_reader *reader, uint64_t size, uint64_t end, struct text *bytes)
{
    struct input *input = reader->source->input;
    if (!input_peek(input, size, bytes, reader->error)) {
        return false;
    }
    if (bytes->size < size || size > end - input_offset(input)) {
        return data_refuse(reader, input_offset(input),
                           bytes->size < size ? CUT_OFF : "a record runs past the end of them all");
    }
    bytes->size = size;
    return true;
}

static bool pass(const struct data_reader *reader, uint64_t size, uint64_t end)
{
    for (struct text bytes; size > 0; size -= bytes.size) {
        if (!peek(reader, MINIMUM(size, UINT16_MAX), end, &bytes)) {
            return false;
        }
        input_skip(reader->source->input, bytes.size);
    }
    return true;
}

// Two kinds of record are followed by bytes that their size leaves out.
static bool read_payload(struct data_reader *reader, const struct data_record *record, uint64_t end)
{
    struct cursor cursor = {.rest = record->body};
    if (record->type == RECORD_HARDWARE_TRACE) {
        reader->has_hardware_trace = true;
        return pass(reader, wire_read_64(&cursor), end);
    }
    uint32_t size = wire_read_32(&cursor);
    if (size > (uint32_t)SECTION_LIMIT_MIB << 20) {
        return data_refuse(reader, record->offset, "a section passes the limit of 64 MiB");
    }
    struct text bytes;
    return peek(reader, size, end, &bytes) && data_read_tracing(reader, bytes, record->offset) &&
           pass(reader, size, end);
}

static bool read_record(struct data_reader *reader, uint64_t end)
{
    struct input *input = reader->source->input;
    struct data_record record = {.offset = input_offset(input)};
    struct text bytes;
    if (!peek(reader, RECORD_HEADER_SIZE, end, &bytes)) {
        return false;
    }
    if (text_starts_with(bytes, MAGIC)) {
        return error_set(reader->error,
                         "Keep each recording in a file of its own, and name them all.",
                         "%s: byte %" PRIu64 ": a second recording starts here", input_name(input),
                         record.offset);
    }
    size_t size = wire_read_header(bytes, &record);
    if (size < RECORD_HEADER_SIZE) {
        return data_refuse(reader, record.offset, "a record is smaller than its header");
    }
    if (!peek(reader, size, end, &bytes)) {
        return false;
    }
    record.body = text_after(bytes, RECORD_HEADER_SIZE);
    input_skip(input, size);
    if (record.type == RECORD_COMPRESSED || record.type == RECORD_COMPRESSED_PADDED) {
        return unpack(reader, &record);
    }
    if (record.type == RECORD_TRACING_DATA || record.type == RECORD_HARDWARE_TRACE) {
        return read_payload(reader, &record, end);
    }
    return take_record(reader, &record);
}

// A pipe's records go on until it ends, and `end` is then UINT64_MAX.
static bool read_records(struct data_reader *reader, uint64_t end)
{
    struct input *input = reader->source->input;
    while (input_offset(input) < end) {
        struct text next;
        if (end == UINT64_MAX && !input_peek(input, 1, &next, reader->error)) {
            return false;
        }
        if (end == UINT64_MAX && next.size == 0) {
            break;
        }
        if (!read_record(reader, end)) {
            return false;
        }
    }
    return reader->unpacked.count == 0 || data_refuse(reader, input_offset(input), CUT_OFF);
}

static bool read_file(struct data_reader *reader)
{
    struct input *input = reader->source->input;
    struct cursor start = {0};
    if (!input_peek(input, PIPE_HEADER_SIZE, &start.rest, reader->error)) {
        return false;
    }
    if (!perf_data_detect(start.rest)) {
        return data_refuse(reader, 0, "it doesn't start as perf.data does");
    }
    if (!text_take(&start.rest, MAGIC)) {
        return error_set(
            reader->error, PRINT_THERE, "%s: it is perf.data from %s", input_name(input),
            start.rest.start[0] == 'P' ? "a perf older than 3.3" : "a big-endian machine");
    }
    if (input_offset(input) > 0) {
        return data_refuse(reader, 0, "perf.data has been saved as text");
    }
    if (wire_read_64(&start) == PIPE_HEADER_SIZE) {
        input_skip(input, PIPE_HEADER_SIZE);
        return read_records(reader, UINT64_MAX);
    }
    uint64_t offset = 0;
    uint64_t size = 0;
    return data_read_head(reader, &offset, &size) && pass(reader, offset, offset) &&
           read_records(reader, offset + size);
}

static bool finish(struct data_reader *reader)
{
    const struct perf_sink *sink = reader->sink;
    if (!data_ordering_finish(&reader->ordering) || !data_begin(reader)) {
        return false;
    }
    // The kernel tells of a loss with the next record that fits, and there may have been none.
    if (reader->lost_samples > reader->lost) {
        sink->add_loss(sink->context, reader->ordering.newest, reader->lost_samples - reader->lost);
    }
    return sink->end(sink->context, reader->error);
}

static void warn(const struct data_reader *reader)
{
    const char *file = input_name(reader->source->input);
    if (reader->has_hardware_trace) {
        notes_add(reader->source->warnings,
                  "%s: its hardware trace isn't decoded. Print it with `perf script --itrace`.",
                  file);
    }
    if (reader->ordering.late > 0) {
        notes_add(reader->source->warnings,
                  "%s: %" PRIu64 " records came over %d MiB out of time order, so some may have "
                  "the wrong name. " PRINT_THERE,
                  file, reader->ordering.late, ORDERING_LIMIT_MIB / 2);
    }
}

bool perf_data_read(const struct perf_source *source, const struct perf_sink *sink,
                    struct error *error)
{
    struct data_reader reader = {
        .source = source,
        .sink = sink,
        .error = error,
        .events = {.dictionary = source->dictionary},
        .code = {.source = source, .origin = {"", "", "", input_modified(source->input)}},
        .ordering = {.take = data_follow_record, .context = &reader},
    };
    bool success = read_file(&reader) && finish(&reader);
    warn(&reader);
    data_code_close(&reader.code);
    data_ordering_free(&reader.ordering);
    data_events_free(&reader.events);
    ARRAY_FREE(reader.header.settings);
    intern_free(&reader.tids.table);
    ARRAY_FREE(reader.names);
    ARRAY_FREE(reader.unpacked);
    ZSTD_freeDStream(reader.zstd);
    return success;
}
