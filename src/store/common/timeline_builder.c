#include "store/common/timeline_builder.h"

#include <limits.h>

#include "formats/sampled.h"
#include "store/common/rebuild.h"

// No schema bounds a part's numbers, and joining timelines subtracts their offsets.
static struct timeline describe_timeline(struct timeline_builder *builder, const struct part *part)
{
    struct dictionary *dictionary = &builder->profile->dictionary;
    struct timeline timeline = {
        .source = dictionary_add_text(dictionary, builder->lineage->name),
        .host = dictionary_add_text(dictionary, builder->strand->host),
        .cpus = (int)CLAMP(part->cpus, 0, INT_MAX),
        .wall_clock = true,
        .clock_offset = CLAMP(part->clock_offset, -LATEST_TIME / 4, LATEST_TIME),
        .saw_launch = part->flags & PART_SAW_LAUNCH,
        .sampled_by_cpu = part->flags & PART_SAMPLED_BY_CPU,
        .is_anonymous = part->flags & PART_IS_ANONYMOUS,
    };
    memcpy(&timeline.unsampled_share, &part->unsampled_share, sizeof timeline.unsampled_share);
    return timeline;
}

void timeline_builder_add_schedules(struct timeline_builder *builder, const struct bundle *bundle)
{
    struct part passed = {0};
    ARRAY_EACH (part, bundle->parts) {
        struct timeline timeline = describe_timeline(builder, part);
        bundle_take_timeline(bundle, part, &passed, &timeline);
        timeline_put_in_order(&timeline);
        int64_t key[] = {part->start, part->key};
        bool is_inside = timeline_clip(&timeline, builder->range);
        if (is_inside && !(part->flags & PART_LENDS_SAMPLES)) {
            ARRAY_PUSH(builder->pieces, timeline);
        } else if (is_inside && intern_add(&builder->borrower_ids, key, sizeof key) ==
                                    builder->borrowers.count) {
            ARRAY_PUSH(builder->borrowers, timeline);
        } else {
            timeline_free(&timeline);
        }
    }
}

static void lend_samples(struct timeline_builder *builder, const struct portion *portion)
{
    int64_t key[] = {portion->part->start, portion->part->key};
    uint32_t id = intern_find(&builder->borrower_ids, key, sizeof key);
    if (id >= builder->borrowers.count) {
        return;
    }
    struct timeline *timeline = &builder->borrowers.items[id];
    struct rebuild rebuild = rebuild_begin(timeline, &builder->profile->dictionary);
    int64_t values[TABLE_TYPE_LIMIT];
    for (int64_t row = 0; row < portion->part->rows; row++) {
        struct labelled_sample sample = portion_sample(portion, row, values);
        rebuild_add(&rebuild, &sample);
    }
    rebuild_end(&rebuild);
    if (timeline_clip(timeline, builder->range)) {
        ARRAY_PUSH(builder->pieces, *timeline);
        *timeline = (struct timeline){0};
    }
}

static bool has_timed_cpu(const struct portion *portion, struct interval range)
{
    int64_t values[TABLE_TYPE_LIMIT];
    for (int64_t row = 0; row < portion->part->rows; row++) {
        struct labelled_sample sample = portion_sample(portion, row, values);
        if (sample.timed && sample.on_cpu && sample.duration > 0 &&
            interval_has(range, sample.time)) {
            return true;
        }
    }
    return false;
}

// The whole profile is read, as its file would be, and then cut to the range.
static bool add_sampled(struct timeline_builder *builder, const struct portion *portion,
                        struct error *error)
{
    struct profile *profile = builder->profile;
    timeline_list own = profile->timelines;
    profile->timelines = (timeline_list){0};
    struct sampled *sampled = sampled_new(profile);
    struct sample_sink sink = sampled_sink(sampled);
    struct pour pour = {
        builder->lineage, builder->strand, &profile->dictionary, &sink, SIZE_MAX, true,
        {0, LATEST_TIME}};
    bool success = pour_source(&pour, portion, 1, error);
    sampled_free(sampled);
    ARRAY_EACH (timeline, profile->timelines) {
        if (timeline_clip(timeline, builder->range)) {
            ARRAY_PUSH(builder->pieces, *timeline);
        } else {
            timeline_free(timeline);
        }
    }
    ARRAY_FREE(profile->timelines);
    profile->timelines = own;
    return success;
}

bool timeline_builder_add_profile(struct timeline_builder *builder, const struct portion *portion,
                                  struct error *error)
{
    if (portion->part->flags & PART_LENDS_SAMPLES) {
        lend_samples(builder, portion);
        return true;
    }
    return (portion->part->flags & PART_HAS_SCHEDULE) || !has_timed_cpu(portion, builder->range) ||
           add_sampled(builder, portion, error);
}

void timeline_builder_drop_borrowers(struct timeline_builder *builder)
{
    ARRAY_EACH (timeline, builder->borrowers) {
        timeline_free(timeline);
    }
    ARRAY_FREE(builder->borrowers);
    intern_free(&builder->borrower_ids);
}

void timeline_builder_end_series(struct timeline_builder *builder, note_list *warnings)
{
    size_t refused = timelines_splice(builder->profile, &builder->pieces);
    if (refused > 0 && warnings != NULL) {
        notes_add(warnings,
                  "Of the recordings of %s, %zu covered the same process at the same time as "
                  "another, and were left out.",
                  builder->lineage->name, refused);
    }
}
