// SelectSeries: totals over time, by group. A point holds the step that ends at its time, and every
// step is whole, because Grafana divides by the step to show a rate.
#include <inttypes.h>
#include <math.h>

#include "server/querier/curves.h"
#include "server/querier/pick.h"
#include "store/common/times.h"

#define GROUP_LABEL_LIMIT 32
#define STEP_LIMIT 100000
#define LONGEST_STEP_SECONDS 1e9
// So few steps count from the request's start. More count from the epoch, as the store's sums do.
#define FEW_STEPS 8
#define ENDLESS_STEP (65536 * DAY) // holds any range, in whole days
#define AGGREGATION_AVERAGE 1

struct plotter {
    struct pick pick;
    struct curves curves;
    ARRAY(const char *) group_by; // sorted
    bool averages;
    int64_t step;
    struct interval window; // that is being read
    bool is_one_step;       // the window is

    // Of the series that is being read.
    const struct series *series;
    struct profile_type type;
    double scale;
    struct protobuf_writer labels;
    struct intern_table step_groups; // an id is an index in `step_values`
    ARRAY(double) step_values;
};

static void enter_series(struct plotter *plotter, const struct series *series,
                         const struct pick_part *part)
{
    const struct stored_type *stored =
        part->is_derived ? &DERIVED_CPU : scope_series_type(series, part->name);
    plotter->series = series;
    plotter->scale = pick_scale(&plotter->pick, stored->unit);
    profile_type_describe(&plotter->type, series, stored);
}

// `room` is for a number's text.
static const char *find_sample_label(const struct dictionary *dictionary,
                                     const struct labelled_sample *sample, const char *name,
                                     struct short_text *room)
{
    for (size_t index = 0; index < sample->label_count; index++) {
        const struct label *label = &sample->labels[index];
        if (strcmp(dictionary_string(dictionary, label->key), name) != 0) {
            continue;
        }
        if (label->text != NO_ID) {
            return dictionary_string(dictionary, label->text);
        }
        snprintf(room->text, sizeof room->text, "%" PRId64, label->number);
        return room->text;
    }
    return "";
}

static uint32_t find_group(struct plotter *plotter, const struct labelled_sample *sample)
{
    plotter->labels.bytes.count = 0;
    ARRAY_EACH (name, plotter->group_by) {
        struct short_text room;
        const char *value = profile_type_label(&plotter->type, plotter->series, *name);
        if (value[0] == '\0') {
            value = find_sample_label(plotter->pick.dictionary, sample, *name, &room);
        }
        if (value[0] != '\0') {
            querier_write_label(&plotter->labels, 1, *name, value);
        }
    }
    return curves_find(&plotter->curves, protobuf_written(&plotter->labels));
}

// Snapshots don't add up over time, so a series gives the mean of those in a step.
static void add_point(struct plotter *plotter, uint32_t group, const struct total *total,
                      double value)
{
    double profiles = (double)MAXIMUM(total->profiles, 1);
    bool takes_mean = plotter->pick.is_snapshot && !plotter->averages;
    int64_t time = plotter->is_one_step ? plotter->window.end : total->start + plotter->step;
    curves_add(&plotter->curves, group,
               (struct curve_point){time, takes_mean ? value / profiles : value, profiles});
}

static bool take_unit(void *context, const struct sample_source *source, struct error *error)
{
    struct plotter *plotter = context;
    plotter->scale = pick_scale(&plotter->pick, source->types[0].unit);
    return plotter->curves.list.count <= CURVE_POINT_LIMIT ||
           error_set(error, "Group by other labels.", "there are over %d groups",
                     CURVE_POINT_LIMIT);
}

static void add_sample(void *context, const struct labelled_sample *sample)
{
    struct plotter *plotter = context;
    uint32_t group = find_group(plotter, sample);
    uint32_t id = intern_add(&plotter->step_groups, &group, sizeof group);
    if (id == plotter->step_values.count) {
        ARRAY_PUSH(plotter->step_values, 0);
    }
    plotter->step_values.items[id] += (double)sample->values[0] * plotter->scale;
}

static void end_step(void *context, const struct total *total)
{
    struct plotter *plotter = ((struct pick_filter *)context)->next.context;
    for (uint32_t id = 0; id < plotter->step_values.count; id++) {
        const uint32_t *group = intern_item(&plotter->step_groups, id);
        add_point(plotter, *group, total, plotter->step_values.items[id]);
    }
    plotter->step_values.count = 0;
    intern_free(&plotter->step_groups);
}

static bool needs_samples(const struct plotter *plotter, const struct scope *scope, size_t place)
{
    const struct series *series = &scope->series.items[place];
    bool needs = plotter->pick.call_site.count > 0 || scope->sample_terms.items[place] != 0;
    ARRAY_EACH (name, plotter->group_by) {
        ARRAY_EACH (pair, series->sample_labels) {
            needs |=
                strcmp(pair->name, *name) == 0 && labels_get(&series->labels, *name)[0] == '\0';
        }
    }
    return needs;
}

static int64_t store_step(const struct plotter *plotter)
{
    return plotter->is_one_step ? ENDLESS_STEP : plotter->step;
}

static bool plot_samples(struct plotter *plotter, const struct scope *scope, size_t place,
                         const struct pick_part *part, struct error *error)
{
    struct sample_request request = {
        .type = part->name, .kept_labels = {plotter->group_by.items, plotter->group_by.count, 0}};
    struct pick_filter filter = {
        .pick = &plotter->pick, .part = part, .next = {take_unit, add_sample, take_unit, plotter}};
    struct step_sink sink = {pick_filter_sink(&filter), end_step};
    return scope_stream_steps(scope, place, store_step(plotter), &request, plotter->pick.dictionary,
                              &sink, error);
}

struct plain_series {
    uint32_t group;
    double scale;
};

static bool plot_part(struct plotter *plotter, const struct pick_part *part, struct error *error)
{
    struct scope scope = part->scope;
    scope.read.range = plotter->window;
    struct store_read read = scope_like(&scope).read;
    struct intern_table ids = {0};
    struct plain_series *plain = NEW(struct plain_series, scope.series.count);
    bool success = true;
    for (size_t place = 0; success && place < scope.series.count; place++) {
        const struct series *series = &scope.series.items[place];
        enter_series(plotter, series, part);
        if (part->is_derived || needs_samples(plotter, &scope, place)) {
            success = plot_samples(plotter, &scope, place, part, error);
        } else {
            plain[intern_add(&ids, &series->id, sizeof series->id)] = (struct plain_series){
                find_group(plotter, &(struct labelled_sample){0}), plotter->scale};
            ARRAY_PUSH(read.series, series->id);
        }
    }
    total_list totals = {0};
    success = success && store_list_totals(scope.store, &read, part->name, store_step(plotter),
                                           &totals, error);
    ARRAY_EACH (total, totals) {
        uint32_t id = intern_find(&ids, &total->series, sizeof total->series);
        if (id != NO_ID) {
            add_point(plotter, plain[id].group, total, (double)total->value * plain[id].scale);
        }
    }
    ARRAY_FREE(totals);
    ARRAY_FREE(read.series);
    intern_free(&ids);
    free(plain);
    return success;
}

static bool plot_window(struct plotter *plotter, struct interval window, struct error *error)
{
    plotter->window = (struct interval){MAXIMUM(window.start, 0), window.end};
    bool success = true;
    ARRAY_EACH (part, plotter->pick.parts) {
        success = success && (window.end <= 0 || plot_part(plotter, part, error));
    }
    return success && (!plotter->curves.is_full ||
                       error_set(error, "Give a longer step, or group by fewer labels.",
                                 "there are over %d points", CURVE_POINT_LIMIT));
}

static bool plot(struct plotter *plotter, struct interval range, struct error *error)
{
    int64_t step = plotter->step;
    plotter->is_one_step = (range.end - range.start) / step <= FEW_STEPS;
    if (!plotter->is_one_step) {
        struct interval whole = {(range.start - 1) / step * step, range.end / step * step};
        return plot_window(plotter, whole, error);
    }
    bool success = true;
    for (int64_t time = range.start; success && time <= range.end; time += step) {
        success = plot_window(plotter, (struct interval){time - step, time}, error);
    }
    return success;
}

static int compare_names(const void *one, const void *other)
{
    return strcmp(*(const char *const *)one, *(const char *const *)other);
}

static bool read_options(struct plotter *plotter, struct message request, struct interval range,
                         const struct intern_table *group_by, struct error *error)
{
    double seconds = message_double(request, "step");
    if (!(seconds >= 0.001 && seconds <= LONGEST_STEP_SECONDS)) {
        return error_set(error, "Give it in seconds, from 0.001.", "the step can't be %g", seconds);
    }
    plotter->step = llround(seconds * 1000) * MILLISECOND;
    plotter->averages = message_number(request, "aggregation") == AGGREGATION_AVERAGE;
    ARRAY_EACH (name, group_by->entries) {
        ARRAY_PUSH(plotter->group_by, name->bytes);
    }
    ARRAY_SORT(plotter->group_by, compare_names);
    if (plotter->group_by.count > GROUP_LABEL_LIMIT) {
        return error_set(error, "Give fewer.", "it groups by over %d labels", GROUP_LABEL_LIMIT);
    }
    return (range.end - range.start) / plotter->step <= STEP_LIMIT ||
           error_set(error, "Give a longer step.", "the range has over %d steps", STEP_LIMIT);
}

bool querier_select_series(struct querier_call *call, struct error *error)
{
    struct dictionary dictionary;
    dictionary_init(&dictionary);
    struct intern_table group_by = {0};
    message_gather(call->request, "group_by", &group_by);
    struct plotter plotter = {0};
    struct interval range = {0};
    bool success = pick_read_range(call->request, false, &range, error) &&
                   read_options(&plotter, call->request, range, &group_by, error);
    struct interval reach = {MAXIMUM(range.start - plotter.step, 0), range.end};
    success = success && pick_open(&plotter.pick, call, call->request, reach, &dictionary, error) &&
              plot(&plotter, range, error);
    if (plotter.pick.mixes_events &&
        intern_find(&group_by, LABEL_EVENT, strlen(LABEL_EVENT)) == NO_ID) {
        notes_add(&call->warnings, "Several events are added up. Select one, or group by event.");
    }
    if (success) {
        int64_t limit = message_number(call->request, "limit");
        curves_write(&plotter.curves, call, plotter.averages, (size_t)MAXIMUM(limit, 0));
    }
    pick_free(&plotter.pick);
    curves_free(&plotter.curves);
    protobuf_writer_free(&plotter.labels);
    ARRAY_FREE(plotter.group_by);
    ARRAY_FREE(plotter.step_values);
    intern_free(&group_by);
    dictionary_free(&dictionary);
    return success;
}
