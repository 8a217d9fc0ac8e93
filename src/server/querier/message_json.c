// Protobuf's JSON form: names in lowerCamelCase, 64-bit numbers as strings, and enums by name.
// NOLINTBEGIN(misc-no-recursion): as deep as the schema
#include <ctype.h>
#include <inttypes.h>

#include "base/units.h"
#include "server/querier/message.h"
#include "store/remote/wire.h"

#define REMEDY "Send the request's message as querier.proto has it."

static struct short_text json_name(const struct message_field *field)
{
    struct short_text name = {0};
    char *out = name.text;
    for (const char *letter = field->name; *letter != '\0'; letter++) {
        *out++ = (char)(*letter == '_' ? toupper(*++letter) : *letter);
    }
    return name;
}

static bool read_choice(const struct node *value, const char *const *choices, int64_t *number)
{
    for (*number = 0; value->type == NODE_STRING && choices[*number] != NULL; ++*number) {
        if (strcmp(choices[*number], value->string) == 0) {
            return true;
        }
    }
    return wire_read_integer(value, number);
}

static bool read_double(const struct node *value, const struct message_field *field,
                        struct protobuf_writer *writer)
{
    double number = value->real;
    bool is_number = value->type == NODE_INTEGER || value->type == NODE_REAL ||
                     (value->type == NODE_STRING && units_parse_number(value->string, &number));
    uint64_t bits = 0;
    memcpy(&bits, &number, sizeof bits);
    protobuf_write_fixed64(writer, field->number, bits);
    return is_number;
}

static bool read_whole(const struct node *value, const struct message_field *field,
                       struct protobuf_writer *writer)
{
    const double exact = 0x1p53;
    int64_t number = 0;
    bool is_whole = false;
    if (value->type == NODE_REAL && value->real > -exact && value->real < exact) {
        number = (int64_t)value->real;
        is_whole = (double)number == value->real;
    } else {
        is_whole = field->kind == VALUE_ENUM ? read_choice(value, field->choices, &number)
                                             : wire_read_integer(value, &number);
    }
    protobuf_write_choice(writer, field->number, (uint64_t)number);
    return is_whole;
}

static bool read_object(const struct node *object, const struct message_field *fields,
                        struct protobuf_writer *writer, struct error *error);

static bool read_value(const struct node *value, const struct message_field *field,
                       struct protobuf_writer *writer, struct error *error)
{
    bool fits = false;
    if (field->kind == VALUE_MESSAGE && value->type == NODE_OBJECT) {
        size_t opened = protobuf_open(writer, field->number);
        fits = read_object(value, field->fields, writer, error);
        protobuf_close(writer, opened);
        return fits;
    }
    if (field->kind == VALUE_STRING && value->type == NODE_STRING) {
        protobuf_write_bytes(writer, field->number, (struct text){value->string, value->size});
        fits = true;
    } else if (field->kind == VALUE_DOUBLE) {
        fits = read_double(value, field, writer);
    } else if (field->kind == VALUE_INT64 || field->kind == VALUE_ENUM) {
        fits = read_whole(value, field, writer);
    }
    return fits || error_set(error, REMEDY, "'%s' can't have this value", json_name(field).text);
}

static bool read_object(const struct node *object, const struct message_field *fields,
                        struct protobuf_writer *writer, struct error *error)
{
    bool success = true;
    for (const struct message_field *field = fields; success && field->name != NULL; field++) {
        struct node value = node_member(object, json_name(field).text);
        value = value.type != NODE_ABSENT ? value : node_member(object, field->name);
        if (value.type == NODE_ABSENT) {
            continue;
        }
        success = field->is_repeated
                      ? value.type == NODE_ARRAY ||
                            error_set(error, REMEDY, "'%s' must be a list", json_name(field).text)
                      : read_value(&value, field, writer, error);
        struct node item;
        for (struct node_list items = node_items(&value);
             success && node_list_take(&items, &item);) {
            success = read_value(&item, field, writer, error);
        }
    }
    return success;
}

bool message_from_json(struct text json, const struct message_field *fields,
                       struct protobuf_writer *writer, struct error *error)
{
    struct node_parser *parser = node_parser_new();
    struct node root = {0};
    text_take(&json, BYTE_ORDER_MARK);
    const char *fault = node_parse(parser, json.size > 0 ? json.start : "", json.size, &root);
    bool success = root.type == NODE_OBJECT
                       ? read_object(&root, fields, writer, error)
                       : error_set(error, REMEDY, "the body isn't a JSON object%s%s",
                                   fault != NULL ? ": " : "", fault != NULL ? fault : "");
    node_parser_free(parser);
    return success;
}

static void write_value(FILE *out, const struct message_field *field, uint64_t bits,
                        struct text bytes)
{
    double real = 0;
    switch (field->kind) {
    case VALUE_MESSAGE:
        message_write_json(out, (struct message){field->fields, bytes});
        break;
    case VALUE_STRING:
        wire_write_json(out, json_stringn(bytes.start, bytes.size));
        break;
    case VALUE_DOUBLE:
        memcpy(&real, &bits, sizeof real);
        fprintf(out, "%.17g", real);
        break;
    case VALUE_BOOL:
        fputs(bits != 0 ? "true" : "false", out);
        break;
    case VALUE_UINT64:
        fprintf(out, "\"%" PRIu64 "\"", bits);
        break;
    default:
        fprintf(out, "\"%" PRId64 "\"", (int64_t)bits);
    }
}

// Writes what comes before a field's next value.
static void write_lead(FILE *out, const struct message_field *field, size_t *values, size_t *keys)
{
    if ((*values)++ > 0) {
        fputc(',', out);
    } else {
        fprintf(out, "%s\"%s\":%s", (*keys)++ > 0 ? "," : "", json_name(field).text,
                field->is_repeated ? "[" : "");
    }
}

static void write_field(FILE *out, const struct message_field *field, struct text bytes,
                        size_t *keys)
{
    size_t values = 0;
    struct cursor cursor = {.rest = bytes};
    struct protobuf_field found;
    while (protobuf_read_field(&cursor, &found)) {
        if (found.tag >> 3 != field->number) {
            continue;
        }
        bool is_packed = found.tag == PROTOBUF_TAG(field->number, PROTOBUF_BYTES) &&
                         field->kind != VALUE_STRING && field->kind != VALUE_MESSAGE;
        if (!is_packed) {
            write_lead(out, field, &values, keys);
            write_value(out, field, found.value, found.bytes);
        }
        for (struct cursor packed = {.rest = found.bytes}; is_packed && packed.rest.size > 0;) {
            write_lead(out, field, &values, keys);
            write_value(out, field, cursor_read_varint(&packed), found.bytes);
        }
    }
    fputs(values > 0 && field->is_repeated ? "]" : "", out);
}

void message_write_json(FILE *out, struct message message)
{
    size_t keys = 0;
    fputc('{', out);
    for (const struct message_field *field = message.fields; field->name != NULL; field++) {
        write_field(out, field, message.bytes, &keys);
    }
    fputc('}', out);
}
// NOLINTEND(misc-no-recursion)
