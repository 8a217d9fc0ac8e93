#include "formats/perf/script/frames.h"

#include "formats/perf/script/line.h"
#include "formats/words.h"

// The memo's contexts. Those above stand for a frame that a source line is added to.
enum {
    CHAIN_LINE,
    OWN_COLUMNS,
    TRACED_COLUMNS,
    SOURCE_LINE,
};

// Where the "(MODULE)" that ends the text opens, or the text's size. Functions and modules may both
// hold parentheses and spaces, so it is the one that pairs with the last.
static size_t find_module(struct text text)
{
    if (!text_ends_with(text, ")")) {
        return text.size;
    }
    size_t paired = text.size;
    for (size_t offset = text.size, depth = 0; offset-- > 0 && paired == text.size;) {
        depth += text.start[offset] == ')';
        if (text.start[offset] == '(' && --depth == 0) {
            paired = offset;
        }
    }
    bool is_column = paired < text.size && (paired == 0 || text.start[paired - 1] == ' ');
    if (is_column && (text.start[paired + 1] == '/' || text.start[paired + 1] == '[')) {
        return paired;
    }
    // A path's own parentheses need not pair up.
    size_t path = text_find_last(text, " (/");
    if (path < text.size) {
        return path + 1;
    }
    return is_column ? paired : text.size;
}

bool perf_parse_frame(struct text line, struct perf_frame *frame)
{
    if (!perf_is_address(text_take_word(&line))) {
        return false;
    }
    size_t module = find_module(line);
    frame->has_module = module < line.size;
    frame->module = frame->has_module ? text_after(text_first(line, line.size - 1), module + 1)
                                      : text_first(line, 0);
    frame->function = word_without_offset(text_trim_end(text_first(line, module)));
    if (frame->function.size == 0) {
        frame->function = text_of(UNKNOWN_FUNCTION);
    }
    return true;
}

static uint32_t add_string(struct perf_frames *frames, struct text text)
{
    return dictionary_add_view(frames->dictionary, text);
}

// NO_ID if the trimmed text isn't a frame.
static uint32_t add_frame(struct perf_frames *frames, struct text text)
{
    struct perf_frame parsed;
    if (!perf_parse_frame(text, &parsed)) {
        return NO_ID;
    }
    struct frame frame = {.function = add_string(frames, parsed.function)};
    if (text_equals(parsed.module, "inlined")) {
        frame.inlined = 1;
    } else if (!text_equals(parsed.module, "[unknown]")) {
        frame.module = add_string(frames, parsed.module);
    }
    return dictionary_add_frame(frames->dictionary, &frame);
}

uint32_t perf_frames_add_line(struct perf_frames *frames, struct text line)
{
    uint32_t *frame = memo_find(&frames->memo, line, CHAIN_LINE);
    if (*frame == NO_ID) {
        *frame = add_frame(frames, text_trim(line));
    }
    return *frame;
}

// `-F` can add columns after the frame, such as registers, branches and the instruction's bytes.
static struct text without_extras(struct text text)
{
    size_t module = MINIMUM(text_find(text, " (/"), text_find(text, " (["));
    if (!text_ends_with(text, ")") && module < text.size) {
        size_t end = module + text_find(text_after(text, module), ") ");
        return text_first(text, MINIMUM(end + 1, text.size));
    }
    text.size = MINIMUM(text_find(text, " ABI:"), text_find(text, " ilen: "));
    text.size = text_find(text, " insn: ");
    return text_trim_end(text);
}

uint32_t perf_frames_add_own(struct perf_frames *frames, struct text detail, bool is_traced)
{
    if (is_traced) {
        // Fields seldom repeat, so they are kept out of the memo.
        detail = text_after(detail, perf_find_address(detail, true));
    }
    if (detail.size == 0) {
        return NO_ID;
    }
    uint32_t *frame = memo_find(&frames->memo, detail, is_traced ? TRACED_COLUMNS : OWN_COLUMNS);
    if (*frame == NO_ID) {
        // The address of the data comes before that of the code, and a physical one after it.
        detail = without_extras(detail);
        size_t start = perf_find_address(detail, true);
        *frame = add_frame(frames, text_trim(text_after(detail, start < detail.size ? start : 0)));
    }
    return *frame;
}

bool perf_parse_source(struct text line, struct perf_source_line *source)
{
    if (!text_take(&line, "  ") || line.size == 0 || line.start[0] == ' ') {
        return false;
    }
    line = text_trim_end(line);
    *source = (struct perf_source_line){.file = text_first(line, 0)};
    source->is_inlined = text_ends_with(line, " (inlined)");
    line.size -= source->is_inlined ? strlen(" (inlined)") : 0;
    if (perf_find_address(line, false) < line.size) {
        return false; // a sample of a thread whose name fills all but two of its columns
    }
    size_t colon = text_find_last(line, ":");
    struct text digits = text_after(line, colon);
    uint64_t number = 0;
    if (text_take(&digits, ":") && text_take_number(&digits, UINT32_MAX, &number) &&
        digits.size == 0) {
        source->file = text_first(line, number > 0 ? colon : 0);
        source->line = (uint32_t)number;
        return true;
    }
    // Without a line, perf prints "MODULE[ADDRESS]" or "FUNCTION+OFFSET".
    return !text_contains(line, " ") && (text_ends_with(line, "]") || text_contains(line, "+"));
}

uint32_t perf_frames_add_source(struct perf_frames *frames, uint32_t frame, struct text line)
{
    uint32_t *placed = memo_find(&frames->memo, line, (uint64_t)SOURCE_LINE + frame);
    struct perf_source_line source;
    if (*placed == NO_ID && perf_parse_source(line, &source)) {
        struct frame copy = *dictionary_frame(frames->dictionary, frame);
        copy.file = add_string(frames, source.file);
        copy.line = source.line;
        copy.inlined |= source.is_inlined;
        *placed = dictionary_add_frame(frames->dictionary, &copy);
    }
    return *placed;
}
