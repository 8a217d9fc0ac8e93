#include "store/common/strand.h"

#include "base/unicode.h"

void shape_of_upload(const struct upload *upload, byte_list *shape)
{
    const struct sample_table *table = upload->samples;
    const struct sample_source *facts = table != NULL ? &table->facts : &(struct sample_source){0};
    size_t types = table != NULL ? table->columns.count : 0;
    uint32_t host = upload->timeline != NULL && upload->timeline->host != 0 ? upload->timeline->host
                                                                            : facts->host;
    uint32_t preferred =
        facts->default_type < types ? table->columns.items[facts->default_type].name : 0;
    words_add(shape, dictionary_string(upload->dictionary, host));
    words_add(shape, facts->blind_spot != NULL ? facts->blind_spot : "");
    words_add(shape, dictionary_string(upload->dictionary, preferred));
    for (size_t index = 0; index < types; index++) {
        words_add(shape, dictionary_string(upload->dictionary, table->columns.items[index].name));
        words_add(shape, dictionary_string(upload->dictionary, table->columns.items[index].unit));
    }
}

// A shape's words came from a dictionary, so one that isn't UTF-8 is damage.
static bool take_word(struct text *words, const char **word)
{
    *word = words_take(words);
    return *word != NULL && unicode_is_valid(text_of(*word));
}

bool strand_parse(struct strand *strand, struct text shape)
{
    strand->shape = NEW(char, shape.size);
    struct text words = {memcpy(strand->shape, shape.start, shape.size), shape.size};
    if (!take_word(&words, &strand->host) || !take_word(&words, &strand->blind_spot) ||
        !take_word(&words, &strand->default_type)) {
        return false;
    }
    while (words.size > 0) {
        struct value_type type;
        if (!take_word(&words, &type.name) || !take_word(&words, &type.unit) ||
            strand->types.count == TABLE_TYPE_LIMIT ||
            strand_find_type(strand, type.name) != SIZE_MAX) {
            return false;
        }
        ARRAY_PUSH(strand->types, type);
    }
    return true;
}

void lineage_free(struct lineage *lineage)
{
    ARRAY_EACH (strand, lineage->strands) {
        ARRAY_FREE(strand->types);
        free(strand->shape);
    }
    ARRAY_FREE(lineage->strands);
    labels_free(&lineage->labels);
    free(lineage->name);
    lineage->name = NULL;
}

const struct strand *lineage_find_strand(const struct lineage *lineage, int64_t id)
{
    ARRAY_EACH (strand, lineage->strands) {
        if (strand->id == id) {
            return strand;
        }
    }
    return NULL;
}

struct interval lineage_starts(const struct lineage *lineage, struct interval range)
{
    int64_t end = MINIMUM(range.end, LATEST_TIME - lineage->early) + lineage->early;
    return (struct interval){MAXIMUM(range.start, lineage->late) - lineage->late, end};
}

struct interval hours_of(struct interval starts)
{
    return (struct interval){starts.start / HOUR, (starts.end + HOUR - 1) / HOUR};
}

size_t strand_find_type(const struct strand *strand, const char *type)
{
    for (size_t index = 0; index < strand->types.count; index++) {
        if (strcmp(strand->types.items[index].name, type) == 0) {
            return index;
        }
    }
    return SIZE_MAX;
}

struct sample_table *strand_new_table(const struct strand *strand, struct dictionary *dictionary)
{
    struct sample_table *table = sample_table_new(dictionary, SUM_NONE);
    struct sample_source source = {.types = strand->types.items, .type_count = strand->types.count};
    struct error unused; // the types came from a table, so a table takes them
    sample_table_sink(table).begin(table, &source, &unused);
    return table;
}

// The finest unit that the type has had. NULL if the series lacks the type.
static const char *lineage_unit(const struct lineage *lineage, const char *type)
{
    const char *finest = NULL;
    ARRAY_EACH (strand, lineage->strands) {
        size_t place = strand_find_type(strand, type);
        const char *unit = place != SIZE_MAX ? strand->types.items[place].unit : NULL;
        int64_t ours = 1;
        int64_t theirs = 1;
        if (unit != NULL &&
            (finest == NULL || (units_relate(finest, unit, &ours, &theirs) && ours > 1))) {
            finest = unit;
        }
    }
    return finest;
}

int64_t lineage_find_factor(const struct lineage *lineage, const struct strand *strand, size_t type,
                            note_list *warnings)
{
    if (type == SIZE_MAX) {
        return 0;
    }
    const struct value_type *own = &strand->types.items[type];
    const char *listed = lineage_unit(lineage, own->name);
    int64_t factor = 1;
    int64_t unused = 1;
    if (units_relate(own->unit, listed, &factor, &unused)) {
        return factor;
    }
    if (warnings != NULL) {
        notes_add(warnings, "%s now has '%s' in %s, so its profiles in %s were left out.",
                  lineage->name, own->name, listed, own->unit);
    }
    return 0;
}

static void add_type(struct series *series, const struct lineage *lineage, const char *name)
{
    ARRAY_EACH (type, series->types) {
        if (strcmp(type->name, name) == 0) {
            return;
        }
    }
    const char *unit = lineage_unit(lineage, name);
    if (unit != NULL) {
        ARRAY_PUSH(series->types,
                   (struct stored_type){memory_format("%s", name), memory_format("%s", unit)});
    }
}

struct series lineage_describe(const struct lineage *lineage, struct interval extent,
                               struct text facets)
{
    struct series series = {
        .id = lineage->hash,
        .labels = labels_copy(&lineage->labels),
        .extent = extent,
        .has_timelines = lineage->has_timelines,
        .has_spans = lineage->has_spans,
    };
    ARRAY_EACH (strand, lineage->strands) {
        add_type(&series, lineage, strand->default_type);
        ARRAY_EACH (type, strand->types) {
            add_type(&series, lineage, type->name);
        }
    }
    label_set pairs = words_to_labels(facets);
    ARRAY_APPEND(series.sample_labels, pairs.items, pairs.count);
    ARRAY_FREE(pairs);
    return series;
}
