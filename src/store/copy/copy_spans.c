// A merged block doesn't say which upload a span came in. So the uploads are copied without spans,
// and the spans get rows of their own, in a strand that has no types and so adds to no total. Only
// the spans that ClickHouse lacks are written, whatever an earlier copy or a retry has left there.
#include "store/copy/copying.h"

struct occurrences {
    uint32_t stored;
    uint32_t met; // in the folder, so far
};

struct span_walk {
    struct copying *copying;
    struct hour_run run;
    struct intern_table prints; // of the stored spans
    ARRAY(struct occurrences) occurrences;
    uint64_t met;
    uint64_t missing;
};

typedef ARRAY(struct span) span_list;

byte_list shape_of_spans(void)
{
    struct dictionary dictionary;
    dictionary_init(&dictionary);
    byte_list shape = {0};
    shape_of_upload(&(struct upload){.dictionary = &dictionary}, &shape);
    dictionary_free(&dictionary);
    return shape;
}

static uint64_t print_span(const struct export_block *opened, const struct span *span)
{
    const struct span_resource *resources = opened->bundle.segment.tables[TABLE_RESOURCES].items;
    const struct span_resource *resource = &resources[span->resource];
    const uint64_t numbers[] = {span->trace_id[0], span->trace_id[1], span->id,
                                span->parent_id,   span->start,       span->end,
                                span->thread_id,   span->kind,        resource->pid};
    const uint32_t strings[] = {span->name, resource->service, resource->host, resource->instance};
    uint64_t print = XXH3_64bits(numbers, sizeof numbers);
    for (size_t index = 0; index < COUNT_OF(strings); index++) {
        print = hash_text(text_of(dictionary_string(&opened->dictionary, strings[index])), print);
    }
    return print;
}

static span_list list_spans(const struct export_block *opened)
{
    const struct rows *rows = &opened->bundle.segment.tables[TABLE_SPANS];
    span_list spans = {0};
    ARRAY_APPEND(spans, rows->items, rows->count);
    return spans;
}

static bool count_page(void *context, struct page page)
{
    struct span_walk *walk = context;
    bool success = true;
    for (size_t index = 0; success && index < page.count; index++) {
        struct export_block opened = {0};
        dictionary_init(&opened.dictionary);
        success = stored_upload_open(&page.items[index], &opened.dictionary, &opened.bundle,
                                     walk->copying->reading.error);
        span_list spans = success ? list_spans(&opened) : (span_list){0};
        ARRAY_EACH (span, spans) {
            uint64_t print = print_span(&opened, span);
            uint32_t id = intern_add(&walk->prints, &print, sizeof print);
            if (id == walk->occurrences.count) {
                ARRAY_PUSH(walk->occurrences, (struct occurrences){0});
            }
            walk->occurrences.items[id].stored++;
        }
        ARRAY_FREE(spans);
        export_block_close(&opened);
    }
    return success;
}

static bool has_spans(const struct block *block)
{
    return block->kind == KIND_SPANS && block->state != BLOCK_EXPIRED;
}

static bool hour_has_spans(const struct export_hour *hour)
{
    bool has_any = false;
    ARRAY_EACH (block, hour->blocks) {
        has_any |= has_spans(block);
    }
    return has_any;
}

// Those that were copied, and those of the folder's uploads that were sent to ClickHouse too.
bool list_span_rows(struct copying *copying, const struct export_lot *lot)
{
    ARRAY_FREE(copying->span_rows);
    struct hour_set hours = {0};
    number_list ids = {0};
    byte_list shape = shape_of_spans();
    ARRAY_EACH (hour, lot->hours) {
        if (hour_has_spans(hour)) {
            uint64_t service = service_of(hour->series);
            hour_set_add(&hours, service, strand_of(hour), hour->hour);
            hour_set_add(&hours, service, strand_id(hour->series->lineage.hash, shape), hour->hour);
            ARRAY_EACH (upload, hour->uploads) {
                ARRAY_PUSH(ids, id_of(hour, upload));
            }
        }
    }
    bool success = true;
    if (ids.count > 0) {
        sql_text test = {0};
        hour_set_write(&test, &hours);
        sql_add(&test, " AND bitAnd(flags, %d) != 0 WHERE bitAnd(flags, %d) != 0 OR (1",
                ROW_HAS_SPANS, ROW_IS_COPIED);
        sql_add_ids(&test, "id IN", &ids);
        sql_add(&test, ")");
        success = stubs_list(&copying->reading, &test, &copying->span_rows);
    }
    ARRAY_FREE(shape);
    hour_set_free(&hours);
    ARRAY_FREE(ids);
    return success;
}

static bool count_stored(struct span_walk *walk)
{
    const struct export_hour *hour = walk->run.first;
    stub_list stubs = {0};
    ARRAY_EACH (stub, walk->copying->span_rows) {
        if (stub->start / HOUR == hour->hour &&
            stub->member->lineage->hash == hour->series->lineage.hash) {
            ARRAY_PUSH(stubs, *stub);
        }
    }
    struct page_walk pages = {.segment = "spans", .take = count_page, .context = walk};
    bool success = pages_walk(&walk->copying->reading, &stubs, &pages);
    ARRAY_FREE(stubs);
    return success;
}

// Returns whether ClickHouse has it.
static bool meet_span(struct span_walk *walk, uint64_t print)
{
    uint32_t id = intern_find(&walk->prints, &print, sizeof print);
    walk->met++;
    walk->missing += id == NO_ID;
    return id != NO_ID && ++walk->occurrences.items[id].met <= walk->occurrences.items[id].stored;
}

static int compare_starts(const void *left, const void *right)
{
    return ORDER(((const struct span *)left)->start, ((const struct span *)right)->start);
}

static bool write_row(struct span_walk *walk, const struct export_block *opened, span_list spans,
                      int64_t start, uint64_t key)
{
    const struct rows *resources = &opened->bundle.segment.tables[TABLE_RESOURCES];
    struct span_set set = {
        .resources = {(struct span_resource *)resources->items, resources->count, 0},
        .spans = {spans.items, spans.count, 0}};
    struct upload upload = {.labels = walk->run.first->series->lineage.labels,
                            .digest = {key, walk->met},
                            .interval = {start, start},
                            .dictionary = &opened->dictionary,
                            .spans = &set};
    struct outbox *outbox = &walk->copying->outbox;
    struct manifest manifest;
    bool success =
        manifest_make(&manifest, &upload, outbox->error) && outbox_add(outbox, &manifest);
    manifest_free(&manifest);
    return success;
}

static const struct export_upload *find_host(const struct export_hour *hour, int64_t time)
{
    const struct export_upload *host = hour->uploads.items;
    while (host < &ARRAY_LAST(hour->uploads) && !interval_has(host->extent, time)) {
        host++;
    }
    return host;
}

// Each row takes the spans that start within one upload. So rows are about as large as uploads
// were, and cover no time in which the series had nothing.
static bool copy_block(struct span_walk *walk, const struct export_hour *hour,
                       const struct export_block *opened, span_list spans)
{
    ARRAY_SORT(spans, compare_starts);
    span_list missing = {0};
    bool success = true;
    for (size_t next = 0; success && next < spans.count;) {
        const struct export_upload *host = find_host(hour, spans.items[next].start);
        uint64_t key = 0;
        missing.count = 0;
        do {
            uint64_t print = print_span(opened, &spans.items[next]);
            if (!meet_span(walk, print)) {
                ARRAY_PUSH(missing, spans.items[next]);
                key += print;
            }
        } while (++next < spans.count && spans.items[next].start < host->extent.end);
        success = missing.count == 0 || write_row(walk, opened, missing, host->interval.start, key);
    }
    ARRAY_FREE(missing);
    return success;
}

static bool walk_block(struct span_walk *walk, struct export_hour *hour, struct block *block,
                       bool writes)
{
    struct export_block opened;
    bool success = export_block_open(&opened, &walk->copying->survey, hour, block);
    span_list spans = list_spans(&opened);
    success = success && (!writes || copy_block(walk, hour, &opened, spans));
    for (size_t index = 0; !writes && index < spans.count; index++) {
        meet_span(walk, print_span(&opened, &spans.items[index]));
    }
    ARRAY_FREE(spans);
    export_block_close(&opened);
    return success;
}

static bool walk_blocks(struct span_walk *walk, bool writes)
{
    bool success = true;
    bool has_counted = false;
    for (struct export_hour *hour = walk->run.first; hour < walk->run.end; hour++) {
        ARRAY_EACH (block, hour->blocks) {
            if (success && has_spans(block)) {
                success =
                    (has_counted || count_stored(walk)) && walk_block(walk, hour, block, writes);
                has_counted = true;
            }
        }
    }
    return success;
}

static bool walk_end(struct span_walk *walk, bool success)
{
    intern_free(&walk->prints);
    ARRAY_FREE(walk->occurrences);
    return success;
}

bool copy_spans(struct copying *copying, struct hour_run run)
{
    struct span_walk walk = {copying, .run = run};
    return walk_end(&walk, walk_blocks(&walk, true));
}

// Spans that the folder doesn't have are passed over: they may have expired there since.
bool compare_spans(struct copying *copying, struct hour_run run)
{
    struct span_walk walk = {copying, .run = run};
    bool success = walk_blocks(&walk, false);
    struct balance spans = {0};
    balance_add(&spans, walk.missing, 0);
    ARRAY_EACH (span, walk.occurrences) {
        balance_add(&spans, span->met, span->met > 0 ? span->stored : 0);
    }
    comparison_add(&copying->comparison, "spans", spans);
    copying->report->spans += (int64_t)walk.met;
    return walk_end(&walk, success);
}
