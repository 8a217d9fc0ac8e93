// The grammar of the lines that start records in `perf script` text. What is parsed points into the
// line. `-F` can leave out any column, and only their padding tells some of them apart.
#pragma once

#include "formats/perf/records.h"

// The columns that a record starts with: "[NAME] [[PID/]TID] [[CPU]] [TIME:] BODY".
struct perf_prefix {
    struct text name;
    int32_t pid;      // 0 when not printed
    int32_t tid;      // or UNKNOWN_TID
    int64_t time;     // or PERF_NO_TIME
    struct text body; // with its padding
};

// The body of a sample or a tracepoint: "[PERIOD] [EVENT:] [DETAIL]".
struct perf_body {
    uint64_t period;
    struct text event;
    struct text detail; // a frame, or a tracepoint's fields; with its padding
};

// "12.5" as nanoseconds, without passing through a double.
bool perf_take_time(struct text *text, int64_t *time);

// A process or thread id, which may be -1.
bool perf_take_id(struct text *text, int32_t *id);

bool perf_is_address(struct text word);

// The offset of the first or the last word that is padded as an address is, or the text's size.
size_t perf_find_address(struct text text, bool wants_last);

// Takes a trimmed line. False unless it has a time.
bool perf_parse_prefix(struct text line, struct perf_prefix *prefix);

// Takes a line with its padding. Any text can be read as a thread's name, so this never fails.
struct perf_prefix perf_parse_untimed(struct text line);

struct perf_body perf_parse_body(struct text body);
