// Decodes events and constants by their types, and follows the references between them.
#pragma once

#include "formats/jfr/chunk.h"

// Following references may read a chunk this many times over.
#define JFR_REVISIT_LIMIT 32

static inline size_t jfr_offset(const struct jfr_chunk *chunk, const struct cursor *cursor)
{
    return cursor->rest.start - chunk->bytes.start;
}

static inline struct cursor jfr_cursor_at(const struct jfr_chunk *chunk, size_t offset)
{
    return (struct cursor){.rest = text_after(chunk->bytes, offset)};
}

static inline bool jfr_has(const struct jfr_record *record, enum jfr_role role)
{
    return record->type->roles[role] != NULL;
}

// Whether the record has the field, and it is an integer.
static inline bool jfr_has_number(const struct jfr_record *record, enum jfr_role role)
{
    const struct jfr_field *field = record->type->roles[role];
    return field != NULL && !field->is_pooled && field->type->kind >= JFR_BYTE &&
           field->type->kind <= JFR_LONG;
}

// These give 0 for a field that is missing, or of another type.
static inline int64_t jfr_number(const struct jfr_record *record, enum jfr_role role)
{
    return jfr_has_number(record, role) ? (int64_t)record->values[role] : 0;
}
double jfr_real(const struct jfr_record *record, enum jfr_role role);

// Damage fails the cursor.
void jfr_read_record(const struct jfr_chunk *chunk, const struct jfr_type *type,
                     struct cursor *cursor, struct jfr_record *record);
void jfr_pass_value(const struct jfr_chunk *chunk, const struct jfr_type *type,
                    struct cursor *cursor);

// Reads the record that a field holds or refers to. False if there is none.
bool jfr_follow(struct jfr_chunk *chunk, const struct jfr_record *record, enum jfr_role role,
                struct jfr_record *target);

// Adds a field's text to `buffer`: a string, or the name of what the field refers to.
void jfr_add_text(struct jfr_chunk *chunk, const struct jfr_record *record, enum jfr_role role,
                  byte_list *buffer);

// The same, in place of what `buffer` had.
struct text jfr_text(struct jfr_chunk *chunk, const struct jfr_record *record, enum jfr_role role,
                     byte_list *buffer);
