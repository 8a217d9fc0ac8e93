#include "range/inventory.h"

#include "base/units.h"
#include "range/scope/span_walk.h"

static bool timelines_read(struct profile *profile, const struct scope *scope, struct error *error)
{
    stretch_list stretches = {0};
    bool good = store_list_stretches(scope->store, &scope->read, &stretches, error);
    double seconds = 0;
    ARRAY_EACH (stretch, stretches) {
        int64_t length = stretch->interval.end - stretch->interval.start;
        seconds += (double)MAXIMUM(length, stretch->cpu) / SECOND;
    }
    bool fits = seconds <= INVENTORY_TIMELINE_SECONDS || stretches.count == 1;
    if (!fits) {
        notes_add(&profile->warnings,
                  "The range has %zu timelines, which are too long to describe. A shorter one "
                  "shows their threads, scheduler events and limits.",
                  stretches.count);
    }
    good = good && (!fits || stretches.count == 0 ||
                    store_read_timelines(scope->store, &scope->read, profile, error));
    ARRAY_FREE(stretches);
    return good;
}

static void summary_fill(struct source_summary *summary, const struct sample_table *table,
                         const struct series *series)
{
    struct dictionary *dictionary = table->dictionary;
    ARRAY_EACH (type, series->types) {
        struct type_summary own = {dictionary_add_text(dictionary, type->name),
                                   dictionary_add_text(dictionary, type->unit), 0};
        size_t place = sample_table_find_column(table, own.name);
        for (size_t row = 0; place != SIZE_MAX && row < table->rows.count; row++) {
            const struct table_column *column = &table->columns.items[place];
            own.unit = column->unit;
            if (__builtin_add_overflow(own.total, column->values.items[row], &own.total)) {
                own.total = INT64_MAX;
            }
        }
        ARRAY_PUSH(summary->types, own);
    }
    ARRAY_EACH (pair, series->sample_labels) {
        uint32_t key = dictionary_add_text(dictionary, pair->name);
        if (summary->labels.count == 0 || ARRAY_LAST(summary->labels) != key) {
            ARRAY_PUSH(summary->labels, key);
        }
    }
    summary_end(summary, &table->facts);
    summary->default_type = 0;
    // A record is a distinct stack, as the samples come summed.
    summary->rows = table->rows.count;
    summary->timed_rows = series->has_timelines ? summary->rows : 0;
    summary->cpu_rows = summary->timed_rows;
    summary->timed_cpu_rows = summary->timed_rows;
}

static bool series_summarise(struct profile *profile, const struct excerpt *excerpt,
                             const struct series *series, struct error *error)
{
    size_t place = (size_t)(series - excerpt->scope.series.items);
    struct excerpt own = excerpt_narrow(excerpt, &place, 1);
    own.type = &series->types.items[0];
    struct sample_table *table = sample_table_new(&profile->dictionary, SUM_ALL);
    struct sample_sink sink = sample_table_sink(table);
    bool good =
        excerpt_stream(&own, own.scope.read.range, (struct sample_request){0}, &sink, error);
    if (good && table->source_count > 0) {
        char *name = labels_format(&series->labels);
        struct source_summary summary = {.name = dictionary_add_text(&profile->dictionary, name),
                                         .format = "stored"};
        summary_fill(&summary, table, series);
        ARRAY_PUSH(profile->summaries, summary);
        free(name);
    }
    sample_table_free(table);
    excerpt_narrow_free(&own);
    return good;
}

struct span_keeper {
    struct profile *profile;
    struct intern_table services; // numbered as the profile's resources
};

static void span_keep(void *context, const struct profile *from, const struct span *span)
{
    struct span_keeper *keeper = context;
    struct profile *profile = keeper->profile;
    const char *service =
        dictionary_string(&from->dictionary, from->spans.resources.items[span->resource].service);
    struct span kept = {.start = span->start, .end = span->end, .kind = span->kind};
    kept.resource = intern_add_text(&keeper->services, service);
    if (kept.resource == profile->spans.resources.count) {
        ARRAY_PUSH(
            profile->spans.resources,
            (struct span_resource){.service = dictionary_add_text(&profile->dictionary, service)});
    }
    ARRAY_PUSH(profile->spans.spans, kept);
}

static bool spans_read(struct profile *profile, const struct scope *scope, struct error *error)
{
    struct span_keeper keeper = {.profile = profile};
    struct span_visitor visitor = {span_keep, &keeper, INVENTORY_SPAN_LIMIT, 0};
    profile->spans.spans.count = 0;
    profile->spans.resources.count = 0;
    bool good = true;
    ARRAY_EACH (series, scope->series) {
        good = good &&
               (!series->has_spans || span_walk(scope, series, scope->read.range, &visitor, error));
    }
    if (visitor.visited > visitor.limit) {
        profile->spans.spans.count = 0;
        notes_add(&profile->warnings,
                  "The range has more than %d spans, so they are left out. A shorter one counts "
                  "them.",
                  INVENTORY_SPAN_LIMIT);
    }
    intern_free(&keeper.services);
    return good;
}

static bool count_check(const struct scope *scope, struct error *error)
{
    if (scope->series.count > INVENTORY_SERIES_LIMIT) {
        error_set(error, "Select fewer, as in --select '{service_name=\"shop\"}'.",
                  "%zu series match, and at most %d can be described", scope->series.count,
                  INVENTORY_SERIES_LIMIT);
        return error_mark(error, ERROR_TOO_LARGE);
    }
    return true;
}

bool inventory_read(struct profile *profile, const struct reader *reader,
                    const struct range_query *query, struct error *error)
{
    struct excerpt excerpt;
    bool good = excerpt_find(&excerpt, reader, query, error) && excerpt_check(&excerpt, error) &&
                count_check(&excerpt.scope, error) &&
                timelines_read(profile, &excerpt.scope, error);
    ARRAY_EACH (series, excerpt.scope.series) {
        good = good &&
               (series->types.count == 0 || series_summarise(profile, &excerpt, series, error));
    }
    good = good && spans_read(profile, &excerpt.scope, error);
    excerpt_free(&excerpt);
    return good;
}
