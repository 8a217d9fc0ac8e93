// Numbers the strings, binaries, functions and locations that pprof and OTLP list apart from their
// samples. All count from 1, in order of first use, and 0 is none.
#pragma once

#include "base/protobuf_writer.h"
#include "profile/dictionary.h"

// Start with `dictionary` set, and the rest zero.
struct inventory {
    const struct dictionary *dictionary;
    struct intern_table strings;
    struct intern_table mappings;  // of a string's number
    struct intern_table functions; // of two: its name's and its file's
    struct intern_table locations; // of frame ids: a call and those inlined into it, leaf first
};

uint32_t inventory_text(struct inventory *inventory, const char *text);
uint32_t inventory_string(struct inventory *inventory, uint32_t id);

// Writes a stack's locations, leaf first, as a packed field.
void inventory_write_stack(struct inventory *inventory, struct protobuf_writer *writer,
                           uint32_t field, uint32_t stack);

// Writes a location's mapping and its lines, which both formats lay out alike.
void inventory_write_location(struct inventory *inventory, struct protobuf_writer *writer,
                              uint32_t location, uint32_t mapping_field, uint32_t line_field);

// Writes a type's name and unit, as a message.
void inventory_write_type(struct inventory *inventory, struct protobuf_writer *writer,
                          uint32_t field, const char *name, const char *unit);

// Writes the empty string and then all the others. Nothing may add one after that.
void inventory_write_strings(const struct inventory *inventory, struct protobuf_writer *writer,
                             uint32_t field);

// The strings' numbers of a mapping or a function.
const uint32_t *inventory_entry(const struct intern_table *table, uint32_t number);

void inventory_free(struct inventory *inventory);
