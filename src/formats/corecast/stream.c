#include "formats/corecast/stream.h"

#include <inttypes.h>
#include <stdio.h>

#define FREE_WEIGHT ((uint64_t)64 << 20)
#define NEWER_REMEDY "Read it with a corecast as new as the one that wrote it."

struct stream {
    struct input *input;
    struct dictionary *dictionary;
    const struct segment_sink *sink;
    note_list *warnings;
    struct error *error;

    byte_list body;
    uint64_t offset; // of the segment being read
    uint64_t segments;
    uint64_t weight; // of all rows so far
    uint64_t next_sequence;
    bool is_open; // a recording has begun, and not ended
    bool has_gap;
    bool has_unfinished;
};

enum step {
    STEP_READ,
    STEP_ENDED,
    STEP_CUT,
    STEP_FAILED,
};

static enum step refuse_damage(const struct stream *stream, const char *fault)
{
    char remedy[sizeof stream->error->remedy] = "Copy the file again, or record again.";
    if (stream->offset > 0) {
        snprintf(remedy, sizeof remedy,
                 "Copy the file again, or keep what comes before the damage: unpack it if it is "
                 "packed, and run `head -c %" PRIu64 " FILE > saved.corecast`.",
                 stream->offset);
    }
    error_set(stream->error, remedy, "%s: byte %" PRIu64 ": %s", input_name(stream->input),
              stream->offset, fault);
    return STEP_FAILED;
}

// After a crash, a file system may leave zeroes where the last writes should be.
static enum step pass_zeroes(struct stream *stream, const char *fault)
{
    struct text bytes;
    while (input_peek(stream->input, 1, &bytes, stream->error)) {
        if (bytes.size == 0) {
            return STEP_CUT;
        }
        for (size_t index = 0; index < bytes.size; index++) {
            if (bytes.start[index] != 0) {
                return refuse_damage(stream, fault);
            }
        }
        input_skip(stream->input, bytes.size);
    }
    return STEP_FAILED;
}

static enum step read_header(struct stream *stream, struct envelope *envelope)
{
    struct text bytes;
    if (!input_peek(stream->input, ENVELOPE_HEADER_SIZE, &bytes, stream->error)) {
        return STEP_FAILED;
    }
    if (bytes.size == 0) {
        return STEP_ENDED;
    }
    if (memcmp(bytes.start, ENVELOPE_MAGIC, MINIMUM(bytes.size, strlen(ENVELOPE_MAGIC))) != 0) {
        return pass_zeroes(stream, "no segment starts here");
    }
    if (bytes.size < ENVELOPE_HEADER_SIZE) {
        return STEP_CUT;
    }
    const char *fault = envelope_read_header(text_first(bytes, ENVELOPE_HEADER_SIZE), envelope);
    if (fault != NULL) {
        return refuse_damage(stream, fault);
    }
    if (envelope->version > ENVELOPE_VERSION) {
        error_set(stream->error, NEWER_REMEDY,
                  "%s: byte %" PRIu64 ": it needs version %" PRIu32
                  " of the .corecast format, and this corecast reads up to version %d",
                  input_name(stream->input), stream->offset, envelope->version, ENVELOPE_VERSION);
        return STEP_FAILED;
    }
    input_skip(stream->input, ENVELOPE_HEADER_SIZE);
    return STEP_READ;
}

static enum step read_body(struct stream *stream, const struct envelope *envelope)
{
    struct text bytes;
    if (!input_peek(stream->input, envelope->packed_size, &bytes, stream->error)) {
        return STEP_FAILED;
    }
    if (bytes.size < envelope->packed_size) {
        return STEP_CUT;
    }
    bytes.size = envelope->packed_size;
    const char *fault = envelope_open(envelope, bytes, &stream->body);
    if (fault != NULL) {
        return refuse_damage(stream, fault);
    }
    input_skip(stream->input, bytes.size);
    return STEP_READ;
}

static void add_warnings(struct stream *stream, struct rows rows)
{
    const char *text = rows.items;
    for (size_t offset = 0; offset < rows.count; offset += strlen(text + offset) + 1) {
        if (stream->warnings->count >= CORECAST_WARNING_LIMIT) {
            notes_add(stream->warnings, "Warnings after the first %d were left out.",
                      CORECAST_WARNING_LIMIT);
            return;
        }
        uint32_t valid = dictionary_add_text(stream->dictionary, text + offset);
        notes_add(stream->warnings, "%s", dictionary_string(stream->dictionary, valid));
    }
}

// Padding packs to nothing, so inside gzip or zstd a segment's own size is no bound.
static uint64_t find_allowance(const struct stream *stream, const struct envelope *envelope)
{
    uint64_t own = (uint64_t)envelope->packed_size * ENVELOPE_EXPANSION_LIMIT - envelope->body_size;
    uint64_t overall = FREE_WEIGHT + input_packed_offset(stream->input) * ENVELOPE_EXPANSION_LIMIT;
    return MINIMUM(own, overall - stream->weight);
}

// What the caller's own limit leaves for rows, beside a body of this size.
static uint64_t find_room(const struct stream *stream, uint64_t body_size)
{
    uint64_t limit = input_row_limit(stream->input);
    return limit == 0 ? UINT64_MAX : limit - MINIMUM(limit, stream->weight + body_size);
}

static enum step refuse_size(const struct stream *stream)
{
    error_set(stream->error, "Send it with `corecast upload`, which cuts it into pieces.",
              "%s: byte %" PRIu64 ": reading it takes more than the limit of %" PRIu64 " MiB",
              input_name(stream->input), stream->offset, input_row_limit(stream->input) >> 20);
    error_mark(stream->error, ERROR_TOO_LARGE);
    return STEP_FAILED;
}

static enum step deliver(struct stream *stream, const struct envelope *envelope)
{
    bool starts = !stream->is_open || envelope->sequence == 0;
    if (!starts && envelope->sequence < stream->next_sequence) {
        return refuse_damage(stream, "the segment is repeated, or out of order");
    }
    stream->has_gap |= envelope->sequence != (starts ? 0 : stream->next_sequence);
    stream->has_unfinished |= starts && stream->is_open;
    stream->next_sequence = (uint64_t)envelope->sequence + 1;
    stream->is_open = !envelope->is_last;
    stream->segments++;

    struct text body = {stream->body.items, stream->body.count};
    uint64_t room = find_room(stream, body.size);
    uint64_t allowed = MINIMUM(find_allowance(stream, envelope), room);
    uint64_t left = allowed;
    struct segment segment;
    struct error fault;
    enum step step = STEP_FAILED;
    switch (segment_decode(body, &left, stream->dictionary, &segment, &fault)) {
    case SEGMENT_READ:
        add_warnings(stream, segment.tables[TABLE_WARNINGS]);
        if (stream->sink->add(stream->sink->context, &segment, starts, stream->error)) {
            step = STEP_READ;
        }
        break;
    case SEGMENT_DAMAGED:
        if (allowed == room && fault.kind == ERROR_TOO_LARGE) {
            refuse_size(stream);
        } else {
            refuse_damage(stream, fault.cause);
        }
        break;
    case SEGMENT_TOO_NEW:
        error_set(stream->error, NEWER_REMEDY,
                  "%s: byte %" PRIu64 ": it needs %s, from a newer version of the .corecast format",
                  input_name(stream->input), stream->offset, fault.cause);
        break;
    }
    stream->weight += allowed - left;
    segment_free(&segment);
    return step;
}

static bool judge_end(const struct stream *stream, enum step step)
{
    const char *name = input_name(stream->input);
    if (stream->segments == 0) {
        return error_set(stream->error, "Copy the file again, or record again.",
                         "%s: byte 0: it is cut off inside its first segment", name);
    }
    if (step == STEP_CUT || stream->is_open) {
        notes_add(stream->warnings,
                  "%s: it is cut off, and was read up to its last whole segment, which ends at "
                  "byte %" PRIu64
                  ". The recorder was killed or still runs, or the copy is partial.",
                  name, stream->offset);
    }
    if (stream->has_unfinished) {
        notes_add(stream->warnings, "%s: one of its recordings is cut off where the next begins.",
                  name);
    }
    if (stream->has_gap) {
        notes_add(stream->warnings, "%s: some of its segments are missing, and so is their time.",
                  name);
    }
    return true;
}

bool corecast_stream(struct input *input, struct dictionary *dictionary,
                     const struct segment_sink *sink, note_list *warnings, struct error *error)
{
    struct stream stream = {.input = input,
                            .dictionary = dictionary,
                            .sink = sink,
                            .warnings = warnings,
                            .error = error};
    enum step step = STEP_READ;
    while (step == STEP_READ) {
        struct envelope envelope = {0};
        stream.offset = input_offset(input);
        step = read_header(&stream, &envelope);
        if (step == STEP_READ && find_room(&stream, envelope.body_size) == 0) {
            step = refuse_size(&stream);
        }
        step = step == STEP_READ ? read_body(&stream, &envelope) : step;
        step = step == STEP_READ ? deliver(&stream, &envelope) : step;
    }
    ARRAY_FREE(stream.body);
    return step != STEP_FAILED && judge_end(&stream, step);
}
