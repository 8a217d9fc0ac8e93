#include "store/common/manifest.h"

#include <xxhash.h>

#include "store/common/rebuild.h"
#include "store/common/strand.h"

static void extent_add(struct interval *extent, int64_t time)
{
    time = MINIMUM(time, LATEST_TIME);
    *extent = interval_join(*extent, (struct interval){time, time + 1});
}

static bool check_extent(struct interval extent, struct error *error)
{
    return (extent.start >= 0 && extent.start <= extent.end && extent.end <= LATEST_TIME) ||
           error_set(error, "Check the sender's clock, and the unit of its times.",
                     "the upload ends before it starts, or isn't within the years 1970 to 2116");
}

static bool set_extent(struct manifest *manifest, enum block_kind kind, struct interval extent,
                       struct error *error)
{
    manifest->extents[kind] = extent;
    manifest->extent = interval_join(manifest->extent, extent);
    return check_extent(extent, error);
}

static bool describe_totals(struct manifest *manifest, struct error *error)
{
    const struct sample_table *table = manifest->upload->samples;
    ARRAY_EACH (column, table->columns) {
        int64_t total = 0;
        ARRAY_EACH (value, column->values) {
            if (__builtin_add_overflow(total, *value, &total)) {
                return error_set(error, "Check the upload for damage.",
                                 "its values of '%s' add up to more than 63 bits can hold",
                                 dictionary_string(table->dictionary, column->name));
            }
        }
        ARRAY_PUSH(manifest->totals, total);
    }
    return true;
}

static bool describe_samples(struct manifest *manifest, struct error *error)
{
    const struct sample_table *table = manifest->upload->samples;
    struct part *part = &manifest->parts[KIND_SAMPLES];
    struct interval extent = NO_EXTENT;
    ARRAY_EACH (row, table->rows) {
        if (row->timed) {
            extent_add(&extent, row->time);
        }
    }
    if (extent.start < extent.end || table->rows.count == 0) {
        part->flags |= PART_SPREADS;
        extent_add(&extent, part->start + MAXIMUM(part->span - 1, 0));
    }
    extent_add(&extent, part->start);
    part->flags |= table->facts.is_recording ? PART_IS_RECORDING : 0;
    part->cpus = table->facts.cpus;
    part->requests = (int64_t)MINIMUM(table->facts.requests, INT64_MAX);
    part->millicores = table->facts.millicores;
    part->rows = (int64_t)table->rows.count;
    facets_of_table(table, &manifest->facets);
    return describe_totals(manifest, error) && set_extent(manifest, KIND_SAMPLES, extent, error);
}

static bool describe_timeline(struct manifest *manifest, struct error *error)
{
    struct part *part = &manifest->parts[KIND_SCHEDULE];
    struct timeline timeline = *manifest->upload->timeline;
    struct interval extent = manifest->extent;
    ARRAY_EACH (stretch, timeline.recorded) {
        extent = interval_join(extent, *stretch);
    }
    timeline.samples.count = part->flags & PART_LENDS_SAMPLES ? 0 : timeline.samples.count;
    part->flags |= (timeline.saw_launch ? PART_SAW_LAUNCH : 0) |
                   (timeline.sampled_by_cpu ? PART_SAMPLED_BY_CPU : 0) |
                   (timeline.is_anonymous ? PART_IS_ANONYMOUS : 0);
    part->cpus = timeline.cpus;
    part->clock_offset = timeline.clock_offset;
    memcpy(&part->unsampled_share, &timeline.unsampled_share, sizeof part->unsampled_share);
    part_count_timeline(part, &timeline);
    // A reader that finds either half in its range must find the other.
    manifest->extents[KIND_SAMPLES] = extent;
    return set_extent(manifest, KIND_SCHEDULE, extent, error);
}

static bool describe_spans(struct manifest *manifest, struct error *error)
{
    const struct span_set *spans = manifest->upload->spans;
    struct interval extent = NO_EXTENT;
    ARRAY_EACH (span, spans->spans) {
        // One span with a wild time mustn't lose the batch.
        extent_add(&extent, MINIMUM(span->start, LATEST_TIME - 1));
        extent_add(&extent, MINIMUM(span->end, LATEST_TIME - 1));
    }
    return set_extent(manifest, KIND_SPANS, extent, error);
}

static int64_t find_key(const struct upload *upload)
{
    char bytes[3 * sizeof(uint64_t)];
    char *out = bytes_put_little_endian(bytes, upload->digest[0], sizeof(uint64_t));
    out = bytes_put_little_endian(out, upload->digest[1], sizeof(uint64_t));
    bytes_put_little_endian(out, (uint64_t)upload->interval.end, sizeof(uint64_t));
    return (int64_t)XXH3_64bits(bytes, sizeof bytes);
}

// What the profile's part and the timeline's have in common.
static struct part describe_part(const struct manifest *manifest)
{
    const struct upload *upload = manifest->upload;
    struct interval interval = upload->interval;
    struct part part = {.start = interval.start, .span = interval.end - interval.start};
    if (upload->samples != NULL) {
        part.gaps = part.span - CLAMP(upload->samples->facts.length, 0, LATEST_TIME);
    }
    if (upload->timeline != NULL) {
        bool lends = upload->samples != NULL && rebuild_is_exact(upload->timeline, upload->samples);
        part.flags = PART_HAS_SCHEDULE | (lends ? PART_LENDS_SAMPLES : 0);
        part.key = manifest->key & PART_KEY_MASK;
    }
    return part;
}

bool manifest_make(struct manifest *manifest, const struct upload *upload, struct error *error)
{
    *manifest =
        (struct manifest){.upload = upload, .key = find_key(upload), .extent = upload->interval};
    extent_add(&manifest->extent, upload->interval.start);
    if (!check_extent(upload->interval, error) || !check_extent(manifest->extent, error)) {
        return false;
    }
    manifest->parts[KIND_SAMPLES] = manifest->parts[KIND_SCHEDULE] = describe_part(manifest);
    words_add_labels(&manifest->labels, &upload->labels);
    shape_of_upload(upload, &manifest->shape);
    manifest->has_stretch = stretch_describe(upload, manifest->stretch);
    return (upload->samples == NULL || describe_samples(manifest, error)) &&
           (upload->timeline == NULL || describe_timeline(manifest, error)) &&
           (!upload_has_spans(upload) || describe_spans(manifest, error));
}

void manifest_free(struct manifest *manifest)
{
    ARRAY_FREE(manifest->labels);
    ARRAY_FREE(manifest->shape);
    ARRAY_FREE(manifest->facets);
    ARRAY_FREE(manifest->totals);
}

bool manifest_find_cargo(const struct manifest *manifest, enum block_kind kind,
                         struct cargo_room *room, struct cargo *cargo)
{
    const struct upload *upload = manifest->upload;
    const struct part *part = &manifest->parts[kind];
    *cargo = (struct cargo){kind, upload->dictionary, part, .part_count = kind != KIND_SPANS};
    if (kind == KIND_SAMPLES && upload->samples != NULL) {
        room->table = *upload->samples;
        // The shape has it, and encoding it would change the dictionary.
        room->table.facts.blind_spot = NULL;
        cargo->table = &room->table;
    } else if (kind == KIND_SCHEDULE && upload->timeline != NULL) {
        room->timeline = *upload->timeline;
        room->timeline.samples.count *= !(part->flags & PART_LENDS_SAMPLES);
        cargo->timeline = &room->timeline;
    } else if (kind == KIND_SPANS && upload_has_spans(upload)) {
        cargo->spans = upload->spans;
    }
    return cargo->table != NULL || cargo->timeline != NULL || cargo->spans != NULL;
}
