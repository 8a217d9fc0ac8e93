#include "profile/span.h"

uint32_t span_set_add_resource(struct span_set *set, struct intern_table *known,
                               const struct span_resource *resource)
{
    for (size_t index = known->entries.count; index < set->resources.count; index++) {
        intern_add(known, &set->resources.items[index], sizeof *resource);
    }
    uint32_t index = intern_add(known, resource, sizeof *resource);
    if (index == set->resources.count) {
        ARRAY_PUSH(set->resources, *resource);
    }
    return index;
}
