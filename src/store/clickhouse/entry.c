#include "store/clickhouse/entry.h"

#include "store/clickhouse/sample_columns.h"
#include "store/common/span_picker.h"

#define USUAL_OVERHEAD 2048 // of a row
#define SAMPLE_SIZE 41      // in a row, less its values and any link
#define PACKING 1           // zstd's level

static struct row_facts describe_row(const struct manifest *manifest, uint64_t series, int64_t now)
{
    const struct upload *upload = manifest->upload;
    const struct part *part = &manifest->parts[KIND_SAMPLES];
    uint64_t strand = strand_id(series, manifest->shape);
    bool has_spans = upload->spans != NULL && upload->spans->spans.count > 0;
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
                 (manifest->has_stretch ? ROW_HAS_STRETCH : 0) | (has_spans ? ROW_HAS_SPANS : 0),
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
            row_add_number(out, link->trace_id[0]);
            row_add_number(out, link->trace_id[1]);
            row_add_number(out, link->span_id);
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
    row_add_text(&entry->row, text_of_bytes(bytes));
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
static uint64_t round_reach(int64_t reach)
{
    uint64_t rounded = reach > 0;
    while (rounded < (uint64_t)reach) {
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

static void add_new_facets(byte_list *names, byte_list *values, struct entry *entry,
                           const struct clickhouse *store, struct text facets)
{
    uint64_t seed = hash_number((uint64_t)entry->facts.born, entry->facts.strand);
    ARRAY(const char *) found = {0};
    while (facets.size > 0) {
        const char *name = words_take(&facets);
        words_take(&facets);
        struct text pair = {name, (size_t)(facets.start - name)};
        if (note_novelty(&entry->strand, store, hash_text(pair, seed))) {
            ARRAY_PUSH(found, name);
        }
    }
    row_add_count(names, found.count);
    row_add_count(values, found.count);
    ARRAY_EACH (name, found) {
        row_add_text(names, text_of(*name));
        row_add_text(values, text_of(*name + strlen(*name) + 1));
    }
    ARRAY_FREE(found);
}

// There is a row only if it tells something new.
static void add_strand(struct entry *entry, const struct clickhouse *store,
                       const struct manifest *manifest)
{
    const struct row_facts *facts = &entry->facts;
    uint64_t early = round_reach(facts->interval.start - facts->extent.start);
    uint64_t late = round_reach(facts->extent.end - facts->interval.start);
    uint64_t flags = facts->flags & (ROW_HAS_STRETCH | ROW_HAS_SPANS);
    const uint64_t news[] = {facts->strand, facts->born, early, late, flags};
    note_novelty(&entry->strand, store, XXH3_64bits(news, sizeof news));
    byte_list names = {0};
    byte_list values = {0};
    add_new_facets(&names, &values, entry, store, text_of_bytes(manifest->facets));
    if (entry->strand.marks.count > 0) {
        byte_list *row = &entry->strand.rows;
        const uint64_t numbers[] = {facts->service, entry->series, facts->strand, facts->born,
                                    facts->written, early,         late,          flags};
        for (size_t index = 0; index < COUNT_OF(numbers); index++) {
            row_add_number(row, numbers[index]);
        }
        row_add_text(row, text_of_bytes(manifest->labels));
        row_add_text(row, text_of_bytes(manifest->shape));
        bytes_append(row, names.items, names.count);
        bytes_append(row, values.items, values.count);
        while (entry->strand.ends.count < entry->strand.marks.count) {
            ARRAY_PUSH(entry->strand.ends, row->count);
        }
    }
    ARRAY_FREE(names);
    ARRAY_FREE(values);
}

static bool check_facets(const struct manifest *manifest, struct error *error)
{
    byte_list merged = {0};
    bool fits = facets_merge(text_of(""), text_of_bytes(manifest->facets), &merged);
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
