#include "formats/corecast/schema.h"

#include "base/units.h"
#include "formats/corecast/callees.h"

// These bounds keep differences and sums from overflowing. The latest time is in the year 2116.
#define TIME -(INT64_C(1) << 60), (INT64_C(1) << 62)
#define COUNTER -1, (INT64_C(1) << 62)
#define PERIOD 0, HOUR
#define CPUS 0, (1 << 20)
#define FLAG 0, 1
#define SIGNED_32 INT32_MIN, INT32_MAX
#define UNSIGNED_32 0, UINT32_MAX
#define ANY_64 INT64_MIN, INT64_MAX

#define MEMBER(type, member)                                                                       \
#member, offsetof(struct type, member), sizeof(((struct type *)0)->member)
#define NUMBER(type, member, coding, ...)                                                          \
    {                                                                                              \
        MEMBER(type, member), coding, MEANS_NUMBER, __VA_ARGS__                                    \
    }
#define END(type, member)                                                                          \
    {                                                                                              \
        MEMBER(type, member), CODING_VARINT, MEANS_END, TIME                                       \
    }
#define REFERENCE(type, member, coding, meaning)                                                   \
    {                                                                                              \
        MEMBER(type, member), coding, meaning, 0, 0                                                \
    }
#define STRING(type, member) REFERENCE(type, member, CODING_FRESH, MEANS_STRING)

static const struct field TEXT[] = {
    {"byte", 0, sizeof(char), CODING_BYTE, MEANS_NUMBER, 0, UINT8_MAX},
};

static const struct field FRAMES[] = {
    STRING(frame, function),
    REFERENCE(frame, file, CODING_VARINT, MEANS_STRING),
    REFERENCE(frame, module, CODING_VARINT, MEANS_STRING),
    NUMBER(frame, line, CODING_VARINT, UNSIGNED_32),
    NUMBER(frame, inlined, CODING_VARINT, FLAG),
};

static const struct field CALLS[] = {
    {"frame", 0, sizeof(uint32_t), CODING_FRESH, MEANS_FRAME, 0, 0},
};

static const struct field STACKS[] = {
    NUMBER(stack_row, shared, CODING_VARINT, UNSIGNED_32),
    NUMBER(stack_row, added, CODING_VARINT, UNSIGNED_32),
};

static const struct field INSTANCE[] = {
    NUMBER(instance_row, number, CODING_VARINT, UNSIGNED_32),
    STRING(instance_row, host),
    NUMBER(instance_row, cpus, CODING_VARINT, CPUS),
    NUMBER(instance_row, wall_clock, CODING_VARINT, FLAG),
    NUMBER(instance_row, clock_offset, CODING_DELTA, TIME),
    NUMBER(instance_row, saw_launch, CODING_VARINT, FLAG),
    NUMBER(instance_row, sampled_by_cpu, CODING_VARINT, FLAG),
    NUMBER(instance_row, is_listed, CODING_VARINT, FLAG),
};

static const struct field STRETCHES[] = {
    NUMBER(interval, start, CODING_DELTA, TIME),
    END(interval, end),
};

static const struct field THREADS[] = {
    NUMBER(thread_row, thread.serial, CODING_DELTA, UNSIGNED_32),
    NUMBER(thread_row, thread.pid, CODING_DELTA, SIGNED_32),
    NUMBER(thread_row, thread.tid, CODING_DELTA, SIGNED_32),
    NUMBER(thread_row, thread.namespace_tid, CODING_DELTA, SIGNED_32),
    STRING(thread_row, thread.name),
    NUMBER(thread_row, piece, CODING_DELTA, UNSIGNED_32),
    NUMBER(thread_row, place, CODING_DELTA, UNSIGNED_32),
};

static const struct field SAMPLES[] = {
    NUMBER(sample, time, CODING_DELTA_PLANES, TIME),
    REFERENCE(sample, thread, CODING_VARINT, MEANS_THREAD),
    REFERENCE(sample, stack, CODING_PLANES, MEANS_STACK),
    NUMBER(sample, period, CODING_DELTA, PERIOD),
    NUMBER(sample, span_id, CODING_FIXED, ANY_64),
};

static const struct field EVENTS[] = {
    NUMBER(scheduler_event, time, CODING_DELTA_PLANES, TIME),
    NUMBER(scheduler_event, kind, CODING_VARINT, 0, EVENT_INTERRUPT_WAKE),
    REFERENCE(scheduler_event, thread, CODING_VARINT, MEANS_THREAD),
    REFERENCE(scheduler_event, other, CODING_VARINT, MEANS_THREAD_OR_NONE),
};

static const struct field LOSSES[] = {
    NUMBER(loss, time, CODING_DELTA, TIME),
    NUMBER(loss, count, CODING_VARINT, ANY_64),
};

static const struct field READINGS[] = {
    NUMBER(cpu_reading, time, CODING_DELTA_PLANES, TIME),
    NUMBER(cpu_reading, quota, CODING_DELTA, COUNTER),
    NUMBER(cpu_reading, period, CODING_DELTA, COUNTER),
    NUMBER(cpu_reading, cpus, CODING_DELTA, CPUS),
    NUMBER(cpu_reading, usage, CODING_DELTA_PLANES, COUNTER),
    NUMBER(cpu_reading, periods, CODING_DELTA, COUNTER),
    NUMBER(cpu_reading, throttled_periods, CODING_DELTA, COUNTER),
    NUMBER(cpu_reading, throttled_time, CODING_DELTA_PLANES, COUNTER),
};

static const struct field RESOURCES[] = {
    STRING(span_resource, service),
    STRING(span_resource, host),
    STRING(span_resource, instance),
    NUMBER(span_resource, pid, CODING_VARINT, SIGNED_32),
};

// The OTLP readers let any positive time through, and one such span must not end a recording.
static const struct field SPANS[] = {
    NUMBER(span, start, CODING_DELTA_PLANES, 0, INT64_MAX),
    {MEMBER(span, end), CODING_PLANES, MEANS_END, 0, INT64_MAX},
    NUMBER(span, trace_id[0], CODING_FIXED, ANY_64),
    NUMBER(span, trace_id[1], CODING_FIXED, ANY_64),
    NUMBER(span, id, CODING_FIXED, ANY_64),
    NUMBER(span, parent_id, CODING_FIXED, ANY_64),
    STRING(span, name),
    NUMBER(span, kind, CODING_VARINT, 0, SPAN_CONSUMER),
    REFERENCE(span, resource, CODING_VARINT, MEANS_RESOURCE),
    NUMBER(span, thread_id, CODING_VARINT, ANY_64),
};

static const struct field SOURCE[] = {
    NUMBER(source_row, continues, CODING_VARINT, FLAG),
    NUMBER(source_row, has_timeline, CODING_VARINT, FLAG),
    NUMBER(source_row, default_type, CODING_VARINT, 0, TABLE_TYPE_LIMIT - 1),
    NUMBER(source_row, wall_clock, CODING_VARINT, FLAG),
    NUMBER(source_row, has_start, CODING_VARINT, FLAG),
    NUMBER(source_row, watched.start, CODING_DELTA, ANY_64),
    NUMBER(source_row, watched.end, CODING_DELTA, ANY_64),
    NUMBER(source_row, length, CODING_VARINT, 0, INT64_MAX),
    STRING(source_row, host),
    NUMBER(source_row, cpus, CODING_VARINT, CPUS),
    NUMBER(source_row, requests, CODING_VARINT, ANY_64),
    STRING(source_row, blind_spot),
    NUMBER(source_row, origin, CODING_DELTA, ANY_64),
    NUMBER(source_row, tick, CODING_VARINT, ANY_64),
    NUMBER(source_row, period, CODING_VARINT, 0, INT64_MAX),
    NUMBER(source_row, millicores, CODING_VARINT, 0, INT32_MAX),
};

static const struct field TYPES[] = {
    STRING(type_row, name),
    STRING(type_row, unit),
    NUMBER(type_row, basis, CODING_VARINT, 0, BASIS_DURATION),
    NUMBER(type_row, factor, CODING_VARINT, ANY_64),
};

static const struct field LABELS[] = {
    STRING(label_row, key),
    NUMBER(label_row, is_number, CODING_VARINT, FLAG),
    STRING(label_row, text),
    NUMBER(label_row, number, CODING_VARINT, ANY_64),
};

static const struct field LABEL_SETS[] = {
    {"size", 0, sizeof(uint32_t), CODING_VARINT, MEANS_NUMBER, UNSIGNED_32},
};

static const struct field LINKS[] = {
    NUMBER(span_link, trace_id[0], CODING_FIXED, ANY_64),
    NUMBER(span_link, trace_id[1], CODING_FIXED, ANY_64),
    NUMBER(span_link, span_id, CODING_FIXED, ANY_64),
};

static const struct field ROWS[] = {
    NUMBER(table_row, timed, CODING_VARINT, FLAG),
    NUMBER(table_row, time, CODING_DELTA_PLANES, ANY_64),
    REFERENCE(table_row, stack, CODING_SHORTER_PLANES, MEANS_STACK),
    REFERENCE(table_row, labels, CODING_FRESH, MEANS_LABEL_SET),
    REFERENCE(table_row, link, CODING_SHORTER_PLANES, MEANS_LINK),
    NUMBER(table_row, count, CODING_PLANES, ANY_64),
    NUMBER(table_row, duration, CODING_SHORTER_PLANES, 0, INT64_MAX),
    NUMBER(table_row, on_cpu, CODING_VARINT, FLAG),
};

static const struct field VALUES[] = {
    {"value", 0, sizeof(int64_t), CODING_SHORTER_PLANES, MEANS_NUMBER, ANY_64},
};

static const struct field RECALLS[] = {
    {"place", 0, sizeof(uint8_t), CODING_BYTE, MEANS_NUMBER, 0, CALLEE_LIMIT},
};

#define FIELDS(fields) fields, COUNT_OF(fields)

const struct schema_table SCHEMA[TABLE_COUNT] = {
    [TABLE_TEXT] = {"text", sizeof(char), 4, FIELDS(TEXT)},
    [TABLE_FRAMES] = {"frames", sizeof(struct frame), 64, FIELDS(FRAMES)},
    [TABLE_CALLS] = {"calls", sizeof(uint32_t), 4, FIELDS(CALLS)},
    [TABLE_STACKS] = {"stacks", sizeof(struct stack_row), 64, FIELDS(STACKS)},
    [TABLE_INSTANCE] = {"instance", sizeof(struct instance_row), 64, FIELDS(INSTANCE)},
    [TABLE_STRETCHES] = {"stretches", sizeof(struct interval), 64, FIELDS(STRETCHES)},
    [TABLE_THREADS] = {"threads", sizeof(struct thread_row), 64, FIELDS(THREADS)},
    [TABLE_SAMPLES] = {"samples", sizeof(struct sample), 64, FIELDS(SAMPLES)},
    [TABLE_EVENTS] = {"events", sizeof(struct scheduler_event), 64, FIELDS(EVENTS)},
    [TABLE_LOSSES] = {"losses", sizeof(struct loss), 64, FIELDS(LOSSES)},
    [TABLE_READINGS] = {"readings", sizeof(struct cpu_reading), 64, FIELDS(READINGS)},
    [TABLE_RESOURCES] = {"resources", sizeof(struct span_resource), 64, FIELDS(RESOURCES)},
    [TABLE_SPANS] = {"spans", sizeof(struct span), 64, FIELDS(SPANS)},
    [TABLE_WARNINGS] = {"warnings", sizeof(char), 4, FIELDS(TEXT)},
    [TABLE_SOURCE] = {"source", sizeof(struct source_row), 64, FIELDS(SOURCE)},
    [TABLE_TYPES] = {"types", sizeof(struct type_row), 64, FIELDS(TYPES)},
    [TABLE_LABELS] = {"labels", sizeof(struct label_row), 64, FIELDS(LABELS)},
    [TABLE_LABEL_SETS] = {"label sets", sizeof(uint32_t), 64, FIELDS(LABEL_SETS)},
    [TABLE_LINKS] = {"links", sizeof(struct span_link), 64, FIELDS(LINKS)},
    [TABLE_ROWS] = {"rows", sizeof(struct table_row), 64, FIELDS(ROWS)},
    [TABLE_VALUES] = {"values", sizeof(int64_t), 16, FIELDS(VALUES)},
    [TABLE_RECALLS] = {"recalls", sizeof(uint8_t), 16, FIELDS(RECALLS)},
};
