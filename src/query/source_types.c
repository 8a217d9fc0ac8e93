#include "query/source_types.h"

size_t source_find_type(const struct sample_source *source, const char *type)
{
    for (size_t column = source->type_count; column-- > 0;) {
        if (strcmp(source->types[column].name, type) == 0) {
            return column;
        }
    }
    return NO_COLUMN;
}

char *source_choose_type(const struct sample_source *source, const char *asked)
{
    return memory_format("%s", asked != NULL ? asked : source->types[source->default_type].name);
}

struct listing source_list_types(const struct sample_source *source)
{
    struct listing names = {0};
    for (size_t column = 0; column < source->type_count; column++) {
        listing_add(&names, source->types[column].name);
    }
    return names;
}

bool source_refuse_type(const struct sample_source *source, const char *type, struct error *error)
{
    char remedy[sizeof error->remedy];
    snprintf(remedy, sizeof remedy, "Give --type one of its types: %s.",
             source_list_types(source).text);
    return error_set(error, remedy, "%s: it has no type '%s'", source->name, type);
}
