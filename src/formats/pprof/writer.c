// Writes gzipped pprof. Fields are packed as they are made, so only the inventory stays in memory.
#define ZLIB_CONST
#include <inttypes.h>
#include <zlib.h>

#include "formats/pprof/inventory.h"
#include "formats/pprof/schema.h"
#include "formats/writer.h"

#define CHUNK_SIZE 65536
#define GZIP_WINDOW_BITS (MAX_WBITS + 16)
#define GZIP_MEMORY_LEVEL 8

// More of pprof's profile.proto.
enum {
    LABEL_UNIT = 4,
    ENTRY_ID = 1, // of a mapping, a location or a function
    MAPPING_FILE = 5,
    MAPPING_HAS_FUNCTIONS = 7,
    LOCATION_MAPPING = 2,
    LOCATION_LINE = 4,
    FUNCTION_NAME = 2,
    FUNCTION_FILE = 4,
};

struct exporter {
    FILE *out;
    const struct sample_table *table;
    struct inventory inventory;
    struct protobuf_writer fields; // not yet packed
    z_stream packer;
};

// Call it only between the profile's own fields.
static void pack_fields(struct exporter *exporter, bool is_last)
{
    struct text bytes = protobuf_written(&exporter->fields);
    if (!is_last && bytes.size < CHUNK_SIZE) {
        return;
    }
    for (bool is_done = false; !is_done;) {
        z_stream *packer = &exporter->packer;
        unsigned char packed[CHUNK_SIZE];
        size_t given = MINIMUM(bytes.size, CHUNK_SIZE);
        packer->next_in = (const unsigned char *)bytes.start;
        packer->avail_in = given;
        packer->next_out = packed;
        packer->avail_out = sizeof packed;
        int status = deflate(packer, is_last && given == bytes.size ? Z_FINISH : Z_NO_FLUSH);
        fwrite(packed, 1, sizeof packed - packer->avail_out, exporter->out);
        bytes = text_after(bytes, given - packer->avail_in);
        is_done = is_last ? status == Z_STREAM_END : bytes.size == 0;
    }
    exporter->fields.bytes.count = 0;
}

// pprof drops a label whose number is 0, unless it has a unit. Its default for one is the key.
static void write_label(struct exporter *exporter, const char *key, const char *text,
                        int64_t number)
{
    struct protobuf_writer *fields = &exporter->fields;
    uint32_t key_number = inventory_text(&exporter->inventory, key);
    size_t label = protobuf_open(fields, SAMPLE_LABEL);
    protobuf_write_number(fields, LABEL_KEY, key_number);
    if (text != NULL) {
        protobuf_write_number(fields, LABEL_TEXT, inventory_text(&exporter->inventory, text));
    } else {
        protobuf_write_number(fields, LABEL_NUMBER, (uint64_t)number);
        protobuf_write_number(fields, LABEL_UNIT, number == 0 ? key_number : 0);
    }
    protobuf_close(fields, label);
}

static void write_moment(struct exporter *exporter, const struct table_row *row)
{
    const struct span_link *link = sample_table_link(exporter->table, row->link);
    char hex[2 * sizeof link->trace_id + 1];
    if (row->timed) {
        write_label(exporter, "end_timestamp_ns", NULL, row->time);
    }
    // Samples that came from pprof have these labels already.
    if (link->span_id != 0 &&
        sample_table_find_label(exporter->table, row->labels, "span_id") == NULL) {
        snprintf(hex, sizeof hex, "%016" PRIx64, link->span_id);
        write_label(exporter, "span_id", hex, 0);
    }
    if ((link->trace_id[0] | link->trace_id[1]) != 0 &&
        sample_table_find_label(exporter->table, row->labels, "trace_id") == NULL) {
        snprintf(hex, sizeof hex, "%016" PRIx64 "%016" PRIx64, link->trace_id[0],
                 link->trace_id[1]);
        write_label(exporter, "trace_id", hex, 0);
    }
}

static void write_sample(struct exporter *exporter, size_t index)
{
    const struct sample_table *table = exporter->table;
    const struct table_row *row = &table->rows.items[index];
    struct protobuf_writer *fields = &exporter->fields;
    size_t sample = protobuf_open(fields, PROFILE_SAMPLE);
    inventory_write_stack(&exporter->inventory, fields, SAMPLE_LOCATION, row->stack);
    size_t values = protobuf_open(fields, SAMPLE_VALUE);
    ARRAY_EACH (column, table->columns) {
        protobuf_pack_number(fields, (uint64_t)column->values.items[index]);
    }
    protobuf_close(fields, values);
    size_t count = 0;
    const struct label *labels = sample_table_labels(table, row->labels, &count);
    for (const struct label *label = labels; label < labels + count; label++) {
        write_label(exporter, dictionary_string(table->dictionary, label->key),
                    label->text != NO_ID ? dictionary_string(table->dictionary, label->text) : NULL,
                    label->number);
    }
    write_moment(exporter, row);
    protobuf_close(fields, sample);
}

// Locations add functions and mappings, and those add strings.
static void write_inventory(struct exporter *exporter)
{
    struct inventory *inventory = &exporter->inventory;
    struct protobuf_writer *fields = &exporter->fields;
    for (uint32_t id = 1; id <= inventory->locations.entries.count; id++) {
        size_t location = protobuf_open(fields, PROFILE_LOCATION);
        protobuf_write_number(fields, ENTRY_ID, id);
        inventory_write_location(inventory, fields, id, LOCATION_MAPPING, LOCATION_LINE);
        protobuf_close(fields, location);
        pack_fields(exporter, false);
    }
    // With no system name, pprof leaves a name as it is, and doesn't shorten it.
    for (uint32_t id = 1; id <= inventory->functions.entries.count; id++) {
        size_t function = protobuf_open(fields, PROFILE_FUNCTION);
        protobuf_write_number(fields, ENTRY_ID, id);
        protobuf_write_number(fields, FUNCTION_NAME, inventory_entry(&inventory->functions, id)[0]);
        protobuf_write_number(fields, FUNCTION_FILE, inventory_entry(&inventory->functions, id)[1]);
        protobuf_close(fields, function);
    }
    // A mapping that has its functions keeps pprof from looking for the binary.
    for (uint32_t id = 1; id <= inventory->mappings.entries.count; id++) {
        size_t mapping = protobuf_open(fields, PROFILE_MAPPING);
        protobuf_write_number(fields, ENTRY_ID, id);
        protobuf_write_number(fields, MAPPING_FILE, inventory_entry(&inventory->mappings, id)[0]);
        protobuf_write_number(fields, MAPPING_HAS_FUNCTIONS, true);
        protobuf_close(fields, mapping);
    }
    inventory_write_strings(inventory, fields, PROFILE_STRING);
}

static void write_facts(struct exporter *exporter)
{
    const struct sample_table *table = exporter->table;
    const struct sample_source *facts = &table->facts;
    struct inventory *inventory = &exporter->inventory;
    struct protobuf_writer *fields = &exporter->fields;
    ARRAY_EACH (column, table->columns) {
        inventory_write_type(inventory, fields, PROFILE_SAMPLE_TYPE,
                             dictionary_string(table->dictionary, column->name),
                             dictionary_string(table->dictionary, column->unit));
    }
    if (table->columns.count > 0) {
        uint32_t name = table->columns.items[facts->default_type].name;
        protobuf_write_number(fields, PROFILE_DEFAULT_TYPE, inventory_string(inventory, name));
    }
    if (facts->wall_clock && facts->has_start) {
        protobuf_write_number(fields, PROFILE_TIME, (uint64_t)facts->watched.start);
    }
    protobuf_write_number(fields, PROFILE_DURATION, (uint64_t)facts->length);
    int64_t period = sample_table_period(table);
    if (period > 0) {
        inventory_write_type(inventory, fields, PROFILE_PERIOD_TYPE,
                             table->rows.items[0].on_cpu ? "cpu" : "wall", "nanoseconds");
        protobuf_write_number(fields, PROFILE_PERIOD, (uint64_t)period);
    }
    if (facts->blind_spot != NULL) {
        protobuf_write_number(fields, PROFILE_COMMENT,
                              inventory_text(inventory, facts->blind_spot));
    }
}

static void write_pprof(FILE *out, const struct sample_table *table, note_list *warnings)
{
    (void)warnings;
    struct exporter exporter = {
        .out = out, .table = table, .inventory.dictionary = table->dictionary};
    // It fails only for want of memory, which ends the process.
    deflateInit2(&exporter.packer, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
                 GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY);
    write_facts(&exporter);
    for (size_t index = 0; index < table->rows.count; index++) {
        write_sample(&exporter, index);
        pack_fields(&exporter, false);
    }
    write_inventory(&exporter);
    pack_fields(&exporter, true);
    deflateEnd(&exporter.packer);
    protobuf_writer_free(&exporter.fields);
    inventory_free(&exporter.inventory);
}

const struct format_writer pprof_writer = {
    .name = "pprof",
    .is_binary = true,
    .summing = SUM_ALL,
    .has_details = true,
    .write = write_pprof,
};
