#include "query/sieve.h"

#include "query/filter.h"
#include "query/source_types.h"
#include "query/window.h"

struct sieve {
    struct dictionary *dictionary;
    struct sieve_options options;
    struct sample_sink next;
    struct filter *filter;
    struct time_window window;
    ARRAY(uint32_t) kept_keys;
    uint32_t host_key;
    char *type; // the one that is taken, once it is known

    // Of the present source.
    size_t column;
    uint32_t host;
    ARRAY(bool) has_values; // for each type

    ARRAY(struct label) labels;
    struct intern_table dropped_types;
    struct intern_table dropped_keys;
    bool met_selected; // a sample passed the labels and times
    struct sieve_account account;
};

struct sieve *sieve_new(struct dictionary *dictionary, struct sieve_options options,
                        struct sample_sink next)
{
    struct sieve *sieve = NEW(struct sieve, 1);
    sieve->dictionary = dictionary;
    sieve->options = options;
    sieve->options.takes_one_type |= options.selection->type != NULL;
    sieve->next = next;
    sieve->filter = filter_new(dictionary, options.selection);
    sieve->window.selection = options.selection;
    sieve->host_key = dictionary_add_text(dictionary, "host.name");
    for (const char *const *key = options.labels; key != NULL && *key != NULL; key++) {
        ARRAY_PUSH(sieve->kept_keys, dictionary_add_text(dictionary, *key));
    }
    return sieve;
}

void sieve_free(struct sieve *sieve)
{
    if (sieve == NULL) {
        return;
    }
    filter_free(sieve->filter);
    ARRAY_FREE(sieve->kept_keys);
    ARRAY_FREE(sieve->has_values);
    ARRAY_FREE(sieve->labels);
    intern_free(&sieve->dropped_types);
    intern_free(&sieve->dropped_keys);
    free(sieve->type);
    free(sieve);
}

// The source as the next sink sees it.
static struct sample_source narrow_types(struct sieve *sieve, const struct sample_source *source)
{
    struct sample_source narrowed = *source;
    if (!sieve->options.takes_one_type) {
        return narrowed;
    }
    if (sieve->type == NULL && source->type_count > 0) {
        sieve->type = source_choose_type(source, sieve->options.selection->type);
    }
    sieve->column = source_find_type(source, sieve->type);
    narrowed.default_type = 0;
    narrowed.type_count = sieve->column != NO_COLUMN;
    if (sieve->column != NO_COLUMN) {
        narrowed.types = &source->types[sieve->column];
    }
    return narrowed;
}

static bool begin_source(void *context, const struct sample_source *source, struct error *error)
{
    struct sieve *sieve = context;
    sieve->host = sieve->options.labels_hosts ? source->host : 0;
    while (sieve->has_values.count < source->type_count) {
        ARRAY_PUSH(sieve->has_values, false);
    }
    struct sample_source narrowed = narrow_types(sieve, source);
    return window_begin(&sieve->window, source, error) &&
           sieve->next.begin(sieve->next.context, &narrowed, error);
}

static bool keeps_key(struct sieve *sieve, uint32_t key)
{
    ARRAY_EACH (kept, sieve->kept_keys) {
        if (*kept == key) {
            return true;
        }
    }
    size_t known = sieve->dropped_keys.entries.count;
    if (intern_add(&sieve->dropped_keys, &key, sizeof key) == known) {
        listing_add(&sieve->account.dropped_labels, dictionary_string(sieve->dictionary, key));
    }
    return false;
}

static void pick_labels(struct sieve *sieve, struct labelled_sample *sample)
{
    bool has_host = false;
    sieve->labels.count = 0;
    for (size_t index = 0; index < sample->label_count; index++) {
        const struct label *label = &sample->labels[index];
        has_host |= label->key == sieve->host_key;
        if (sieve->options.labels == NULL || keeps_key(sieve, label->key)) {
            ARRAY_PUSH(sieve->labels, *label);
        }
    }
    if (sieve->host != 0 && !has_host) {
        ARRAY_PUSH(sieve->labels, (struct label){sieve->host_key, sieve->host, 0});
    }
    sample->labels = sieve->labels.items;
    sample->label_count = sieve->labels.count;
}

static void add_sample(void *context, const struct labelled_sample *sample)
{
    struct sieve *sieve = context;
    sieve->account.samples_seen++;
    bool is_in_time = window_keeps(&sieve->window, sample);
    if (!filter_keeps(sieve->filter, sample) || !is_in_time) {
        return;
    }
    sieve->met_selected = true;
    struct labelled_sample passed = *sample;
    if (sieve->options.takes_one_type) {
        for (size_t column = 0; column < sieve->has_values.count; column++) {
            sieve->has_values.items[column] |= sample->values[column] != 0;
        }
        if (sieve->column == NO_COLUMN || sample->values[sieve->column] == 0) {
            return;
        }
        passed.values = &sample->values[sieve->column];
    }
    pick_labels(sieve, &passed);
    sieve->account.samples_kept++;
    sieve->next.add(sieve->next.context, &passed);
}

static bool check_types(struct sieve *sieve, const struct sample_source *source,
                        struct error *error)
{
    for (size_t column = 0; column < source->type_count; column++) {
        const char *name = source->types[column].name;
        size_t known = sieve->dropped_types.entries.count;
        if (column != sieve->column && column < sieve->has_values.count &&
            sieve->has_values.items[column] &&
            intern_add_text(&sieve->dropped_types, name) == known) {
            listing_add(&sieve->account.dropped_types, name);
        }
    }
    sieve->has_values.count = 0;
    return !sieve->options.takes_one_type || sieve->column != NO_COLUMN ||
           source->type_count == 0 || source_refuse_type(source, sieve->type, error);
}

static bool end_source(void *context, const struct sample_source *source, struct error *error)
{
    struct sieve *sieve = context;
    struct sample_source narrowed = narrow_types(sieve, source);
    sieve->account.met_recording |= source->is_recording;
    if (sieve->window.is_placed && source->has_start) {
        struct interval range = sieve->window.range;
        struct interval *watched = &narrowed.watched;
        watched->start = MAXIMUM(watched->start, MINIMUM(range.start, watched->end));
        watched->end = MINIMUM(watched->end, MAXIMUM(range.end, watched->start));
    }
    if (!check_types(sieve, source, error) ||
        !window_end(&sieve->window, source, &narrowed.length, error)) {
        return false;
    }
    ARRAY_EACH (matcher, sieve->options.selection->matchers) {
        if (narrowed.blind_spot == NULL && !text_equals(matcher->label, LABEL_EVENT)) {
            narrowed.blind_spot = "The samples were picked by label or thread when they were "
                                  "converted, so the others' CPU time is missing.";
        }
    }
    narrowed.requests = narrowed.length == source->length ? source->requests : 0;
    return sieve->next.end(sieve->next.context, &narrowed, error);
}

struct sample_sink sieve_sink(struct sieve *sieve)
{
    return (struct sample_sink){begin_source, add_sample, end_source, sieve};
}

bool sieve_finish(const struct sieve *sieve, struct sieve_account *account, note_list *warnings,
                  struct error *error)
{
    *account = sieve->account;
    if (account->samples_seen == 0) {
        return true;
    }
    if (!filter_explain(sieve->filter, warnings, error)) {
        return false;
    }
    if (!sieve->met_selected) {
        return error_set(error, "Give --where, --thread, --from and --to more room.",
                         "no sample passes every filter of labels and time");
    }
    if (account->samples_kept > 0 || account->dropped_types.text[0] == '\0') {
        return true;
    }
    char remedy[sizeof error->remedy];
    snprintf(remedy, sizeof remedy, "Give --type one that has: %s.", account->dropped_types.text);
    return error_set(error, remedy, "no sample has a value for '%s'", sieve->type);
}
