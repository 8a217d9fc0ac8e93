// Puts an hour's uploads together again: each from its row in the catalog, its part of a block of
// samples, and its part of a block of timelines.
#include "store/embedded/survey/export.h"

struct rebuilding {
    struct survey *survey;
    struct export_hour *hour;
    bool (*visit)(void *context, const struct manifest *manifest);
    void *context;

    // Both kinds of block are in about the order of time, so one of timelines is open at once.
    struct export_block schedules;
    bool has_schedules;
};

// Returns the upload's part, or NULL if the bundle lacks it.
static const struct part *take_timeline(const struct bundle *bundle,
                                        const struct export_upload *upload,
                                        struct timeline *timeline)
{
    struct part passed = {0};
    ARRAY_EACH (part, bundle->parts) {
        if (part->start == upload->interval.start && part->key == (upload->key & PART_KEY_MASK)) {
            bundle_take_timeline(bundle, part, &passed, timeline);
            return part;
        }
        for (size_t table = 0; table < COUNT_OF(passed.timeline_rows); table++) {
            passed.timeline_rows[table] += part->timeline_rows[table];
        }
    }
    return NULL;
}

static void close_schedules(struct rebuilding *rebuilding)
{
    if (rebuilding->has_schedules) {
        export_block_close(&rebuilding->schedules);
    }
}

static bool find_timeline(struct rebuilding *rebuilding, const struct export_upload *upload,
                          struct timeline *timeline, const struct part **part)
{
    *part = take_timeline(&rebuilding->schedules.bundle, upload, timeline);
    bool success = true;
    ARRAY_EACH (block, rebuilding->hour->blocks) {
        if (success && *part == NULL && block->kind == KIND_SCHEDULE &&
            block->state != BLOCK_EXPIRED && interval_has(block->extent, upload->interval.start)) {
            close_schedules(rebuilding);
            rebuilding->has_schedules = true;
            success = export_block_open(&rebuilding->schedules, rebuilding->survey,
                                        rebuilding->hour, block);
            *part = take_timeline(&rebuilding->schedules.bundle, upload, timeline);
        }
    }
    return success;
}

static bool hand_over(struct rebuilding *rebuilding, struct export_upload *listed,
                      const struct part *part, const struct sample_table *table)
{
    listed->is_rebuilt = true;
    if (rebuilding->visit == NULL) {
        return true;
    }
    struct timeline timeline = {0};
    const struct part *schedule = NULL;
    bool needs_schedule = part->flags & PART_HAS_SCHEDULE;
    bool success = !needs_schedule || find_timeline(rebuilding, listed, &timeline, &schedule);
    const struct export_hour *hour = rebuilding->hour;
    struct upload upload = {.labels = hour->series->lineage.labels,
                            .interval = listed->interval,
                            .dictionary = &rebuilding->schedules.dictionary,
                            .samples = table,
                            .timeline = schedule != NULL ? &timeline : NULL};
    struct manifest manifest = {
        .upload = &upload,
        .key = listed->key,
        .extent = listed->extent,
        .labels = hour->series->labels,
        .shape = hour->strand->shape,
        .totals = {listed->totals, hour->strand->strand->types.count, 0},
        // Without its timeline, it can't be replayed.
        .has_stretch = listed->has_stretch && (!needs_schedule || schedule != NULL),
        .parts = {[KIND_SAMPLES] = *part, [KIND_SCHEDULE] = schedule != NULL ? *schedule : *part},
    };
    memcpy(manifest.stretch, listed->stretch, sizeof manifest.stretch);
    success = success && rebuilding->visit(rebuilding->context, &manifest);
    timeline_free(&timeline);
    return success;
}

// Only a part with a timeline has any of its key. Others go by all that the catalog knows of them.
static bool is_part_of(const struct export_upload *upload, const struct part *part,
                       const struct sample_table *table)
{
    bool is_same =
        upload->interval.start == part->start && !upload->is_rebuilt &&
        upload->interval.end - part->start == part->span &&
        upload->length == part->span - part->gaps &&
        (!(part->flags & PART_HAS_SCHEDULE) || part->key == (upload->key & PART_KEY_MASK));
    for (size_t type = 0; is_same && type < table->columns.count; type++) {
        uint64_t total = 0;
        ARRAY_EACH (value, table->columns.items[type].values) {
            total += (uint64_t)*value;
        }
        is_same = total == (uint64_t)upload->totals[type];
    }
    return is_same;
}

// Of uploads that are alike in all that, one may have timed samples and the other none.
static struct export_upload *find_upload(struct export_hour *hour, const struct part *part,
                                         const struct sample_table *table)
{
    int64_t stretch[STRETCH_NUMBERS] = {0};
    bool has_stretch = stretch_describe(&(struct upload){.samples = table}, stretch) ||
                       (part->flags & PART_HAS_SCHEDULE);
    struct export_upload *found = NULL;
    ARRAY_EACH (upload, hour->uploads) {
        if ((found == NULL || found->has_stretch != has_stretch) &&
            is_part_of(upload, part, table)) {
            found = upload;
        }
    }
    return found;
}

static bool rebuild_block(struct rebuilding *rebuilding, struct block *block)
{
    struct export_hour *hour = rebuilding->hour;
    struct export_block opened;
    bool success = export_block_open(&opened, rebuilding->survey, hour, block);
    bool has_strays = false;
    size_t first = 0;
    for (size_t index = 0; success && index < opened.bundle.parts.count; index++) {
        const struct part *part = &opened.bundle.parts.items[index];
        struct sample_table *table = export_block_take(&opened, hour->strand->strand, part, first);
        struct export_upload *upload = find_upload(hour, part, table);
        success = upload == NULL || hand_over(rebuilding, upload, part, table);
        has_strays |= upload == NULL;
        first += (size_t)part->rows;
        sample_table_free(table);
    }
    if (has_strays && rebuilding->visit != NULL) {
        survey_note(rebuilding->survey, block, "its values don't add up to the catalog's totals");
    }
    export_block_close(&opened);
    return success;
}

// Those of spans alone have no part in any block.
static bool rebuild_bare(struct rebuilding *rebuilding)
{
    bool success = true;
    ARRAY_EACH (upload, rebuilding->hour->uploads) {
        int64_t span = upload->interval.end - upload->interval.start;
        struct part part = {upload->interval.start, span, span - upload->length,
                            .flags = upload->has_stretch ? PART_HAS_SCHEDULE : 0};
        success = success && (upload->is_rebuilt || hand_over(rebuilding, upload, &part, NULL));
    }
    return success;
}

bool export_rebuild(struct survey *survey, struct export_hour *hour,
                    bool (*visit)(void *context, const struct manifest *manifest), void *context)
{
    struct rebuilding rebuilding = {survey, hour, visit, .context = context};
    ARRAY_EACH (upload, hour->uploads) {
        upload->is_rebuilt = false;
    }
    bool success = true;
    bool is_bare = hour->has_detail && hour->strand->strand->types.count == 0;
    ARRAY_EACH (block, hour->blocks) {
        success = success && (block->kind != KIND_SAMPLES || rebuild_block(&rebuilding, block));
    }
    success = success && (!is_bare || rebuild_bare(&rebuilding));
    close_schedules(&rebuilding);
    return success;
}
