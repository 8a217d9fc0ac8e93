// What a profile's values say of how often a stack was seen, and for how long. Neither pprof nor
// OTLP states that, so it goes by the types' names and the period. In doubt it stays unknown.
#pragma once

#include "formats/format.h"

#define VALUE_TYPE_LIMIT 256
#define NO_COLUMN SIZE_MAX

struct measure {
    size_t count_column; // or NO_COLUMN
    size_t time_column;
    int64_t time_unit; // the nanoseconds in that column's unit
    int64_t period;    // in nanoseconds; 0 if it is no time, or can't be believed
    bool on_cpu;
    bool derives_time; // there is a count and a period of time, and no column of time
};

struct measure measure_find(const struct value_type *types, size_t count,
                            struct value_type period_type, int64_t period);

// Fills in the sample's count, duration and on_cpu, once `timed` is set. Gives the signed
// nanoseconds too. False if they don't fit 63 bits.
bool measure_apply(const struct measure *measure, const int64_t *values,
                   struct labelled_sample *sample, int64_t *nanoseconds);

// Whether a time is since the epoch, and not since boot or the profile's start.
bool time_is_wall_clock(int64_t time);

// Adds a type in a column of its own. If its name is taken it is "name:suffix", with a warning.
size_t measure_add_type(struct sample_stream *stream, struct value_type type, const char *suffix);
