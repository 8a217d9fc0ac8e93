#include "formats/pprof/inventory.h"

enum {
    LINE_FUNCTION = 1,
    LINE_NUMBER = 2,
    TYPE_NAME = 1,
    TYPE_UNIT = 2,
};

uint32_t inventory_text(struct inventory *inventory, const char *text)
{
    return text[0] != '\0' ? intern_add_text(&inventory->strings, text) + 1 : 0;
}

uint32_t inventory_string(struct inventory *inventory, uint32_t id)
{
    return inventory_text(inventory, dictionary_string(inventory->dictionary, id));
}

void inventory_write_stack(struct inventory *inventory, struct protobuf_writer *writer,
                           uint32_t field, uint32_t stack)
{
    size_t depth = 0;
    const uint32_t *frames = dictionary_stack(inventory->dictionary, stack, &depth);
    if (depth == 0) {
        return;
    }
    size_t list = protobuf_open(writer, field);
    size_t first = 0;
    for (size_t next = 1; next <= depth; next++) {
        if (next == depth || !dictionary_frame(inventory->dictionary, frames[next - 1])->inlined) {
            size_t size = (next - first) * sizeof *frames;
            protobuf_pack_number(writer,
                                 intern_add(&inventory->locations, frames + first, size) + 1);
            first = next;
        }
    }
    protobuf_close(writer, list);
}

void inventory_write_location(struct inventory *inventory, struct protobuf_writer *writer,
                              uint32_t location, uint32_t mapping_field, uint32_t line_field)
{
    size_t size = 0;
    const uint32_t *frames = intern_bytes(&inventory->locations, location - 1, &size);
    size_t count = size / sizeof *frames;
    uint32_t module = inventory_string(
        inventory, dictionary_frame(inventory->dictionary, frames[count - 1])->module);
    if (module != 0) {
        protobuf_write_number(writer, mapping_field,
                              intern_add(&inventory->mappings, &module, sizeof module) + 1);
    }
    for (size_t index = 0; index < count; index++) {
        const struct frame *frame = dictionary_frame(inventory->dictionary, frames[index]);
        uint32_t function[2];
        function[0] = inventory_string(inventory, frame->function);
        function[1] = inventory_string(inventory, frame->file);
        size_t line = protobuf_open(writer, line_field);
        protobuf_write_number(writer, LINE_FUNCTION,
                              intern_add(&inventory->functions, function, sizeof function) + 1);
        protobuf_write_number(writer, LINE_NUMBER, frame->line);
        protobuf_close(writer, line);
    }
}

void inventory_write_type(struct inventory *inventory, struct protobuf_writer *writer,
                          uint32_t field, const char *name, const char *unit)
{
    size_t type = protobuf_open(writer, field);
    protobuf_write_number(writer, TYPE_NAME, inventory_text(inventory, name));
    protobuf_write_number(writer, TYPE_UNIT, inventory_text(inventory, unit));
    protobuf_close(writer, type);
}

void inventory_write_strings(const struct inventory *inventory, struct protobuf_writer *writer,
                             uint32_t field)
{
    protobuf_write_bytes(writer, field, text_of(""));
    ARRAY_EACH (entry, inventory->strings.entries) {
        protobuf_write_bytes(writer, field, (struct text){entry->bytes, entry->size});
    }
}

const uint32_t *inventory_entry(const struct intern_table *table, uint32_t number)
{
    return intern_item(table, number - 1);
}

void inventory_free(struct inventory *inventory)
{
    intern_free(&inventory->strings);
    intern_free(&inventory->mappings);
    intern_free(&inventory->functions);
    intern_free(&inventory->locations);
}
