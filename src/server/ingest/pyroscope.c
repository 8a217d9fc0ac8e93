// Pyroscope's POST /ingest, in each of its formats.
#include <jansson.h>

#include "formats/format.h"
#include "server/ingest/identity.h"
#include "server/ingest/protocols.h"
#include "server/ingest/pyroscope_jfr.h"
#include "server/ingest/pyroscope_query.h"
#include "server/ingest/tables.h"

#define CONFIG_SIZE_LIMIT 65536

struct sending {
    struct delivery *delivery;
    const struct http_request *request;
    struct pyroscope_query query;
    struct error *error;
};

// NULL if the body has no such part.
static const struct text *find_part(const struct http_request *request, const char *name)
{
    ARRAY_EACH (part, request->parts) {
        if (strcmp(part->name, name) == 0) {
            return &part->bytes;
        }
    }
    return NULL;
}

static bool is_multipart(const struct http_request *request)
{
    return http_request_has_type(request, "multipart/form-data");
}

// The part of this name, or the whole of a body without parts.
static bool find_profile(const struct sending *sending, const char *name, struct text *bytes)
{
    const struct text *found = is_multipart(sending->request) ? find_part(sending->request, name)
                                                              : &sending->request->body;
    *bytes = found != NULL ? *found : text_of("");
    return found != NULL || error_set(sending->error, "Send the profile in a part of that name.",
                                      "the body has no part '%s'", name);
}

// A profile may keep its own date, and one that is sent again for other times is no repeat.
static bool date_holding(struct sending *sending, struct holding *holding)
{
    const struct interval *given = &sending->query.dating.interval;
    delivery_digest_more(sending->delivery, (struct text){(const char *)given, sizeof *given});
    return pyroscope_date(holding, &sending->query.dating, BODY_NAME, sending->error);
}

static bool add_holdings(struct sending *sending)
{
    ARRAY_EACH (holding, sending->delivery->contents.holdings) {
        if (!date_holding(sending, holding) ||
            !delivery_add(sending->delivery, &sending->query.labels, holding, sending->error)) {
            return false;
        }
    }
    return true;
}

static bool add_time_column(struct sending *sending, struct sample_table *table)
{
    const char *name = sending->query.text_type->time_type;
    size_t place = sample_table_add_column(table, dictionary_add_text(table->dictionary, name),
                                           dictionary_add_text(table->dictionary, "nanoseconds"));
    int64_t total = 0;
    for (size_t index = 0; index < table->rows.count; index++) {
        struct table_row *row = &table->rows.items[index];
        if (__builtin_mul_overflow(row->count, sending->query.period, &row->duration) ||
            __builtin_add_overflow(total, row->duration, &total)) {
            return error_set(sending->error, "Check the counts, and sampleRate.",
                             "the samples stand for more time than 63 bits can hold");
        }
        row->on_cpu = strcmp(name, "cpu") == 0 && row->duration > 0;
        table->columns.items[place].values.items[index] = row->duration;
    }
    return true;
}

// Makes the counts of folded stacks what the name says that they are.
static bool apply_text_type(struct sending *sending, struct sample_table *table)
{
    const struct text_type *type = sending->query.text_type;
    if (table->columns.count > 1) {
        return true; // the text has a header that says what it measures
    }
    struct table_column *column = &table->columns.items[0];
    bool is_plain = strcmp(dictionary_string(table->dictionary, column->unit), "count") == 0;
    ARRAY_EACH (value, column->values) {
        is_plain &= *value >= 0;
    }
    if (!is_plain) {
        return error_set(sending->error, "Send whole numbers from 0, as in 'main;parse 12'.",
                         "a stack's value is negative, or has decimals");
    }
    column->name = dictionary_add_text(table->dictionary, type->type.name);
    column->unit = dictionary_add_text(table->dictionary, type->type.unit);
    // Bytes and delays don't tell how often the profiler saw a stack.
    bool counts_samples = type->time_type != NULL || strcmp(type->kind, KIND_GOROUTINES) == 0;
    for (size_t row = 0; row < table->rows.count; row++) {
        table->rows.items[row].count = counts_samples ? column->values.items[row] : 0;
    }
    return type->time_type == NULL || add_time_column(sending, table);
}

// A service that was idle sends no stacks, and its time counts.
static void hold_nothing(struct delivery *delivery)
{
    struct dictionary *dictionary = &delivery->profile->dictionary;
    struct sample_table *table = sample_table_new(dictionary, SUM_NONE);
    sample_table_add_column(table, 0, dictionary_add_text(dictionary, "count"));
    table->source_count = 1;
    ARRAY_PUSH(delivery->contents.holdings, (struct holding){.table = table});
}

static bool take_stacks(struct sending *sending, struct text text)
{
    struct delivery *delivery = sending->delivery;
    if (text_trim(text).size == 0) {
        hold_nothing(delivery);
    } else if (!delivery_read(delivery, text, BODY_NAME, &folded_format, sending->error)) {
        return false;
    }
    return apply_text_type(sending, delivery->contents.holdings.items[0].table) &&
           identity_default(&sending->query.labels, LABEL_KIND, sending->query.text_type->kind,
                            sending->error) &&
           add_holdings(sending);
}

static bool find_text(struct sending *sending, struct text *text)
{
    return find_profile(sending, "profile", text) &&
           delivery_unpack(sending->delivery, *text, BODY_NAME, text, sending->error);
}

// Stacks are what a body is taken for when nothing says otherwise.
static bool advise_format(struct text text, struct error *error)
{
    struct error unknown;
    const struct format *found =
        formats_identify(BODY_NAME, &(struct read_options){.bytes = &text}, &unknown);
    if (found == NULL || found == &folded_format) {
        return false;
    }
    return error_set(error,
                     "Add format=pprof, jfr or speedscope to the URL, or send any other format "
                     "with `corecast upload`.",
                     "the body is %s, and not folded stacks", found->name);
}

static bool take_folded(struct sending *sending)
{
    struct text text;
    return find_text(sending, &text) &&
           (take_stacks(sending, text) || advise_format(text, sending->error));
}

// Each line is one sample.
static bool take_lines(struct sending *sending)
{
    struct text text;
    if (!find_text(sending, &text)) {
        return false;
    }
    byte_list folded = {0};
    while (text.size > 0) {
        struct text line = text_trim(text_take_part(&text, "\n"));
        bytes_append_text(&folded, line);
        bytes_append_text(&folded, text_of(line.size > 0 ? " 1\n" : "\n"));
    }
    bool success = take_stacks(sending, bytes_text(folded));
    ARRAY_FREE(folded);
    return success;
}

static bool take_speedscope(struct sending *sending)
{
    struct text bytes;
    return find_profile(sending, "profile", &bytes) &&
           delivery_read(sending->delivery, bytes, BODY_NAME, &speedscope_format, sending->error) &&
           identity_default(&sending->query.labels, LABEL_KIND, sending->query.text_type->kind,
                            sending->error) &&
           add_holdings(sending);
}

static bool refuse_cumulative(struct error *error)
{
    return error_set(error, "Update the SDK: present ones send what each stretch of time added.",
                     "the profile counts from the start of its process, so sums would be wrong");
}

// Go's mutex and block profiles have the same types. Only their display names tell them apart.
static bool apply_type_config(struct sending *sending, json_t *config)
{
    const char *type = NULL;
    json_t *settings = NULL;
    json_object_foreach (config, type, settings) {
        const char *shown = json_string_value(json_object_get(settings, "display-name"));
        if (json_is_true(json_object_get(settings, "cumulative"))) {
            return refuse_cumulative(sending->error);
        }
        if (shown != NULL && text_starts_with(text_of(shown), "block_") &&
            !identity_default(&sending->query.labels, LABEL_KIND, KIND_BLOCK, sending->error)) {
            return false;
        }
    }
    return true;
}

static bool read_type_config(struct sending *sending)
{
    const struct text *part = find_part(sending->request, "sample_type_config");
    if (part == NULL || part->size == 0) {
        return true;
    }
    json_t *config =
        json_loadb(part->start, MINIMUM(part->size, CONFIG_SIZE_LIMIT), JSON_DECODE_ANY, NULL);
    bool success = json_is_object(config) || json_is_null(config)
                       ? apply_type_config(sending, config)
                       : error_set(sending->error, "Send an object with a key for each type.",
                                   "the part 'sample_type_config' isn't a JSON object");
    json_decref(config);
    return success;
}

static bool take_pprof(struct sending *sending)
{
    const struct text *previous = find_part(sending->request, "prev_profile");
    if (previous != NULL && previous->size > 0) {
        return refuse_cumulative(sending->error);
    }
    struct text bytes;
    if (!find_profile(sending, "profile", &bytes) || !read_type_config(sending)) {
        return false;
    }
    return (bytes.size == 0 && is_multipart(sending->request)) ||
           (delivery_read(sending->delivery, bytes, BODY_NAME, &pprof_format, sending->error) &&
            add_holdings(sending));
}

static bool take_jfr(struct sending *sending)
{
    struct delivery *delivery = sending->delivery;
    struct text bytes;
    if (!find_profile(sending, "jfr", &bytes) ||
        !delivery_read(delivery, bytes, BODY_NAME, &jfr_format, sending->error)) {
        return false;
    }
    struct holding *holding = &delivery->contents.holdings.items[0];
    const struct text *part = find_part(sending->request, "labels");
    if (part != NULL &&
        !(delivery_unpack(delivery, *part, "the part 'labels'", &bytes, sending->error) &&
          pyroscope_label_jfr(holding->table, bytes, sending->error))) {
        return false;
    }
    return date_holding(sending, holding) &&
           pyroscope_add_jfr(delivery, &sending->query.labels, holding->table, sending->error);
}

static bool refuse_format(struct sending *sending)
{
    return error_set(sending->error, "Update the SDK, or send format=folded, pprof or jfr.",
                     "the formats 'trie' and 'tree' aren't supported");
}

static const struct body_format {
    const char *name;
    bool is_text;
    bool (*take)(struct sending *sending);
} FORMATS[] = {
    {"folded", true, take_folded}, {"lines", true, take_lines},
    {"pprof", false, take_pprof},  {"speedscope", true, take_speedscope},
    {"jfr", false, take_jfr},      {"trie", true, refuse_format},
    {"tree", true, refuse_format},
};

// NULL for a name that isn't known.
static const struct body_format *find_format(const char *name)
{
    for (size_t index = 0; name != NULL && index < COUNT_OF(FORMATS); index++) {
        if (strcmp(name, FORMATS[index].name) == 0) {
            return &FORMATS[index];
        }
    }
    return NULL;
}

static const struct body_format *choose_format(const struct http_request *request)
{
    if (http_request_has_type(request, "binary/octet-stream+trie") ||
        http_request_has_type(request, "binary/octet-stream+tree")) {
        return find_format("trie");
    }
    const struct body_format *named = find_format(http_request_parameter(request, "format"));
    return named != NULL ? named : find_format(is_multipart(request) ? "pprof" : "folded");
}

bool pyroscope_take(struct delivery *delivery, const struct http_request *request,
                    struct error *error)
{
    const struct body_format *format = choose_format(request);
    struct sending sending = {.delivery = delivery, .request = request, .error = error};
    bool success = pyroscope_read_query(&sending.query, request, format->is_text, error) &&
                   format->take(&sending);
    labels_free(&sending.query.labels);
    return success;
}
