// Uploads whose detail has expired become a rollup that lists them, as if they had expired in
// ClickHouse. Their sums can't be taken apart, so they are copied together or not at all.
#include "store/clickhouse/upkeep/hour_sum.h"
#include "store/copy/copying.h"

struct summed {
    struct copying *copying;
    struct export_hour *hour;
    ARRAY(struct export_upload) uploads;
    bool has_stand_in;
    struct row_facts facts;
    struct hour_sum sum;
    uint64_t unlisted[TABLE_TYPE_LIMIT]; // the sums so far, less the uploads' totals
};

static const struct block *find_block(const struct export_hour *hour, enum block_kind kind,
                                      bool is_expired)
{
    ARRAY_EACH (block, hour->blocks) {
        if (block->kind == kind && (block->state == BLOCK_EXPIRED) == is_expired) {
            return block;
        }
    }
    return NULL;
}

static bool may_be_damaged(const struct export_hour *hour, const struct export_upload *upload)
{
    bool is_within = false;
    ARRAY_EACH (block, hour->blocks) {
        is_within |= block->kind <= KIND_SUMS && (block->flags & BLOCK_IS_NOTED) &&
                     interval_has(block->extent, upload->interval.start);
    }
    return is_within;
}

static bool find_damage(struct summed *summed)
{
    bool success = true;
    ARRAY_EACH (block, summed->hour->blocks) {
        if (success && block->kind == KIND_SUMS) {
            struct export_block opened;
            success = export_block_open(&opened, &summed->copying->survey, summed->hour, block);
            export_block_close(&opened);
        }
    }
    return success;
}

static void list_uploads(struct summed *summed)
{
    const struct export_hour *hour = summed->hour;
    ARRAY_EACH (upload, hour->uploads) {
        if (!upload->is_rebuilt && !may_be_damaged(hour, upload)) {
            ARRAY_PUSH(summed->uploads, *upload);
        }
    }
    // More spans came after the hour's had expired, and nothing tells in which uploads. So all
    // become rows, and one that is made up stands for what is gone.
    const struct block *gone = find_block(hour, KIND_SPANS, true);
    if (summed->uploads.count == 0 && gone != NULL && hour->strand->strand->types.count == 0) {
        int64_t start = hour->uploads.items[0].interval.start;
        struct export_upload stand_in = {.interval = {start, start}, .extent = {start, start + 1}};
        ARRAY_EACH (block, hour->blocks) {
            if (block->state == BLOCK_EXPIRED) {
                stand_in.extent = interval_join(stand_in.extent, block->extent);
            }
        }
        ARRAY_PUSH(summed->uploads, stand_in);
        summed->has_stand_in = true;
    }
}

// It is born before any of the hour's uploads, which tells reads that it holds more than they do.
static void describe_rollup(struct summed *summed, const struct receipt_hour *stored)
{
    const struct export_hour *hour = summed->hour;
    int64_t now = summed->copying->outbox.store->options.clock();
    struct row_facts *facts = &summed->facts;
    bool had_stretches = hour->series->lineage.has_timelines && find_block(hour, KIND_SUMS, false);
    *facts = (struct row_facts){
        .service = service_of(hour->series),
        .strand = strand_of(hour),
        .hour = hour->hour,
        .born = MINIMUM(now / DAY, stored->oldest_upload) - 1,
        .written = now,
        .interval = NO_EXTENT,
        .extent = NO_EXTENT,
        .flags = (had_stretches ? ROW_HAS_STRETCH : 0) |
                 (find_block(hour, KIND_SPANS, true) != NULL ? ROW_HAS_SPANS : 0),
        .uploads = (int64_t)summed->uploads.count,
    };
    struct hour_sum *sum = &summed->sum;
    ARRAY_EACH (upload, summed->uploads) {
        facts->id += id_of(hour, upload);
        facts->interval = interval_join(facts->interval, upload->interval);
        facts->length += MINIMUM(upload->length, LATEST_TIME - facts->length);
        facts->extent = interval_join(facts->extent, upload->extent);
        ARRAY_PUSH(sum->ids, id_of(hour, upload));
        ARRAY_PUSH(sum->starts, (uint64_t)upload->interval.start);
        ARRAY_PUSH(sum->lengths, (uint64_t)upload->length);
        for (size_t type = 0; type < sum->totals.count; type++) {
            ARRAY_PUSH(sum->totals.items[type], (uint64_t)upload->totals[type]);
            summed->unlisted[type] -= (uint64_t)upload->totals[type];
        }
    }
}

// The first addition stands for all the uploads.
static void add_samples(struct summed *summed, const struct part *part, uint64_t flags,
                        const struct stored_samples *samples)
{
    struct row_facts facts = summed->facts;
    facts.flags |= flags | (uint64_t)part->flags;
    facts.cpus = part->cpus;
    facts.requests = part->requests;
    hour_sum_add(&summed->sum, &facts, samples);
    summed->facts.id = 0;
    summed->facts.uploads = 0;
    summed->facts.length = 0;
}

static struct numbers end_column(const byte_list *columns, size_t rows)
{
    return (struct numbers){columns->items + columns->count - rows * sizeof(uint64_t), rows};
}

static void add_table(struct summed *summed, const struct sample_table *table,
                      const struct part *part, uint64_t flags)
{
    struct outbox *outbox = &summed->copying->outbox;
    size_t rows = table->rows.count;
    byte_list columns = {0};
    ARRAY_RESERVE(columns, ((4 + table->columns.count) * rows + 1) * sizeof(uint64_t));
    struct speller speller = speller_begin(outbox->store, table, summed->facts.service,
                                           summed->facts.written / DAY, &outbox->words);
    struct stored_samples samples = {.count = rows};
    struct numbers *common[] = {&samples.stacks, &samples.labels, &samples.counts,
                                &samples.durations};
    for (size_t place = 0; place < COUNT_OF(common); place++) {
        ARRAY_EACH (row, table->rows) {
            const uint64_t numbers[] = {speller_find_stack(&speller, row),
                                        speller_find_labels(&speller, row), row->count,
                                        (uint64_t)row->duration};
            row_add_number(&columns, numbers[place]);
        }
        *common[place] = end_column(&columns, rows);
    }
    speller_end(&speller);
    for (size_t type = 0; type < table->columns.count; type++) {
        ARRAY_EACH (value, table->columns.items[type].values) {
            row_add_number(&columns, (uint64_t)*value);
            summed->unlisted[type] += (uint64_t)*value;
        }
        ARRAY_PUSH(samples.amounts, end_column(&columns, rows));
    }
    add_samples(summed, part, flags, &samples);
    ARRAY_FREE(samples.amounts);
    ARRAY_FREE(columns);
}

static bool add_block(struct summed *summed, struct block *block)
{
    struct export_block opened;
    bool success = export_block_open(&opened, &summed->copying->survey, summed->hour, block);
    if (opened.bundle.parts.count > 0) {
        const struct part *part = opened.bundle.parts.items;
        struct sample_table *table =
            export_block_take(&opened, summed->hour->strand->strand, part, 0);
        add_table(summed, table, part,
                  ROW_HAS_SAMPLES | (block->flags & BLOCK_LACKS_LABELS ? ROW_LACKS_LABELS : 0));
        sample_table_free(table);
    }
    export_block_close(&opened);
    return success;
}

static bool adds_up(const struct summed *summed)
{
    for (size_t type = 0; type < summed->sum.totals.count; type++) {
        if (summed->unlisted[type] != 0) {
            survey_note(&summed->copying->survey, find_block(summed->hour, KIND_SUMS, false),
                        "its values don't add up to the catalog's totals");
            return false;
        }
    }
    return true;
}

static bool make_rollup(struct summed *summed, const struct receipt_hour *stored, bool joins_stored,
                        size_t missing)
{
    struct copying *copying = summed->copying;
    describe_rollup(summed, stored);
    bool success = true;
    ARRAY_EACH (block, summed->hour->blocks) {
        success = success && (block->kind != KIND_SUMS || add_block(summed, block));
    }
    if (summed->sum.facts.uploads == 0) {
        add_samples(summed, &(struct part){0}, 0, &(struct stored_samples){0});
    }
    if (!success || !adds_up(summed)) {
        return success;
    }
    if (joins_stored && !hour_sum_fetch(&summed->sum, &copying->reading, &summed->facts)) {
        return false;
    }
    // A server may have rolled some of them up since the receipt was made.
    number_list ids = {0};
    ARRAY_APPEND(ids, summed->sum.ids.items, summed->sum.ids.count);
    ids_settle(&ids);
    if (ids.count == summed->sum.ids.count) {
        hour_sum_write(&copying->outbox.rollups, &summed->sum);
        copying->report->written += summed->has_stand_in ? 0 : (int64_t)missing;
    }
    ARRAY_FREE(ids);
    return outbox_send_if_full(&copying->outbox);
}

// Of two rollups, the one with more uploads stands. So ours must hold all of any that is stored: it
// does so already, or the two have nothing in common and are joined. Otherwise nothing is written,
// and the comparison tells what is missing.
static bool copy_uploads(struct summed *summed)
{
    struct copying *copying = summed->copying;
    size_t rolled = 0;
    size_t missing = 0;
    ARRAY_EACH (upload, summed->uploads) {
        struct receipt_upload found =
            receipt_find_upload(&copying->receipt, id_of(summed->hour, upload));
        rolled += found.is_rolled;
        missing += !found.is_rolled && !found.is_row;
    }
    struct receipt_hour stored = receipt_find_hour(&copying->receipt, summed->hour);
    return missing == 0 || (rolled > 0 && rolled < stored.ids.count) ||
           make_rollup(summed, &stored, rolled < stored.ids.count, missing);
}

bool copy_sums(struct copying *copying, struct export_hour *hour)
{
    size_t types = hour->strand->strand->types.count;
    if (find_block(hour, KIND_SUMS, false) == NULL &&
        (types > 0 || (hour->has_detail && find_block(hour, KIND_SPANS, true) == NULL))) {
        return true;
    }
    struct summed summed = {copying, hour, .sum = hour_sum_new(types)};
    bool success = export_rebuild(&copying->survey, hour, NULL, NULL) && find_damage(&summed);
    list_uploads(&summed);
    success = success && copy_uploads(&summed);
    ARRAY_FREE(summed.uploads);
    hour_sum_free(&summed.sum);
    return success;
}
