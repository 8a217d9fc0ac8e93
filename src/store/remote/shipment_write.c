#include "formats/corecast/table_bytes.h"
#include "store/common/requests.h"
#include "store/remote/shipment.h"

#define LEVEL 1                     // a shipment is read once, so speed counts for more than size
#define ROW_LIMIT ((size_t)1 << 23) // of one source, in memory
#define TOO_MUCH "Give a shorter range, or select fewer series."

struct group {
    struct sample_table *table;
    char *name; // of its first source
};

struct packer {
    struct dictionary dictionary;
    const struct sample_request *request;
    key_list kept_keys;
    ARRAY(struct label) labels;

    struct sample_table *present; // a source's facts and types are known only at its end
    struct intern_table likenesses;
    ARRAY(struct group) groups; // one for each likeness

    struct batch batch;
    json_t *sources;
};

static bool check_batch(const struct batch *batch, bool is_encoded, const struct error *fault,
                        struct error *error)
{
    if (!is_encoded) {
        error_set(error, TOO_MUCH, "the answer can't be sent: %s", fault->cause);
    } else if (batch->bytes.count > SHIPMENT_SIZE_LIMIT) {
        error_set(error, TOO_MUCH, "the answer is over the limit of %zu MiB",
                  SHIPMENT_SIZE_LIMIT >> 20);
    } else {
        return true;
    }
    return error_mark(error, ERROR_TOO_LARGE);
}

static bool check_rows(const struct sample_table *table, struct error *error)
{
    return table->rows.count <= ROW_LIMIT ||
           error_set(error, TOO_MUCH, "the answer has over %zu distinct samples", ROW_LIMIT) ||
           error_mark(error, ERROR_TOO_LARGE);
}

// Takes over `list`.
static bool write_shipment(FILE *out, const note_list *warnings, const char *key, json_t *list,
                           struct batch *batch, struct error *error)
{
    wire_begin_reply(out, warnings, key);
    wire_write_json(out, list);
    wire_end_reply(out);
    struct error fault;
    if (!check_batch(batch, batch_end(batch, &fault), &fault, error)) {
        return false;
    }
    fwrite(batch->bytes.items, 1, batch->bytes.count, out);
    return true;
}

static bool pack_table(struct packer *packer, const struct sample_table *table, const char *name,
                       struct error *error)
{
    json_array_append_new(packer->sources, json_pack("{s:o}", "name", json_text(name)));
    struct error fault;
    bool is_encoded =
        batch_add_table(&packer->batch, table, table->facts.is_recording, false, &fault);
    return check_batch(&packer->batch, is_encoded, &fault, error);
}

static bool begin_source(void *context, const struct sample_source *source, struct error *error)
{
    struct packer *packer = context;
    if (packer->present == NULL) {
        enum table_summing summing = packer->request->keeps_times ? SUM_NONE : SUM_ALL;
        packer->present = sample_table_new(&packer->dictionary, summing);
    }
    return sample_table_sink(packer->present).begin(packer->present, source, error);
}

static void drop_labels(struct packer *packer, struct labelled_sample *sample)
{
    packer->labels.count = 0;
    for (size_t index = 0; index < sample->label_count; index++) {
        if (keys_have(&packer->kept_keys, sample->labels[index].key)) {
            ARRAY_PUSH(packer->labels, sample->labels[index]);
        }
    }
    sample->labels = packer->labels.items;
    sample->label_count = packer->labels.count;
}

static void add_sample(void *context, const struct labelled_sample *sample)
{
    struct packer *packer = context;
    struct labelled_sample kept = *sample;
    if (!packer->request->keeps_times && !packer->request->keeps_labels) {
        drop_labels(packer, &kept);
    }
    if (packer->present->rows.count <= ROW_LIMIT) {
        sample_table_sink(packer->present).add(packer->present, &kept);
    }
}

// Sources are alike if summing them loses no fact: they have the same types, and know the same.
static struct sample_table *find_group(struct packer *packer, const struct sample_source *source)
{
    uint32_t likeness[2 * TABLE_TYPE_LIMIT + 2];
    size_t size = 0;
    likeness[size++] = (uint32_t)source->default_type;
    likeness[size++] = (source->length > 0) | (source->requests > 0) << 1 | source->has_start << 2 |
                       source->wall_clock << 3 | source->is_recording << 4;
    ARRAY_EACH (column, packer->present->columns) {
        likeness[size++] = column->name;
        likeness[size++] = column->unit;
    }
    uint32_t id = intern_add(&packer->likenesses, likeness, size * sizeof *likeness);
    if (id == packer->groups.count) {
        ARRAY_PUSH(packer->groups, (struct group){sample_table_new(&packer->dictionary, SUM_ALL),
                                                  memory_format("%s", source->name)});
    }
    return packer->groups.items[id].table;
}

static bool join_group(struct packer *packer, const struct sample_source *source,
                       struct error *error)
{
    const struct sample_table *table = packer->present;
    struct sample_table *group = find_group(packer, source);
    struct sample_sink sink = sample_table_sink(group);
    if (!sink.begin(group, source, error)) {
        return false;
    }
    int64_t values[TABLE_TYPE_LIMIT] = {0};
    for (size_t place = 0; place < table->rows.count; place++) {
        const struct table_row *row = &table->rows.items[place];
        for (size_t column = 0; column < table->columns.count; column++) {
            values[column] = table->columns.items[column].values.items[place];
        }
        struct labelled_sample sample = {.stack = row->stack,
                                         .values = values,
                                         .count = row->count,
                                         .duration = row->duration,
                                         .on_cpu = row->on_cpu};
        sample.labels = sample_table_labels(table, row->labels, &sample.label_count);
        sink.add(group, &sample);
    }
    return sink.end(group, source, error) && check_rows(group, error);
}

static bool end_source(void *context, const struct sample_source *source, struct error *error)
{
    struct packer *packer = context;
    bool success =
        begin_source(packer, source, error) &&
        sample_table_sink(packer->present).end(packer->present, source, error) &&
        check_rows(packer->present, error) &&
        (packer->request->keeps_times ? pack_table(packer, packer->present, source->name, error)
                                      : join_group(packer, source, error));
    sample_table_free(packer->present);
    packer->present = NULL;
    return success;
}

static void packer_free(struct packer *packer)
{
    ARRAY_EACH (group, packer->groups) {
        sample_table_free(group->table);
        free(group->name);
    }
    ARRAY_FREE(packer->groups);
    ARRAY_FREE(packer->kept_keys);
    ARRAY_FREE(packer->labels);
    ARRAY_FREE(packer->batch.bytes);
    sample_table_free(packer->present);
    intern_free(&packer->likenesses);
    json_decref(packer->sources);
    dictionary_free(&packer->dictionary);
}

bool shipment_write_samples(FILE *out, struct store *store, const struct store_read *read,
                            const struct sample_request *request, struct error *error)
{
    struct packer packer = {.request = request, .sources = json_array()};
    dictionary_init(&packer.dictionary);
    packer.batch = (struct batch){.dictionary = &packer.dictionary, .level = LEVEL};
    packer.kept_keys = request_list_keys(request, &packer.dictionary);
    struct sample_sink sink = {begin_source, add_sample, end_source, &packer};
    bool success = store_stream_samples(store, read, request, &packer.dictionary, &sink, error);
    ARRAY_EACH (group, packer.groups) {
        success = success && pack_table(&packer, group->table, group->name, error);
    }
    success = success && write_shipment(out, read->warnings, "sources", json_incref(packer.sources),
                                        &packer.batch, error);
    packer_free(&packer);
    return success;
}

static json_t *describe_timelines(const struct profile *profile)
{
    json_t *list = json_array();
    ARRAY_EACH (timeline, profile->timelines) {
        const char *source = dictionary_string(&profile->dictionary, timeline->source);
        json_array_append_new(list, json_pack("{s:s,s:f,s:b}", "source", source, "unsampled_share",
                                              timeline->unsampled_share, "is_anonymous",
                                              timeline->is_anonymous));
    }
    return list;
}

static bool write_profile(FILE *out, struct profile *profile, const note_list *warnings,
                          struct error *error)
{
    // Threads of different recordings may share a serial, and the reader would take them for one.
    ARRAY_EACH (timeline, profile->timelines) {
        ARRAY_EACH (thread, timeline->threads) {
            thread->serial = 0;
        }
    }
    struct batch batch = {.dictionary = &profile->dictionary, .level = LEVEL};
    struct error fault;
    bool success =
        check_batch(&batch, batch_add_piece(&batch, profile, &fault), &fault, error) &&
        write_shipment(out, warnings, "timelines", describe_timelines(profile), &batch, error);
    ARRAY_FREE(batch.bytes);
    return success;
}

bool shipment_write_timelines(FILE *out, struct store *store, const struct store_read *read,
                              struct error *error)
{
    // Summaries don't travel, so what they have to say is said here.
    struct profile *profile = profile_new();
    bool success = store_read_timelines(store, read, profile, error) &&
                   profile_check_timed(profile, error) &&
                   write_profile(out, profile, read->warnings, error);
    profile_free(profile);
    return success;
}

bool shipment_write_spans(FILE *out, struct store *store, const struct store_read *read,
                          struct error *error)
{
    struct profile *profile = profile_new();
    bool success = store_read_spans(store, read, profile, error) &&
                   write_profile(out, profile, read->warnings, error);
    profile_free(profile);
    return success;
}
