#include "server/ingest/contents.h"

#include <inttypes.h>

#include "base/rank.h"
#include "formats/format.h"
#include "server/ingest/tables.h"

#define SOURCE_LIMIT 16384
// What a table takes before it has any row.
#define TABLE_WEIGHT sizeof(struct sample_table)
#define MOST_PROBES 64

struct gatherer {
    struct contents *contents;
    uint64_t limit;
    enum table_summing summing;
    bool is_open; // the last holding takes samples
    struct sample_sink table_sink;
    size_t weighed_types;
};

static bool is_full(const struct gatherer *gatherer)
{
    return gatherer->contents->weight > gatherer->limit;
}

static struct sample_table *open_table(struct gatherer *gatherer)
{
    struct contents *contents = gatherer->contents;
    if (!gatherer->is_open) {
        struct sample_table *table =
            sample_table_new(&contents->profile->dictionary, gatherer->summing);
        ARRAY_PUSH(contents->holdings, (struct holding){.table = table});
        contents->weight += TABLE_WEIGHT;
        gatherer->table_sink = sample_table_sink(table);
        gatherer->is_open = true;
        gatherer->weighed_types = 0;
    }
    return ARRAY_LAST(contents->holdings).table;
}

static bool check_room(const struct gatherer *gatherer, const char *name, struct error *error)
{
    if (gatherer->contents->holdings.count > SOURCE_LIMIT) {
        error_set(error, "Keep fewer profiles in one file.", "%s: it has more than %d profiles",
                  name, SOURCE_LIMIT);
    } else if (is_full(gatherer)) {
        error_set(error, "Send shorter profiles, or use `corecast upload`, which sends pieces.",
                  "%s: its samples take more than the limit of %" PRIu64 " MiB", name,
                  gatherer->limit >> 20);
    } else {
        return true;
    }
    return error_mark(error, ERROR_TOO_LARGE);
}

static bool begin_source(void *context, const struct sample_source *source, struct error *error)
{
    struct gatherer *gatherer = context;
    const struct sample_table *table = open_table(gatherer);
    size_t added_types = source->type_count - gatherer->weighed_types;
    gatherer->contents->weight += added_types * table->rows.count * sizeof(int64_t);
    gatherer->weighed_types = source->type_count;
    return check_room(gatherer, source->name, error) &&
           gatherer->table_sink.begin(gatherer->table_sink.context, source, error);
}

static void add_sample(void *context, const struct labelled_sample *sample)
{
    struct gatherer *gatherer = context;
    if (is_full(gatherer)) {
        return;
    }
    const struct sample_table *table = open_table(gatherer);
    size_t rows = table->rows.count;
    size_t sets = table->label_sets.entries.count;
    gatherer->table_sink.add(gatherer->table_sink.context, sample);
    size_t row_size = sizeof(struct table_row) + table->columns.count * sizeof(int64_t);
    size_t set_size = sample->label_count * sizeof(struct label);
    gatherer->contents->weight +=
        (table->rows.count - rows) * row_size + (table->label_sets.entries.count - sets) * set_size;
}

static bool end_source(void *context, const struct sample_source *source, struct error *error)
{
    struct gatherer *gatherer = context;
    bool success = begin_source(gatherer, source, error) &&
                   gatherer->table_sink.end(gatherer->table_sink.context, source, error);
    gatherer->is_open = false;
    return success;
}

static void begin_part(void *context, const struct source_part *part)
{
    struct gatherer *gatherer = context;
    if (is_full(gatherer)) {
        return;
    }
    struct sample_table *table = open_table(gatherer);
    size_t size = part->resource_count * sizeof *part->resource;
    struct contents_part kept = {
        .first_row = table->rows.count,
        .resource = size > 0 ? intern_add(&table->label_sets, part->resource, size) : 0,
        .watched = part->watched,
        .types = {part->types[0], part->types[1]},
    };
    ARRAY_PUSH(gatherer->contents->parts, kept);
    gatherer->contents->weight += TABLE_WEIGHT + size;
}

static bool gather(struct gatherer gatherer, const char *path, const struct read_options *options,
                   struct error *error)
{
    gatherer.limit = options->row_limit != 0 ? options->row_limit : UINT64_MAX;
    struct sample_sink sink = {begin_source, add_sample, end_source, &gatherer};
    return formats_stream_samples(gatherer.contents->profile, path, &sink, options, error);
}

bool contents_read_samples(struct contents *contents, const char *path, struct read_options options,
                           struct error *error)
{
    options.begin_part = begin_part;
    return gather((struct gatherer){.contents = contents, .summing = SUM_NONE}, path, &options,
                  error);
}

static bool timeline_has_sample(const struct timeline *timeline, const struct table_row *row)
{
    size_t rank = ARRAY_RANK(timeline->samples, time, row->time);
    return rank > 0 && timeline->samples.items[rank - 1].time == row->time &&
           timeline->samples.items[rank - 1].stack == row->stack;
}

// A file keeps its sources and its timelines apart, but the two have the same samples.
static bool is_recording_of(const struct timeline *timeline, const struct sample_table *table)
{
    const struct sample_source *facts = &table->facts;
    if (timeline->wall_clock != facts->wall_clock || timeline->recorded.count == 0 ||
        timeline->recorded.items[0].start > facts->watched.end ||
        ARRAY_LAST(timeline->recorded).end < facts->watched.start) {
        return false;
    }
    for (size_t row = 0; row < table->rows.count; row += table->rows.count / MOST_PROBES + 1) {
        if (timeline_has_sample(timeline, &table->rows.items[row])) {
            return true;
        }
    }
    return table->rows.count == 0 && timeline->host == facts->host;
}

// The time that belongs to a holding, where several recordings of one process were joined.
static struct interval find_share(const struct contents *contents, const size_t *owners,
                                  size_t index)
{
    struct interval own = contents->holdings.items[index].table->facts.watched;
    struct interval share = {INT64_MIN, INT64_MAX};
    for (size_t other = 0; other < contents->holdings.count; other++) {
        struct interval watched = contents->holdings.items[other].table->facts.watched;
        if (owners[other] != owners[index] || other == index) {
            continue;
        }
        if (watched.start < own.start) {
            share.start = MAXIMUM(share.start, watched.end / 2 + own.start / 2);
        } else {
            share.end = MINIMUM(share.end, own.end / 2 + watched.start / 2);
        }
    }
    return share;
}

// Gives the timeline's index plus one, or 0.
static size_t find_owner(const struct contents *contents, const struct sample_table *table)
{
    const struct profile *profile = contents->profile;
    for (size_t index = 0; table->facts.is_recording && index < profile->timelines.count; index++) {
        if (contents->holdings.count == 1 ||
            is_recording_of(&profile->timelines.items[index], table)) {
            return index + 1;
        }
    }
    return 0;
}

static bool attach_timelines(struct contents *contents, const char *name, struct error *error)
{
    const struct profile *profile = contents->profile;
    if (profile->timelines.count > 1 && contents->holdings.count == 1 &&
        contents->holdings.items[0].table->facts.is_recording) {
        return error_set(error, "Upload each instance's recording apart.",
                         "%s: one of its recordings is of several instances", name);
    }
    size_t *owners = NEW(size_t, contents->holdings.count);
    for (size_t index = 0; index < contents->holdings.count; index++) {
        owners[index] = find_owner(contents, contents->holdings.items[index].table);
    }
    for (size_t index = 0; index < contents->holdings.count; index++) {
        if (owners[index] != 0) {
            contents->holdings.items[index].timeline = timeline_slice(
                &profile->timelines.items[owners[index] - 1], find_share(contents, owners, index));
        }
    }
    free(owners);
    return true;
}

// A .corecast file of spans alone still gives one source.
static void drop_empty_source(struct contents *contents)
{
    const struct sample_table *table = ARRAY_LAST(contents->holdings).table;
    if (table->rows.count == 0 && !table->facts.has_start && table->facts.length == 0) {
        holding_free(&contents->holdings.items[--contents->holdings.count]);
    }
}

// One of perf's that gives no timeline, such as one of page faults, is still a profile.
static bool read_recording(struct contents *contents, const char *path,
                           const struct read_options *options, struct error *error)
{
    struct profile *profile = contents->profile;
    bool success = options->keeps_recording || formats_read_file(profile, path, options, error);
    if (success) {
        success = attach_timelines(contents, path, error);
    } else {
        notes_add(&profile->warnings, "Only the samples were kept, as there is no timeline: %s.",
                  error->cause);
        success = true;
    }
    ARRAY_EACH (timeline, profile->timelines) {
        timeline_free(timeline);
    }
    ARRAY_FREE(profile->timelines);
    return success;
}

bool contents_read(struct contents *contents, const char *path, struct read_options options,
                   struct error *error)
{
    const struct format *format = options.format;
    options.keeps_recording = format == &corecast_format;
    struct gatherer gatherer = {.contents = contents, .summing = SUM_UNTIMED};
    bool success = format->stream_samples != NULL
                       ? gather(gatherer, path, &options, error)
                       : formats_read_spans(contents->profile, path, &options, error);
    if (success && format == &corecast_format) {
        drop_empty_source(contents);
    }
    if (success && format->read_recording != NULL) {
        success = read_recording(contents, path, &options, error);
    } else if (success && format->stream_samples != NULL && format->read_spans != NULL) {
        struct error absence; // the file has just been read, so all that it can lack is spans
        formats_read_spans(contents->profile, path, &options, &absence);
    }
    formats_finish(contents->profile);
    return success;
}

void contents_free(struct contents *contents)
{
    ARRAY_EACH (holding, contents->holdings) {
        holding_free(holding);
    }
    ARRAY_FREE(contents->holdings);
    ARRAY_FREE(contents->parts);
}
