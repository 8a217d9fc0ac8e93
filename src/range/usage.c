#include "range/usage.h"

#include <math.h>

#include "profile/intervals.h"
#include "range/excerpt/presence.h"

#define USUAL_STEPS 360

// What is needed of a series.
struct member {
    struct interval extent;
    double factor; // to the usage's unit
    size_t group;
};

static bool totals_list(struct usage *usage, const struct excerpt *excerpt, int64_t step,
                        total_list *totals, struct error *error)
{
    ARRAY_FREE(*totals);
    if (!steps_make(&usage->steps, excerpt->scope.read.range, step, USAGE_STEP_LIMIT, error)) {
        return false;
    }
    double expected = 0;
    ARRAY_EACH (series, excerpt->scope.series) {
        int64_t steps = (series->extent.end - series->extent.start) / step + 2;
        expected += fmin((double)steps, (double)usage->steps.count);
    }
    if (expected > USAGE_TOTAL_LIMIT) {
        error_set(error, "Give a longer step, or select fewer series.",
                  "the series have more than %d steps together", USAGE_TOTAL_LIMIT);
        return error_mark(error, ERROR_TOO_LARGE);
    }
    return excerpt_list_totals(excerpt, step, totals, error);
}

// A step shorter than a profile would leave gaps that aren't there.
static bool totals_find(struct usage *usage, const struct excerpt *excerpt, int64_t step,
                        total_list *totals, struct error *error)
{
    struct interval range = excerpt->scope.read.range;
    int64_t first = step > 0 ? step : step_round_up((range.end - range.start) / USUAL_STEPS);
    if (!totals_list(usage, excerpt, first, totals, error)) {
        return false;
    }
    double length = 0;
    double profiles = 0;
    ARRAY_EACH (total, *totals) {
        length += (double)total->length;
        profiles += (double)total->profiles;
    }
    int64_t least = step_round_up((int64_t)(0.9 * length / fmax(profiles, 1)));
    return step > 0 || least <= first || totals_list(usage, excerpt, least, totals, error);
}

static double series_factor(const struct series *series, const struct stored_type *chosen)
{
    const char *unit = scope_series_type(series, chosen->name)->unit;
    if (unit_nanoseconds(unit) > 0) {
        return (double)unit_nanoseconds(unit) / SECOND;
    }
    return unit_bytes(unit) > 0 ? (double)unit_bytes(unit) : 1;
}

static struct usage_group group_new(const char *name, size_t count)
{
    struct usage_group group = {name != NULL ? memory_format("%s", name) : NULL, NEW(double, count),
                                0};
    for (size_t index = 0; index < count; index++) {
        group.values[index] = NAN;
    }
    return group;
}

static void value_add(double *sum, double value)
{
    *sum = isnan(*sum) ? value : *sum + (isnan(value) ? 0 : value);
}

// Never 0, so that a series of one instant counts.
static int64_t overlap(struct interval one, struct interval other)
{
    return MAXIMUM(interval_overlap(one, other), 1);
}

struct adder {
    struct usage *usage;
    bool is_snapshot;
    struct intern_table ids; // of series, numbered as `members`
    struct member *members;
};

static const struct member *member_find(const struct adder *adder, const struct total *total)
{
    uint32_t place = intern_find(&adder->ids, &total->series, sizeof total->series);
    return place != NO_ID ? &adder->members[place] : NULL;
}

// A series counts for the part of the step in which it existed, so that an instance and its
// replacement make one between them.
static void step_add(struct adder *adder, const struct total *first, const struct total *end)
{
    size_t index = steps_index(&adder->usage->steps, first->start);
    struct interval step = steps_interval(&adder->usage->steps, index);
    struct interval hull = {INT64_MAX, 0};
    struct presence *presences = NEW(struct presence, end - first);
    for (const struct total *total = first; total < end; total++) {
        const struct member *member = member_find(adder, total);
        if (member != NULL) {
            hull.start = MINIMUM(hull.start, member->extent.start);
            hull.end = MAXIMUM(hull.end, member->extent.end);
            presences[total - first] = (struct presence){member->extent, total->profiles, 0};
        }
    }
    presences_share(presences, end - first, step);
    for (const struct total *total = first; total < end; total++) {
        const struct member *member = member_find(adder, total);
        if (member == NULL || total->profiles == 0) {
            continue;
        }
        double value =
            adder->is_snapshot
                ? (double)total->value / (double)total->profiles * presences[total - first].share
                : profile_rate(total, false) * (double)overlap(member->extent, step) /
                      (double)overlap(hull, step);
        struct usage_group *group = &adder->usage->groups.items[member->group];
        value_add(&group->values[index], value * member->factor);
        group->sum += value * member->factor;
    }
    free(presences);
}

static int compare_groups(const void *left, const void *right)
{
    const struct usage_group *a = left;
    const struct usage_group *b = right;
    return a->sum != b->sum ? ORDER(b->sum, a->sum) : strcmp(a->name, b->name);
}

static void groups_trim(struct usage *usage)
{
    ARRAY_SORT(usage->groups, compare_groups);
    if (usage->groups.count <= USAGE_GROUP_LIMIT) {
        return;
    }
    struct usage_group rest = group_new(NULL, usage->steps.count);
    while (usage->groups.count >= USAGE_GROUP_LIMIT) {
        struct usage_group last = usage->groups.items[--usage->groups.count];
        for (size_t index = 0; index < usage->steps.count; index++) {
            value_add(&rest.values[index], last.values[index]);
        }
        rest.sum += last.sum;
        free(last.values);
        free(last.name);
    }
    ARRAY_PUSH(usage->groups, rest);
}

static bool members_list(struct adder *adder, const struct excerpt *excerpt, const char *label,
                         struct error *error)
{
    struct usage *usage = adder->usage;
    struct intern_table names = {0};
    bool fits = true;
    ARRAY_EACH (series, excerpt->scope.series) {
        const char *name = label != NULL ? labels_get(&series->labels, label) : "";
        size_t group = intern_add_text(&names, name);
        fits &= (group + 1) * usage->steps.count <= USAGE_TOTAL_LIMIT;
        if (fits && group == usage->groups.count) {
            ARRAY_PUSH(usage->groups, group_new(label != NULL ? name : NULL, usage->steps.count));
        }
        adder->members[intern_add(&adder->ids, &series->id, sizeof series->id)] =
            (struct member){series->extent, series_factor(series, excerpt->type), group};
    }
    intern_free(&names);
    if (!fits) {
        error_set(error, "Give a longer step, or group by another label.",
                  "the groups have more than %d steps together", USAGE_TOTAL_LIMIT);
        return error_mark(error, ERROR_TOO_LARGE);
    }
    return label == NULL || usage->groups.count > 1 || usage->groups.items[0].name[0] != '\0' ||
           error_set(error, "Group by a label of series. /api/v1/labels lists them.",
                     "no series has the label '%s'", label);
}

static bool usage_fill(struct usage *usage, const struct excerpt *excerpt, const total_list *totals,
                       const char *label, struct error *error)
{
    const char *unit = excerpt->type->unit;
    bool is_time = unit_nanoseconds(unit) > 0;
    if (is_time) {
        unit = strstr(excerpt->type->name, "cpu") != NULL ? "cores" : "seconds";
    }
    usage->type = memory_format("%s", excerpt->type->name);
    usage->unit = memory_format("%s", unit_bytes(unit) > 0 ? "bytes" : unit);
    usage->is_per_second = !excerpt->is_snapshot && strcmp(unit, "cores") != 0;
    struct adder adder = {.usage = usage,
                          .is_snapshot = excerpt->is_snapshot,
                          .members = NEW(struct member, excerpt->scope.series.count)};
    bool good = members_list(&adder, excerpt, label, error);
    for (size_t first = 0, end = 0; good && first < totals->count; first = end) {
        while (end < totals->count && totals->items[end].start == totals->items[first].start) {
            end++;
        }
        step_add(&adder, &totals->items[first], &totals->items[end]);
    }
    groups_trim(usage);
    intern_free(&adder.ids);
    free(adder.members);
    return good;
}

// Unless one is asked for, CPU time is better than a count of its samples.
static const char *type_prefer(const struct scope *scope, const struct stored_type *chosen)
{
    size_t with_time = 0;
    ARRAY_EACH (series, scope->series) {
        with_time += scope_series_type(series, "cpu") != NULL;
    }
    return strcmp(chosen->name, "samples") == 0 && with_time == scope->series.count ? "cpu" : NULL;
}

bool usage_find(struct usage *usage, const struct reader *reader, const struct range_query *query,
                int64_t step, const char *label, struct error *error)
{
    *usage = (struct usage){0};
    struct range_query own = *query;
    struct selection selection = *query->selection;
    own.has_only_terms = true;
    own.selection = &selection;
    struct excerpt excerpt;
    total_list totals = {0};
    bool good = excerpt_open(&excerpt, reader, &own, error);
    if (good && selection.type == NULL &&
        (selection.type = type_prefer(&excerpt.scope, excerpt.type)) != NULL) {
        excerpt_free(&excerpt);
        good = excerpt_open(&excerpt, reader, &own, error);
    }
    good = good && totals_find(usage, &excerpt, step, &totals, error) &&
           usage_fill(usage, &excerpt, &totals, label, error);
    ARRAY_FREE(totals);
    excerpt_free(&excerpt);
    return good;
}

void usage_free(struct usage *usage)
{
    ARRAY_EACH (group, usage->groups) {
        free(group->name);
        free(group->values);
    }
    ARRAY_FREE(usage->groups);
    free(usage->type);
    free(usage->unit);
}
