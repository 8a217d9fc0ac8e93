#include "formats/pprof/tables.h"

#include <inttypes.h>

#define FIELD_COUNT 8 // more than the highest number that is read from an entry

enum {
    TYPE_NAME = 1,
    TYPE_UNIT = 2,
    LINE_FUNCTION = 1,
    LINE_NUMBER = 2,
};

typedef bool entry_reader(struct tables *tables, struct text bytes, const uint64_t *fields,
                          struct table_entry *entry);

static int compare_entries(const void *left, const void *right)
{
    return ORDER(((const struct table_entry *)left)->id, ((const struct table_entry *)right)->id);
}

static const struct table_entry *entry_find(const entry_list *list, uint64_t id)
{
    if (list->count == 0) {
        return NULL;
    }
    // Nearly every writer numbers its entries without gaps.
    uint64_t position = id - list->items[0].id;
    if (position < list->count && list->items[position].id == id) {
        return &list->items[position];
    }
    return bsearch(&(struct table_entry){.id = id}, list->items, list->count, sizeof *list->items,
                   compare_entries);
}

static bool refuse_reference(const struct tables *tables, struct text place, const char *what,
                             uint64_t id)
{
    return origin_refuse(tables->origin, place, DAMAGE_REMEDY,
                         "%s %" PRIu64 " is referred to, and isn't there", what, id);
}

bool tables_find_string(const struct tables *tables, struct text place, uint64_t index,
                        uint32_t *string)
{
    *string = index < tables->strings.count ? tables->strings.items[index] : 0;
    return index < tables->strings.count || index == 0 ||
           refuse_reference(tables, place, "string", index);
}

bool tables_read_type(const struct tables *tables, struct text bytes, struct value_type *type)
{
    uint64_t fields[FIELD_COUNT];
    uint32_t name = 0;
    uint32_t unit = 0;
    bool success = (protobuf_read_numbers(bytes, fields, FIELD_COUNT) ||
                    origin_refuse_malformed(tables->origin, bytes, "a value's type")) &&
                   tables_find_string(tables, bytes, fields[TYPE_NAME], &name) &&
                   tables_find_string(tables, bytes, fields[TYPE_UNIT], &unit);
    type->name = dictionary_string(tables->dictionary, name);
    type->unit = dictionary_string(tables->dictionary, unit);
    return success;
}

static bool read_strings(struct tables *tables, struct text bytes)
{
    struct cursor message = {.rest = bytes};
    uint32_t tag = PROTOBUF_TAG(tables->schema->strings, PROTOBUF_BYTES);
    for (struct text string; protobuf_find_field(&message, tag, &string);) {
        if (tables->strings.count == 0 && string.size > 0) {
            return origin_refuse(tables->origin, string, DAMAGE_REMEDY,
                                 "the string table doesn't start with the empty string");
        }
        ARRAY_PUSH(tables->strings, dictionary_add_view(tables->dictionary, string));
    }
    return !message.failed || origin_refuse_malformed(tables->origin, message.rest, "a table");
}

static bool read_mapping(struct tables *tables, struct text bytes, const uint64_t *fields,
                         struct table_entry *entry)
{
    return tables_find_string(tables, bytes, fields[tables->schema->mapping_file], &entry->name);
}

static bool read_function(struct tables *tables, struct text bytes, const uint64_t *fields,
                          struct table_entry *entry)
{
    const uint64_t *names = &fields[tables->schema->function_name];
    uint32_t system_name = 0;
    bool success = tables_find_string(tables, bytes, names[0], &entry->name) &&
                   tables_find_string(tables, bytes, names[1], &system_name) &&
                   tables_find_string(tables, bytes, names[2], &entry->file);
    entry->name = entry->name != 0 ? entry->name : system_name;
    return success;
}

static bool read_line(const struct tables *tables, struct text bytes, struct frame *frame)
{
    uint64_t fields[FIELD_COUNT];
    if (!protobuf_read_numbers(bytes, fields, FIELD_COUNT)) {
        return origin_refuse_malformed(tables->origin, bytes, "a line");
    }
    const struct table_entry *function = entry_find(&tables->functions, fields[LINE_FUNCTION]);
    if (function == NULL && fields[LINE_FUNCTION] != 0) {
        return refuse_reference(tables, bytes, "function", fields[LINE_FUNCTION]);
    }
    frame->function = function != NULL ? function->name : 0;
    frame->file = function != NULL ? function->file : 0;
    frame->line = fields[LINE_NUMBER] <= INT32_MAX ? fields[LINE_NUMBER] : 0; // some write -1
    return true;
}

static bool read_location(struct tables *tables, struct text bytes, const uint64_t *fields,
                          struct table_entry *entry)
{
    // Some writers name a mapping and write none, which `go tool pprof` lets pass.
    const struct table_entry *mapping =
        entry_find(&tables->mappings, fields[tables->schema->location_mapping]);
    struct frame frame = {.module = mapping != NULL ? mapping->name : 0};
    struct cursor message = {.rest = bytes};
    uint32_t tag = PROTOBUF_TAG(tables->schema->location_line, PROTOBUF_BYTES);
    struct text line;
    bool has_line = protobuf_find_field(&message, tag, &line);
    entry->first = tables->frames.count;
    do {
        if (has_line && !read_line(tables, line, &frame)) {
            return false;
        }
        // The last line is the caller that those before it were inlined into.
        has_line = protobuf_find_field(&message, tag, &line);
        frame.inlined = has_line;
        ARRAY_PUSH(tables->frames, dictionary_add_frame(tables->dictionary, &frame));
        entry->count++;
    } while (has_line);
    return true;
}

static bool entries_order(const struct tables *tables, struct text place, const char *what,
                          entry_list *list)
{
    size_t ordered = 1;
    while (ordered < list->count && list->items[ordered - 1].id < list->items[ordered].id) {
        ordered++;
    }
    if (ordered >= list->count) {
        return true;
    }
    ARRAY_SORT(*list, compare_entries);
    for (size_t index = 1; index < list->count; index++) {
        if (list->items[index - 1].id == list->items[index].id) {
            return origin_refuse(tables->origin, place,
                                 "If profiles were joined with cat, give them as separate files. "
                                 "Otherwise the file is damaged.",
                                 "%s has the id %" PRIu64 " of another", what,
                                 list->items[index].id);
        }
    }
    return true;
}

static bool read_table(struct tables *tables, struct text bytes, uint32_t number, const char *what,
                       entry_reader *read, entry_list *list)
{
    struct cursor message = {.rest = bytes};
    uint32_t id_field = tables->schema->id;
    for (struct text item;
         protobuf_find_field(&message, PROTOBUF_TAG(number, PROTOBUF_BYTES), &item);) {
        uint64_t fields[FIELD_COUNT];
        if (!protobuf_read_numbers(item, fields, FIELD_COUNT) ||
            (id_field != 0 && fields[id_field] == 0)) {
            return origin_refuse_malformed(tables->origin, item, what);
        }
        if (list->count == TABLE_ENTRY_LIMIT) {
            return origin_refuse(tables->origin, item, LIMIT_REMEDY,
                                 "a table has more than the limit of %d entries",
                                 TABLE_ENTRY_LIMIT);
        }
        struct table_entry entry = {.id = id_field != 0 ? fields[id_field] : list->count};
        if (!read(tables, item, fields, &entry)) {
            return false;
        }
        ARRAY_PUSH(*list, entry);
    }
    return entries_order(tables, bytes, what, list);
}

bool tables_read(struct tables *tables, struct text message)
{
    const struct table_schema *schema = tables->schema;
    return read_strings(tables, message) &&
           read_table(tables, message, schema->mappings, "a mapping", read_mapping,
                      &tables->mappings) &&
           read_table(tables, message, schema->functions, "a function", read_function,
                      &tables->functions) &&
           read_table(tables, message, schema->locations, "a location", read_location,
                      &tables->locations);
}

void tables_free(struct tables *tables)
{
    ARRAY_FREE(tables->strings);
    ARRAY_FREE(tables->mappings);
    ARRAY_FREE(tables->functions);
    ARRAY_FREE(tables->locations);
    ARRAY_FREE(tables->frames);
    ARRAY_FREE(tables->stack);
}

const struct table_entry *tables_find_location(const struct tables *tables, uint64_t id)
{
    return entry_find(&tables->locations, id);
}

bool tables_add_stack(struct tables *tables, struct text place, const uint64_t *locations,
                      size_t count, uint32_t *stack)
{
    ARRAY_RESERVE(tables->stack, STACK_DEPTH_LIMIT);
    size_t depth = 0;
    for (size_t index = 0; index < count; index++) {
        const struct table_entry *location = entry_find(&tables->locations, locations[index]);
        if (location == NULL) {
            return refuse_reference(tables, place, "location", locations[index]);
        }
        if (depth + location->count > STACK_DEPTH_LIMIT) {
            return origin_refuse(tables->origin, place, LIMIT_REMEDY,
                                 "a stack is deeper than the limit of %d frames",
                                 STACK_DEPTH_LIMIT);
        }
        for (uint32_t line = 0; line < location->count; line++) {
            tables->stack.items[depth++] = tables->frames.items[location->first + line];
        }
    }
    tables->frames_given += depth;
    if (tables->frames_given > FRAME_ALLOWANCE + FRAME_RATIO * tables->origin->message.size) {
        return origin_refuse(tables->origin, place, LIMIT_REMEDY,
                             "inlining makes the stacks more than the limit of %d frames a byte",
                             FRAME_RATIO);
    }
    *stack = dictionary_add_stack(tables->dictionary, tables->stack.items, depth);
    return true;
}
