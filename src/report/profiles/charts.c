#include "report/profiles/charts.h"

#include <inttypes.h>
#include <math.h>

#include "report/document.h"
#include "report/profiles/range_json.h"

static json_t *typed_document(const char *type, const char *unit, const note_list *warnings)
{
    json_t *document = document_new(warnings);
    document_set(document, "type", json_text(type));
    document_set(document, "unit", json_text(unit));
    return document;
}

json_t *report_usage_document(const struct usage *usage, const note_list *warnings)
{
    json_t *document = typed_document(usage->type, usage->unit, warnings);
    document_set(document, "per", json_text(usage->is_per_second ? "second" : NULL));
    range_set_steps(document, &usage->steps);
    json_t *groups = document_add_array(document, "groups");
    ARRAY_EACH (group, usage->groups) {
        json_t *row = json_object();
        document_set(row, "name", json_text(group->name));
        json_t *values = document_add_array(row, "values");
        for (size_t index = 0; index < usage->steps.count; index++) {
            json_array_append_new(values, range_number(group->values[index]));
        }
        json_array_append_new(groups, row);
    }
    return document;
}

json_t *report_heatmap_document(const struct heatmap *heatmap, const note_list *warnings)
{
    json_t *document = typed_document(heatmap->sums.type, heatmap->sums.unit, warnings);
    range_set_steps(document, &heatmap->seconds);
    document_set(document, "rows", json_integer((json_int_t)heatmap->rows));
    document_set(document, "total", json_integer(heatmap->sums.total));
    document_set(document, "untimed", json_integer(heatmap->untimed));
    document_set(document, "unit_cpu_nanoseconds",
                 heatmap->unit_cpu > 0 ? json_integer(heatmap->unit_cpu) : json_null());
    json_t *cells = document_add_array(document, "cells");
    for (size_t second = 0; second < heatmap->seconds.count; second++) {
        json_t *column = json_array();
        for (size_t row = 0; row < heatmap->rows; row++) {
            json_array_append_new(column,
                                  json_integer(heatmap->cells[second * heatmap->rows + row]));
        }
        json_array_append_new(cells, column);
    }
    return document;
}

json_t *report_weights_document(const struct ranking *ranking, const struct stored_type *type,
                                const note_list *warnings)
{
    json_t *document = typed_document(type->name, type->unit, warnings);
    document_set(document, "per", json_text(value_type_is_snapshot(type->name) ? NULL : "second"));
    json_t *weights = document_add_array(document, "weights");
    for (size_t index = 0; index < WEIGHT_COUNT; index++) {
        struct weight_cut cut = ranking_cut(ranking, WEIGHTS[index]);
        json_t *row = json_object();
        document_set(row, "weight", json_integer(cut.percent));
        document_set(row, "profiles", json_integer((json_int_t)cut.profiles));
        document_set(row, "lowest", range_number(cut.profiles > 0 ? cut.lowest : NAN));
        document_set(row, "highest", range_number(cut.profiles > 0 ? cut.highest : NAN));
        json_array_append_new(weights, row);
    }
    return document;
}

// What a timeline's document is built with. Its times count from `from_ms`.
struct tracer {
    const struct dictionary *dictionary;
    int64_t origin;
    struct intern_table names; // of functions
};

static json_t *offset_json(const struct tracer *tracer, int64_t time)
{
    return document_number(((double)(time - tracer->origin)) / MILLISECOND);
}

// As text, since a JavaScript number would round it.
static json_t *id_json(uint64_t id)
{
    return id != 0 ? json_sprintf("%016" PRIx64, id) : json_null();
}

static json_t *spells_json(const struct tracer *tracer, const interval_list *spells)
{
    json_t *table = json_object();
    json_t *starts = document_add_array(table, "start_ms");
    json_t *ends = document_add_array(table, "end_ms");
    ARRAY_EACH (spell, *spells) {
        json_array_append_new(starts, offset_json(tracer, spell->start));
        json_array_append_new(ends, offset_json(tracer, spell->end));
    }
    return table;
}

static json_t *samples_json(struct tracer *tracer, const struct thread_track *track)
{
    json_t *table = json_object();
    json_t *times = document_add_array(table, "time_ms");
    json_t *functions = document_add_array(table, "function");
    json_t *spans = document_add_array(table, "span_id");
    ARRAY_EACH (sample, track->samples) {
        size_t depth = 0;
        const uint32_t *frames = dictionary_stack(tracer->dictionary, (*sample)->stack, &depth);
        const char *name = depth > 0 ? dictionary_function(tracer->dictionary, frames[0]) : "";
        uint32_t place = intern_add_text(&tracer->names, name[0] != '\0' ? name : UNKNOWN_FUNCTION);
        json_array_append_new(times, offset_json(tracer, (*sample)->time));
        json_array_append_new(functions, json_integer(place));
        json_array_append_new(spans, id_json((*sample)->span_id));
    }
    return table;
}

static json_t *string_json(const struct tracer *tracer, uint32_t id)
{
    return json_text(dictionary_string(tracer->dictionary, id));
}

static json_t *track_json(struct tracer *tracer, const struct thread_track *track)
{
    json_t *row = json_object();
    document_set(row, "series", string_json(tracer, track->timeline->source));
    document_set(row, "name", string_json(tracer, track->thread->name));
    document_set(row, "pid", json_integer(track->thread->pid));
    document_set(row, "tid", json_integer(track->thread->tid));
    document_set(row, "running", spells_json(tracer, &track->running));
    document_set(row, "waiting", spells_json(tracer, &track->waiting));
    document_set(row, "samples", samples_json(tracer, track));
    return row;
}

static json_t *span_json(const struct tracer *tracer, const struct span_set *set,
                         const struct span *span)
{
    static const char *const kinds[] = {
        [SPAN_UNSPECIFIED] = "unspecified", [SPAN_INTERNAL] = "internal",
        [SPAN_SERVER] = "server",           [SPAN_CLIENT] = "client",
        [SPAN_PRODUCER] = "producer",       [SPAN_CONSUMER] = "consumer",
    };
    json_t *row = json_object();
    document_set(row, "name", string_json(tracer, span->name));
    document_set(row, "service", string_json(tracer, set->resources.items[span->resource].service));
    document_set(row, "kind", json_text(kinds[span->kind]));
    document_set(row, "start_ms", offset_json(tracer, span->start));
    document_set(row, "end_ms", offset_json(tracer, span->end));
    document_set(row, "trace_id",
                 json_sprintf("%016" PRIx64 "%016" PRIx64, span->trace_id[0], span->trace_id[1]));
    document_set(row, "id", id_json(span->id));
    document_set(row, "parent_id",
                 id_json(span->parent_id != TIMED_BY_CALLER ? span->parent_id : 0));
    document_set(row, "thread_id",
                 span->thread_id != 0 ? json_integer(span->thread_id) : json_null());
    return row;
}

json_t *report_threads_document(const struct threads *threads, const note_list *warnings)
{
    const struct profile *profile = threads->profile;
    struct tracer tracer = {.dictionary = &profile->dictionary,
                            .origin = step_floor(threads->range.start, MILLISECOND)};
    json_t *document = document_new(warnings);
    range_set(document, threads->range);
    json_t *tracks = document_add_array(document, "threads");
    ARRAY_EACH (track, threads->tracks) {
        json_array_append_new(tracks, track_json(&tracer, track));
    }
    json_t *functions = document_add_array(document, "functions");
    for (uint32_t id = 0; id < tracer.names.entries.count; id++) {
        json_array_append_new(functions, json_text(intern_text(&tracer.names, id)));
    }
    json_t *spans = document_add_array(document, "spans");
    ARRAY_EACH (span, profile->spans.spans) {
        json_array_append_new(spans, span_json(&tracer, &profile->spans, span));
    }
    intern_free(&tracer.names);
    return document;
}
