// Samples over a range: rollups for the buckets that it holds whole, and single uploads elsewhere.
#include "store/common/pour.h"
#include "store/common/requests.h"
#include "store/embedded/snapshot.h"

struct samples_read {
    struct snapshot snapshot;
    const struct sample_request *request;
    struct pour pour;
    key_list kept_keys;
    bool needs_labels; // other than LABEL_EVENT
    int64_t factor;    // for the weight
};

static bool is_heavy_enough(const struct samples_read *read, struct portion portion)
{
    int64_t values[TABLE_TYPE_LIMIT];
    __int128 total = 0;
    for (int64_t row = 0; row < portion.part->rows; row++) {
        portion_sample(&portion, row, values);
        total += values[read->pour.type];
    }
    double rate = (double)total * (double)read->factor;
    int64_t length = portion.part->span - portion.part->gaps;
    if (length > 0 && !value_type_is_snapshot(read->request->type)) {
        rate /= (double)length / SECOND;
    }
    return rate >= read->request->least_rate * (1 - RATE_TOLERANCE);
}

static bool pour_bundle(struct samples_read *read, const struct bundle *bundle)
{
    const struct sample_request *request = read->request;
    struct listing listing = listing_open(&bundle->segment);
    if (!request->keeps_times && !request->keeps_labels) {
        listing_keep_labels(&listing, read->kept_keys.items, read->kept_keys.count);
    }
    portion_list portions = portions_of_bundle(bundle, &listing);
    size_t kept = 0;
    ARRAY_EACH (portion, portions) {
        if (!request_is_weighed(request) || is_heavy_enough(read, *portion)) {
            portions.items[kept++] = *portion;
        }
    }
    portions.count = kept;
    // With times, each profile is a source of its own, so that gaps between them show.
    size_t together = request->keeps_times ? 1 : portions.count;
    bool success = true;
    for (size_t next = 0; success && next < portions.count; next += together) {
        success = pour_source(&read->pour, portions.items + next, together, read->snapshot.error);
    }
    ARRAY_FREE(portions);
    listing_close(&listing);
    return success;
}

static enum load pour_block(struct samples_read *read, const struct block *block)
{
    struct bundle bundle;
    enum load load = snapshot_load(&read->snapshot, block, read->pour.dictionary, &bundle);
    if (load == LOAD_DONE && !pour_bundle(read, &bundle)) {
        load = LOAD_FAILED;
    }
    bundle_free(&bundle);
    return load;
}

static bool lacks_labels(const struct samples_read *read, const struct block *block)
{
    return read->needs_labels && (block->flags & BLOCK_LACKS_LABELS);
}

static bool is_wanted(struct samples_read *read, const struct block *block)
{
    struct interval range = read->snapshot.read.range;
    if (block->place.level > 0) {
        return interval_holds(range, block->extent) && !lacks_labels(read, block);
    }
    return interval_meets(range, block->extent) &&
           (block->kind == KIND_SAMPLES ||
            (block->kind == KIND_SUMS &&
             expiries_judge_sums(&read->snapshot.expiries, block->extent,
                                 block->flags & BLOCK_LACKS_LABELS, range, read->request)));
}

static bool visit_level(void *context, int level, struct interval hours, id_list *taken)
{
    struct samples_read *read = context;
    block_list blocks = blocks_list(read->snapshot.catalog, read->pour.strand->id, level, hours);
    enum load load = LOAD_DONE;
    ARRAY_EACH (block, blocks) {
        if (load != LOAD_FAILED && is_wanted(read, block)) {
            load = pour_block(read, block);
            if (load == LOAD_DONE && level > 0) {
                ARRAY_PUSH(*taken, block->place.hour);
            }
        }
    }
    ARRAY_FREE(blocks);
    return load != LOAD_FAILED;
}

static bool pour_strand(struct samples_read *read, const struct strand *strand)
{
    struct snapshot *snapshot = &read->snapshot;
    const char *type = read->request->type;
    read->pour.lineage = snapshot->lineage;
    read->pour.strand = strand;
    read->pour.type = SIZE_MAX;
    if (type != NULL) {
        read->pour.type = strand_find_type(strand, type);
        read->factor = lineage_find_factor(snapshot->lineage, strand, read->pour.type,
                                           snapshot->read.warnings);
    }
    if (strand->types.count == 0 || (type != NULL && read->factor == 0)) {
        return true;
    }
    int top = read->request->keeps_times || request_is_weighed(read->request) ? 0 : TOP_LEVEL;
    struct interval starts = lineage_starts(snapshot->lineage, snapshot->read.range);
    return levels_cover(top, hours_of(starts), visit_level, read);
}

static bool pour_series(void *context)
{
    struct samples_read *read = context;
    bool success = true;
    ARRAY_EACH (strand, read->snapshot.lineage->strands) {
        success = success && pour_strand(read, strand);
    }
    return success;
}

bool embedded_stream_samples(struct store *store, const struct store_read *read,
                             const struct sample_request *request, struct dictionary *dictionary,
                             const struct sample_sink *sink, struct error *error)
{
    struct samples_read samples = {.request = request,
                                   .kept_keys = request_list_keys(request, dictionary),
                                   .needs_labels = request_needs_labels(request)};
    bool success = snapshot_begin(&samples.snapshot, embedded_of(store), read, error);
    samples.pour = (struct pour){.dictionary = dictionary,
                                 .sink = sink,
                                 .keeps_times = request->keeps_times,
                                 .range = samples.snapshot.read.range};
    success = success && snapshot_each_series(&samples.snapshot, pour_series, &samples);
    ARRAY_FREE(samples.kept_keys);
    return snapshot_end(&samples.snapshot, success);
}
