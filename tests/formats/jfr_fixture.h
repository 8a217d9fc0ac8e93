// Writes small JFR files by hand.
#pragma once

#include "base/bytes.h"
#include "collect.h"

#define JFR_START INT64_C(1700000000000000001)
#define JFR_START_TICKS 5000

// The ids of the types that every written chunk has.
enum {
    TYPE_LONG = 10,
    TYPE_INT,
    TYPE_BOOLEAN,
    TYPE_FLOAT,
    TYPE_STRING,
    TYPE_SYMBOL,
    TYPE_CLASS,
    TYPE_METHOD,
    TYPE_FRAME_TYPE,
    TYPE_FRAME,
    TYPE_STACK,
    TYPE_THREAD,
    TYPE_STATE,
    TYPE_SETTING,
    TYPE_SAMPLE,
    TYPE_OWN, // the first of a test's own
};

// With this type a chunk is the JDK's, and without it another profiler's.
#define JDK_TYPE "jdk.NativeMethodSample startTime:long stackTrace:*jdk.types.StackTrace"

// The fields that most events start with.
#define EVENT_FIELDS                                                                               \
    " startTime:long eventThread:*java.lang.Thread stackTrace:*jdk.types.StackTrace"

// All zeroes is an empty file. The last three members go into the next chunk's header.
struct jfr_writer {
    byte_list file;
    byte_list chunk; // its events so far
    size_t last_checkpoint;
    int64_t start_offset; // from JFR_START
    uint64_t tick_rate;   // 0 for one a nanosecond
    bool is_unfinished;
};

// `layout` has a letter for each argument: 'n' an int, 'N' a uint64_t, 's' a string in UTF-8, and
// 'r' a struct text that is written as it is.
void write_event(struct jfr_writer *writer, int type, const char *layout, ...);

// A checkpoint with one pool of `count` constants, each a key and a value.
void write_pool(struct jfr_writer *writer, int type, int count, const char *layout, ...);

// Defines a stack of one method, at line 7, and all that it refers to, each under the same key.
void write_stack(struct jfr_writer *writer, uint64_t key, const char *class, const char *method);

// A jdk.ExecutionSample of thread 1.
void write_sample(struct jfr_writer *writer, int ticks, uint64_t stack, int state);
void write_setting(struct jfr_writer *writer, int ticks, int type, const char *name,
                   const char *value);

// Ends a chunk of one second, and returns the file so far. It has thread 1, and the states 0 to 2:
// default, runnable and sleeping. `types` has a line for each further type: its name, and then
// fields such as "size:long", with "*" before a pooled type and "[" before an array's.
struct text write_chunk(struct jfr_writer *writer, const char *types);

// Ends the chunk, reads the file, and frees the writer.
struct collected *collect_written(struct jfr_writer *writer, const char *types);
void writer_free(struct jfr_writer *writer);

// The sum of the type of that name.
int64_t total_of(const struct collected *collected, const char *type);
