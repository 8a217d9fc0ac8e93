#include "formats/folded/line.h"

#include "base/memory.h"
#include "formats/words.h"

#define DECIMAL_DIGITS 9
#define EXPONENT_LIMIT 400
// A first line that fills the whole head is judged by its frames alone.
#define LONG_LINE_FRAMES 16

// awk prints large sums as 1.5e+06.
static bool take_exponent(struct text *text, int64_t *exponent)
{
    if (!text_take(text, "e") && !text_take(text, "E")) {
        return true;
    }
    bool negative = !text_take(text, "+") && text_take(text, "-");
    uint64_t size = 0;
    bool success = text_take_number(text, EXPONENT_LIMIT, &size);
    *exponent = negative ? -(int64_t)size : (int64_t)size;
    return success;
}

// Reads the digits of both parts as one run, of which `kept` come before a billionth's point.
static void convert_digits(struct text whole, struct text decimals, int64_t kept,
                           struct folded_line *line)
{
    int64_t count = (int64_t)(whole.size + decimals.size);
    for (int64_t index = 0; index < MAXIMUM(count, kept) && line->value <= DECIMAL_LIMIT; index++) {
        int digit = index >= count               ? 0
                    : (size_t)index < whole.size ? whole.start[index] - '0'
                                                 : decimals.start[index - whole.size] - '0';
        if (index < kept) {
            line->value = line->value * 10 + digit;
        } else {
            line->value += index == kept && digit >= 5;
            line->rounded |= digit != 0;
        }
    }
    line->too_large = line->value > DECIMAL_LIMIT;
    line->value = line->too_large ? 0 : line->value;
}

static bool parse_value(struct text word, struct folded_line *line)
{
    bool negative = !text_take(&word, "+") && text_take(&word, "-");
    struct text whole = word_take_digits(&word);
    struct text decimals = text_take(&word, ".") ? word_take_digits(&word) : text_first(word, 0);
    int64_t exponent = 0;
    if (whole.size + decimals.size == 0 || !take_exponent(&word, &exponent) || word.size > 0) {
        return false;
    }
    convert_digits(whole, decimals, (int64_t)whole.size + exponent + DECIMAL_DIGITS, line);
    line->value = negative ? -line->value : line->value;
    return true;
}

bool folded_parse_line(struct text text, struct folded_line *line)
{
    size_t start = text.size;
    while (start > 0 && !character_is_blank(text.start[start - 1])) {
        start--;
    }
    *line = (struct folded_line){.stack = text_trim_end(text_first(text, start))};
    return parse_value(text_after(text, start), line);
}

// What the lines at a file's start look like.
struct tally {
    size_t nested; // "main;parse 5"
    size_t single; // "main 5"
    size_t spaced; // "operator new 5", but also "see page 5"
    size_t other;
};

// Prose, logs and tables have a blank after a semicolon, or a number first.
static void tally_line(struct tally *tally, struct text text)
{
    struct folded_line line;
    if (!folded_parse_line(text, &line)) {
        tally->other++;
        return;
    }
    struct text stack = line.stack;
    size_t first = text_find(stack, ";");
    bool is_word = !text_contains(stack, " ") && !text_contains(stack, "\t");
    if (first + 1 < stack.size && !character_is_blank(stack.start[first + 1])) {
        tally->nested++;
    } else if (first < stack.size || text_ends_with(stack, ",")) {
        tally->other++;
    } else if (stack.size > 0 && is_word && !text_ends_with(stack, ":") &&
               (!character_is_digit(stack.start[0]) || text_starts_with(stack, "0x"))) {
        tally->single++;
    } else {
        tally->spaced++;
    }
}

static bool is_start_of_long_stack(struct text text)
{
    size_t frames = 0;
    if (text_starts_with(text, "{") || text_contains(text, "; ")) {
        return false;
    }
    while (frames < LONG_LINE_FRAMES && text_take_through(&text, ";")) {
        frames++;
    }
    return frames == LONG_LINE_FRAMES;
}

bool folded_detect(struct text head)
{
    // Prometheus's metrics are a word and a number too.
    if (memchr(head.start, '\0', head.size) != NULL || text_contains(head, "# TYPE ")) {
        return false;
    }
    struct tally tally = {0};
    while (head.size > 0) {
        bool may_be_cut = !text_contains(head, "\n");
        struct text text = text_trim(text_take_part(&head, "\n"));
        struct folded_line line;
        if (text.size == 0 || text.start[0] == '#') {
            continue;
        }
        if (may_be_cut && !folded_parse_line(text, &line)) {
            tally.nested += is_start_of_long_stack(text);
        } else {
            tally_line(&tally, text);
        }
    }
    if (tally.nested > 0) {
        // A title and a last word may stand around even one stack.
        return tally.other <= tally.nested + tally.single + 1 && tally.spaced <= 20 * tally.nested;
    }
    return tally.single > 0 && tally.single >= tally.spaced && tally.other <= tally.single / 10;
}
