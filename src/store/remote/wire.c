#include "store/remote/wire.h"

#include <inttypes.h>
#include <limits.h>

#define ID_DIGITS 16

void wire_write_json(FILE *out, json_t *value)
{
    json_dumpf(value, out, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_ENCODE_ANY);
    json_decref(value);
}

void wire_begin_reply(FILE *out, const note_list *warnings, const char *key)
{
    json_t *notes = json_array();
    ARRAY_EACH (warning, *warnings) {
        json_array_append_new(notes, json_text(*warning));
    }
    fprintf(out, "{\"schema\":%d,\"warnings\":", WIRE_SCHEMA);
    wire_write_json(out, notes);
    fprintf(out, ",\"%s\":", key);
}

void wire_end_reply(FILE *out)
{
    fputs("}\n", out);
}

const char *wire_read_text(const struct node *node)
{
    return node->type == NODE_STRING && strlen(node->string) == node->size ? node->string : NULL;
}

bool wire_read_integer(const struct node *node, int64_t *integer)
{
    if (node->type != NODE_STRING) {
        *integer = node->integer;
        return node->type == NODE_INTEGER;
    }
    struct text digits = {node->string, node->size};
    bool is_negative = text_take(&digits, "-");
    uint64_t size = 0;
    bool is_number = text_take_number(&digits, (uint64_t)INT64_MAX + is_negative, &size);
    *integer = (int64_t)(is_negative ? 0 - size : size);
    return is_number && digits.size == 0;
}

bool wire_read_id(const struct node *node, uint64_t *id)
{
    bool is_id = node->type == NODE_STRING && node->size == ID_DIGITS &&
                 strspn(node->string, "0123456789abcdefABCDEF") == ID_DIGITS;
    *id = is_id ? strtoull(node->string, NULL, 16) : 0;
    return is_id;
}

enum field_kind {
    FIELD_ID,
    FIELD_WIDE,  // an int64_t that may pass 53 bits
    FIELD_COUNT, // one that doesn't
    FIELD_INT,
    FIELD_FLAG,
};

// A table of them ends in one without a key.
struct field {
    const char *key;
    enum field_kind kind;
    size_t offset;
};

static const struct field SERIES_FIELDS[] = {
    {"id", FIELD_ID, offsetof(struct series, id)},
    {"start_ns", FIELD_WIDE, offsetof(struct series, extent.start)},
    {"end_ns", FIELD_WIDE, offsetof(struct series, extent.end)},
    {"has_timelines", FIELD_FLAG, offsetof(struct series, has_timelines)},
    {"has_spans", FIELD_FLAG, offsetof(struct series, has_spans)},
    {0},
};

static const struct field TOTAL_FIELDS[] = {
    {"series", FIELD_ID, offsetof(struct total, series)},
    {"start_ns", FIELD_WIDE, offsetof(struct total, start)},
    {"length_ns", FIELD_WIDE, offsetof(struct total, length)},
    {"profiles", FIELD_COUNT, offsetof(struct total, profiles)},
    {"value", FIELD_WIDE, offsetof(struct total, value)},
    {0},
};

static const struct field STRETCH_FIELDS[] = {
    {"series", FIELD_ID, offsetof(struct stretch, series)},
    {"start_ns", FIELD_WIDE, offsetof(struct stretch, interval.start)},
    {"end_ns", FIELD_WIDE, offsetof(struct stretch, interval.end)},
    {"has_scheduler", FIELD_FLAG, offsetof(struct stretch, has_scheduler)},
    {"cpu_ns", FIELD_WIDE, offsetof(struct stretch, cpu)},
    {"cpus", FIELD_INT, offsetof(struct stretch, cpus)},
    {"quota_ns", FIELD_WIDE, offsetof(struct stretch, quota)},
    {"period_ns", FIELD_WIDE, offsetof(struct stretch, period)},
    {"periods", FIELD_COUNT, offsetof(struct stretch, periods)},
    {"throttled_periods", FIELD_COUNT, offsetof(struct stretch, throttled_periods)},
    {0},
};

static void write_field(FILE *out, enum field_kind kind, const void *member)
{
    switch (kind) {
    case FIELD_ID:
        fprintf(out, "\"%016" PRIx64 "\"", *(const uint64_t *)member);
        break;
    case FIELD_WIDE:
        fprintf(out, "\"%" PRId64 "\"", *(const int64_t *)member);
        break;
    case FIELD_COUNT:
        fprintf(out, "%" PRId64, *(const int64_t *)member);
        break;
    case FIELD_INT:
        fprintf(out, "%d", *(const int *)member);
        break;
    case FIELD_FLAG:
        fputs(*(const bool *)member ? "true" : "false", out);
        break;
    }
}

static bool read_field(const struct node *node, enum field_kind kind, void *member)
{
    switch (kind) {
    case FIELD_ID:
        return wire_read_id(node, member);
    case FIELD_INT:
        *(int *)member = (int)CLAMP(node->integer, 0, INT_MAX);
        return node->type == NODE_INTEGER;
    case FIELD_FLAG:
        *(bool *)member = node->integer != 0;
        return node->type == NODE_BOOLEAN;
    default:
        return wire_read_integer(node, member);
    }
}

// Leaves the object open. Lists can be long, so no tree is built for them.
static void write_fields(FILE *out, const struct field *fields, const void *item, bool is_first)
{
    fputs(is_first ? "{" : ",{", out);
    for (const struct field *field = fields; field->key != NULL; field++) {
        fprintf(out, "%s\"%s\":", field == fields ? "" : ",", field->key);
        write_field(out, field->kind, (const char *)item + field->offset);
    }
}

static bool read_fields(const struct node *object, const struct field *fields, void *item)
{
    for (const struct field *field = fields; field->key != NULL; field++) {
        struct node value = node_member(object, field->key);
        if (!read_field(&value, field->kind, (char *)item + field->offset)) {
            return false;
        }
    }
    return true;
}

static void write_items(FILE *out, const struct field *fields, const void *items, size_t count,
                        size_t size)
{
    fputc('[', out);
    for (size_t index = 0; index < count; index++) {
        write_fields(out, fields, (const char *)items + index * size, index == 0);
        fputc('}', out);
    }
    fputc(']', out);
}

void wire_write_totals(FILE *out, const total_list *list)
{
    write_items(out, TOTAL_FIELDS, list->items, list->count, sizeof *list->items);
}

void wire_write_stretches(FILE *out, const stretch_list *list)
{
    write_items(out, STRETCH_FIELDS, list->items, list->count, sizeof *list->items);
}

bool wire_read_totals(const struct node *array, total_list *list)
{
    struct node item;
    bool success = true;
    for (struct node_list items = node_items(array); success && node_list_take(&items, &item);) {
        ARRAY_PUSH(*list, (struct total){0});
        success = read_fields(&item, TOTAL_FIELDS, &ARRAY_LAST(*list));
    }
    return success;
}

bool wire_read_stretches(const struct node *array, stretch_list *list)
{
    struct node item;
    bool success = true;
    for (struct node_list items = node_items(array); success && node_list_take(&items, &item);) {
        ARRAY_PUSH(*list, (struct stretch){0});
        success = read_fields(&item, STRETCH_FIELDS, &ARRAY_LAST(*list));
    }
    return success;
}

static void write_series_texts(FILE *out, const struct series *series)
{
    json_t *labels = json_object();
    ARRAY_EACH (pair, series->labels) {
        json_object_set_new(labels, pair->name, json_text(pair->value));
    }
    json_t *types = json_array();
    ARRAY_EACH (type, series->types) {
        json_array_append_new(types, json_pack("{s:o,s:o}", "name", json_text(type->name), "unit",
                                               json_text(type->unit)));
    }
    json_t *pairs = json_array();
    ARRAY_EACH (pair, series->sample_labels) {
        json_array_append_new(pairs, json_pack("{s:o,s:o}", "name", json_text(pair->name), "value",
                                               json_text(pair->value)));
    }
    fputs(",\"labels\":", out);
    wire_write_json(out, labels);
    fputs(",\"types\":", out);
    wire_write_json(out, types);
    fputs(",\"sample_labels\":", out);
    wire_write_json(out, pairs);
}

void wire_write_series(FILE *out, const series_list *list)
{
    fputc('[', out);
    ARRAY_EACH (series, *list) {
        write_fields(out, SERIES_FIELDS, series, series == list->items);
        write_series_texts(out, series);
        fputc('}', out);
    }
    fputc(']', out);
}

// Clears `success` if it isn't text.
static char *copy_member(const struct node *object, const char *key, bool *success)
{
    struct node member = node_member(object, key);
    const char *text = wire_read_text(&member);
    *success &= text != NULL;
    return memory_format("%s", text != NULL ? text : "");
}

static bool read_series_texts(const struct node *object, struct series *series)
{
    struct node labels = node_member(object, "labels");
    struct node types = node_member(object, "types");
    struct node pairs = node_member(object, "sample_labels");
    bool success =
        labels.type == NODE_OBJECT && types.type == NODE_ARRAY && pairs.type == NODE_ARRAY;
    struct node item;
    const char *name = NULL;
    struct error unused;
    for (struct node_list all = node_members(&labels); node_list_take_member(&all, &name, &item);) {
        success = success && wire_read_text(&item) != NULL &&
                  labels_put(&series->labels, text_of(name), text_of(item.string), &unused);
    }
    for (struct node_list all = node_items(&types); node_list_take(&all, &item);) {
        char *type = copy_member(&item, "name", &success);
        ARRAY_PUSH(series->types, (struct stored_type){type, copy_member(&item, "unit", &success)});
    }
    for (struct node_list all = node_items(&pairs); node_list_take(&all, &item);) {
        char *key = copy_member(&item, "name", &success);
        ARRAY_PUSH(series->sample_labels,
                   (struct label_pair){key, copy_member(&item, "value", &success)});
    }
    return success;
}

bool wire_read_series(const struct node *array, series_list *list)
{
    struct node item;
    bool success = true;
    for (struct node_list items = node_items(array); success && node_list_take(&items, &item);) {
        ARRAY_PUSH(*list, (struct series){0});
        success = read_fields(&item, SERIES_FIELDS, &ARRAY_LAST(*list)) &&
                  read_series_texts(&item, &ARRAY_LAST(*list));
    }
    return success;
}
