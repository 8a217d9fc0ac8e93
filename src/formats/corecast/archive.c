#include "formats/corecast/archive.h"

#include "formats/corecast/reader.h"
#include "formats/corecast/requests.h"
#include "formats/corecast/stream.h"
#include "formats/corecast/table_bytes.h"

#define LEVEL 6

// Sources and timelines go to two recordings, so that no source comes between two timelines.
struct archive {
    struct profile *profile;
    struct batch sources;
    struct batch timelines;
    struct request_tally tally;

    // Of (recording, its own number). Instances of different inputs are joined only when read.
    struct intern_table instances;
    uint32_t recordings;

    ARRAY(struct sample_table *) tables; // of the present file
    bool is_open;                        // the last of them takes samples
};

struct archive *archive_new(struct profile *profile)
{
    struct archive *archive = NEW(struct archive, 1);
    archive->profile = profile;
    archive->sources = (struct batch){.dictionary = &profile->dictionary, .level = LEVEL};
    archive->timelines = archive->sources;
    request_tally_add(&archive->tally, profile->spans.spans.items, profile->spans.spans.count,
                      profile->spans.resources.items);
    return archive;
}

static void forget_file(struct archive *archive)
{
    ARRAY_EACH (table, archive->tables) {
        sample_table_free(*table);
    }
    ARRAY_FREE(archive->tables);
    ARRAY_EACH (timeline, archive->profile->timelines) {
        timeline_free(timeline);
    }
    archive->profile->timelines.count = 0;
}

void archive_free(struct archive *archive)
{
    forget_file(archive);
    ARRAY_FREE(archive->sources.bytes);
    ARRAY_FREE(archive->timelines.bytes);
    request_tally_free(&archive->tally);
    intern_free(&archive->instances);
    free(archive);
}

static bool refuse(const struct error *fault, struct error *error)
{
    return error_set(error, "Check the input for damage, or convert it to another format.",
                     "a .corecast file can't hold the input: %s", fault->cause);
}

static uint32_t number_instance(struct archive *archive, uint32_t own)
{
    uint32_t key[] = {archive->recordings, own};
    return intern_add(&archive->instances, key, sizeof key);
}

// For a source that doesn't say how many requests it served, and has no timeline at hand.
static uint64_t count_requests(struct archive *archive, bool wall_clock, struct interval watched)
{
    struct timeline outline = {.wall_clock = wall_clock, .recorded = {&watched, 1, 1}};
    return request_tally_count(&archive->tally, &outline, 1);
}

static bool copy_tables(struct batch *batch, const struct segment *segment, enum table_id first,
                        enum table_id last, struct error *error)
{
    struct segment part = {0};
    size_t rows = 0;
    for (enum table_id id = first; id <= last; id++) {
        part.tables[id] = segment->tables[id];
        rows += part.tables[id].count;
    }
    struct error fault;
    return rows == 0 || batch_add_segment(batch, &part, false, &fault) || refuse(&fault, error);
}

// Its warnings have gone to the profile, and are written with the others.
static bool copy_segment(void *context, struct segment *segment, bool starts, struct error *error)
{
    struct archive *archive = context;
    struct instance_row *instance = segment->tables[TABLE_INSTANCE].items;
    struct source_row *source = segment->tables[TABLE_SOURCE].items;
    archive->recordings += starts;
    if (instance != NULL) {
        instance->number = number_instance(archive, instance->number);
    }
    if (source != NULL && source->requests == 0) {
        source->requests = count_requests(archive, source->wall_clock, source->watched);
    }
    return copy_tables(&archive->timelines, segment, TABLE_INSTANCE, TABLE_SPANS, error) &&
           copy_tables(&archive->sources, segment, TABLE_SOURCE, TABLE_VALUES, error);
}

bool archive_copy(struct archive *archive, struct input *input, struct error *error)
{
    struct profile *profile = archive->profile;
    struct segment_sink sink = {copy_segment, archive};
    return corecast_stream(input, &profile->dictionary, &sink, &profile->warnings, error);
}

static struct sample_sink open_table(struct archive *archive)
{
    if (!archive->is_open) {
        ARRAY_PUSH(archive->tables, sample_table_new(&archive->profile->dictionary, SUM_NONE));
        archive->is_open = true;
    }
    return sample_table_sink(ARRAY_LAST(archive->tables));
}

static bool begin_source(void *context, const struct sample_source *source, struct error *error)
{
    struct sample_sink sink = open_table(context);
    return sink.begin(sink.context, source, error);
}

static void add_sample(void *context, const struct labelled_sample *sample)
{
    struct sample_sink sink = open_table(context);
    sink.add(sink.context, sample);
}

static bool end_source(void *context, const struct sample_source *source, struct error *error)
{
    struct archive *archive = context;
    struct sample_sink sink = open_table(archive);
    archive->is_open = false;
    return sink.end(sink.context, source, error);
}

struct sample_sink archive_sink(struct archive *archive)
{
    return (struct sample_sink){begin_source, add_sample, end_source, archive};
}

bool archive_wants_timelines(const struct archive *archive)
{
    return archive->tables.count > 0 && archive->tables.items[0]->facts.is_recording;
}

static uint32_t event_of(const struct sample_table *table, const struct table_row *row)
{
    const struct label *label = sample_table_find_label(table, row->labels, LABEL_EVENT);
    return label != NULL ? label->text : 0;
}

// perf may watch the same CPU time with several events. Without its timeline, a forecast would add
// them up, so only the one with the most samples still stands for CPU time.
static void count_cpu_time_once(struct sample_table *table)
{
    struct intern_table events = {0};
    size_t *seen = NEW(size_t, table->label_sets.entries.count);
    uint32_t best = 0;
    ARRAY_EACH (row, table->rows) {
        uint32_t id = intern_add(&events, &(uint32_t){event_of(table, row)}, sizeof(uint32_t));
        seen[id] += row->on_cpu;
    }
    for (uint32_t id = 0; id < events.entries.count; id++) {
        best = seen[id] > seen[best] ? id : best;
    }
    ARRAY_EACH (row, table->rows) {
        row->on_cpu &=
            intern_find(&events, &(uint32_t){event_of(table, row)}, sizeof(uint32_t)) == best;
    }
    free(seen);
    intern_free(&events);
}

static bool commit_table(struct archive *archive, struct sample_table *table, struct error *fault)
{
    struct sample_source *facts = &table->facts;
    const struct timeline *timelines = archive->profile->timelines.items;
    size_t count = archive->profile->timelines.count;
    if (facts->requests == 0) {
        facts->requests = count > 0 ? request_tally_count(&archive->tally, timelines, count)
                                    : count_requests(archive, facts->wall_clock, facts->watched);
    }
    if (facts->is_recording && count == 0) {
        count_cpu_time_once(table);
    }
    return batch_add_table(&archive->sources, table, count > 0, false, fault);
}

bool archive_commit(struct archive *archive, struct error *error)
{
    struct error fault;
    bool success = true;
    ARRAY_EACH (table, archive->tables) {
        success = success && commit_table(archive, *table, &fault);
    }
    archive->recordings++;
    uint32_t own = 0;
    ARRAY_EACH (timeline, archive->profile->timelines) {
        success = success && batch_add_timeline(&archive->timelines, (struct segment){0}, timeline,
                                                number_instance(archive, own++), true, &fault);
    }
    forget_file(archive);
    return success || refuse(&fault, error);
}

bool archive_finish(struct archive *archive, struct text *bytes, struct error *error)
{
    if (archive->instances.entries.count > CORECAST_TIMELINE_LIMIT) {
        return error_set(
            error, "Convert fewer files at a time.",
            "the inputs have more than the limit of %d timelines for one .corecast file",
            CORECAST_TIMELINE_LIMIT);
    }
    const struct profile *profile = archive->profile;
    struct batch *first = &archive->sources;
    struct batch *second = &archive->timelines;
    bool has_rest = profile->spans.spans.count > 0 || profile->warnings.count > 0;
    struct error fault;
    if ((first->sequence > 0 && !batch_end(first, &fault)) ||
        (has_rest && !batch_add_piece(second, profile, &fault)) ||
        ((second->sequence > 0 || first->sequence == 0) && !batch_end(second, &fault))) {
        return refuse(&fault, error);
    }
    bytes_append(&first->bytes, second->bytes.items, second->bytes.count);
    *bytes = bytes_text(first->bytes);
    return true;
}
