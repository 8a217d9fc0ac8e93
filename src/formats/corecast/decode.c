#include "formats/corecast/segment.h"

#include <inttypes.h>

#include "formats/corecast/callees.h"
#include "formats/corecast/listing.h"

#define FIELD_LIMIT 16

typedef ARRAY(uint32_t) id_list;

struct decoder {
    struct dictionary *dictionary;
    struct segment *segment;
    struct error *error;
    uint64_t allowance;
    bool too_new;
    struct section sections[TABLE_COUNT]; // all zeroes where there is none

    // For each of the segment's ids, the dictionary's.
    id_list strings;
    id_list frames;
    id_list stacks;
};

static bool spend(struct decoder *decoder, uint64_t count, uint64_t weight)
{
    if (count > decoder->allowance / weight) {
        error_set(decoder->error, "", "the segment claims more rows than its size allows");
        return error_mark(decoder->error, ERROR_TOO_LARGE);
    }
    decoder->allowance -= count * weight;
    return true;
}

static bool find_sections(struct decoder *decoder, struct text body)
{
    struct cursor cursor = {body, false};
    struct section section;
    while (section_read(&cursor, &section)) {
        if (section.tag == 0 || section.tag > TABLE_COUNT) {
            if (!section.required) {
                continue;
            }
            decoder->too_new = true;
            return error_set(decoder->error, "", "section %" PRIu64, section.tag);
        }
        const struct schema_table *table = &SCHEMA[section.tag - 1];
        if (decoder->sections[section.tag - 1].tag != 0) {
            return error_set(decoder->error, "", "the segment has its %s twice", table->name);
        }
        if (!spend(decoder, section.rows, table->row_weight)) {
            return false;
        }
        decoder->sections[section.tag - 1] = section;
    }
    return !cursor.failed || error_set(decoder->error, "", "a section of the segment ends early");
}

static bool find_columns(struct decoder *decoder, enum table_id id, struct column *columns)
{
    const struct schema_table *table = &SCHEMA[id];
    struct cursor cursor = {decoder->sections[id].columns, false};
    struct column column;
    while (column_read(&cursor, &column)) {
        if (column.tag == 0 || column.tag > table->field_count || column.coding >= CODING_COUNT) {
            if (!column.required) {
                continue;
            }
            decoder->too_new = true;
            return error_set(decoder->error, "", "column %" PRIu64 " of %s in coding %" PRIu64,
                             column.tag, table->name, column.coding);
        }
        if (columns[column.tag - 1].tag != 0) {
            return error_set(decoder->error, "", "the segment has %s.%s twice", table->name,
                             table->fields[column.tag - 1].name);
        }
        columns[column.tag - 1] = column;
    }
    return true;
}

static bool look_up(const id_list *ids, uint64_t index, uint64_t *value)
{
    if (index >= ids->count) {
        return false;
    }
    *value = ids->items[index];
    return true;
}

// Turns the stored value into the model's. Fails if it is out of range.
static bool load_value(const struct decoder *decoder, const struct field *field, const char *row,
                       uint64_t *value)
{
    const struct rows *tables = decoder->segment->tables;
    uint64_t stored = *value;
    switch (field->meaning) {
    case MEANS_NUMBER:
        return field_allows(field, row, stored);
    case MEANS_END:
        *value += field_get(field - 1, row);
        return field_allows(field, row, *value);
    case MEANS_STRING:
        return look_up(&decoder->strings, stored, value);
    case MEANS_FRAME:
        return look_up(&decoder->frames, stored - 1, value);
    case MEANS_STACK:
        return look_up(&decoder->stacks, stored, value);
    case MEANS_THREAD:
        return stored < tables[TABLE_THREADS].count;
    case MEANS_THREAD_OR_NONE:
        *value = stored == 0 ? NO_ID : stored - 1;
        return stored <= tables[TABLE_THREADS].count;
    case MEANS_LABEL_SET:
        return stored <= tables[TABLE_LABEL_SETS].count;
    case MEANS_LINK:
        return stored <= tables[TABLE_LINKS].count;
    case MEANS_RESOURCE:
        return stored < tables[TABLE_RESOURCES].count;
    }
    return false;
}

// Rows start as zeroes, so such a field needs no work if its column is absent.
static bool keeps_zero(const struct field *field)
{
    return field->meaning == MEANS_LABEL_SET || field->meaning == MEANS_LINK ||
           (field->meaning == MEANS_NUMBER && field->low <= 0 && field->high >= 0);
}

static bool decode_field(struct decoder *decoder, enum table_id id, const struct field *field,
                         const struct column *column, uint64_t *values)
{
    const struct schema_table *table = &SCHEMA[id];
    struct rows rows = decoder->segment->tables[id];
    if (column->tag == 0 && keeps_zero(field)) {
        return true;
    }
    if (column->tag == 0) {
        memset(values, 0, rows.count * sizeof *values);
    } else if (!column_decode(column, values, rows.count)) {
        return error_set(decoder->error, "", "%s.%s doesn't have %zu values", table->name,
                         field->name, rows.count);
    }
    // Copies, which no store to a row can change, so the loop needn't load them again.
    const struct field own = *field;
    const size_t row_size = table->row_size;
    for (size_t index = 0; index < rows.count; index++) {
        char *row = (char *)rows.items + index * row_size;
        if (own.meaning == MEANS_NUMBER ? !field_allows(&own, row, values[index])
                                        : !load_value(decoder, field, row, &values[index])) {
            return error_set(decoder->error, "", "%s.%s is out of range in row %zu", table->name,
                             field->name, index);
        }
        field_set(&own, row, values[index]);
    }
    return true;
}

static bool decode_fields(struct decoder *decoder, enum table_id id, const struct column *columns)
{
    const struct schema_table *table = &SCHEMA[id];
    struct rows rows = decoder->segment->tables[id];
    // Text is most of many segments, and is stored as it is.
    if (id == TABLE_TEXT && columns->coding == CODING_BYTE && columns->bytes.size == rows.count) {
        memcpy(rows.items, columns->bytes.start, rows.count);
        return true;
    }
    uint64_t *values = memory_resize(NULL, rows.count, sizeof *values);
    bool success = true;
    for (size_t place = 0; success && place < table->field_count; place++) {
        success = decode_field(decoder, id, &table->fields[place], &columns[place], values);
    }
    free(values);
    return success;
}

static bool decode_table(struct decoder *decoder, enum table_id id)
{
    const struct schema_table *table = &SCHEMA[id];
    size_t count = decoder->sections[id].rows;
    if (count == 0) {
        return true;
    }
    struct column columns[FIELD_LIMIT] = {0};
    decoder->segment->tables[id] = (struct rows){memory_new(count, table->row_size), count};
    bool success = find_columns(decoder, id, columns) && decode_fields(decoder, id, columns);
    const char *text = decoder->segment->tables[id].items;
    if (success && (id == TABLE_TEXT || id == TABLE_WARNINGS) && text[count - 1] != '\0') {
        return error_set(decoder->error, "", "the last string of the %s has no end", table->name);
    }
    return success;
}

static bool add_strings(struct decoder *decoder)
{
    struct rows rows = decoder->segment->tables[TABLE_TEXT];
    const char *text = rows.items;
    ARRAY_PUSH(decoder->strings, 0);
    for (size_t offset = 0; offset < rows.count;) {
        size_t size = strlen(text + offset);
        ARRAY_PUSH(decoder->strings,
                   dictionary_add_string(decoder->dictionary, text + offset, size));
        offset += size + 1;
    }
    return true;
}

static bool add_frames(struct decoder *decoder)
{
    struct rows rows = decoder->segment->tables[TABLE_FRAMES];
    const struct frame *frames = rows.items;
    ARRAY_RESERVE(decoder->frames, rows.count);
    for (size_t row = 0; row < rows.count; row++) {
        ARRAY_PUSH(decoder->frames, dictionary_add_frame(decoder->dictionary, &frames[row]));
    }
    return true;
}

// The frames that the stacks add, in turn.
struct call_reader {
    struct rows calls;
    struct rows recalls;
    size_t next_call;
    size_t next_recall;
    struct callees callees;
};

// NO_ID if there is none.
static uint32_t read_call(struct call_reader *reader)
{
    bool has_recalls = reader->recalls.count > 0;
    uint8_t place =
        has_recalls ? ((const uint8_t *)reader->recalls.items)[reader->next_recall++] : 0;
    if (place > 0) {
        return callees_recall(&reader->callees, place);
    }
    if (reader->next_call == reader->calls.count) {
        return NO_ID;
    }
    uint32_t frame = ((const uint32_t *)reader->calls.items)[reader->next_call++];
    if (has_recalls) {
        callees_add(&reader->callees, frame);
    }
    return frame;
}

static bool add_stacks(struct decoder *decoder)
{
    const struct rows *tables = decoder->segment->tables;
    struct rows rows = tables[TABLE_STACKS];
    struct call_reader reader = {.calls = tables[TABLE_CALLS], .recalls = tables[TABLE_RECALLS]};
    size_t count = reader.recalls.count > 0 ? reader.recalls.count : reader.calls.count;
    // No stack is deeper than all the calls together. It grows down from the end, leaf first.
    uint32_t *room = NEW(uint32_t, count);
    size_t depth = 0;
    size_t left = count;
    bool success = true;
    ARRAY_RESERVE(decoder->stacks, rows.count + 1);
    ARRAY_PUSH(decoder->stacks, 0);
    for (size_t row = 0; success && row < rows.count; row++) {
        struct stack_row stack = ((const struct stack_row *)rows.items)[row];
        success = stack.shared <= depth && stack.added <= left;
        if (success && reader.recalls.count > 0) {
            callees_return(&reader.callees, stack.shared);
        }
        for (depth = stack.shared; success && depth < (size_t)stack.shared + stack.added; depth++) {
            room[count - 1 - depth] = read_call(&reader);
            success = room[count - 1 - depth] != NO_ID;
        }
        if (!success) {
            error_set(decoder->error, "", "stack %zu has frames that aren't there", row);
            break;
        }
        left -= stack.added;
        success = spend(decoder, depth, SCHEMA_CALL_WEIGHT);
        ARRAY_PUSH(decoder->stacks,
                   dictionary_add_stack(decoder->dictionary, room + count - depth, depth));
    }
    callees_free(&reader.callees);
    free(room);
    return success;
}

static bool check_instance(struct decoder *decoder)
{
    size_t instances = decoder->sections[TABLE_INSTANCE].rows;
    bool good = instances <= 1;
    for (enum table_id id = TABLE_STRETCHES; id <= TABLE_READINGS; id++) {
        good = good && (instances == 1 || decoder->sections[id].rows == 0);
    }
    return good || error_set(decoder->error, "", "the segment's timeline isn't of one instance");
}

enum segment_status segment_decode(struct text body, uint64_t *allowance,
                                   struct dictionary *dictionary, struct segment *segment,
                                   struct error *error)
{
    *segment = (struct segment){0};
    struct decoder decoder = {
        .dictionary = dictionary, .segment = segment, .error = error, .allowance = *allowance};
    bool success = find_sections(&decoder, body) && check_instance(&decoder) &&
                   decode_table(&decoder, TABLE_TEXT) && add_strings(&decoder) &&
                   decode_table(&decoder, TABLE_FRAMES) && add_frames(&decoder) &&
                   decode_table(&decoder, TABLE_CALLS) && decode_table(&decoder, TABLE_RECALLS) &&
                   decode_table(&decoder, TABLE_STACKS) && add_stacks(&decoder);
    for (enum table_id id = TABLE_INSTANCE; success && id <= TABLE_VALUES; id++) {
        success = decode_table(&decoder, id);
    }
    success = success && listing_check(segment, error) &&
              spend(&decoder, listing_count_cells(segment), SCHEMA_CALL_WEIGHT);
    *allowance = decoder.allowance;
    ARRAY_FREE(decoder.stacks);
    ARRAY_FREE(decoder.frames);
    ARRAY_FREE(decoder.strings);
    if (success) {
        return SEGMENT_READ;
    }
    return decoder.too_new ? SEGMENT_TOO_NEW : SEGMENT_DAMAGED;
}

void segment_free(struct segment *segment)
{
    for (enum table_id id = 0; id < TABLE_COUNT; id++) {
        free(segment->tables[id].items);
    }
    *segment = (struct segment){0};
}
