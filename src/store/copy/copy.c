// The folder is taken a lot at a time: its strands, its sums and uploads, its spans, and then the
// comparison. Nothing notes how far a copy has got, but the rows themselves.
#include "store/clickhouse/schema.h"
#include "store/clickhouse/write/table_rows.h"
#include "store/copy/copying.h"

#define INSERT_SIZE ((size_t)16 << 20)

// A lot's steps, each of which counts as much in the progress.
enum step {
    STEP_UPLOADS,
    STEP_SPANS,
    STEP_COMPARISON,
    STEP_COUNT,
};

struct lot_copy {
    struct copying copying;
    const struct progress *progress;
    size_t done; // each upload counts once for each step
};

// A strand's place among its series' goes by when it was first seen. The folder's ids keep their
// order, and come before any time at which a server saw one.
static void add_strand(byte_list *rows, const struct export_series *series,
                       const struct export_strand *strand, int64_t born)
{
    const struct lineage *lineage = &series->lineage;
    struct strand_news news = {
        .service = service_of(series),
        .series = lineage->hash,
        .strand = strand_id(lineage->hash, strand->shape),
        .born = born,
        .seen = strand->strand->id,
        .early = lineage->early,
        .late = lineage->late + 1,
        .flags = (lineage->has_timelines ? ROW_HAS_STRETCH : 0) |
                 (lineage->has_spans ? ROW_HAS_SPANS : 0),
        .labels = bytes_text(series->labels),
        .shape = bytes_text(strand->shape),
        .facets = bytes_text(strand->facets),
    };
    row_add_strand(rows, &news);
}

static bool copy_strands(struct outbox *outbox, const struct export_lot *lot)
{
    int64_t today = outbox->store->options.clock() / DAY;
    struct export_strand of_spans = {&(struct strand){0}, .shape = shape_of_spans()};
    byte_list rows = {0};
    ARRAY_EACH (series, lot->series) {
        ARRAY_EACH (strand, (*series)->strands) {
            add_strand(&rows, *series, strand, today);
        }
        if ((*series)->lineage.has_spans) {
            add_strand(&rows, *series, &of_spans, today);
        }
    }
    bool success = schema_insert(&outbox->store->engine, "strands", rows, outbox->error);
    ARRAY_FREE(rows);
    ARRAY_FREE(of_spans.shape);
    return success;
}

// A stretch that ClickHouse has let expire is written again. Its rollup sees that it counts once.
static bool is_stored(struct receipt_upload found, bool has_stretch)
{
    return has_stretch ? found.is_row : found.is_row || found.is_rolled;
}

static bool copy_upload(void *context, const struct manifest *manifest)
{
    struct copying *copying = context;
    uint64_t strand = strand_id(labels_hash(&manifest->upload->labels), manifest->shape);
    uint64_t id = upload_id(strand, manifest->upload->interval.start, manifest->key);
    if (is_stored(receipt_find_upload(&copying->receipt, id), manifest->has_stretch)) {
        return true;
    }
    copying->report->written++;
    return outbox_add(&copying->outbox, manifest);
}

// No block is read of an hour that is there in full.
static bool copy_hour(struct copying *copying, struct export_hour *hour)
{
    bool is_there = true;
    ARRAY_EACH (upload, hour->uploads) {
        struct receipt_upload found = receipt_find_upload(&copying->receipt, id_of(hour, upload));
        is_there &= upload->has_stretch ? found.stretch.count > 0 : is_stored(found, false);
    }
    return is_there || (copy_sums(copying, hour) &&
                        export_rebuild(&copying->survey, hour, copy_upload, copying));
}

static bool take_step(struct copying *copying, struct hour_run run, enum step step)
{
    if (step == STEP_SPANS) {
        return copy_spans(copying, run);
    }
    if (step == STEP_COMPARISON) {
        comparison_begin(&copying->comparison, run.first->series);
        for (const struct export_hour *hour = run.first; hour < run.end; hour++) {
            comparison_add_hour(&copying->comparison, hour, &copying->receipt);
        }
        return compare_spans(copying, run);
    }
    bool success = true;
    for (struct export_hour *hour = run.first; success && hour < run.end; hour++) {
        success = copy_hour(copying, hour);
    }
    return success;
}

static bool walk_lot(struct lot_copy *copy, struct export_lot *lot, enum step step)
{
    struct copying *copying = &copy->copying;
    const struct export_hour *last = &ARRAY_LAST(lot->hours);
    double all = (double)STEP_COUNT * (double)MAXIMUM(copying->report->inspection.uploads, 1);
    bool success = step == STEP_UPLOADS || list_span_rows(copying, lot);
    for (struct hour_run run = {.end = lot->hours.items}; success && run.end <= last;) {
        progress_report(copy->progress, step == STEP_COMPARISON ? "checking" : "copying",
                        (double)copy->done / all);
        run.first = run.end;
        while (run.end <= last && run.end->series == run.first->series &&
               run.end->hour == run.first->hour) {
            copy->done += run.end++->uploads.count;
        }
        success =
            progress_check(copy->progress, copying->survey.error) && take_step(copying, run, step);
    }
    return success && outbox_send(&copying->outbox);
}

static bool copy_lot(void *context, struct export_lot *lot)
{
    struct lot_copy *copy = context;
    struct copying *copying = &copy->copying;
    if (!copy_strands(&copying->outbox, lot)) {
        return false;
    }
    number_list hashes = {0};
    ARRAY_EACH (series, lot->series) {
        ARRAY_PUSH(hashes, (*series)->lineage.hash);
    }
    sql_text test = {0};
    sql_add_ids(&test, "series IN", &hashes);
    ARRAY_FREE(hashes);
    struct reading *reading = &copying->reading;
    bool success = reading_begin_where(reading, &copying->outbox.store->store,
                                       &(struct store_read){.range = {0, LATEST_TIME}}, &test,
                                       copying->survey.error) &&
                   receipt_load(&copying->receipt, reading, lot, false) &&
                   walk_lot(copy, lot, STEP_UPLOADS) && walk_lot(copy, lot, STEP_SPANS) &&
                   receipt_load(&copying->receipt, reading, lot, true) &&
                   walk_lot(copy, lot, STEP_COMPARISON);
    receipt_free(&copying->receipt);
    ARRAY_FREE(copying->span_rows);
    return reading_end(reading, success);
}

static void add_loss(void *rows, struct text service, struct interval gone)
{
    row_add_loss(rows, hash_text(service, 0), gone);
}

static bool copy_losses(struct copying *copying)
{
    byte_list rows = {0};
    bool success =
        export_losses(&copying->survey, add_loss, &rows) &&
        schema_insert(&copying->outbox.store->engine, "losses", rows, copying->survey.error);
    ARRAY_FREE(rows);
    return success;
}

bool store_copy(const struct copy_options *options, struct copy_report *report, struct error *error)
{
    *report = (struct copy_report){0};
    struct lot_copy copy = {.copying = {.survey = {.is_alone = true,
                                                   .progress = options->progress,
                                                   .inspection = &report->inspection,
                                                   .error = error},
                                        .report = report,
                                        .comparison = {.report = report}},
                            .progress = options->progress};
    struct copying *copying = &copy.copying;
    struct clickhouse_options target = {.address = options->address,
                                        .series_limit = SIZE_MAX,
                                        .has_no_thread = true,
                                        .clock = options->clock};
    struct store *store =
        survey_open(&copying->survey, options->folder) ? clickhouse_open(&target, error) : NULL;
    copying->outbox = (struct outbox){clickhouse_of(store),
                                      options->insert_size > 0 ? options->insert_size : INSERT_SIZE,
                                      .error = error};
    bool success =
        store != NULL && copy_losses(copying) && export_walk(&copying->survey, copy_lot, &copy);
    comparison_end(&copying->comparison);
    outbox_free(&copying->outbox);
    store_close(store);
    survey_close(&copying->survey);
    return success;
}

void copy_report_free(struct copy_report *report)
{
    inspection_free(&report->inspection);
    ARRAY_EACH (difference, report->differences) {
        free(difference->series);
        free(difference->measure);
    }
    ARRAY_FREE(report->differences);
}
