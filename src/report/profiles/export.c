#include "report/profiles/export.h"

#include "query/export.h"
#include "query/row_order.h"
#include "query/sieve.h"

static bool names_event(const struct selection *selection)
{
    ARRAY_EACH (matcher, selection->matchers) {
        if (text_equals(matcher->label, LABEL_EVENT)) {
            return true;
        }
    }
    return false;
}

static bool check_signs(const struct sample_table *table, const char *format, struct error *error)
{
    ARRAY_EACH (column, table->columns) {
        ARRAY_EACH (value, column->values) {
            if (*value < 0) {
                return error_set(error, "Convert it to pprof, otlp or corecast.",
                                 "some values are negative, which %s can't show", format);
            }
        }
    }
    return true;
}

static bool list_types(const struct sample_table *table, struct conversion *result,
                       struct error *error)
{
    ARRAY_EACH (column, table->columns) {
        struct converted_type type = {dictionary_string(table->dictionary, column->name),
                                      dictionary_string(table->dictionary, column->unit), 0};
        if (!export_total(table, column - table->columns.items, &type.total, error)) {
            return false;
        }
        ARRAY_PUSH(result->types, type);
    }
    return true;
}

static bool prepare_table(struct sample_table *table, const struct export_options *options,
                          note_list *warnings, struct error *error)
{
    const struct format_writer *writer = options->writer;
    const struct selection *selection = options->selection;
    if (!writer->has_one_type && selection->type == NULL) {
        export_add_cpu_time(table);
    }
    if (table->rows.count == 0) {
        notes_add(warnings, "There are no samples, so the output has none.");
    }
    if (writer->has_details && table->summing != SUM_ALL && table->met_times &&
        !table->facts.wall_clock) {
        notes_add(warnings, "Not all times are since the epoch. They are written as they are, so "
                            "other programs may show dates in 1970.");
    }
    return (names_event(selection) ||
            export_part_events(table, !writer->has_one_type, warnings, error)) &&
           (!writer->needs_positive || check_signs(table, writer->name, error));
}

static void list_frame_losses(const struct dictionary *dictionary, note_list *losses)
{
    struct frame any = {0};
    for (uint32_t id = 0; id < dictionary->frames.entries.count; id++) {
        const struct frame *frame = dictionary_frame(dictionary, id);
        any.line |= frame->line;
        any.module |= frame->module;
        any.inlined |= frame->inlined;
    }
    if (any.line != 0) {
        notes_add(losses, "source lines");
    }
    if (any.module != 0) {
        notes_add(losses, "the names of binaries");
    }
    if (any.inlined != 0) {
        notes_add(losses, "which calls were inlined");
    }
}

static void list_losses(const struct sample_table *table, const struct export_options *options,
                        const struct sieve_account *account, note_list *losses)
{
    const struct format_writer *writer = options->writer;
    bool keeps_times = writer->has_details && table->summing != SUM_ALL;
    const char *remedy = writer->has_details ? ", which --times keeps" : "";
    if (account->dropped_types.text[0] != '\0' && options->selection->type == NULL) {
        notes_add(losses, "the other types (%s), which --type picks", account->dropped_types.text);
    }
    if (account->dropped_labels.text[0] != '\0') {
        notes_add(losses, "labels (%s)", account->dropped_labels.text);
    }
    if (table->met_times && !keeps_times) {
        notes_add(losses, "the samples' times%s",
                  table->summing != SUM_ALL ? ", but not their order" : remedy);
    }
    if (table->met_links && !keeps_times) {
        notes_add(losses, "span and trace ids%s", remedy);
    }
    if (!writer->has_details) {
        list_frame_losses(table->dictionary, losses);
    }
    if (account->met_recording) {
        notes_add(losses, "any scheduler events, cgroup readings and spans");
    }
    if (table->facts.blind_spot != NULL && keeps_times) {
        notes_add(losses, "the forecast's warning of what these samples miss");
    }
}

// A file's samples have an order worth keeping. A store's have none.
static bool build(struct export *export, const struct export_options *options, bool is_stored,
                  struct dictionary *dictionary, note_list *warnings, struct conversion *result,
                  struct error *error)
{
    const struct format_writer *writer = options->writer;
    struct sample_table *table =
        sample_table_new(dictionary, options->keeps_times ? SUM_UNTIMED : writer->summing);
    *export = (struct export){writer, table, warnings};
    struct sieve_options sieving = {
        .selection = options->selection,
        .takes_one_type = writer->has_one_type,
        .labels = writer->labels,
        .labels_hosts = writer->labels == NULL && options->labels_hosts,
    };
    struct sieve *sieve = sieve_new(dictionary, sieving, sample_table_sink(table));
    struct sample_sink sink = sieve_sink(sieve);
    struct sieve_account account;
    bool good = options->stream(options->context, &sink, error) &&
                sieve_finish(sieve, &account, warnings, error);
    if (good && is_stored) {
        rows_sort(table);
    }
    good =
        good && prepare_table(table, options, warnings, error) && list_types(table, result, error);
    if (good) {
        list_losses(table, options, &account, &result->losses);
    }
    sieve_free(sieve);
    return good;
}

bool export_build(struct export *export, const struct export_options *options,
                  struct dictionary *dictionary, note_list *warnings, struct conversion *result,
                  struct error *error)
{
    return build(export, options, false, dictionary, warnings, result, error);
}

struct stored_source {
    const struct excerpt *excerpt;
    struct sample_request request;
};

static bool stored_stream(const void *context, const struct sample_sink *sink, struct error *error)
{
    const struct stored_source *source = context;
    return excerpt_stream(source->excerpt, source->excerpt->scope.read.range, source->request, sink,
                          error);
}

bool export_excerpt(struct export *export, const struct excerpt *excerpt, const char *type,
                    const struct format_writer *writer, bool keeps_times, struct conversion *result,
                    struct error *error)
{
    struct selection selection = excerpt->selection;
    selection.type = type != NULL || writer->has_one_type ? excerpt->type->name : NULL;
    bool wants_labels = writer->labels == NULL || writer->labels[0] != NULL;
    struct stored_source source = {
        excerpt,
        {.type = selection.type,
         .keeps_times = keeps_times || writer->summing != SUM_ALL,
         .keeps_labels = wants_labels || selection.matchers.count > 0},
    };
    struct export_options options = {writer, &selection,    keeps_times,
                                     false,  stored_stream, &source};
    return build(export, &options, true, excerpt->reader.dictionary, excerpt->reader.warnings,
                 result, error);
}

void export_write(FILE *out, const void *context)
{
    const struct export *export = context;
    export->writer->write(out, export->table, export->warnings);
}

void export_free(struct export *export)
{
    sample_table_free(export->table);
}
