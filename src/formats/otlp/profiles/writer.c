// Writes an OTLP export request in the protobuf layout of 1.10. Each process is a resource, with a
// profile for each type.
#include <endian.h>

#include "formats/otlp/profiles/attributes.h"
#include "formats/otlp/profiles/schema.h"
#include "formats/pprof/inventory.h"
#include "formats/writer.h"

enum {
    SCOPE_NAME = 1,
    FUNCTION_FILE = 3,
};

// Rows that differ only in time are one sample.
struct entry {
    uint32_t resource;
    uint32_t stack;
    uint32_t labels;
    uint32_t link;
    uint32_t timed;
    int64_t time;
    size_t row;
};

struct exporter {
    const struct sample_table *table;
    struct inventory inventory;
    struct attributes attributes;
    struct intern_table stacks; // of the dictionary's ids; the first is the empty stack
    struct protobuf_writer fields;
    int64_t period;
};

static int compare_entries(const void *left, const void *right)
{
    const struct entry *a = left;
    const struct entry *b = right;
    const int orders[] = {
        ORDER(a->resource, b->resource), ORDER(a->stack, b->stack), ORDER(a->labels, b->labels),
        ORDER(a->link, b->link),         ORDER(a->timed, b->timed), ORDER(a->time, b->time),
    };
    for (size_t index = 0; index < COUNT_OF(orders); index++) {
        if (orders[index] != 0) {
            return orders[index];
        }
    }
    return ORDER(a->row, b->row);
}

static struct entry *sort_rows(struct exporter *exporter)
{
    const struct sample_table *table = exporter->table;
    struct entry *entries = NEW(struct entry, table->rows.count);
    for (size_t index = 0; index < table->rows.count; index++) {
        const struct table_row *row = &table->rows.items[index];
        entries[index] = (struct entry){
            .resource = attributes_find_resource(&exporter->attributes, row->labels),
            .stack = intern_add(&exporter->stacks, &row->stack, sizeof row->stack),
            .labels = row->labels,
            .link = row->link,
            .timed = row->timed,
            .time = row->time,
            .row = index,
        };
    }
    qsort(entries, table->rows.count, sizeof *entries, compare_entries);
    return entries;
}

static bool are_one_sample(const struct entry *a, const struct entry *b)
{
    return a->timed && b->timed && a->stack == b->stack && a->labels == b->labels &&
           a->link == b->link;
}

static void write_sample(struct exporter *exporter, const int64_t *values,
                         const struct entry *first, const struct entry *end)
{
    bool has_value = false;
    for (const struct entry *entry = first; entry < end; entry++) {
        has_value |= values[entry->row] != 0;
    }
    if (!has_value) {
        return;
    }
    struct protobuf_writer *fields = &exporter->fields;
    size_t sample = protobuf_open(fields, OTLP_PROFILE_SAMPLE);
    protobuf_write_number(fields, OTLP_SAMPLE_STACK, first->stack);
    attributes_write_indexes(&exporter->attributes, fields, OTLP_SAMPLE_ATTRIBUTE, first->labels);
    protobuf_write_number(fields, OTLP_SAMPLE_LINK, first->link);
    size_t list = protobuf_open(fields, OTLP_SAMPLE_VALUE);
    for (const struct entry *entry = first; entry < end; entry++) {
        if (values[entry->row] != 0) {
            protobuf_pack_number(fields, (uint64_t)values[entry->row]);
        }
    }
    protobuf_close(fields, list);
    if (first->timed) {
        list = protobuf_open(fields, OTLP_SAMPLE_TIME);
        for (const struct entry *entry = first; entry < end; entry++) {
            if (values[entry->row] != 0) {
                protobuf_pack_fixed64(fields, (uint64_t)MAXIMUM(entry->time, 0));
            }
        }
        protobuf_close(fields, list);
    }
    protobuf_close(fields, sample);
}

static void write_profile(struct exporter *exporter, const struct table_column *column,
                          const struct entry *first, const struct entry *end)
{
    const struct sample_table *table = exporter->table;
    struct protobuf_writer *fields = &exporter->fields;
    size_t profile = protobuf_open(fields, OTLP_SCOPE_PROFILE);
    inventory_write_type(&exporter->inventory, fields, OTLP_PROFILE_SAMPLE_TYPE,
                         dictionary_string(table->dictionary, column->name),
                         dictionary_string(table->dictionary, column->unit));
    while (first < end) {
        const struct entry *next = first + 1;
        while (next < end && are_one_sample(first, next)) {
            next++;
        }
        write_sample(exporter, column->values.items, first, next);
        first = next;
    }
    // Timestamps need a start on their own clock. Without them, only a date is of use.
    if (table->facts.has_start && (table->facts.wall_clock || table->met_times)) {
        protobuf_write_fixed64(fields, OTLP_PROFILE_TIME,
                               (uint64_t)MAXIMUM(table->facts.watched.start, 0));
    }
    protobuf_write_number(fields, OTLP_PROFILE_DURATION, (uint64_t)table->facts.length);
    if (exporter->period > 0) {
        inventory_write_type(&exporter->inventory, fields, OTLP_PROFILE_PERIOD_TYPE,
                             table->rows.items[0].on_cpu ? "cpu" : "wall", "nanoseconds");
        protobuf_write_number(fields, OTLP_PROFILE_PERIOD, (uint64_t)exporter->period);
    }
    protobuf_close(fields, profile);
}

static void write_resource(struct exporter *exporter, uint32_t resource, const struct entry *first,
                           const struct entry *end)
{
    const struct sample_table *table = exporter->table;
    struct protobuf_writer *fields = &exporter->fields;
    size_t outer = protobuf_open(fields, OTLP_REQUEST_RESOURCE_PROFILES);
    protobuf_write_bytes(fields, OTLP_RESOURCE_PROFILES_RESOURCE,
                         attributes_resource(&exporter->attributes, resource));
    size_t profiles = protobuf_open(fields, OTLP_RESOURCE_PROFILES_SCOPE);
    size_t scope = protobuf_open(fields, OTLP_SCOPE_IDENTITY);
    protobuf_write_bytes(fields, SCOPE_NAME, text_of("corecast"));
    if (table->columns.count > 0) {
        uint32_t name = table->columns.items[table->facts.default_type].name;
        attributes_write_pair(fields, OTLP_IDENTITY_ATTRIBUTE, OTLP_DEFAULT_TYPE_KEY,
                              dictionary_string(table->dictionary, name), 0);
    }
    protobuf_close(fields, scope);
    ARRAY_EACH (column, table->columns) {
        write_profile(exporter, column, first, end);
    }
    protobuf_close(fields, profiles);
    protobuf_close(fields, outer);
}

static void write_links(struct exporter *exporter)
{
    struct protobuf_writer *fields = &exporter->fields;
    for (uint32_t id = 0; id < exporter->table->links.entries.count; id++) {
        const struct span_link *link = sample_table_link(exporter->table, id);
        const uint64_t trace[] = {htobe64(link->trace_id[0]), htobe64(link->trace_id[1])};
        const uint64_t span = htobe64(link->span_id);
        size_t entry = protobuf_open(fields, OTLP_DICTIONARY_LINK);
        protobuf_write_bytes(fields, OTLP_LINK_TRACE_ID,
                             (struct text){(const char *)trace, sizeof trace});
        protobuf_write_bytes(fields, OTLP_LINK_SPAN_ID,
                             (struct text){(const char *)&span, sizeof span});
        protobuf_close(fields, entry);
    }
}

// Each table starts with an empty entry, and adds to those after it.
static void write_frames(struct exporter *exporter)
{
    struct inventory *inventory = &exporter->inventory;
    struct protobuf_writer *fields = &exporter->fields;
    for (uint32_t id = 0; id < exporter->stacks.entries.count; id++) {
        const uint32_t *stack = intern_item(&exporter->stacks, id);
        size_t entry = protobuf_open(fields, OTLP_DICTIONARY_STACK);
        inventory_write_stack(inventory, fields, OTLP_STACK_LOCATION, *stack);
        protobuf_close(fields, entry);
    }
    protobuf_write_bytes(fields, OTLP_DICTIONARY_LOCATION, text_of(""));
    for (uint32_t id = 1; id <= inventory->locations.entries.count; id++) {
        size_t entry = protobuf_open(fields, OTLP_DICTIONARY_LOCATION);
        inventory_write_location(inventory, fields, id, OTLP_LOCATION_MAPPING, OTLP_LOCATION_LINE);
        protobuf_close(fields, entry);
    }
    protobuf_write_bytes(fields, OTLP_DICTIONARY_FUNCTION, text_of(""));
    for (uint32_t id = 1; id <= inventory->functions.entries.count; id++) {
        const uint32_t *strings = inventory_entry(&inventory->functions, id);
        size_t entry = protobuf_open(fields, OTLP_DICTIONARY_FUNCTION);
        protobuf_write_number(fields, OTLP_FUNCTION_NAME, strings[0]);
        protobuf_write_number(fields, FUNCTION_FILE, strings[1]);
        protobuf_close(fields, entry);
    }
    protobuf_write_bytes(fields, OTLP_DICTIONARY_MAPPING, text_of(""));
    for (uint32_t id = 1; id <= inventory->mappings.entries.count; id++) {
        size_t entry = protobuf_open(fields, OTLP_DICTIONARY_MAPPING);
        protobuf_write_number(fields, OTLP_MAPPING_FILE,
                              *inventory_entry(&inventory->mappings, id));
        protobuf_close(fields, entry);
    }
}

static void write_request(struct exporter *exporter, const struct entry *entries)
{
    const struct entry *end = entries + exporter->table->rows.count;
    if (entries == end) {
        write_resource(exporter, attributes_find_resource(&exporter->attributes, 0), end, end);
    }
    for (const struct entry *first = entries, *next = first; first < end; first = next) {
        while (next < end && next->resource == first->resource) {
            next++;
        }
        write_resource(exporter, first->resource, first, next);
    }
    struct protobuf_writer *fields = &exporter->fields;
    size_t dictionary = protobuf_open(fields, OTLP_REQUEST_DICTIONARY);
    write_frames(exporter);
    write_links(exporter);
    attributes_write_table(&exporter->attributes, fields, OTLP_DICTIONARY_ATTRIBUTE);
    inventory_write_strings(&exporter->inventory, fields, OTLP_DICTIONARY_STRING);
    protobuf_close(fields, dictionary);
}

static void write_otlp(FILE *out, const struct sample_table *table, note_list *warnings)
{
    (void)warnings;
    struct exporter exporter = {.table = table,
                                .inventory.dictionary = table->dictionary,
                                .period = sample_table_period(table)};
    attributes_init(&exporter.attributes, table, &exporter.inventory);
    intern_add(&exporter.stacks, &(uint32_t){0}, sizeof(uint32_t));
    struct entry *entries = sort_rows(&exporter);
    write_request(&exporter, entries);
    struct text bytes = protobuf_written(&exporter.fields);
    fwrite(bytes.start, 1, bytes.size, out);
    free(entries);
    protobuf_writer_free(&exporter.fields);
    intern_free(&exporter.stacks);
    attributes_free(&exporter.attributes);
    inventory_free(&exporter.inventory);
}

const struct format_writer otlp_profiles_writer = {
    .name = "otlp",
    .is_binary = true,
    .summing = SUM_UNTIMED,
    .has_details = true,
    .write = write_otlp,
};
