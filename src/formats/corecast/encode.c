#include "formats/corecast/segment.h"

#include <inttypes.h>

#include "formats/corecast/callees.h"
#include "formats/corecast/listing.h"

// With fewer calls, too few of them repeat to repay another column.
#define FEWEST_RECALLED 2048

typedef ARRAY(uint32_t) id_list;

struct encoder {
    const struct segment *segment;
    const struct dictionary *dictionary;
    struct body *body;

    // For each of the dictionary's ids, the segment's own; 0 while it is unused.
    uint32_t *string_ids;
    uint32_t *frame_ids;
    uint32_t *stack_ids;

    uint32_t string_count;
    byte_list text;
    ARRAY(struct frame) frames;
    id_list calls;
    ARRAY(uint8_t) recalls;
    ARRAY(struct stack_row) stacks;
};

struct used_stack {
    const uint32_t *frames;
    size_t depth;
    uint32_t id;
};
typedef ARRAY(struct used_stack) used_stack_list;

static uint32_t use_string(struct encoder *encoder, uint32_t id)
{
    if (id != 0 && encoder->string_ids[id] == 0) {
        const char *string = dictionary_string(encoder->dictionary, id);
        if (encoder->text.count <= ENVELOPE_SIZE_LIMIT) {
            bytes_append(&encoder->text, string, strlen(string) + 1);
        }
        encoder->string_ids[id] = ++encoder->string_count;
    }
    return encoder->string_ids[id];
}

static uint32_t use_frame(struct encoder *encoder, uint32_t id)
{
    if (encoder->frame_ids[id] == 0) {
        ARRAY_PUSH(encoder->frames, *dictionary_frame(encoder->dictionary, id));
        encoder->frame_ids[id] = (uint32_t)encoder->frames.count;
    }
    return encoder->frame_ids[id];
}

static uint32_t frame_from_root(const struct used_stack *stack, size_t level)
{
    return stack->frames[stack->depth - 1 - level];
}

static size_t count_shared(const struct used_stack *a, const struct used_stack *b)
{
    size_t shared = 0;
    while (shared < a->depth && shared < b->depth &&
           frame_from_root(a, shared) == frame_from_root(b, shared)) {
        shared++;
    }
    return shared;
}

static int compare_stacks(const void *left, const void *right)
{
    const struct used_stack *a = left;
    const struct used_stack *b = right;
    size_t shared = count_shared(a, b);
    if (shared == a->depth || shared == b->depth) {
        return ORDER(a->depth, b->depth);
    }
    return ORDER(frame_from_root(a, shared), frame_from_root(b, shared));
}

static void use_stack(struct encoder *encoder, uint32_t id, used_stack_list *used)
{
    if (id != 0 && id < encoder->dictionary->stacks.entries.count && encoder->stack_ids[id] == 0) {
        struct used_stack stack = {.id = id};
        stack.frames = dictionary_stack(encoder->dictionary, id, &stack.depth);
        encoder->stack_ids[id] = NO_ID;
        ARRAY_PUSH(*used, stack);
    }
}

// Leaves only the calls that can't be recalled.
static void recall_calls(struct encoder *encoder)
{
    struct callees callees = {0};
    const uint32_t *frame = encoder->calls.items;
    encoder->calls.count = 0;
    ARRAY_EACH (stack, encoder->stacks) {
        callees_return(&callees, stack->shared);
        for (uint32_t added = 0; added < stack->added; added++, frame++) {
            uint8_t place = callees_find(&callees, *frame);
            ARRAY_PUSH(encoder->recalls, place);
            if (place > 0) {
                callees_recall(&callees, place);
            } else {
                callees_add(&callees, *frame);
                encoder->calls.items[encoder->calls.count++] = *frame;
            }
        }
    }
    callees_free(&callees);
}

// Sorted from the root, each stack differs from the one before only near its leaf.
static void gather_stacks(struct encoder *encoder)
{
    used_stack_list used = {0};
    struct rows samples = encoder->segment->tables[TABLE_SAMPLES];
    for (size_t row = 0; row < samples.count; row++) {
        use_stack(encoder, ((const struct sample *)samples.items)[row].stack, &used);
    }
    struct rows listed = encoder->segment->tables[TABLE_ROWS];
    for (size_t row = 0; row < listed.count; row++) {
        use_stack(encoder, ((const struct table_row *)listed.items)[row].stack, &used);
    }
    ARRAY_SORT(used, compare_stacks);
    ARRAY_EACH (stack, used) {
        size_t shared = stack == used.items ? 0 : count_shared(stack - 1, stack);
        for (size_t level = shared; level < stack->depth; level++) {
            ARRAY_PUSH(encoder->calls, frame_from_root(stack, level));
        }
        ARRAY_PUSH(encoder->stacks, (struct stack_row){shared, stack->depth - shared});
        encoder->stack_ids[stack->id] = (uint32_t)encoder->stacks.count;
        encoder->body->weight += stack->depth * SCHEMA_CALL_WEIGHT;
    }
    ARRAY_FREE(used);
}

// Turns the model's value into the one that is stored. Fails if it is out of range.
static bool store_value(struct encoder *encoder, const struct field *field, const char *row,
                        uint64_t *value)
{
    const struct dictionary *dictionary = encoder->dictionary;
    const struct rows *tables = encoder->segment->tables;
    uint64_t given = *value;
    switch (field->meaning) {
    case MEANS_NUMBER:
        return field_allows(field, row, given);
    case MEANS_END:
        *value -= field_get(field - 1, row);
        return field_allows(field, row, given);
    case MEANS_STRING:
        *value = given < dictionary->strings.entries.count ? use_string(encoder, given) : NO_ID;
        return *value != NO_ID;
    case MEANS_FRAME:
        *value = given < dictionary->frames.entries.count ? use_frame(encoder, given) : NO_ID;
        return *value != NO_ID;
    case MEANS_STACK:
        *value = given < dictionary->stacks.entries.count ? encoder->stack_ids[given] : NO_ID;
        return *value != NO_ID;
    case MEANS_THREAD:
        return given < tables[TABLE_THREADS].count;
    case MEANS_THREAD_OR_NONE:
        *value = given == NO_ID ? 0 : given + 1;
        return *value <= tables[TABLE_THREADS].count;
    case MEANS_LABEL_SET:
        return given <= tables[TABLE_LABEL_SETS].count;
    case MEANS_LINK:
        return given <= tables[TABLE_LINKS].count;
    case MEANS_RESOURCE:
        return given < tables[TABLE_RESOURCES].count;
    }
    return false;
}

// Of the timer whose ticks the field holds, or 0.
static uint64_t find_period(const struct segment *segment, const struct schema_table *table,
                            const struct field *field)
{
    const struct source_row *source = segment->tables[TABLE_SOURCE].items;
    bool is_time =
        table == &SCHEMA[TABLE_ROWS] && field->offset == offsetof(struct table_row, time);
    return is_time && source != NULL && source->tick == 1 ? (uint64_t)source->period : 0;
}

static bool encode_field(struct encoder *encoder, const struct schema_table *table, size_t place,
                         struct rows rows, uint64_t *values, struct error *error)
{
    const struct field *field = &table->fields[place];
    uint64_t any = 0;
    for (size_t index = 0; index < rows.count; index++) {
        const char *row = (const char *)rows.items + index * table->row_size;
        values[index] = field_get(field, row);
        if (!store_value(encoder, field, row, &values[index])) {
            return error_set(error, "", "%s.%s can't be %" PRId64, table->name, field->name,
                             (int64_t)field_get(field, row));
        }
        any |= values[index];
    }
    if (any != 0) {
        column_add(encoder->body, place + 1, field->coding,
                   find_period(encoder->segment, table, field), values, rows.count);
    }
    return true;
}

static bool encode_table(struct encoder *encoder, enum table_id id, struct rows rows,
                         struct error *error)
{
    if (rows.count == 0) {
        return true;
    }
    const struct schema_table *table = &SCHEMA[id];
    uint64_t *values = memory_resize(NULL, rows.count, sizeof *values);
    section_open(encoder->body, id + 1, true, rows.count);
    bool success = true;
    for (size_t place = 0; success && place < table->field_count; place++) {
        success = encode_field(encoder, table, place, rows, values, error);
    }
    section_close(encoder->body);
    encoder->body->weight += rows.count * table->row_weight;
    free(values);
    return success;
}

// As encode_table() would, but without eight bytes of memory for each one of the text.
static bool encode_text(struct encoder *encoder, struct error *error)
{
    struct text text = {encoder->text.items, encoder->text.count};
    if (text.size > ENVELOPE_SIZE_LIMIT) {
        return error_set(error, "", "a segment's names are over the limit of %zu MiB",
                         ENVELOPE_SIZE_LIMIT >> 20);
    }
    if (text.size > 0) {
        section_open(encoder->body, TABLE_TEXT + 1, true, text.size);
        column_add_bytes(encoder->body, 1, text);
        section_close(encoder->body);
        encoder->body->weight += text.size * SCHEMA[TABLE_TEXT].row_weight;
    }
    return true;
}

bool segment_encode(const struct segment *segment, const struct dictionary *dictionary,
                    struct body *body, struct error *error)
{
    struct encoder encoder = {
        .segment = segment,
        .dictionary = dictionary,
        .body = body,
        .string_ids = NEW(uint32_t, dictionary->strings.entries.count),
        .frame_ids = NEW(uint32_t, dictionary->frames.entries.count),
        .stack_ids = NEW(uint32_t, dictionary->stacks.entries.count),
    };
    // Encoding a table gathers what it refers to, so the text comes last.
    gather_stacks(&encoder);
    if (body->packs_hard && encoder.calls.count >= FEWEST_RECALLED) {
        recall_calls(&encoder);
    }
    bool success = encode_table(&encoder, TABLE_STACKS, ROWS_OF(encoder.stacks), error) &&
                   encode_table(&encoder, TABLE_RECALLS, ROWS_OF(encoder.recalls), error) &&
                   encode_table(&encoder, TABLE_CALLS, ROWS_OF(encoder.calls), error) &&
                   encode_table(&encoder, TABLE_FRAMES, ROWS_OF(encoder.frames), error);
    for (enum table_id id = TABLE_INSTANCE; success && id <= TABLE_VALUES; id++) {
        success = encode_table(&encoder, id, segment->tables[id], error);
    }
    success = success && encode_text(&encoder, error);
    body->weight += success ? listing_count_cells(segment) * SCHEMA_CALL_WEIGHT : 0;
    ARRAY_FREE(encoder.stacks);
    ARRAY_FREE(encoder.calls);
    ARRAY_FREE(encoder.recalls);
    ARRAY_FREE(encoder.frames);
    ARRAY_FREE(encoder.text);
    free(encoder.stack_ids);
    free(encoder.frame_ids);
    free(encoder.string_ids);
    return success;
}
