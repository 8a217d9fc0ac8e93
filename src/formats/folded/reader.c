// Folded stacks. They are summed before they are passed on, as only the whole file shows whether
// its values are counts, and how many decimals they need.
#include <inttypes.h>

#include "base/units.h"
#include "formats/folded/line.h"
#include "formats/format.h"
#include "formats/words.h"

#define DAMAGE_REMEDY "Check the file for damage, or export it again."

struct row {
    uint32_t stack;
    decimal value;
};

struct reader {
    struct sample_stream *stream;
    const char *name;

    ARRAY(uint32_t) frame_of_string; // a frame id plus one, or 0
    ARRAY(uint32_t) frames;
    struct intern_table row_ids;
    ARRAY(struct row) rows;
    decimal magnitude; // the sum of the values' sizes

    // Austin's header says that the values are not counts.
    bool from_austin;
    struct value_type measure;

    uint64_t stack_lines;
    uint64_t paired_lines; // that end in two numbers
    uint64_t skipped_lines;
    // The first line of each kind, or 0.
    uint64_t first_skipped;
    uint64_t first_negative;
    uint64_t first_fraction;
    uint64_t first_rounded;
};

static void note_first(uint64_t *first, bool applies, const struct line *line)
{
    if (applies && *first == 0) {
        *first = line->number;
    }
}

static void skip_line(struct reader *reader, const struct line *line)
{
    reader->skipped_lines++;
    note_first(&reader->first_skipped, true, line);
}

static void read_comment(struct reader *reader, struct text text, const struct line *line)
{
    struct folded_line parsed;
    reader->from_austin |= text_starts_with(text, "# austin: ");
    if (reader->from_austin && text_take(&text, "# mode: ")) {
        if (text_equals(text, "wall") || text_equals(text, "cpu")) {
            reader->measure.name = text_equals(text, "cpu") ? "cpu" : "wall";
            reader->measure.unit = "microseconds";
        }
    } else if (!text_starts_with(text, "# ") && folded_parse_line(text, &parsed) &&
               text_contains(parsed.stack, ";")) {
        // It may be a stack whose root is named like "#<Class:Shop>".
        skip_line(reader, line);
    }
}

static uint32_t find_frame(struct reader *reader, struct text name)
{
    struct dictionary *dictionary = reader->stream->dictionary;
    name = word_without_offset(name);
    name = name.size > 0 ? name : text_of(UNKNOWN_FUNCTION);
    uint32_t string = dictionary_add_view(dictionary, name);
    while (reader->frame_of_string.count <= string) {
        ARRAY_PUSH(reader->frame_of_string, 0);
    }
    uint32_t *frame = &reader->frame_of_string.items[string];
    if (*frame == 0) {
        *frame = dictionary_add_frame(dictionary, &(struct frame){.function = string}) + 1;
    }
    return *frame - 1;
}

// NO_ID if it is too deep.
static uint32_t find_stack(struct reader *reader, struct text text)
{
    uint32_t *end = reader->frames.items + STACK_DEPTH_LIMIT;
    uint32_t *leaf = end;
    while (text.size > 0) {
        if (leaf == reader->frames.items) {
            return NO_ID;
        }
        *--leaf = find_frame(reader, text_take_part(&text, ";"));
    }
    return dictionary_add_stack(reader->stream->dictionary, leaf, end - leaf);
}

static bool add_line(struct reader *reader, const struct folded_line *parsed,
                     const struct line *line, struct error *error)
{
    reader->magnitude += parsed->value < 0 ? -parsed->value : parsed->value;
    if (parsed->too_large || reader->magnitude > DECIMAL_LIMIT) {
        return error_set(error, DAMAGE_REMEDY,
                         "%s:%" PRIu64 ": the values add up to more than 63 bits can hold",
                         reader->name, line->number);
    }
    uint32_t stack = find_stack(reader, parsed->stack);
    if (stack == NO_ID) {
        return error_set(error, DAMAGE_REMEDY,
                         "%s:%" PRIu64 ": the stack is deeper than the limit of %d frames",
                         reader->name, line->number, STACK_DEPTH_LIMIT);
    }
    uint32_t id = intern_add(&reader->row_ids, &stack, sizeof stack);
    if (id == reader->rows.count) {
        ARRAY_PUSH(reader->rows, (struct row){.stack = stack});
    }
    reader->rows.items[id].value += parsed->value;

    struct folded_line before;
    reader->paired_lines += reader->paired_lines == reader->stack_lines &&
                            folded_parse_line(parsed->stack, &before) && before.stack.size > 0;
    reader->stack_lines++;
    note_first(&reader->first_negative, parsed->value < 0, line);
    note_first(&reader->first_fraction, parsed->value % DECIMAL_ONE != 0, line);
    note_first(&reader->first_rounded, parsed->rounded, line);
    return true;
}

static bool read_line(struct reader *reader, const struct line *line, struct error *error)
{
    struct text text = text_trim(line->text);
    // Files that were joined each bring their byte-order mark.
    text_take(&text, BYTE_ORDER_MARK);
    if (text.size == 0) {
        return true;
    }
    if (text_contains(text, "\r")) {
        return error_set(error, "Convert it first: `tr '\\r' '\\n' < FILE`.",
                         "%s:%" PRIu64 ": lines end in a carriage return alone", reader->name,
                         line->number);
    }
    if (memchr(text.start, '\0', text.size) != NULL) {
        return error_set(error, DAMAGE_REMEDY, "%s:%" PRIu64 ": the line has binary data",
                         reader->name, line->number);
    }
    struct folded_line parsed;
    if (text.start[0] == '#') {
        read_comment(reader, text, line);
    } else if (folded_parse_line(text, &parsed)) {
        return add_line(reader, &parsed, line, error);
    } else if (!line->terminated && text_contains(text, ";")) {
        return error_set(error, INPUT_CUT_REMEDY,
                         "%s:%" PRIu64 ": the file is cut off in the middle of a stack",
                         reader->name, line->number);
    } else {
        skip_line(reader, line);
    }
    return true;
}

static void add_warnings(const struct reader *reader, const char *unit)
{
    note_list *warnings = reader->stream->warnings;
    if (reader->skipped_lines > 0) {
        notes_add(warnings,
                  "%s:%" PRIu64 ": this line is left out, as it starts with '#' or doesn't end in "
                  "a plain number. Lines left out in all: %" PRIu64 ".",
                  reader->name, reader->first_skipped, reader->skipped_lines);
    }
    if (reader->paired_lines == reader->stack_lines) {
        notes_add(warnings,
                  "%s: every line ends in two numbers. The last is read as the value, and the "
                  "other as part of a name. If they are before and after, give the two original "
                  "files to 'corecast diff'.",
                  reader->name);
    }
    if (reader->first_negative > 0) {
        notes_add(warnings, "%s:%" PRIu64 ": a value is negative, so totals are signed sums.",
                  reader->name, reader->first_negative);
    }
    if (strcmp(unit, "count") != 0) {
        notes_add(warnings, "%s:%" PRIu64 ": a value has decimals, so all are given in %s.",
                  reader->name, reader->first_fraction, unit);
    }
    if (reader->first_rounded > 0) {
        notes_add(warnings, "%s:%" PRIu64 ": values are rounded to nine decimals.", reader->name,
                  reader->first_rounded);
    }
}

// The coarsest unit in which every stack's value is whole, and its size in billionths.
static const char *choose_unit(const struct reader *reader, int64_t *size)
{
    *size = DECIMAL_ONE;
    ARRAY_EACH (row, reader->rows) {
        *size = decimal_refine(*size, row->value);
    }
    return *size == DECIMAL_ONE ? "count" : decimal_unit(*size);
}

static bool pass_rows(const struct reader *reader, struct error *error)
{
    struct sample_stream *stream = reader->stream;
    if (reader->stack_lines == 0) {
        return error_set(error, "Each line must be like 'main;parse 12'.",
                         "%s:%" PRIu64 ": no line is a stack with a value", reader->name,
                         reader->first_skipped);
    }
    if (stream->is_strict && reader->skipped_lines > 0) {
        return error_set(error, "Each line must be like 'main;parse 12'.",
                         "%s:%" PRIu64 ": the line isn't a stack with a value", reader->name,
                         reader->first_skipped);
    }
    int64_t size = 0;
    const char *unit = choose_unit(reader, &size);
    if (reader->magnitude / size > INT64_MAX) {
        return error_set(error, "Round the values to whole numbers.",
                         "%s:%" PRIu64 ": in %s, the values add up to more than 63 bits can hold",
                         reader->name, reader->first_fraction, unit);
    }
    add_warnings(reader, unit);
    bool is_plain = reader->first_fraction == 0 && reader->first_negative == 0;
    bool is_time = is_plain && reader->measure.name != NULL &&
                   reader->magnitude / size <= INT64_MAX / MICROSECOND;
    stream_add_type(stream, "samples", unit);
    if (is_time) {
        stream->source.default_type =
            stream_add_type(stream, reader->measure.name, reader->measure.unit);
    }
    if (!stream_begin(stream, error)) {
        return false;
    }
    ARRAY_EACH (row, reader->rows) {
        int64_t value = (int64_t)(row->value / size);
        struct labelled_sample sample = {
            .stack = row->stack,
            .values = (int64_t[]){value, value},
            .count = is_plain && !reader->from_austin ? value : 0,
            .duration = is_time ? value * MICROSECOND : 0,
            .on_cpu = is_time && strcmp(reader->measure.name, "cpu") == 0,
        };
        stream_add(stream, &sample);
    }
    return true;
}

static bool stream_samples(struct sample_stream *stream, struct error *error)
{
    struct reader reader = {.stream = stream, .name = input_name(stream->input)};
    ARRAY_RESERVE(reader.frames, STACK_DEPTH_LIMIT);
    struct line line;
    enum line_status status = input_read_line(stream->input, &line, error);
    while (status == LINE_READ && read_line(&reader, &line, error)) {
        status = input_read_line(stream->input, &line, error);
    }
    bool success = status == LINE_END && pass_rows(&reader, error);
    ARRAY_FREE(reader.rows);
    intern_free(&reader.row_ids);
    ARRAY_FREE(reader.frames);
    ARRAY_FREE(reader.frame_of_string);
    return success;
}

const struct format folded_format = {
    .name = "folded",
    .description = "folded stacks",
    .detect = folded_detect,
    .stream_samples = stream_samples,
};
