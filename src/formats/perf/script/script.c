#include "formats/perf/script/script.h"

#include <inttypes.h>

#include "formats/perf/script/header.h"
#include "formats/perf/script/reader.h"

#define KEEP_MESSAGES_OUT PRINT_AGAIN ", and keep its messages (stderr) out of the file."

// The kernel keeps 15 bytes of a thread's name, and each may have become a replacement character.
#define THREAD_NAME_LIMIT 45

// The columns of a record without a time. Any line can be taken for one, so a recording's first
// record sets what the others must have.
enum column {
    COLUMN_NAME = 1,
    COLUMN_TID = 2,
    COLUMN_EVENT = 4,
    COLUMN_FRAME = 8, // only counts where there is no event, since a tracepoint has none
};

enum layout {
    LAYOUT_UNKNOWN,
    LAYOUT_TIMED,
    LAYOUT_UNTIMED,
    LAYOUT_BARE, // nothing but call chains
};

struct script {
    struct script_reader reader;
    enum layout layout;
    unsigned columns;
    uint64_t first_line;  // of a layout without times
    uint64_t blank_lines; // since the last line with text
    bool has_ended_one;   // recording
};

static unsigned find_columns(const struct perf_prefix *prefix)
{
    struct perf_body body = perf_parse_body(prefix->body);
    unsigned columns = body.detail.size > 0 ? COLUMN_FRAME : 0;
    columns = body.event.size > 0 ? COLUMN_EVENT : columns;
    columns |= prefix->name.size > 0 ? COLUMN_NAME : 0;
    return columns | (prefix->tid != UNKNOWN_TID ? COLUMN_TID : 0);
}

static bool take_untimed(struct script *script, struct text line, struct perf_prefix *prefix)
{
    *prefix = perf_parse_untimed(line);
    if (text_starts_with(text_trim_start(prefix->body), "PERF_RECORD_")) {
        return true;
    }
    unsigned columns = find_columns(prefix);
    if (script->layout == LAYOUT_UNKNOWN && prefix->name.size <= THREAD_NAME_LIMIT) {
        script->layout = LAYOUT_UNTIMED;
        script->first_line = script->reader.line.number;
        script->columns = columns;
    }
    if ((columns & ~script->columns) == COLUMN_TID) {
        // The number is the end of the thread's name.
        prefix->name = text_trim(text_first(line, (size_t)(prefix->body.start - line.start)));
        prefix->pid = 0;
        prefix->tid = UNKNOWN_TID;
        columns = (columns & ~(unsigned)COLUMN_TID) | COLUMN_NAME;
    }
    if ((columns & COLUMN_TID) != 0) {
        columns |= script->columns & COLUMN_NAME; // a thread's name may be empty
    }
    return prefix->name.size <= THREAD_NAME_LIMIT && columns == script->columns;
}

// With no columns, a sample is an empty line, its frames, and another empty line.
static bool open_bare(struct script *script)
{
    const struct perf_prefix none = {
        .name = text_of(""), .tid = UNKNOWN_TID, .time = PERF_NO_TIME, .body = text_of("")};
    uint64_t count = script->layout == LAYOUT_BARE ? script->blank_lines / 2 : 1;
    if (count == 0) {
        return script_refuse(&script->reader, "one empty line, not two, comes before this frame",
                             PRINT_AGAIN ".");
    }
    if (script->layout != LAYOUT_BARE) {
        script->layout = LAYOUT_BARE;
        script->first_line = script->reader.line.number;
    }
    bool success = true;
    for (uint64_t index = 0; success && index < count; index++) {
        success = script_open_record(&script->reader, &none);
    }
    return success;
}

static bool read_comment(struct script *script, struct text comment)
{
    struct script_reader *reader = &script->reader;
    if (reader->has_begun) {
        if (!text_starts_with(text_trim_start(comment), "========")) {
            return true;
        }
        // Files were joined, and this one may be of another host or boot.
        script->layout = LAYOUT_UNKNOWN;
        script->has_ended_one = true;
        return script_end_recording(reader);
    }
    return perf_header_add_line(&reader->header, reader->source->dictionary, comment) ||
           script_refuse(reader, "the reference time is malformed", PRINT_AGAIN ".");
}

// "|12       total += price;", which `-F +srccode` prints after a sample.
static bool is_source_code(struct text line)
{
    uint64_t number = 0;
    return text_take(&line, "|") && text_take_number(&line, UINT32_MAX, &number) &&
           (line.size == 0 || character_is_blank(line.start[0]));
}

// perf ends every line, but an editor may drop the last line's end. That is harmless when the line
// visibly has its last column.
static bool is_whole(struct text line)
{
    struct text text = text_trim(line);
    struct perf_prefix prefix;
    struct perf_frame frame;
    struct perf_source_line source;
    if (!perf_parse_prefix(text, &prefix)) {
        size_t address = perf_find_address(text, true);
        text = text_after(text, address < text.size ? address : 0);
        return line.size == 0 || (perf_parse_frame(text, &frame) && frame.has_module) ||
               is_source_code(line) || perf_parse_source(line, &source);
    }
    struct text cpu = text_after(text, text_find_last(text, "target_cpu="));
    return text_ends_with(text, ")") || text_ends_with(text, "SWITCH IN") ||
           text_ends_with(text, "SWITCH OUT preempt") || text_contains(line, "SWITCH OUT  ") ||
           cpu.size == strlen("target_cpu=000");
}

static bool check_line_end(const struct script_reader *reader)
{
    struct text line = reader->line.text;
    if (reader->line.number == 1 && text_contains(text_trim_end(line), "\r")) {
        return script_refuse(reader, "lines end in a carriage return alone",
                             "Convert the file first: `tr '\\r' '\\n' < FILE`.");
    }
    return reader->line.terminated || is_whole(line) ||
           script_refuse(reader, "the file is cut off in the middle of a line",
                         "Copy it again, or run `perf script` again and let it finish. To use "
                         "what is there, delete the last line.");
}

// A frame of a call chain, even if its tab has become spaces.
static bool starts_as_frame(struct text line)
{
    struct text rest = text_trim_start(line);
    size_t width = line.size - rest.size + text_find(rest, " ");
    return perf_is_address(text_take_word(&rest)) &&
           (line.start[0] == '\t' || width > strlen(" 0123456789abcdef"));
}

static bool refuse_line(const struct script *script, struct text text)
{
    const struct script_reader *reader = &script->reader;
    if (text_contains(text, "\x1b[")) {
        return script_refuse(reader, "the line has a terminal's colour codes", PRINT_AGAIN ".");
    }
    if (starts_as_frame(reader->line.text)) {
        return script_refuse(reader, "a stack frame has no sample before it", PRINT_AGAIN ".");
    }
    return script_refuse(reader,
                         script->layout <= LAYOUT_TIMED
                             ? "expected a thread id and a time, as `perf script` prints them"
                             : "expected a sample with the same columns as the first",
                         KEEP_MESSAGES_OUT);
}

// A line that has no time, and so may be nearly anything.
static bool read_other_line(struct script *script, struct text line, struct text text)
{
    struct script_reader *reader = &script->reader;
    bool is_frame = starts_as_frame(line);
    if (is_frame && reader->open == OPEN_NOTHING && script->blank_lines > 0 &&
        (script->layout == LAYOUT_UNKNOWN || script->layout == LAYOUT_BARE) && !open_bare(script)) {
        return false;
    }
    if (is_source_code(line) || text_starts_with(text, "PERF_RECORD_FINISHED")) {
        return true;
    }
    struct perf_prefix prefix;
    if (!is_frame && (script->layout == LAYOUT_UNKNOWN || script->layout == LAYOUT_UNTIMED) &&
        !text_contains(text, "\x1b[") && take_untimed(script, line, &prefix)) {
        bool success = script_open_record(reader, &prefix);
        script_remember_line(reader);
        return success;
    }
    if (character_is_blank(line.start[0]) && reader->open != OPEN_NOTHING &&
        (is_frame || script->layout != LAYOUT_UNTIMED || !reader->has_own_frame)) {
        // What isn't a frame is an extra of `-F`, such as registers.
        uint32_t frame =
            reader->open == OPEN_SAMPLE ? perf_frames_add_line(&reader->frames, line) : NO_ID;
        return frame == NO_ID || script_add_frame(reader, frame);
    }
    return text_starts_with(text, "PERF_RECORD_") || refuse_line(script, text);
}

// Returns whether the line was the source line of the last frame.
static bool take_source_line(struct script_reader *reader, struct text line)
{
    if (reader->stack.count == 0 || line.size < 3 || line.start[2] == ' ' ||
        !text_starts_with(line, "  ")) {
        return false;
    }
    uint32_t placed = perf_frames_add_source(&reader->frames, ARRAY_LAST(reader->stack), line);
    if (placed != NO_ID) {
        ARRAY_LAST(reader->stack) = placed;
    }
    return placed != NO_ID;
}

static bool read_text_line(struct script *script, struct text line, struct text text)
{
    struct script_reader *reader = &script->reader;
    struct perf_prefix prefix;
    if (!text_starts_with(line, "# ") && !is_source_code(line) &&
        perf_parse_prefix(text, &prefix)) {
        if (script->layout > LAYOUT_TIMED) {
            return error_set(reader->error, KEEP_MESSAGES_OUT,
                             "%s:%" PRIu64 ": expected a time, as line %" PRIu64 " has one",
                             input_name(reader->source->input), script->first_line,
                             reader->line.number);
        }
        script->layout = LAYOUT_TIMED;
        return script_open_record(reader, &prefix);
    }
    if (text_take(&line, "#")) {
        return read_comment(script, line);
    }
    return take_source_line(reader, line) || read_other_line(script, line, text);
}

static bool read_line(struct script *script)
{
    struct script_reader *reader = &script->reader;
    struct text line = reader->line.text;
    if ((reader->line.number == 1 || !reader->line.terminated) && !check_line_end(reader)) {
        return false;
    }
    // A tab starts nearly every line of a file with stacks, so frames are tried first.
    if (line.size > 0 && line.start[0] == '\t' && reader->open == OPEN_SAMPLE) {
        uint32_t frame = perf_frames_add_line(&reader->frames, line);
        if (frame != NO_ID) {
            return script_add_frame(reader, frame);
        }
        // A tracepoint's fields may go on over several lines.
        if (!reader->is_traced && text_trim(line).size > 0) {
            return script_refuse(reader, "the stack frame is malformed", PRINT_AGAIN ".");
        }
    }
    if (reader->known_lines.count > 0 && script_recall_line(reader)) {
        return true;
    }
    struct text text = text_trim(line);
    if (text.size == 0) {
        script_close_record(reader);
        script->blank_lines++;
        return true;
    }
    bool success = read_text_line(script, line, text);
    script->blank_lines = is_source_code(line) ? script->blank_lines : 0;
    return success;
}

bool perf_script_read(const struct perf_source *source, const struct perf_sink *sink,
                      struct error *error)
{
    struct script script = {
        .reader = {source, sink, error, .frames = {.dictionary = source->dictionary}},
    };
    struct script_reader *reader = &script.reader;
    enum line_status status = input_read_line(source->input, &reader->line, error);
    while (status == LINE_READ && read_line(&script)) {
        status = input_read_line(source->input, &reader->line, error);
    }
    bool is_done = script.has_ended_one && !reader->has_begun;
    bool success = status == LINE_END && (is_done || script_end_recording(reader));
    script_reader_free(reader);
    return success;
}
