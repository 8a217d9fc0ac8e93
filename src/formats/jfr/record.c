#include "formats/jfr/record.h"

// NOLINTBEGIN(misc-no-recursion): JFR_NESTING_LIMIT bounds it.
static uint64_t read_value(const struct jfr_chunk *chunk, const struct jfr_type *type,
                           struct cursor *cursor, int depth);

static inline uint64_t read_item(const struct jfr_chunk *chunk, const struct jfr_field *field,
                                 struct cursor *cursor, int depth)
{
    if (field->is_pooled || field->type->kind == JFR_LONG) {
        return jfr_read_integer(cursor);
    }
    if (field->type->kind == JFR_INT) {
        return (uint64_t)(int64_t)(int32_t)jfr_read_integer(cursor);
    }
    return read_value(chunk, field->type, cursor, depth + 1);
}

// Stacks' frames go this way, and they are most of a large chunk.
static void pass_integers(struct cursor *cursor, uint64_t count)
{
    struct cursor local = *cursor; // so that it can stay in registers
    for (; count > 0 && local.rest.size > 0; count--) {
        jfr_read_integer(&local);
    }
    *cursor = local;
    if (count > 0) {
        cursor_fail(cursor);
    }
}

static inline uint64_t read_field(const struct jfr_chunk *chunk, const struct jfr_field *field,
                                  struct cursor *cursor, int depth)
{
    if (!field->is_array) {
        return read_item(chunk, field, cursor, depth);
    }
    size_t offset = jfr_offset(chunk, cursor);
    uint64_t left = jfr_read_count(cursor);
    if (!field->is_pooled && field->type->is_all_integers) {
        pass_integers(cursor, left * field->type->field_count);
        return offset;
    }
    for (; left > 0 && !cursor->failed; left--) {
        read_item(chunk, field, cursor, depth);
    }
    return offset;
}

// Every value takes a byte or more, and nesting is bounded, so the time follows the size.
static uint64_t read_value(const struct jfr_chunk *chunk, const struct jfr_type *type,
                           struct cursor *cursor, int depth)
{
    size_t offset = jfr_offset(chunk, cursor);
    uint64_t key = 0;
    switch (type->kind) {
    case JFR_BYTE:
        return cursor_read_big_endian(cursor, 1);
    case JFR_INT:
    case JFR_LONG:
        return jfr_read_integer(cursor);
    case JFR_FLOAT:
        return cursor_read_big_endian(cursor, sizeof(float));
    case JFR_DOUBLE:
        return cursor_read_big_endian(cursor, sizeof(double));
    case JFR_STRING:
        jfr_read_string(cursor, NULL, &key);
        return offset;
    default:
        break;
    }
    if (depth >= JFR_NESTING_LIMIT || (depth > 0 && type->field_count == 0)) {
        cursor_fail(cursor);
    }
    for (size_t index = 0; index < type->field_count && !cursor->failed; index++) {
        read_field(chunk, &type->fields[index], cursor, depth);
    }
    return offset;
}
// NOLINTEND(misc-no-recursion)

void jfr_pass_value(const struct jfr_chunk *chunk, const struct jfr_type *type,
                    struct cursor *cursor)
{
    read_value(chunk, type, cursor, 0);
}

void jfr_read_record(const struct jfr_chunk *chunk, const struct jfr_type *type,
                     struct cursor *cursor, struct jfr_record *record)
{
    record->type = type;
    record->offset = jfr_offset(chunk, cursor);
    for (size_t index = 0; index < type->field_count; index++) {
        const struct jfr_field *field = &type->fields[index];
        record->values[field->role] = read_field(chunk, field, cursor, 0);
    }
}

double jfr_real(const struct jfr_record *record, enum jfr_role role)
{
    const struct jfr_field *field = record->type->roles[role];
    if (field == NULL || field->is_pooled || field->type->kind != JFR_FLOAT) {
        return (double)jfr_number(record, role);
    }
    uint32_t bits = (uint32_t)record->values[role];
    float real = 0;
    memcpy(&real, &bits, sizeof real);
    return real;
}

// Counts bytes that are read or copied once more. False, with the chunk failed, past the limit.
static bool revisit(struct jfr_chunk *chunk, size_t offset, size_t size)
{
    chunk->bytes_revisited += size;
    if (chunk->bytes_revisited > (uint64_t)chunk->bytes.size * JFR_REVISIT_LIMIT) {
        jfr_chunk_fail(chunk, offset, "its names repeat far more often than in a real recording");
    }
    return chunk->fault == NULL;
}

// Finds the bytes of a string or a record.
static bool locate(struct jfr_chunk *chunk, const struct jfr_record *record, enum jfr_role role,
                   size_t *offset)
{
    const struct jfr_field *field = record->type->roles[role];
    if (field == NULL || chunk->fault != NULL ||
        (field->type->kind >= JFR_BYTE && field->type->kind < JFR_STRING)) {
        return false;
    }
    *offset = record->values[role];
    if (!field->is_pooled) {
        return true;
    }
    const struct jfr_constant *constant =
        jfr_find_constant(chunk, field->type, record->values[role]);
    *offset = constant != NULL ? constant->offset : 0;
    return constant != NULL;
}

bool jfr_follow(struct jfr_chunk *chunk, const struct jfr_record *record, enum jfr_role role,
                struct jfr_record *target)
{
    size_t offset = 0;
    if (!locate(chunk, record, role, &offset) ||
        record->type->roles[role]->type->kind == JFR_STRING) {
        return false;
    }
    struct cursor cursor = jfr_cursor_at(chunk, offset);
    jfr_read_record(chunk, record->type->roles[role]->type, &cursor, target);
    return revisit(chunk, offset, jfr_offset(chunk, &cursor) - offset);
}

static void add_string(struct jfr_chunk *chunk, const struct jfr_type *type, size_t offset,
                       byte_list *buffer)
{
    for (int depth = 0; depth < JFR_NESTING_LIMIT; depth++) {
        struct cursor cursor = jfr_cursor_at(chunk, offset);
        uint64_t key = 0;
        if (!jfr_read_string(&cursor, buffer, &key)) {
            revisit(chunk, offset, jfr_offset(chunk, &cursor) - offset);
            return;
        }
        const struct jfr_constant *constant = jfr_find_constant(chunk, type, key);
        if (constant == NULL) {
            return;
        }
        offset = constant->offset;
    }
    jfr_chunk_fail(chunk, offset, "a string refers to itself");
}

void jfr_add_text(struct jfr_chunk *chunk, const struct jfr_record *record, enum jfr_role role,
                  byte_list *buffer)
{
    struct jfr_record targets[2] = {0};
    for (int depth = 0; depth < JFR_NESTING_LIMIT; depth++) {
        const struct jfr_field *field = record->type->roles[role];
        size_t offset = 0;
        if (field != NULL && field->type->kind == JFR_STRING &&
            locate(chunk, record, role, &offset)) {
            add_string(chunk, field->type, offset, buffer);
            return;
        }
        if (!jfr_follow(chunk, record, role, &targets[depth % 2])) {
            return;
        }
        record = &targets[depth % 2];
        role = ROLE_NAME;
    }
    jfr_chunk_fail(chunk, record->offset, "a name refers to itself");
}

struct text jfr_text(struct jfr_chunk *chunk, const struct jfr_record *record, enum jfr_role role,
                     byte_list *buffer)
{
    buffer->count = 0;
    jfr_add_text(chunk, record, role, buffer);
    return bytes_text(*buffer);
}
