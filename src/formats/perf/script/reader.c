#include "formats/perf/script/reader.h"

#include <inttypes.h>

#include "formats/perf/event.h"
#include "formats/perf/script/change.h"

#define QUOTE_LIMIT 80
#define KNOWN_LINE_LIMIT 65536

bool script_refuse(const struct script_reader *reader, const char *fault, const char *remedy)
{
    struct text quote = text_trim(reader->line.text);
    return error_set(reader->error, remedy, "%s:%" PRIu64 ": %s: \"%.*s%s\"",
                     input_name(reader->source->input), reader->line.number, fault,
                     (int)MINIMUM(quote.size, QUOTE_LIMIT), quote.start,
                     quote.size > QUOTE_LIMIT ? "..." : "");
}

// Returns whether it had the text already.
static bool recall_name(const struct script_reader *reader, struct known_name *known,
                        struct text text)
{
    if (known->text.start != NULL && text_same(known->text, text)) {
        return true;
    }
    struct dictionary *dictionary = reader->source->dictionary;
    known->string = dictionary_add_view(dictionary, text);
    known->text = text_of(dictionary_string(dictionary, known->string));
    return false;
}

static uint32_t find_thread_name(struct script_reader *reader, const struct perf_prefix *prefix)
{
    // perf prints ":TID" for a thread whose name it doesn't know.
    struct text digits = prefix->name;
    int32_t tid = 0;
    if (text_take(&digits, ":") && perf_take_id(&digits, &tid) && digits.size == 0) {
        return 0;
    }
    struct known_name *known = &reader->threads[(uint32_t)prefix->tid % COUNT_OF(reader->threads)];
    recall_name(reader, known, prefix->name);
    return known->string;
}

static const struct known_name *find_event(struct script_reader *reader, struct text name)
{
    size_t hint = name.size > 0 ? name.size + (uint8_t)name.start[name.size - 1] : 0;
    struct known_name *known = &reader->events[hint % COUNT_OF(reader->events)];
    if (!recall_name(reader, known, name)) {
        known->base = perf_event_base(known->text);
        known->is_traced = text_contains(known->base, ":");
        known->is_scheduling = perf_event_is_scheduling(known->base);
    }
    return known;
}

static uint32_t add_stack(struct script_reader *reader)
{
    struct dictionary *dictionary = reader->source->dictionary;
    if (reader->stack.count != 1) {
        return dictionary_add_stack(dictionary, reader->stack.items, reader->stack.count);
    }
    uint32_t frame = reader->stack.items[0];
    while (reader->lone_stacks.count <= frame) {
        ARRAY_PUSH(reader->lone_stacks, 0);
    }
    if (reader->lone_stacks.items[frame] == 0) {
        reader->lone_stacks.items[frame] = dictionary_add_stack(dictionary, &frame, 1);
    }
    return reader->lone_stacks.items[frame];
}

void script_close_record(struct script_reader *reader)
{
    if (reader->open == OPEN_SAMPLE && (reader->stack.count > 0 || !reader->needs_frames)) {
        reader->sample.stack = add_stack(reader);
        reader->sink->add_sample(reader->sink->context, &reader->sample);
    }
    reader->stack.count = 0;
    reader->has_own_frame = false;
    reader->open = OPEN_NOTHING;
}

// False if it is malformed.
static bool read_sample(struct script_reader *reader, const struct perf_origin *origin,
                        struct text text)
{
    struct perf_body body = perf_parse_body(text);
    const struct known_name *event = find_event(reader, body.event);
    if (event->is_scheduling &&
        !perf_read_tracepoint(origin, event->base, text_trim_start(body.detail))) {
        return false;
    }
    if (event->is_traced && !reader->sink->wants_traced) {
        return true;
    }
    reader->open = OPEN_SAMPLE;
    reader->sample =
        (struct perf_sample){origin->time, origin->task, event->string, body.period, 0};
    reader->is_traced = event->is_traced;
    reader->needs_frames = event->is_scheduling;
    uint32_t frame = perf_frames_add_own(&reader->frames, body.detail, event->is_traced);
    if (frame != NO_ID) {
        ARRAY_PUSH(reader->stack, frame);
        reader->has_own_frame = true;
    }
    return frame != NO_ID || body.event.size > 0 || body.detail.size == 0;
}

static bool begin_recording(struct script_reader *reader)
{
    reader->has_begun = true;
    return reader->sink->begin(reader->sink->context, &reader->header, reader->error);
}

bool script_open_record(struct script_reader *reader, const struct perf_prefix *prefix)
{
    script_close_record(reader);
    if (!reader->has_begun && !begin_recording(reader)) {
        return false;
    }
    reader->open = OPEN_OTHER;
    struct perf_origin origin = {
        .time = prefix->time,
        .task = {prefix->pid, prefix->tid, find_thread_name(reader, prefix)},
        .dictionary = reader->source->dictionary,
        .sink = reader->sink,
        .wants_changes = reader->sink->add_change != NULL && prefix->time != PERF_NO_TIME &&
                         prefix->tid != UNKNOWN_TID,
    };
    struct text rest = text_trim_start(prefix->body);
    bool is_valid = text_take(&rest, "PERF_RECORD_") ? perf_read_side_record(&origin, rest)
                                                     : read_sample(reader, &origin, prefix->body);
    return is_valid || script_refuse(reader, "the record is malformed", PRINT_AGAIN ".");
}

void script_remember_line(struct script_reader *reader)
{
    if (reader->has_own_frame && !reader->is_traced &&
        reader->known_lines.count < KNOWN_LINE_LIMIT) {
        *memo_find(&reader->lines, reader->line.text, 0) = (uint32_t)reader->known_lines.count;
        ARRAY_PUSH(reader->known_lines,
                   (struct known_line){reader->sample, reader->stack.items[0]});
    }
}

bool script_recall_line(struct script_reader *reader)
{
    uint32_t index = *memo_find(&reader->lines, reader->line.text, 0);
    if (index >= reader->known_lines.count) {
        return false;
    }
    script_close_record(reader);
    reader->open = OPEN_SAMPLE;
    reader->sample = reader->known_lines.items[index].sample;
    reader->is_traced = false;
    reader->has_own_frame = true;
    ARRAY_PUSH(reader->stack, reader->known_lines.items[index].frame);
    return true;
}

bool script_add_frame(struct script_reader *reader, uint32_t frame)
{
    if (reader->has_own_frame) {
        reader->has_own_frame = false;
        reader->stack.count = 0;
    }
    if (reader->stack.count == STACK_DEPTH_LIMIT) {
        return error_set(reader->error, "Print the recording again with `--max-stack 1024`.",
                         "%s:%" PRIu64 ": the stack is deeper than the limit of %d frames",
                         input_name(reader->source->input), reader->line.number, STACK_DEPTH_LIMIT);
    }
    ARRAY_PUSH(reader->stack, frame);
    return true;
}

bool script_end_recording(struct script_reader *reader)
{
    script_close_record(reader);
    bool success = (reader->has_begun || begin_recording(reader)) &&
                   reader->sink->end(reader->sink->context, reader->error);
    ARRAY_FREE(reader->header.settings);
    reader->header = (struct perf_header){0};
    reader->has_begun = false;
    reader->known_lines.count = 0;
    memo_free(&reader->lines);
    return success;
}

void script_reader_free(struct script_reader *reader)
{
    ARRAY_FREE(reader->header.settings);
    ARRAY_FREE(reader->stack);
    ARRAY_FREE(reader->lone_stacks);
    ARRAY_FREE(reader->known_lines);
    memo_free(&reader->lines);
    memo_free(&reader->frames.memo);
}
