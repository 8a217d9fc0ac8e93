// Reads the file that `perf record` writes, in its own layout or in the one for pipes.
//
// reader.c finds the records and unpacks them, features.c takes what the file says of itself, and
// records.c follows the kernel's records once ordering.c has put them in time order.
#pragma once

#include <zstd.h>

#include "base/bytes.h"
#include "formats/perf/data/code.h"
#include "formats/perf/data/ordering.h"
#include "formats/perf/tids.h"

bool perf_data_detect(struct text head);
perf_reader perf_data_read;

// A section of the file, or what follows a record, that is read whole.
#define SECTION_LIMIT_MIB 64

#define TOO_MANY_EVENTS "it passes the limit of 16,384 events or 4,194,304 counters"

struct data_reader {
    const struct perf_source *source;
    const struct perf_sink *sink;
    struct error *error;
    struct perf_header header;
    bool has_begun; // the sink has
    bool has_hardware_trace;
    uint64_t lost;         // as told where it happened
    uint64_t lost_samples; // as counted in all, which may be more

    struct data_events events;
    struct data_code code;
    struct data_ordering ordering;

    struct tid_index tids; // gives the index in `names`
    ARRAY(uint32_t) names; // string ids

    ZSTD_DStream *zstd;
    byte_list unpacked; // the start of a record whose rest is in the next compressed one
    uint64_t packed_bytes;
    uint64_t unpacked_bytes;
};

// Fills the error, and returns false.
bool data_refuse(const struct data_reader *reader, uint64_t offset, const char *fault);

// Reads the header of a file in its own layout, and all that it points to but the records. Gives
// where those are.
bool data_read_head(struct data_reader *reader, uint64_t *start, uint64_t *size);

bool data_wants_feature(uint64_t feature);
bool data_read_feature(struct data_reader *reader, uint64_t feature, struct text bytes,
                       uint64_t offset);
bool data_read_tracing(struct data_reader *reader, struct text bytes, uint64_t offset);

// Takes a record that perf itself wrote, and passes over those of no use.
bool data_read_description(struct data_reader *reader, const struct data_record *record);

// Tells the sink of the header, unless that is done.
bool data_begin(struct data_reader *reader);

// Takes a record of the kernel in its turn. `context` is the reader.
bool data_follow_record(void *context, const struct data_record *record);
