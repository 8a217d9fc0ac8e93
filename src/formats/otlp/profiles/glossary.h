// A request's dictionary, with each entry resolved to the model's ids.
#pragma once

#include "formats/pprof/labels.h"
#include "formats/pprof/tables.h"
#include "profile/sample_table.h"

struct glossary {
    struct text bytes;
    struct tables tables;
    label_list attributes; // the key is 0 where the value makes no label
    ARRAY(struct span_link) links;
    ARRAY(uint32_t) stacks;
};

// Free it after a failure too.
bool glossary_read(struct glossary *glossary, struct text bytes, const struct origin *origin,
                   struct dictionary *dictionary);
void glossary_free(struct glossary *glossary);

// Reads an attribute of the table, or of a resource. Lists, maps and bytes leave the key 0.
bool glossary_read_attribute(const struct glossary *glossary, struct text bytes, bool of_resource,
                             struct label *label);
