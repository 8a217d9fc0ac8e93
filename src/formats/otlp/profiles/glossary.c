#include "formats/otlp/profiles/glossary.h"

#include <stdio.h>

#include "formats/otlp/profiles/schema.h"

static const struct table_schema SCHEMA = {
    .strings = OTLP_DICTIONARY_STRING,
    .mappings = OTLP_DICTIONARY_MAPPING,
    .functions = OTLP_DICTIONARY_FUNCTION,
    .locations = OTLP_DICTIONARY_LOCATION,
    .mapping_file = OTLP_MAPPING_FILE,
    .function_name = OTLP_FUNCTION_NAME,
    .location_mapping = OTLP_LOCATION_MAPPING,
    .location_line = OTLP_LOCATION_LINE,
};

static uint32_t double_add(struct dictionary *dictionary, uint64_t bits)
{
    double real = 0;
    memcpy(&real, &bits, sizeof real);
    char text[32];
    snprintf(text, sizeof text, "%.15g", real);
    return dictionary_add_text(dictionary, text);
}

static bool read_value(const struct tables *tables, struct text bytes, struct label *label,
                       bool *has_value)
{
    struct cursor message = {.rest = bytes};
    struct protobuf_field field;
    while (protobuf_read_field(&message, &field)) {
        switch (field.tag) {
        case OTLP_BYTES(OTLP_VALUE_STRING):
            label->text = dictionary_add_view(tables->dictionary, field.bytes);
            break;
        case OTLP_VARINT(OTLP_VALUE_STRING_INDEX):
            if (!tables_find_string(tables, bytes, field.value, &label->text)) {
                return false;
            }
            break;
        case OTLP_VARINT(OTLP_VALUE_BOOLEAN):
            label->text =
                dictionary_add_text(tables->dictionary, field.value != 0 ? "true" : "false");
            break;
        case OTLP_VARINT(OTLP_VALUE_INTEGER):
            label->text = NO_ID;
            label->number = (int64_t)field.value;
            break;
        case PROTOBUF_TAG(OTLP_VALUE_DOUBLE, PROTOBUF_FIXED64):
            label->text = double_add(tables->dictionary, field.value);
            break;
        default:
            continue;
        }
        *has_value = true;
    }
    return !message.failed || origin_refuse_malformed(tables->origin, bytes, "an attribute");
}

bool glossary_read_attribute(const struct glossary *glossary, struct text bytes, bool of_resource,
                             struct label *label)
{
    const struct tables *tables = &glossary->tables;
    uint32_t index_tag = OTLP_VARINT(of_resource ? OTLP_ATTRIBUTE_KEY_INDEX : OTLP_ATTRIBUTE_KEY);
    *label = (struct label){0};
    struct cursor message = {.rest = bytes};
    struct protobuf_field field;
    bool has_value = false;
    bool success = true;
    while (success && protobuf_read_field(&message, &field)) {
        if (field.tag == OTLP_BYTES(OTLP_ATTRIBUTE_KEY) && field.bytes.size > 0) {
            label->key = dictionary_add_view(tables->dictionary, field.bytes);
        } else if (field.tag == index_tag && field.value != 0) {
            success = tables_find_string(tables, bytes, field.value, &label->key);
        } else if (field.tag == OTLP_BYTES(OTLP_ATTRIBUTE_VALUE)) {
            success = read_value(tables, field.bytes, label, &has_value);
        }
    }
    label->key = has_value ? label->key : 0;
    return success &&
           (!message.failed || origin_refuse_malformed(tables->origin, bytes, "an attribute"));
}

static bool add_attribute(struct glossary *glossary, struct text bytes)
{
    struct label label;
    bool success = glossary_read_attribute(glossary, bytes, false, &label);
    ARRAY_PUSH(glossary->attributes, label);
    return success;
}

static bool add_link(struct glossary *glossary, struct text bytes)
{
    struct span_link link = {0};
    struct cursor message = {.rest = bytes};
    struct protobuf_field field;
    while (protobuf_read_field(&message, &field)) {
        struct cursor id = {.rest = field.bytes};
        if (field.tag == OTLP_BYTES(OTLP_LINK_TRACE_ID) && field.value == sizeof link.trace_id) {
            link.trace_id[0] = cursor_read_big_endian(&id, sizeof *link.trace_id);
            link.trace_id[1] = cursor_read_big_endian(&id, sizeof *link.trace_id);
        } else if (field.tag == OTLP_BYTES(OTLP_LINK_SPAN_ID) &&
                   field.value == sizeof link.span_id) {
            link.span_id = cursor_read_big_endian(&id, sizeof link.span_id);
        } else if (field.tag >> 3 <= OTLP_LINK_SPAN_ID && field.value > 0) {
            cursor_fail(&message);
        }
    }
    ARRAY_PUSH(glossary->links, link);
    return !message.failed ||
           origin_refuse_malformed(glossary->tables.origin, bytes, "a link's id");
}

static bool add_stack(struct glossary *glossary, struct text bytes, number_list *locations)
{
    locations->count = 0;
    struct cursor message = {.rest = bytes};
    struct protobuf_field field;
    while (protobuf_read_field(&message, &field)) {
        if (field.tag >> 3 == OTLP_STACK_LOCATION &&
            !protobuf_append_numbers(&field, PROTOBUF_VARINT, STACK_DEPTH_LIMIT, locations)) {
            cursor_fail(&message);
        }
    }
    if (message.failed) {
        return origin_refuse_malformed(glossary->tables.origin, bytes, "a stack");
    }
    ARRAY_PUSH(glossary->stacks, 0);
    return tables_add_stack(&glossary->tables, bytes, locations->items, locations->count,
                            &ARRAY_LAST(glossary->stacks));
}

bool glossary_read(struct glossary *glossary, struct text bytes, const struct origin *origin,
                   struct dictionary *dictionary)
{
    *glossary = (struct glossary){
        .bytes = bytes,
        .tables = {.schema = &SCHEMA, .origin = origin, .dictionary = dictionary},
    };
    bool success = tables_read(&glossary->tables, bytes);
    struct cursor message = {.rest = bytes};
    struct protobuf_field field;
    number_list locations = {0};
    while (success && protobuf_read_field(&message, &field)) {
        if (MAXIMUM(glossary->attributes.count, glossary->links.count) > TABLE_ENTRY_LIMIT) {
            success =
                origin_refuse(origin, field.bytes, LIMIT_REMEDY,
                              "a table has more than the limit of %d entries", TABLE_ENTRY_LIMIT);
        } else if (field.tag == OTLP_BYTES(OTLP_DICTIONARY_ATTRIBUTE)) {
            success = add_attribute(glossary, field.bytes);
        } else if (field.tag == OTLP_BYTES(OTLP_DICTIONARY_LINK)) {
            success = add_link(glossary, field.bytes);
        } else if (field.tag == OTLP_BYTES(OTLP_DICTIONARY_STACK)) {
            success = add_stack(glossary, field.bytes, &locations);
        }
    }
    ARRAY_FREE(locations);
    return success;
}

void glossary_free(struct glossary *glossary)
{
    tables_free(&glossary->tables);
    ARRAY_FREE(glossary->attributes);
    ARRAY_FREE(glossary->links);
    ARRAY_FREE(glossary->stacks);
}
