// Which column holds which member of the model, and what it may hold. Writing and reading both
// follow this one table, so that nothing is written which would be refused.
// A tag, once released, keeps its meaning for ever.
#pragma once

#include "formats/corecast/columns.h"
#include "profile/profile.h"
#include "profile/sample_table.h"

// A section's tag is this plus 1. Each but the last refers only to those before it.
enum table_id {
    TABLE_TEXT,
    TABLE_FRAMES,
    TABLE_CALLS,
    TABLE_STACKS,
    TABLE_INSTANCE,
    TABLE_STRETCHES,
    TABLE_THREADS,
    TABLE_SAMPLES,
    TABLE_EVENTS,
    TABLE_LOSSES,
    TABLE_READINGS,
    TABLE_RESOURCES,
    TABLE_SPANS,
    TABLE_WARNINGS,
    // These hold the samples of any profile. listing.h says how.
    TABLE_SOURCE,
    TABLE_TYPES,
    TABLE_LABELS,
    TABLE_LABEL_SETS,
    TABLE_LINKS,
    TABLE_ROWS,
    TABLE_VALUES,
    TABLE_RECALLS, // part of the dictionary, like TABLE_CALLS. See callees.h
    TABLE_COUNT,
};

// The rows that the model has no struct for.
struct stack_row {
    uint32_t shared; // frames, from the root, that it has in common with the row before
    uint32_t added;  // the rest: so many rows of TABLE_RECALLS, or else of TABLE_CALLS
};

struct instance_row {
    int64_t clock_offset;
    uint32_t number;
    uint32_t host;
    int32_t cpus;
    bool wall_clock;
    bool saw_launch;
    bool sampled_by_cpu;
    bool is_listed; // a source has its samples too, with all their types and labels
};

struct thread_row {
    struct thread thread;
    uint32_t piece; // with `place`, stands in for a serial that is 0
    uint32_t place;
};

struct source_row {
    struct interval watched;
    int64_t length;
    uint64_t requests;
    int64_t origin; // a row's time is this, plus so many ticks
    uint64_t tick;
    int64_t period; // if it isn't 0, a row's duration is this times its count
    uint32_t default_type;
    uint32_t host;
    uint32_t blind_spot;
    int32_t cpus;
    int32_t millicores;
    bool wall_clock;
    bool has_start;
    bool continues;    // the source of the segment before
    bool has_timeline; // an instance has what a forecast needs of these samples
};

// Where a type's values are found.
enum basis {
    BASIS_VALUES,   // in TABLE_VALUES
    BASIS_COUNT,    // a row's count, times the factor
    BASIS_DURATION, // its duration
};

struct type_row {
    int64_t factor;
    uint32_t name;
    uint32_t unit;
    enum basis basis;
};

struct label_row {
    int64_t number;
    uint32_t key;
    uint32_t text;
    bool is_number;
};

enum meaning {
    MEANS_NUMBER,
    MEANS_END, // a time, stored as the distance from the field before
    MEANS_STRING,
    MEANS_FRAME,
    MEANS_STACK,
    MEANS_THREAD,
    MEANS_THREAD_OR_NONE, // stored plus 1, so that NO_ID is 0
    MEANS_RESOURCE,
    MEANS_LABEL_SET, // from 1, or 0 for none
    MEANS_LINK,      // the same
};

// A column's tag is its place among the table's fields, from 1.
struct field {
    const char *name;
    size_t offset;
    size_t size;
    enum coding coding;
    enum meaning meaning;
    int64_t low; // the bounds of a number or an end
    int64_t high;
};

struct schema_table {
    const char *name;
    size_t row_size;
    // What a row counts for against ENVELOPE_EXPANSION_LIMIT. Unlike the size, it never changes.
    size_t row_weight;
    const struct field *fields;
    size_t field_count;
};

// What each frame of each stack counts for, and each label and value of each row.
#define SCHEMA_CALL_WEIGHT 4

extern const struct schema_table SCHEMA[TABLE_COUNT];

// A signed member is extended to 64 bits.
static inline uint64_t field_get(const struct field *field, const char *row)
{
    const void *member = row + field->offset;
    if (field->size == sizeof(uint64_t)) {
        return *(const uint64_t *)member;
    }
    if (field->size == sizeof(uint8_t)) {
        return *(const uint8_t *)member;
    }
    return field->low < 0 ? (uint64_t) * (const int32_t *)member : *(const uint32_t *)member;
}

static inline void field_set(const struct field *field, char *row, uint64_t value)
{
    void *member = row + field->offset;
    if (field->size == sizeof(uint64_t)) {
        *(uint64_t *)member = value;
    } else if (field->size == sizeof(uint8_t)) {
        *(uint8_t *)member = (uint8_t)value;
    } else {
        *(uint32_t *)member = (uint32_t)value;
    }
}

// For a number or an end. The fields before this one must be in the row already.
static inline bool field_allows(const struct field *field, const char *row, uint64_t value)
{
    int64_t low = field->meaning == MEANS_END ? (int64_t)field_get(field - 1, row) : field->low;
    return (int64_t)value >= low && (int64_t)value <= field->high;
}
