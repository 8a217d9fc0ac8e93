// Tells `perf script` text by its first record.
#include "formats/perf/script/frames.h"
#include "formats/perf/script/line.h"
#include "formats/perf/script/script.h"
#include "formats/words.h"

// A few odd lines may come first. The reader then says which line is wrong, and why.
#define LINES_TO_TRY 8

enum finding {
    FOUND_NOTHING,
    FOUND_TIMED, // or a header, with no record to judge by
    FOUND_UNTIMED,
};

static bool is_chain_line(struct text line)
{
    struct perf_frame frame;
    return text_starts_with(line, "\t") && perf_parse_frame(text_trim(line), &frame) &&
           (frame.has_module || perf_find_address(line, false) < line.size);
}

// A folded stack's value may be as wide as an address, or padded as one is. But perf pads a
// thread's name too, and puts no semicolons before an address.
static bool may_be_folded(struct text line, struct text detail)
{
    detail = text_trim(detail);
    word_take_digits(&detail);
    return detail.size == 0 && (!text_starts_with(line, " ") || text_contains(line, ";"));
}

// One with its frame on the line, or with both a period and an event.
static bool is_untimed_sample(struct text line)
{
    struct perf_body body = perf_parse_body(perf_parse_untimed(line).body);
    if (body.detail.size == 0) {
        return body.event.size > 0 && body.period > 0;
    }
    return !may_be_folded(line, body.detail) &&
           perf_find_address(body.detail, false) ==
               body.detail.size - text_trim_start(body.detail).size;
}

static enum finding find_layout(struct text head)
{
    enum finding finding = FOUND_NOTHING;
    for (int tried = 0; tried < LINES_TO_TRY && head.size > 0;) {
        struct text line = text_take_part(&head, "\n");
        struct text text = text_trim(line);
        struct perf_prefix prefix;
        if (text_starts_with(text, "# ========\r") || text_equals(text, "# ========")) {
            finding = finding == FOUND_NOTHING ? FOUND_TIMED : finding;
        } else if (text_starts_with(line, "# ")) {
            continue;
        } else if (perf_parse_prefix(text, &prefix) &&
                   (prefix.tid != UNKNOWN_TID || finding != FOUND_NOTHING ||
                    text_starts_with(head, "\t") || is_untimed_sample(prefix.body))) {
            return FOUND_TIMED;
        } else if (is_chain_line(line) || is_untimed_sample(line)) {
            finding = FOUND_UNTIMED;
        }
        tried += text.size > 0 && !text_starts_with(text, "#");
    }
    return finding;
}

bool perf_script_detect(struct text head)
{
    return find_layout(head) == FOUND_TIMED;
}

bool perf_script_detect_untimed(struct text head)
{
    return find_layout(head) == FOUND_UNTIMED;
}
