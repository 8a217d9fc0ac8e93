#include "store/clickhouse/write/entry.h"

#include "store/clickhouse/write/sample_columns.h"
#include "store/clickhouse/write/table_rows.h"

#define USUAL_OVERHEAD 2048 // of a row
#define SAMPLE_SIZE 41      // in a row, less its values and any link
#define PACKING 1           // zstd's level

static struct row_facts describe_row(const struct manifest *manifest, uint64_t series, int64_t now)
{
    const struct upload *upload = manifest->upload;
    const struct part *part = &manifest->parts[KIND_SAMPLES];
    uint64_t strand = strand_id(series, manifest->shape);
    return (struct row_facts){
        .service = service_hash(labels_get(&upload->labels, LABEL_SERVICE)),
        .strand = strand,
        .hour = part->start / HOUR,
        .id = upload_id(strand, part->start, manifest->key),
        .born = MAXIMUM(now, upload->interval.end) / DAY,
        .written = now,
        .interval = upload->interval,
        .length = part->span - part->gaps,
        .extent = manifest->extent,
        .flags = (uint64_t)part->flags | (upload->samples != NULL ? ROW_HAS_SAMPLES : 0) |
                 (manifest->has_stretch ? ROW_HAS_STRETCH : 0) |
                 (upload_has_spans(upload) ? ROW_HAS_SPANS : 0),
        .cpus = part->cpus,
        .requests = part->requests,
        .millicores = part->millicores,
        .uploads = 1,
    };
}

static void add_sums(struct entry *entry, const struct clickhouse *store,
                     const struct sample_table *table)
{
    struct sample_columns columns = sample_columns_new(table->columns.count, table->rows.count);
    if (table->rows.count > 0) {
        struct speller speller =
            speller_begin(store, table, entry->facts.service, entry->facts.born, &entry->words);
        ARRAY_EACH (row, table->rows) {
            ARRAY_PUSH(columns.stacks, speller_find_stack(&speller, row));
            ARRAY_PUSH(columns.labels, speller_find_labels(&speller, row));
            ARRAY_PUSH(columns.counts, row->count);
            ARRAY_PUSH(columns.durations, (uint64_t)row->duration);
        }
        speller_end(&speller);
    }
    for (size_t type = 0; type < table->columns.count; type++) {
        ARRAY_EACH (value, table->columns.items[type].values) {
            ARRAY_PUSH(columns.amounts.items[type], (uint64_t)*value);
        }
    }
    sample_columns_write(&entry->row, &entry->facts, &columns);
    sample_columns_free(&columns);
}

// The heads' times are in no range.
static void add_times_and_links(struct entry *entry, const struct sample_table *table)
{
    byte_list *out = &entry->row;
    row_add_count(out, HEAD_ENTRIES + table->rows.count);
    for (size_t head = 0; head < HEAD_ENTRIES; head++) {
        row_add_number(out, (uint64_t)-1);
    }
    ARRAY_EACH (row, table->rows) {
        row_add_number(out, (uint64_t)(row->timed ? row->time : entry->facts.interval.start));
    }
    row_add_count(out, HEAD_ENTRIES + table->rows.count);
    for (size_t head = 0; head < HEAD_ENTRIES; head++) {
        row_add_count(out, 0);
    }
    ARRAY_EACH (row, table->rows) {
        row_add_count(out, row->link != 0 ? sizeof(struct span_link) : 0);
        if (row->link != 0) {
            const struct span_link *link = sample_table_link(table, row->link);
            ROW_ADD_COLUMNS(out, link->trace_id[0], link->trace_id[1], link->span_id);
        }
    }
}

static bool add_segment(struct entry *entry, const struct manifest *manifest, enum block_kind kind,
                        struct error *error)
{
    struct cargo_room room;
    struct cargo cargo;
    byte_list bytes = {0};
    bool success = !manifest_find_cargo(manifest, kind, &room, &cargo) ||
                   cargo_seal(&cargo, PACKING, &bytes, error);
    row_add_text(&entry->row, bytes_text(bytes));
    ARRAY_FREE(bytes);
    return success;
}

static void add_callers(struct entry *entry, const struct span_set *spans)
{
    number_list traces = {0};
    for (size_t index = 0; spans != NULL && index < spans->spans.count; index++) {
        const struct span *span = &spans->spans.items[index];
        if (!span_is_request(span)) {
            ARRAY_PUSH(traces, trace_hash(span->trace_id));
        }
    }
    ids_settle(&traces);
    row_add_numbers(&entry->row, traces.items, traces.count);
    ARRAY_FREE(traces);
}

// Rounded up to a power of two, so that it seldom changes.
static int64_t round_reach(int64_t reach)
{
    int64_t rounded = reach > 0;
    while (rounded < reach) {
        rounded *= 2;
    }
    return rounded;
}

static bool note_novelty(struct novelties *novelties, const struct clickhouse *store, uint64_t mark)
{
    bool is_new = !mark_is_known(store, mark);
    if (is_new) {
        ARRAY_PUSH(novelties->marks, mark);
    }
    return is_new;
}

// Free them.
static byte_list find_new_facets(struct entry *entry, const struct clickhouse *store,
                                 struct text facets)
{
    uint64_t seed = hash_number((uint64_t)entry->facts.born, entry->facts.strand);
    byte_list found = {0};
    while (facets.size > 0) {
        const char *name = words_take(&facets);
        words_take(&facets);
        struct text pair = {name, (size_t)(facets.start - name)};
        if (note_novelty(&entry->strand, store, hash_text(pair, seed))) {
            bytes_append(&found, pair.start, pair.size);
        }
    }
    return found;
}

// There is a row only if it tells something new.
static void add_strand(struct entry *entry, const struct clickhouse *store,
                       const struct manifest *manifest)
{
    const struct row_facts *facts = &entry->facts;
    byte_list facets = find_new_facets(entry, store, bytes_text(manifest->facets));
    struct strand_news news = {
        .service = facts->service,
        .series = entry->series,
        .strand = facts->strand,
        .born = facts->born,
        .seen = facts->written,
        .early = round_reach(facts->interval.start - facts->extent.start),
        .late = round_reach(facts->extent.end - facts->interval.start),
        .flags = facts->flags & (ROW_HAS_STRETCH | ROW_HAS_SPANS),
        .labels = bytes_text(manifest->labels),
        .shape = bytes_text(manifest->shape),
        .facets = bytes_text(facets),
    };
    const uint64_t key[] = {news.strand, news.born, news.early, news.late, news.flags};
    note_novelty(&entry->strand, store, XXH3_64bits(key, sizeof key));
    if (entry->strand.marks.count > 0) {
        row_add_strand(&entry->strand.rows, &news);
    }
    while (entry->strand.ends.count < entry->strand.marks.count) {
        ARRAY_PUSH(entry->strand.ends, entry->strand.rows.count);
    }
    ARRAY_FREE(facets);
}

static bool check_facets(const struct manifest *manifest, struct error *error)
{
    byte_list merged = {0};
    bool fits = facets_merge(text_of(""), bytes_text(manifest->facets), &merged);
    ARRAY_FREE(merged);
    return fits || facets_refuse(error);
}

bool entry_make(struct entry *entry, const struct clickhouse *store,
                const struct manifest *manifest, uint64_t flags, struct error *error)
{
    const struct upload *upload = manifest->upload;
    *entry = (struct entry){.series = labels_hash(&upload->labels)};
    entry->facts = describe_row(manifest, entry->series, store->options.clock());
    entry->facts.flags |= flags;
    add_strand(entry, store, manifest);

    const struct sample_table *table =
        upload->samples != NULL ? upload->samples : &(struct sample_table){0};
    ARRAY_RESERVE(entry->row,
                  USUAL_OVERHEAD +
                      table->rows.count * (SAMPLE_SIZE + table->columns.count * sizeof(int64_t)));
    add_sums(entry, store, table);
    add_times_and_links(entry, table);
    row_add_numbers(&entry->row, manifest->totals.items, manifest->totals.count);
    row_add_numbers(&entry->row, manifest->stretch, manifest->has_stretch ? STRETCH_NUMBERS : 0);
    bool success = (entry->strand.marks.count == 0 || check_facets(manifest, error)) &&
                   add_segment(entry, manifest, KIND_SCHEDULE, error) &&
                   add_segment(entry, manifest, KIND_SPANS, error);
    add_callers(entry, upload->spans);
    row_add_number(&entry->row, entry->row.count);
    return success;
}

void entry_free(struct entry *entry)
{
    ARRAY_FREE(entry->row);
    novelties_free(&entry->words);
    novelties_free(&entry->strand);
}
