#include "range/compare/compare.h"

#include "range/compare/requests.h"

// A number that was given for a whole side is shared out by length, which takes a few each.
#define LEAST_SHARED_REQUESTS 1000

static bool error_name_side(struct error *error, enum diff_side_index side)
{
    struct error own = *error;
    error_set(error, own.remedy, "%s: %s", diff_side_name(side), own.cause);
    return error_mark(error, own.kind);
}

// A part without requests can't be divided by them, so it joins its neighbour.
static size_t parts_join_idle(interval_list *parts, uint64_t *requests)
{
    size_t kept = 1;
    for (size_t index = 1; index < parts->count; index++) {
        if (requests[index] == 0 || requests[kept - 1] == 0) {
            parts->items[kept - 1].end = parts->items[index].end;
            requests[kept - 1] += requests[index];
        } else {
            parts->items[kept] = parts->items[index];
            requests[kept++] = requests[index];
        }
    }
    size_t joined = parts->count - kept;
    parts->count = kept;
    return joined;
}

static bool requests_find(const struct excerpt *excerpt, enum diff_side_index side,
                          const struct stack_sums *whole, interval_list *parts, uint64_t *requests,
                          struct error *error)
{
    if (!requests_count(excerpt, parts, requests, error)) {
        return false;
    }
    size_t count = parts->count;
    size_t joined = parts_join_idle(parts, requests);
    if (requests[0] == 0) {
        requests[0] = whole->requests;
    } else if (joined > 0) {
        notes_add(excerpt->reader.warnings,
                  "%s has no requests in %zu of its %zu parts in time. If spans are missing "
                  "there, a request seems to cost more than it does.",
                  diff_side_name(side), joined, count);
    }
    return requests[0] > 0 ||
           error_set(error,
                     "Send spans with the same labels as the profiles, or give numbers with "
                     "--base-requests and --new-requests.",
                     "no stored SERVER span started while its profiles ran");
}

// The shares add up exactly, and none is 0.
static void requests_share(struct stack_sums *parts, size_t count, uint64_t requests)
{
    long double length = 0;
    for (size_t index = 0; index < count; index++) {
        length += parts[index].length + 1;
    }
    uint64_t left = requests;
    for (size_t index = 1; index < count; index++) {
        parts[index].requests =
            1 + (uint64_t)((requests - count) * (parts[index].length + 1.0L) / length);
        left -= parts[index].requests;
    }
    parts[0].requests = left;
}

static bool parts_sum(struct comparison *comparison, enum diff_side_index index,
                      const struct excerpt *excerpt, const struct comparison_options *options,
                      struct error *error)
{
    struct compared_side *side = &comparison->sides[index];
    enum diff_mode mode = options->diff->mode;
    uint64_t given = options->requests[index];
    uint64_t requests[PART_LIMIT] = {0};
    interval_list parts = {0};
    bool good = parts_find(excerpt, &parts, &side->profiles, error);
    if ((given > 0 && given < LEAST_SHARED_REQUESTS) ||
        (excerpt->is_snapshot && (mode == DIFF_RATE || mode == DIFF_REQUEST))) {
        parts.items[0] = side->range;
        parts.count = 1;
    }
    if (good && mode == DIFF_REQUEST && given == 0) {
        good = requests_find(excerpt, index, &comparison->sums.items[side->first], &parts, requests,
                             error);
    }
    for (; good && side->parts < parts.count; side->parts++) {
        struct stack_sums sums;
        good = excerpt_sum_part(excerpt, parts.items[side->parts], &sums, error);
        sums.requests = requests[side->parts];
        ARRAY_PUSH(comparison->sums, sums);
    }
    if (good && given > 0) {
        requests_share(&comparison->sums.items[side->first + 1], side->parts, given);
    }
    ARRAY_FREE(parts);
    return good;
}

static bool side_read(struct comparison *comparison, enum diff_side_index index,
                      struct excerpt *excerpt, const struct comparison_options *options,
                      struct error *error)
{
    comparison->sides[index] = (struct compared_side){
        .select = selector_format(&excerpt->selector),
        .range = excerpt->scope.read.range,
        .weight = excerpt->cut.percent > 0 ? excerpt->cut.percent : WEIGHTS[0],
        .first = comparison->sums.count,
    };
    struct stack_sums whole;
    bool good = excerpt_sum(excerpt, &whole, error);
    ARRAY_PUSH(comparison->sums, whole);
    return good && parts_sum(comparison, index, excerpt, options, error);
}

static void warn_of_overlap(const struct excerpt *new, const struct excerpt *base,
                            struct text label)
{
    struct intern_table ids = {0};
    ARRAY_EACH (series, new->scope.series) {
        intern_add(&ids, &series->id, sizeof series->id);
    }
    bool overlaps = false;
    ARRAY_EACH (series, base->scope.series) {
        ARRAY_EACH (pair, series->labels) {
            overlaps |= text_equals(label, pair->name) &&
                        intern_find(&ids, &series->id, sizeof series->id) != NO_ID;
        }
    }
    if (overlaps) {
        notes_add(new->reader.warnings, "NEW holds profiles of BASE too. To keep them apart, give "
                                        "the compared label another value in the selector.");
    }
    intern_free(&ids);
}

static void warn_of_shared_time(const struct compared_side *sides, note_list *warnings)
{
    struct interval new = sides[DIFF_NEW].range;
    struct interval base = sides[DIFF_BASE].range;
    if (sides[DIFF_NEW].weight == sides[DIFF_BASE].weight && new.start < base.end &&
        base.start < new.end) {
        notes_add(warnings, "BASE and NEW have the same weight and overlap in time, so they share "
                            "profiles, which hides a change.");
    }
}

static bool sides_read(struct comparison *comparison, const struct reader *reader,
                       const struct comparison_options *options, struct error *error)
{
    struct excerpt new;
    if (!excerpt_open(&new, reader, &options->queries[DIFF_NEW], error) ||
        !side_read(comparison, DIFF_NEW, &new, options, error)) {
        excerpt_free(&new);
        return error_name_side(error, DIFF_NEW);
    }
    struct range_query query = options->queries[DIFF_BASE];
    struct selection selection = *query.selection;
    selection.type = new.type->name;
    query.selection = &selection;
    query.kind = labels_get(&new.scope.series.items[0].labels, LABEL_KIND);
    struct excerpt base;
    bool good = (excerpt_open(&base, reader, &query, error) &&
                 side_read(comparison, DIFF_BASE, &base, options, error)) ||
                error_name_side(error, DIFF_BASE);
    if (good && query.replacement != NULL) {
        warn_of_overlap(&new, &base, query.replacement->label);
    } else if (good) {
        warn_of_shared_time(comparison->sides, reader->warnings);
    }
    excerpt_free(&base);
    excerpt_free(&new);
    return good;
}

// Takes over the judgement of another diff of the same functions.
static void verdicts_take(struct diff *diff, struct diff *judged)
{
    struct intern_table names = {0};
    ARRAY_EACH (function, judged->functions) {
        intern_add_text(&names, function->name);
    }
    diff->changed = 0;
    ARRAY_EACH (function, diff->functions) {
        uint32_t place = intern_find(&names, function->name, strlen(function->name));
        for (int part = 0; part < DIFF_PARTS; part++) {
            function->parts[part].significance =
                place != NO_ID ? judged->functions.items[place].parts[part].significance
                               : SIGNIFICANCE_UNKNOWN;
        }
        diff->changed += diff_function_changed(function);
    }
    intern_free(&names);
    diff->whole.significance = judged->whole.significance;
    diff->noise = judged->noise;
    diff->doubt = judged->doubt;
    diff->gate = judged->gate;
    judged->gate = (struct gate){0};
    for (int side = 0; side < DIFF_SIDES; side++) {
        diff->sides[side].profiles = judged->sides[side].profiles;
    }
}

// The parts of snapshots are each a mean, and don't add up to the whole. So the values are the
// wholes', as `top` gives them, and only what is noise is judged on the parts.
static bool snapshots_compare(struct comparison *comparison, const struct reader *reader,
                              const struct diff_input parts[DIFF_SIDES],
                              const struct diff_options *options, struct error *error)
{
    struct diff_input wholes[DIFF_SIDES];
    struct diff_input means[DIFF_SIDES];
    for (int side = 0; side < DIFF_SIDES; side++) {
        wholes[side] = (struct diff_input){parts[side].profiles - 1, 1, NULL, parts[side].stored};
        means[side] = (struct diff_input){parts[side].profiles, parts[side].count, NULL, 0};
    }
    struct diff_options plain = *options;
    plain.has_gate = false;
    struct diff judged = {0};
    note_list unfounded = {0};
    bool good =
        diff_find(&comparison->diff, wholes, &plain, reader->dictionary, &unfounded, error) &&
        diff_find(&judged, means, options, reader->dictionary, reader->warnings, error);
    if (good) {
        verdicts_take(&comparison->diff, &judged);
    }
    notes_free(&unfounded);
    diff_free(&judged);
    return good;
}

bool comparison_find(struct comparison *comparison, const struct reader *reader,
                     const struct comparison_options *options, struct error *error)
{
    *comparison = (struct comparison){.focus = NO_ID};
    if (!sides_read(comparison, reader, options, error) ||
        !shape_apply(comparison->sums.items, comparison->sums.count, options->shape,
                     reader->dictionary, &comparison->focus, reader->warnings, error)) {
        return false;
    }
    struct diff_input parts[DIFF_SIDES];
    for (int index = 0; index < DIFF_SIDES; index++) {
        const struct compared_side *side = &comparison->sides[index];
        parts[index] = (struct diff_input){&comparison->sums.items[side->first + 1], side->parts,
                                           NULL, MAXIMUM(side->profiles, 1)};
    }
    if (value_type_is_snapshot(comparison->sums.items[0].type) &&
        parts[DIFF_BASE].count + parts[DIFF_NEW].count > DIFF_SIDES) {
        return snapshots_compare(comparison, reader, parts, options->diff, error);
    }
    return diff_find(&comparison->diff, parts, options->diff, reader->dictionary, reader->warnings,
                     error);
}

void comparison_free(struct comparison *comparison)
{
    diff_free(&comparison->diff);
    ARRAY_EACH (sums, comparison->sums) {
        stack_sums_free(sums);
    }
    ARRAY_FREE(comparison->sums);
    for (int side = 0; side < DIFF_SIDES; side++) {
        free(comparison->sides[side].select);
    }
}
