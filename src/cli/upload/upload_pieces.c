#include "cli/upload/upload_pieces.h"

#include "base/units.h"
#include "formats/corecast/requests.h"
#include "formats/corecast/table_bytes.h"
#include "server/ingest/identity.h"
#include "server/ingest/tables.h"

// Bounds what the server holds for one body: samples, events or spans.
#define PIECE_RECORDS 500000
#define SHORTEST_PIECE (10 * MILLISECOND)
#define LEVEL 3

struct cutter {
    struct upload_sender *sender;
    const struct profile *profile;
    const char *file;
    const char *digest;
    char *instance;
    struct request_tally tally;
    size_t pieces; // that were sent
    size_t records;
    size_t records_sent;
    struct error *error;
};

static size_t count_records(const struct holding *holding)
{
    return holding->table->rows.count +
           (holding->timeline != NULL ? holding->timeline->events.count : 0);
}

// Frees the bytes. A body over the size that we keep to isn't sent if it `can_be_cut`.
static bool send_piece(struct cutter *cutter, byte_list *bytes, size_t records, bool can_be_cut)
{
    char *digest = memory_format("%s-%zu", cutter->digest, cutter->pieces);
    struct upload_body body = {.bytes = {bytes->items, bytes->count},
                               .file = cutter->file,
                               .instance = cutter->instance,
                               .digest = digest};
    progress_report(cutter->sender->progress, "Sending",
                    (double)cutter->records_sent / (double)MAXIMUM(cutter->records, 1));
    bool success = can_be_cut && bytes->count > UPLOAD_PIECE_SIZE
                       ? error_mark(cutter->error, ERROR_TOO_LARGE)
                       : upload_send(cutter->sender, &body, cutter->error);
    cutter->pieces += success;
    cutter->records_sent += success ? records : 0;
    free(digest);
    ARRAY_FREE(*bytes);
    return success;
}

static bool refuse_encoding(struct cutter *cutter, byte_list *bytes, const struct error *fault)
{
    ARRAY_FREE(*bytes);
    return error_set(cutter->error, "Check the file for damage.", "%s: it can't be sent: %s",
                     cutter->file, fault->cause);
}

// A source and its timeline are two recordings, as `corecast convert` writes them.
static bool send_whole(struct cutter *cutter, const struct holding *holding, bool can_be_cut)
{
    const struct timeline *timeline = holding->timeline;
    struct sample_source *facts = &holding->table->facts;
    if (facts->requests == 0 && timeline != NULL) {
        facts->requests = request_tally_count(&cutter->tally, timeline, 1);
    }
    struct batch batch = {.dictionary = &cutter->profile->dictionary, .level = LEVEL};
    struct error fault;
    bool is_encoded = batch_add_table(&batch, holding->table, timeline != NULL, true, &fault);
    batch.sequence = 0;
    if (is_encoded && timeline != NULL) {
        is_encoded = batch_add_timeline(&batch, (struct segment){0}, timeline, 0, true, &fault) &&
                     batch_end(&batch, &fault);
    }
    return is_encoded ? send_piece(cutter, &batch.bytes, count_records(holding), can_be_cut)
                      : refuse_encoding(cutter, &batch.bytes, &fault);
}

static bool refuse_uncut(struct cutter *cutter)
{
    struct error cause = *cutter->error;
    return error_set(cutter->error, "Start the server with a larger --body-limit.",
                     "%s: a part that can't be cut by time is too large: %s", cutter->file,
                     cause.cause);
}

static bool send_holding(struct cutter *cutter, struct holding *holding)
{
    ARRAY(struct holding) pending = {0}; // the earliest is last
    ARRAY_PUSH(pending, *holding);
    *holding = (struct holding){0};
    bool success = true;
    while (success && pending.count > 0) {
        struct holding next = pending.items[--pending.count];
        struct interval extent = holding_extent(&next);
        bool can_be_cut = (next.table->met_times || next.timeline != NULL) &&
                          extent.end - extent.start >= 2 * SHORTEST_PIECE;
        bool is_long = can_be_cut && count_records(&next) > PIECE_RECORDS;
        success = !is_long && send_whole(cutter, &next, can_be_cut);
        if (is_long || (!success && cutter->error->kind == ERROR_TOO_LARGE)) {
            success = can_be_cut || refuse_uncut(cutter);
            int64_t middle = extent.start + (extent.end - extent.start) / 2;
            ARRAY_PUSH(pending, holding_slice(&next, (struct interval){middle, INT64_MAX}));
            ARRAY_PUSH(pending, holding_slice(&next, (struct interval){INT64_MIN, middle}));
        }
        holding_free(&next);
    }
    ARRAY_EACH (left, pending) {
        holding_free(left);
    }
    ARRAY_FREE(pending);
    return success;
}

static int compare_spans(const void *left, const void *right)
{
    const struct span *a = left;
    const struct span *b = right;
    return a->start != b->start ? ORDER(a->start, b->start) : ORDER(a->id, b->id);
}

static bool send_span_run(struct cutter *cutter, struct span *spans, size_t count)
{
    struct profile piece = {.spans = {cutter->profile->spans.resources, {spans, count, count}}};
    struct batch batch = {.dictionary = &cutter->profile->dictionary, .level = LEVEL};
    struct error fault;
    return batch_add_piece(&batch, &piece, &fault) && batch_end(&batch, &fault)
               ? send_piece(cutter, &batch.bytes, count, count > 1)
               : refuse_encoding(cutter, &batch.bytes, &fault);
}

static bool send_spans(struct cutter *cutter, struct span_set *set)
{
    ARRAY_SORT(set->spans, compare_spans);
    size_t run = PIECE_RECORDS;
    for (size_t first = 0; first < set->spans.count;) {
        size_t count = MINIMUM(run, set->spans.count - first);
        if (send_span_run(cutter, set->spans.items + first, count)) {
            first += count;
        } else if (cutter->error->kind == ERROR_TOO_LARGE && count > 1) {
            run = (count + 1) / 2;
        } else {
            return false;
        }
    }
    return true;
}

bool upload_pieces(struct upload_sender *sender, struct contents *contents, const char *file,
                   const char *digest, struct error *error)
{
    struct span_set *spans = &contents->profile->spans;
    struct cutter cutter = {.sender = sender,
                            .profile = contents->profile,
                            .file = file,
                            .digest = digest,
                            .records = spans->spans.count,
                            .error = error};
    request_tally_add(&cutter.tally, spans->spans.items, spans->spans.count,
                      spans->resources.items);
    ARRAY_EACH (holding, contents->holdings) {
        cutter.records += count_records(holding);
    }
    bool success = true;
    for (size_t index = 0; success && index < contents->holdings.count; index++) {
        // Its pieces might each seem to have another main process.
        free(cutter.instance);
        cutter.instance = identity_instance(&contents->holdings.items[index]);
        success = send_holding(&cutter, &contents->holdings.items[index]);
    }
    if (contents->holdings.count > 1) {
        free(cutter.instance);
        cutter.instance = NULL;
    }
    success = success && send_spans(&cutter, spans);
    free(cutter.instance);
    request_tally_free(&cutter.tally);
    return success;
}
