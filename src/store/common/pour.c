#include "store/common/pour.h"

static struct labelled_sample find_listed(const void *listing, size_t row, int64_t *values)
{
    return listing_sample(listing, row, values);
}

portion_list portions_of_bundle(const struct bundle *bundle, const struct listing *listing)
{
    portion_list portions = {0};
    size_t first = 0;
    ARRAY_EACH (part, bundle->parts) {
        ARRAY_PUSH(portions, (struct portion){part, {find_listed, listing}, first});
        first += (size_t)part->rows;
    }
    return portions;
}

void listed_rows_copy(const struct listing *listing, size_t first, size_t count,
                      struct sample_table *table)
{
    struct sample_sink sink = sample_table_sink(table);
    int64_t values[TABLE_TYPE_LIMIT];
    for (size_t row = first; row < first + count; row++) {
        struct labelled_sample sample = listing_sample(listing, row, values);
        sink.add(sink.context, &sample);
    }
}

static bool portion_is_in(const struct pour *pour, const struct portion *portion)
{
    const struct part *part = portion->part;
    if (interval_has(pour->range, part->start) || part_length_in(part, pour->range) > 0) {
        return true;
    }
    int64_t values[TABLE_TYPE_LIMIT];
    for (int64_t row = 0; (part->flags & PART_SPREADS) && row < part->rows; row++) {
        struct labelled_sample sample = portion_sample(portion, row, values);
        if (sample.timed && interval_has(pour->range, sample.time)) {
            return true;
        }
    }
    return false;
}

// A sink may keep what a source calls static, so its text is the dictionary's.
static const char *keep_text(struct dictionary *dictionary, const char *text)
{
    return dictionary_string(dictionary, dictionary_add_text(dictionary, text));
}

struct sample_source pour_describe(const struct pour *pour)
{
    const struct strand *strand = pour->strand;
    bool has_all = pour->type == SIZE_MAX;
    size_t preferred = strand_find_type(strand, strand->default_type);
    return (struct sample_source){
        .name = keep_text(pour->dictionary, pour->lineage->name),
        .format = "corecast",
        .types = has_all ? strand->types.items : &strand->types.items[pour->type],
        .type_count = has_all ? strand->types.count : 1,
        .default_type = has_all && preferred != SIZE_MAX ? preferred : 0,
        .wall_clock = true,
        .has_start = true,
        .host = dictionary_add_text(pour->dictionary, strand->host),
        .blind_spot =
            strand->blind_spot[0] != '\0' ? keep_text(pour->dictionary, strand->blind_spot) : NULL,
    };
}

// What isn't known of one profile isn't known of the source.
static void add_facts(struct sample_source *source, const struct part *part, struct interval range,
                      bool is_first)
{
    struct interval watched = {part->start, part->start + part->span};
    watched = part->flags & PART_SPREADS ? interval_clip(watched, range) : watched;
    int64_t length = part_length_in(part, range);
    uint64_t requests = length == part->span - part->gaps ? (uint64_t)part->requests : 0;
    bool knows_requests = requests > 0 && (is_first || source->requests > 0);
    source->watched = is_first ? watched : interval_join(source->watched, watched);
    source->length += MINIMUM(length, INT64_MAX - source->length);
    source->requests = knows_requests ? source->requests + requests : 0;
    source->cpus = is_first || source->cpus == part->cpus ? (int)part->cpus : 0;
    source->millicores = is_first ? (int32_t)part->millicores : 0;
    source->is_recording |= (part->flags & PART_IS_RECORDING) != 0;
}

static void pour_rows(const struct pour *pour, const struct portion *portion)
{
    int64_t values[TABLE_TYPE_LIMIT];
    for (int64_t row = 0; row < portion->part->rows; row++) {
        struct labelled_sample sample = portion_sample(portion, row, values);
        if (!interval_has(pour->range, sample.timed ? sample.time : portion->part->start)) {
            continue;
        }
        sample.values += pour->type == SIZE_MAX ? 0 : pour->type;
        if (!pour->keeps_times) {
            sample.timed = false;
            sample.time = 0;
            sample.trace_id[0] = sample.trace_id[1] = sample.span_id = 0;
        }
        pour->sink->add(pour->sink->context, &sample);
    }
}

bool pour_source(const struct pour *pour, const struct portion *portions, size_t count,
                 struct error *error)
{
    struct sample_source source = pour_describe(pour);
    portion_list inside = {0};
    for (size_t index = 0; index < count; index++) {
        if (portion_is_in(pour, &portions[index])) {
            add_facts(&source, portions[index].part, pour->range, inside.count == 0);
            ARRAY_PUSH(inside, portions[index]);
        }
    }
    const struct sample_sink *sink = pour->sink;
    bool success = inside.count == 0 || sink->begin(sink->context, &source, error);
    for (size_t index = 0; success && index < inside.count; index++) {
        pour_rows(pour, &inside.items[index]);
    }
    success = success && (inside.count == 0 || sink->end(sink->context, &source, error));
    ARRAY_FREE(inside);
    return success;
}
