// The state of reading `perf script` text. script.c tells what each line is, and reader.c makes
// records of them.
#pragma once

#include "formats/perf/script/frames.h"
#include "formats/perf/script/line.h"

#define PRINT_AGAIN "Print the recording again with `" PERF_SCRIPT_COMMAND " > perf.txt`"

// What the indented lines that come next belong to.
enum open_record {
    OPEN_NOTHING,
    OPEN_SAMPLE,
    OPEN_OTHER, // a record whose further lines are of no use
};

// A text that was met, and its string. Most records have the same names as one just before.
struct known_name {
    struct text text;
    uint32_t string;
    struct text base; // the rest is of an event
    bool is_traced;
    bool is_scheduling;
};

// A line that was a whole sample. Without times, most such lines come again.
struct known_line {
    struct perf_sample sample;
    uint32_t frame;
};

struct script_reader {
    const struct perf_source *source;
    const struct perf_sink *sink;
    struct error *error;
    struct line line;
    struct perf_header header;
    bool has_begun; // the sink has, with this header

    enum open_record open;
    struct perf_sample sample;
    bool is_traced;
    bool needs_frames;  // without any, it isn't a sample
    bool has_own_frame; // `stack` holds the frame on the sample's own line, which a chain replaces
    ARRAY(uint32_t) stack;

    struct perf_frames frames;
    struct known_name threads[64];
    struct known_name events[64];
    ARRAY(uint32_t) lone_stacks; // for each frame, the stack of it alone, or 0
    struct memo lines;           // gives the index in `known_lines`
    ARRAY(struct known_line) known_lines;
};

bool script_refuse(const struct script_reader *reader, const char *fault, const char *remedy);

// Ends the open record, and starts another.
bool script_open_record(struct script_reader *reader, const struct perf_prefix *prefix);

// Remembers the open sample by its line, and opens it again when that line comes again.
void script_remember_line(struct script_reader *reader);
bool script_recall_line(struct script_reader *reader);

bool script_add_frame(struct script_reader *reader, uint32_t frame);
void script_close_record(struct script_reader *reader);

bool script_end_recording(struct script_reader *reader);
void script_reader_free(struct script_reader *reader);
