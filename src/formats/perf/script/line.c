#include "formats/perf/script/line.h"

#include "base/units.h"

#define NANOSECOND_DIGITS 9
#define MICROSECOND_DIGITS 6

// Between the thread and the time: the CPU, the `misc` flags, and `tod`'s date and time of day.
#define OPTIONAL_WORDS 4

// A thread's name has at most 15 bytes. Looking much further would make a long line slow.
#define COLON_LIMIT 64

// perf pads a period to 10 columns, and a thread id to 5 or 7.
#define ID_WIDTH 5
#define PERIOD_WIDTH 10

// An address is padded to 16 columns, after a space of its own.
#define ADDRESS_WIDTH 17

bool perf_take_time(struct text *text, int64_t *time)
{
    struct text rest = *text;
    uint64_t seconds = 0;
    uint64_t fraction = 0;
    if (!text_take_number(&rest, PERF_SECONDS_LIMIT, &seconds) || !text_take(&rest, ".")) {
        return false;
    }
    size_t size_before = rest.size;
    if (!text_take_number(&rest, UINT64_MAX, &fraction) ||
        size_before - rest.size > NANOSECOND_DIGITS) {
        return false;
    }
    for (size_t digits = size_before - rest.size; digits < NANOSECOND_DIGITS; digits++) {
        fraction *= 10;
    }
    *time = (int64_t)(seconds * SECOND + fraction);
    *text = rest;
    return true;
}

bool perf_take_id(struct text *text, int32_t *id)
{
    uint64_t number = 0;
    if (text_take(text, "-1")) {
        *id = -1;
        return true;
    }
    if (!text_take_number(text, UINT32_MAX, &number)) {
        return false;
    }
    *id = number > INT32_MAX ? -1 : (int32_t)number;
    return true;
}

// Removes the last word and the blanks before it, and returns the word.
static inline struct text cut_last_word(struct text *text)
{
    const char *space = memrchr(text->start, ' ', text->size);
    size_t start = space == NULL ? 0 : (size_t)(space - text->start) + 1;
    struct text word = text_after(*text, start);
    *text = text_trim_end(text_first(*text, start));
    return word;
}

// "TID" or "PID/TID"
static bool parse_ids(struct text word, int32_t *pid, int32_t *tid)
{
    *pid = 0;
    if (!perf_take_id(&word, tid)) {
        return false;
    }
    if (text_take(&word, "/")) {
        *pid = *tid;
        return perf_take_id(&word, tid) && word.size == 0;
    }
    return word.size == 0;
}

static bool is_cpu(struct text word)
{
    int32_t cpu = 0;
    return word.size >= strlen("[000]") && text_take(&word, "[") &&
           (text_take(&word, "-001") || perf_take_id(&word, &cpu)) && text_equals(word, "]");
}

// "[NAME] [[PID/]TID] [[CPU]] ...". Works backwards, because the name may hold spaces and end in
// digits.
static void parse_thread(struct text columns, struct perf_prefix *prefix)
{
    struct text rest = columns;
    for (int passed = 0; passed <= OPTIONAL_WORDS; passed++) {
        struct text word = cut_last_word(&rest);
        if (parse_ids(word, &prefix->pid, &prefix->tid)) {
            prefix->name = rest;
            return;
        }
        columns = is_cpu(word) ? rest : columns;
    }
    prefix->name = columns;
    prefix->pid = 0;
    prefix->tid = UNKNOWN_TID;
}

// Returns how many decimals the time has, or 0, leaving `prefix` alone, if these aren't the
// columns.
static size_t parse_columns(struct text columns, struct perf_prefix *prefix)
{
    struct text word = cut_last_word(&columns);
    size_t decimals = word.size - text_find(word, ".") - 1;
    int64_t time = 0;
    if (!perf_take_time(&word, &time) || word.size > 0) {
        return 0;
    }
    struct perf_prefix found = {.time = time};
    parse_thread(columns, &found);
    // Without an id, only the time tells this from any other text.
    if (found.tid == UNKNOWN_TID && decimals != MICROSECOND_DIGITS &&
        decimals != NANOSECOND_DIGITS) {
        return 0;
    }
    *prefix = found;
    return decimals;
}

bool perf_parse_prefix(struct text line, struct perf_prefix *prefix)
{
    bool found = false;
    struct text rest = line;
    for (int colons = 0; colons < COLON_LIMIT && text_take_through(&rest, ":"); colons++) {
        size_t decimals = parse_columns(text_first(line, line.size - rest.size - 1), prefix);
        if (decimals > 0) {
            prefix->body = rest;
            found = true;
        }
        // perf prints six or nine decimals. Fewer may be part of the name, so look on.
        if (decimals >= MICROSECOND_DIGITS) {
            break;
        }
    }
    return found;
}

bool perf_is_address(struct text word)
{
    for (size_t index = 0; index < word.size; index++) {
        if (character_hex_value(word.start[index]) < 0) {
            return false;
        }
    }
    return word.size > 0;
}

// Judges a number by its width with padding, the next word's width, that word, and what follows.
static bool is_period(size_t width, size_t next_width, struct text next, struct text rest)
{
    if (next.size == 0) {
        return width < ADDRESS_WIDTH;
    }
    return perf_is_address(next) && (next_width >= ADDRESS_WIDTH ||
                                     (width < ADDRESS_WIDTH && !text_starts_with(rest, " (")));
}

struct perf_body perf_parse_body(struct text body)
{
    struct perf_body parsed = {.event = text_first(body, 0), .detail = body};
    struct text rest = text_trim_start(body);
    uint64_t period = 0;
    bool has_number =
        text_take_number(&rest, UINT64_MAX, &period) && (rest.size == 0 || rest.start[0] == ' ');
    struct text after_period = has_number ? rest : body;
    rest = text_trim_start(after_period);
    struct text word = text_first(rest, text_find(rest, " "));
    rest = text_after(rest, word.size);
    bool has_event = text_ends_with(word, ":");
    // With no event's name after it, the number may be an address instead.
    if (has_number && !has_event &&
        !is_period(body.size - after_period.size, after_period.size - rest.size, word, rest)) {
        return parsed;
    }
    parsed.period = has_number ? period : 0;
    parsed.detail = has_event ? rest : after_period;
    parsed.event = has_event ? text_first(word, word.size - 1) : parsed.event;
    return parsed;
}

size_t perf_find_address(struct text text, bool wants_last)
{
    size_t found = text.size;
    bool follows_ids = false; // "PID/TID" is padded on its right, which widens the period after it
    for (size_t end = 0; end < text.size;) {
        struct text rest = text_trim_start(text_after(text, end));
        struct text word = text_first(rest, text_find(rest, " "));
        size_t start = text.size - rest.size;
        if (start + word.size - end >= (size_t)ADDRESS_WIDTH + follows_ids && start > end &&
            perf_is_address(word)) {
            found = start;
            if (!wants_last) {
                break;
            }
        }
        end = start + word.size;
        follows_ids = !wants_last && text_contains(word, "/");
    }
    return found;
}

// Takes a number off the end if it is padded as a period is.
static void cut_period(struct text *columns)
{
    struct text rest = *columns;
    struct text word = cut_last_word(&rest);
    uint64_t period = 0;
    if (columns->size - rest.size >= PERIOD_WIDTH && text_take_number(&word, UINT64_MAX, &period) &&
        word.size == 0) {
        *columns = rest;
    }
}

// Where the event's name starts among the columns, or their size. A thread's name may have a word
// that ends in a colon, and so may a tracepoint's fields.
static size_t find_event(struct text columns)
{
    for (struct text rest = text_trim_start(columns); rest.size > 0;) {
        size_t start = columns.size - rest.size;
        struct text word = text_take_word(&rest);
        if (word.size < 2 || !text_ends_with(word, ":")) {
            continue;
        }
        if (rest.size == 0 || text_find(word, ":") < word.size - 1) {
            return start;
        }
    }
    return columns.size;
}

struct perf_prefix perf_parse_untimed(struct text line)
{
    line = text_trim_end(line);
    size_t end = text_find(line, "PERF_RECORD_");
    struct text columns = text_first(line, end);
    if (end == line.size) {
        end = perf_find_address(line, false);
        columns = text_trim_end(text_first(line, end));
        columns.size = find_event(columns);
        columns = text_trim_end(columns);
        cut_period(&columns);
    }
    struct perf_prefix prefix = {.time = PERF_NO_TIME, .body = text_after(line, columns.size)};
    parse_thread(text_trim(columns), &prefix);
    // A name that ends in a number would give an id that isn't padded.
    struct text thread = text_trim(columns);
    struct text after_name = text_after(thread, prefix.name.size);
    struct text id = text_trim_start(after_name);
    if (prefix.tid != UNKNOWN_TID && prefix.name.size > 0 &&
        after_name.size - id.size + text_find(id, " ") <= ID_WIDTH) {
        prefix = (struct perf_prefix){thread, 0, UNKNOWN_TID, PERF_NO_TIME, prefix.body};
    }
    return prefix;
}
