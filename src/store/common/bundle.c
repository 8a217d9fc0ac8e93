#include "store/common/bundle.h"

#include <math.h>

#include "formats/corecast/table_bytes.h"
#include "store/common/lineup.h"
#include "store/common/times.h"
#include "store/common/words.h"

#define PARTS_TAG 64
#define PART_COLUMNS (sizeof(struct part) / sizeof(int64_t))
#define TIMELINE_ROWS(part, table) ((part)->timeline_rows[(table)-TABLE_STRETCHES])

// Any reader can take a block's samples as one source, but would misread its timelines.
static void write_parts(const struct cargo *cargo, struct body *body)
{
    size_t count = cargo->part_count;
    uint64_t *values = NEW(uint64_t, count);
    section_open(body, PARTS_TAG, cargo->kind == KIND_SCHEDULE, count);
    for (size_t column = 0; column < PART_COLUMNS; column++) {
        uint64_t any = 0;
        for (size_t row = 0; row < count; row++) {
            memcpy(&values[row], (const char *)&cargo->parts[row] + column * sizeof *values,
                   sizeof *values);
            any |= values[row];
        }
        if (any != 0) {
            column_add(body, column + 1, CODING_SHORTER_PLANES, 0, values, count);
        }
    }
    section_close(body);
    body->weight += count * sizeof(struct part);
    free(values);
}

static bool write_timeline(const struct cargo *cargo, struct body *body, struct error *error)
{
    const struct timeline *timeline = cargo->timeline;
    size_t most = 0;
    for (size_t index = 0; index < cargo->part_count; index++) {
        most = MAXIMUM(most, (size_t)TIMELINE_ROWS(&cargo->parts[index], TABLE_THREADS));
    }
    struct rows threads = lineup_write(body, timeline, most);
    struct segment segment = {{
        [TABLE_INSTANCE] = {&(struct instance_row){.wall_clock = true}, 1},
        [TABLE_STRETCHES] = ROWS_OF(timeline->recorded),
        [TABLE_THREADS] = threads,
        [TABLE_SAMPLES] = ROWS_OF(timeline->samples),
        [TABLE_EVENTS] = ROWS_OF(timeline->events),
        [TABLE_LOSSES] = ROWS_OF(timeline->losses),
        [TABLE_READINGS] = ROWS_OF(timeline->readings),
    }};
    bool success = segment_encode(&segment, cargo->dictionary, body, error);
    free(threads.items);
    return success;
}

static bool write_rows(const struct cargo *cargo, struct body *body, struct error *error)
{
    if (cargo->kind == KIND_SCHEDULE) {
        return write_timeline(cargo, body, error);
    }
    if (cargo->kind != KIND_SPANS) {
        return cargo->spent != NULL ? body_take_table(body, cargo->spent, error)
                                    : body_add_table(body, cargo->table, error);
    }
    struct segment segment = {{
        [TABLE_RESOURCES] = ROWS_OF(cargo->spans->resources),
        [TABLE_SPANS] = ROWS_OF(cargo->spans->spans),
    }};
    return segment_encode(&segment, cargo->dictionary, body, error);
}

bool cargo_seal(const struct cargo *cargo, int level, byte_list *bytes, struct error *error)
{
    // A span's parent is another's id, and a single upload is soon merged or is small.
    struct body body = {.packs_hard = cargo->kind != KIND_SPANS && cargo->spent != NULL};
    struct error fault;
    write_parts(cargo, &body);
    bool success =
        write_rows(cargo, &body, &fault) ||
        error_set(error, "Check the upload for damage.", "it can't be stored: %s", fault.cause);
    if (success && !envelope_seal(&body, 0, true, level, bytes)) {
        error_set(error, "Send it in shorter pieces.", "its columns take more than %zu MiB",
                  ENVELOPE_SIZE_LIMIT >> 20);
        success = error_mark(error, ERROR_TOO_LARGE);
    }
    body_free(&body);
    return success;
}

// Eight values take as much memory as the rest of a row.
size_t cargo_row_weight(const struct sample_table *table)
{
    return 1 + table->columns.count / 8;
}

size_t cargo_rows(const struct cargo *cargo)
{
    const struct timeline *timeline = cargo->timeline;
    if (cargo->kind == KIND_SCHEDULE) {
        return cargo->part_count + timeline->threads.count + timeline->samples.count +
               timeline->events.count + timeline->losses.count + timeline->readings.count;
    }
    if (cargo->kind == KIND_SPANS) {
        return cargo->spans->spans.count;
    }
    return cargo->part_count + cargo->table->rows.count * cargo_row_weight(cargo->table);
}

void part_count_timeline(struct part *part, const struct timeline *timeline)
{
    TIMELINE_ROWS(part, TABLE_STRETCHES) = (int64_t)timeline->recorded.count;
    TIMELINE_ROWS(part, TABLE_THREADS) = (int64_t)timeline->threads.count;
    TIMELINE_ROWS(part, TABLE_SAMPLES) = (int64_t)timeline->samples.count;
    TIMELINE_ROWS(part, TABLE_EVENTS) = (int64_t)timeline->events.count;
    TIMELINE_ROWS(part, TABLE_LOSSES) = (int64_t)timeline->losses.count;
    TIMELINE_ROWS(part, TABLE_READINGS) = (int64_t)timeline->readings.count;
}

int64_t part_length_in(const struct part *part, struct interval range)
{
    __int128 length = part->span - part->gaps;
    if (!(part->flags & PART_SPREADS) || part->span == 0) {
        return interval_has(range, part->start) ? (int64_t)length : 0;
    }
    range = interval_clip(range, (struct interval){part->start, part->start + part->span});
    return (int64_t)(length * (range.end - part->start) / part->span -
                     length * (range.start - part->start) / part->span);
}

static enum segment_status read_parts_column(const struct column *column, part_list *parts)
{
    if (column->tag < 1 || column->tag > PART_COLUMNS || column->coding >= CODING_COUNT) {
        return column->required ? SEGMENT_TOO_NEW : SEGMENT_READ;
    }
    uint64_t *values = NEW(uint64_t, parts->count);
    bool success = column_decode(column, values, parts->count);
    for (size_t row = 0; success && row < parts->count; row++) {
        memcpy((char *)&parts->items[row] + (column->tag - 1) * sizeof *values, &values[row],
               sizeof *values);
    }
    free(values);
    return success ? SEGMENT_READ : SEGMENT_DAMAGED;
}

static enum segment_status read_parts(struct cursor *body, uint64_t allowance, part_list *parts)
{
    struct section section;
    if (!section_read(body, &section) || section.tag != PARTS_TAG ||
        section.rows > allowance / sizeof(struct part)) {
        return SEGMENT_DAMAGED;
    }
    *parts = (part_list){NEW(struct part, section.rows), section.rows, section.rows};
    struct cursor columns = {section.columns, false};
    enum segment_status status = SEGMENT_READ;
    for (struct column column; status == SEGMENT_READ && column_read(&columns, &column);) {
        status = read_parts_column(&column, parts);
    }
    return columns.failed ? SEGMENT_DAMAGED : status;
}

static bool take_rows(int64_t count, size_t *left)
{
    bool fits = count >= 0 && (size_t)count <= *left;
    *left -= fits ? (size_t)count : 0;
    return fits;
}

static bool parts_add_up(const struct bundle *bundle)
{
    struct segment left = bundle->segment;
    bool success = true;
    ARRAY_EACH (part, bundle->parts) {
        success = success && take_rows(part->rows, &left.tables[TABLE_ROWS].count);
        for (enum table_id id = TABLE_STRETCHES; id <= TABLE_READINGS; id++) {
            success = success && take_rows(TIMELINE_ROWS(part, id), &left.tables[id].count);
        }
    }
    return success && left.tables[TABLE_ROWS].count == 0;
}

// Within these bounds, no reader's arithmetic on a part overflows.
static bool part_is_in_range(const struct part *part)
{
    double share = 0;
    memcpy(&share, &part->unsampled_share, sizeof share);
    return part->start >= 0 && part->span >= 0 && part->span <= LATEST_TIME - part->start &&
           part->gaps <= part->span && part->gaps >= part->span - LATEST_TIME &&
           part->requests >= 0 && isfinite(share);
}

// The segment's reader has held them only to the threads of all the parts together.
static bool part_has_its_threads(const struct bundle *bundle, const struct part *part,
                                 struct part *passed)
{
    const struct sample *samples = bundle->segment.tables[TABLE_SAMPLES].items;
    const struct scheduler_event *events = bundle->segment.tables[TABLE_EVENTS].items;
    int64_t threads = TIMELINE_ROWS(part, TABLE_THREADS);
    bool success = true;
    for (int64_t row = 0; row < TIMELINE_ROWS(part, TABLE_SAMPLES); row++) {
        success &= samples[TIMELINE_ROWS(passed, TABLE_SAMPLES)++].thread < threads;
    }
    for (int64_t row = 0; row < TIMELINE_ROWS(part, TABLE_EVENTS); row++) {
        const struct scheduler_event *event = &events[TIMELINE_ROWS(passed, TABLE_EVENTS)++];
        success &= event->thread < threads && (event->other < threads || event->other == NO_ID);
    }
    return success;
}

static bool parts_are_sound(const struct bundle *bundle)
{
    struct part passed = {0};
    bool success = parts_add_up(bundle);
    ARRAY_EACH (part, bundle->parts) {
        success = success && part_is_in_range(part) && part_has_its_threads(bundle, part, &passed);
    }
    return success;
}

static enum segment_status read_body(struct bundle *bundle, struct text body, uint64_t allowance,
                                     struct dictionary *dictionary)
{
    struct cursor cursor = {body, false};
    struct error fault;
    enum segment_status status = read_parts(&cursor, allowance, &bundle->parts);
    struct section lineup = lineup_find(&cursor);
    if (status == SEGMENT_READ) {
        status = segment_decode(cursor.rest, &allowance, dictionary, &bundle->segment, &fault);
    }
    if (status == SEGMENT_READ) {
        status = lineup_apply(&lineup, allowance, &bundle->segment.tables[TABLE_THREADS]);
    }
    return status == SEGMENT_READ && !parts_are_sound(bundle) ? SEGMENT_DAMAGED : status;
}

enum segment_status bundle_open(struct bundle *bundle, struct text bytes,
                                struct dictionary *dictionary)
{
    *bundle = (struct bundle){0};
    struct envelope envelope;
    if (bytes.size < ENVELOPE_HEADER_SIZE ||
        envelope_read_header(text_first(bytes, ENVELOPE_HEADER_SIZE), &envelope) != NULL) {
        return SEGMENT_DAMAGED;
    }
    if (envelope.version > ENVELOPE_VERSION) {
        return SEGMENT_TOO_NEW;
    }
    byte_list body = {0};
    uint64_t allowance = (uint64_t)envelope.packed_size * ENVELOPE_EXPANSION_LIMIT;
    enum segment_status status =
        envelope_open(&envelope, text_after(bytes, ENVELOPE_HEADER_SIZE), &body) == NULL
            ? read_body(bundle, bytes_text(body), allowance, dictionary)
            : SEGMENT_DAMAGED;
    ARRAY_FREE(body);
    return status;
}

bool bundle_refuse_newer(const char *name, struct error *error)
{
    error_set(error, "Use a corecast as new as the one that wrote it.",
              "%s is of a newer format than this corecast reads", name);
    return error_mark(error, ERROR_UNAVAILABLE);
}

void bundle_free(struct bundle *bundle)
{
    segment_free(&bundle->segment);
    ARRAY_FREE(bundle->parts);
}

void bundle_take_timeline(const struct bundle *bundle, const struct part *part, struct part *passed,
                          struct timeline *timeline)
{
    // A thread is the first member of its row, and any other row is the model's own.
#define TAKE(array, table)                                                                         \
    for (int64_t taken = 0; taken < TIMELINE_ROWS(part, table); taken++) {                         \
        const char *rows = bundle->segment.tables[table].items;                                    \
        const char *row = rows + TIMELINE_ROWS(passed, table)++ * SCHEMA[table].row_size;          \
        ARRAY_PUSH(array, *(const __typeof__(*(array).items) *)row);                               \
    }
    TAKE(timeline->recorded, TABLE_STRETCHES)
    TAKE(timeline->threads, TABLE_THREADS)
    TAKE(timeline->samples, TABLE_SAMPLES)
    TAKE(timeline->events, TABLE_EVENTS)
    TAKE(timeline->losses, TABLE_LOSSES)
    TAKE(timeline->readings, TABLE_READINGS)
#undef TAKE
}
