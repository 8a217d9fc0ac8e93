// Turns a table's label sets into OTLP's attributes: those of a resource, and those of a sample.
#pragma once

#include "formats/pprof/inventory.h"
#include "profile/sample_table.h"

struct attributes {
    const struct sample_table *table;
    struct inventory *inventory;
    struct intern_table resources; // Resource messages
    struct intern_table entries;   // KeyValueAndUnit messages; the first is empty
    uint32_t *resource_of_set;     // plus 1, or 0
    struct protobuf_writer scratch;
};

void attributes_init(struct attributes *attributes, const struct sample_table *table,
                     struct inventory *inventory);
void attributes_free(struct attributes *attributes);

// Label sets of one process have one resource.
uint32_t attributes_find_resource(struct attributes *attributes, uint32_t set);
struct text attributes_resource(const struct attributes *attributes, uint32_t resource);

// Writes the set's other labels, as a packed field of indexes in the table of attributes.
void attributes_write_indexes(struct attributes *attributes, struct protobuf_writer *writer,
                              uint32_t field, uint32_t set);
void attributes_write_table(const struct attributes *attributes, struct protobuf_writer *writer,
                            uint32_t field);

// Writes a KeyValue. Its value is the number if `text` is NULL.
void attributes_write_pair(struct protobuf_writer *writer, uint32_t field, const char *key,
                           const char *text, int64_t number);
