#include "report/profiles/catalog.h"

#include "report/document.h"
#include "report/profiles/range_json.h"

typedef ARRAY(const struct series *) series_view;

// What several series hold between them.
static void holdings_set(json_t *object, const struct series *const *first, size_t count)
{
    struct interval extent = first[0]->extent;
    bool has_timelines = false;
    bool has_spans = false;
    struct intern_table seen = {0};
    json_t *types = document_add_array(object, "types");
    for (size_t index = 0; index < count; index++) {
        const struct series *series = first[index];
        const char *kind = labels_get(&series->labels, LABEL_KIND);
        extent.start = MINIMUM(extent.start, series->extent.start);
        extent.end = MAXIMUM(extent.end, series->extent.end);
        has_timelines |= series->has_timelines;
        has_spans |= series->has_spans;
        ARRAY_EACH (type, series->types) {
            char *key = memory_format("%zu %s%s", strlen(kind), kind, type->name);
            if (intern_add_text(&seen, key) == json_array_size(types)) {
                json_t *row = json_object();
                document_set(row, "name", json_text(type->name));
                document_set(row, "unit", json_text(type->unit));
                document_set(row, "kind", json_text(kind));
                document_set(row, "snapshot", json_boolean(value_type_is_snapshot(type->name)));
                json_array_append_new(types, row);
            }
            free(key);
        }
    }
    intern_free(&seen);
    range_set(object, extent);
    document_set(object, "has_timelines", json_boolean(has_timelines));
    document_set(object, "has_spans", json_boolean(has_spans));
}

static const char *service_of(const struct series *series)
{
    return labels_get(&series->labels, LABEL_SERVICE);
}

static int compare_services(const void *left, const void *right)
{
    const struct series *a = *(const struct series *const *)left;
    const struct series *b = *(const struct series *const *)right;
    int order = strcmp(service_of(a), service_of(b));
    return order != 0 ? order : ORDER(a, b);
}

json_t *report_services_document(const series_list *list, const note_list *warnings)
{
    series_view view = {0};
    ARRAY_EACH (series, *list) {
        ARRAY_PUSH(view, series);
    }
    ARRAY_SORT(view, compare_services);
    json_t *document = document_new(warnings);
    json_t *services = document_add_array(document, "services");
    for (size_t first = 0, end = 0; first < view.count; first = end) {
        const char *name = service_of(view.items[first]);
        while (end < view.count && strcmp(service_of(view.items[end]), name) == 0) {
            end++;
        }
        json_t *row = json_object();
        document_set(row, "name", json_text(name));
        document_set(row, "series", json_integer((json_int_t)(end - first)));
        holdings_set(row, &view.items[first], end - first);
        json_array_append_new(services, row);
    }
    ARRAY_FREE(view);
    return document;
}

json_t *report_series_document(const series_list *list, size_t most_rows, const note_list *warnings)
{
    json_t *document = document_new(warnings);
    json_t *rows = document_add_array(document, "series");
    size_t count = MINIMUM(list->count, most_rows);
    for (size_t index = 0; index < count; index++) {
        const struct series *series = &list->items[index];
        json_t *labels = json_object();
        ARRAY_EACH (pair, series->labels) {
            document_set(labels, pair->name, json_text(pair->value));
        }
        json_t *row = json_object();
        document_set(row, "labels", labels);
        holdings_set(row, &series, 1);
        json_array_append_new(rows, row);
    }
    document_set(document, "left_out", json_integer((json_int_t)(list->count - count)));
    return document;
}

struct sighting {
    const struct label_pair *pair;
    bool is_of_series;
};

static int compare_sightings(const void *left, const void *right)
{
    const struct label_pair *a = ((const struct sighting *)left)->pair;
    const struct label_pair *b = ((const struct sighting *)right)->pair;
    int order = strcmp(a->name, b->name);
    return order != 0 ? order : strcmp(a->value, b->value);
}

// The sightings are of one name, and sorted.
static json_t *label_json(const struct sighting *sightings, size_t count)
{
    json_t *row = json_object();
    document_set(row, "name", json_text(sightings[0].pair->name));
    json_t *values = document_add_array(row, "values");
    bool is_of_series = false;
    bool has_more = false;
    const char *last = "";
    for (const struct sighting *sighting = sightings; sighting < sightings + count; sighting++) {
        const char *value = sighting->pair->value;
        bool is_new = strcmp(value, last) != 0;
        bool has_room = json_array_size(values) < LISTED_VALUE_LIMIT;
        is_of_series |= sighting->is_of_series;
        has_more |= value[0] == '\0' || (is_new && !has_room);
        if (is_new && has_room) {
            json_array_append_new(values, json_text(value));
        }
        last = value;
    }
    document_set(row, "of", json_text(is_of_series ? "series" : "samples"));
    document_set(row, "has_more", json_boolean(has_more));
    return row;
}

json_t *report_labels_document(const series_list *list, const note_list *warnings)
{
    ARRAY(struct sighting) sightings = {0};
    ARRAY_EACH (series, *list) {
        ARRAY_EACH (pair, series->labels) {
            ARRAY_PUSH(sightings, (struct sighting){pair, true});
        }
        ARRAY_EACH (pair, series->sample_labels) {
            ARRAY_PUSH(sightings, (struct sighting){pair, false});
        }
    }
    ARRAY_SORT(sightings, compare_sightings);
    json_t *document = document_new(warnings);
    json_t *labels = document_add_array(document, "labels");
    for (size_t first = 0, end = 0; first < sightings.count; first = end) {
        const char *name = sightings.items[first].pair->name;
        while (end < sightings.count && strcmp(sightings.items[end].pair->name, name) == 0) {
            end++;
        }
        json_array_append_new(labels, label_json(&sightings.items[first], end - first));
    }
    ARRAY_FREE(sightings);
    return document;
}
