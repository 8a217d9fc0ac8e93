// A segment's body is tagged sections of tagged columns of 64-bit integers. This is their wire
// form; schema.h says what they mean.
#pragma once

#include "base/cursor.h"
#include "formats/corecast/envelope.h"

enum coding {
    CODING_VARINT = 0,
    CODING_DELTA = 1, // the zigzag varint of the step from the row before
    CODING_FIXED = 2, // 8 bytes, for random ids
    CODING_BYTE = 3,
    CODING_FRESH = 4,  // for ids in order of first use: 0 is the next new one, else the id plus 1
    CODING_PLANES = 5, // these two are VARINT and DELTA as planes.h lays them out
    CODING_DELTA_PLANES = 6,
    CODING_CONSTANT = 7, // one varint for all the rows
    CODING_SCALED = 8,   // a varint that divides every value, then the quotients as DELTA_PLANES
    CODING_RANKS = 9,    // see ranks.h
    CODING_TICKS = 10,   // see ticks.h
    CODING_COUNT,
    CODING_SHORTER_PLANES, // only asks column_add() for whichever of 5 and 6 is shorter
};

struct section {
    uint64_t tag;
    bool required; // a reader that doesn't know the tag must refuse the file
    uint64_t rows;
    struct text columns;
};

struct column {
    uint64_t tag;
    bool required;
    uint64_t coding;
    struct text bytes;
};

// A section is its columns, then a call of section_close(). Writing uses up the values.
void section_open(struct body *body, uint64_t tag, bool required, size_t rows);
// In the coding that is `usual` for their kind, or a better one for these values. If they are the
// times of a timer's ticks, `period` is its period, and otherwise 0.
void column_add(struct body *body, uint64_t tag, enum coding usual, uint64_t period,
                uint64_t *values, size_t rows);
// A row for each byte, in CODING_BYTE.
void column_add_bytes(struct body *body, uint64_t tag, struct text bytes);
// In just this coding, which is one of those before CODING_RANKS.
void column_write(struct body *body, uint64_t tag, bool required, enum coding coding,
                  uint64_t *values, size_t rows);
void section_close(struct body *body);

// False at the end, and for what is malformed, which also fails the cursor.
bool section_read(struct cursor *body, struct section *section);
bool column_read(struct cursor *columns, struct column *column);

// Fails unless the column holds exactly `rows` values. Its coding must be a known one.
bool column_decode(const struct column *column, uint64_t *values, size_t rows);
