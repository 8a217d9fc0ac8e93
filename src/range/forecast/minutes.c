#include "range/forecast/minutes.h"

#include <math.h>
#include <string.h>

#define WHOLE_MINUTE (45 * SECOND)

bool stretches_list(const struct scope *scope, size_t series, struct interval range,
                    stretch_list *stretches, struct error *error)
{
    *stretches = (stretch_list){0};
    struct store_read read = scope_read_one(scope, series, range);
    bool good = progress_check(read.progress, error) &&
                store_list_stretches(scope->store, &read, stretches, error);
    stretches_clip(stretches, range);
    return good;
}

static const struct stored_type *find_cpu_type(const struct series *series)
{
    bool is_cpu = strcmp(labels_get(&series->labels, LABEL_KIND), "process_cpu") == 0;
    const struct stored_type *found = NULL;
    ARRAY_EACH (type, series->types) {
        if (unit_nanoseconds(type->unit) > 0 &&
            (strcmp(type->name, "cpu") == 0 ||
             (found == NULL && is_cpu && !series->has_timelines))) {
            found = type;
        }
    }
    return found;
}

static bool minutes_from_totals(const struct scope *scope, size_t index, minute_list *minutes,
                                struct error *error)
{
    const struct series *series = &scope->series.items[index];
    const struct stored_type *type = find_cpu_type(series);
    if (type == NULL) {
        return true;
    }
    struct store_read read = scope_read_one(scope, index, scope->read.range);
    total_list totals = {0};
    bool good = store_list_totals(scope->store, &read, type->name, MINUTE, &totals, error);
    ARRAY_EACH (total, totals) {
        double cpu = (double)total->value * (double)unit_nanoseconds(type->unit);
        if (total->length <= 0 || cpu < 0 || cpu > (double)(INT64_MAX / 4)) {
            continue;
        }
        // Replicas that share their labels bring more than a minute of profiles to each minute.
        int64_t each = total->length / (int64_t)MAXIMUM(total->profiles, 1);
        int64_t start = MAXIMUM(total->start, MAXIMUM(series->extent.start, read.range.start));
        struct interval interval = {start, start + MINIMUM(total->length, MAXIMUM(each, MINUTE))};
        ARRAY_PUSH(*minutes,
                   (struct minute){total->start / MINUTE, interval, total->length, llround(cpu)});
    }
    ARRAY_FREE(totals);
    return good;
}

static bool minutes_from_stretches(const struct scope *scope, size_t index, minute_list *minutes,
                                   struct error *error)
{
    stretch_list stretches;
    bool good = stretches_list(scope, index, scope->read.range, &stretches, error);
    ARRAY_EACH (stretch, stretches) {
        int64_t number = stretch->interval.start / MINUTE;
        if (minutes->count == 0 || ARRAY_LAST(*minutes).number != number) {
            ARRAY_PUSH(*minutes, (struct minute){number, stretch->interval, 0, 0});
        }
        struct minute *minute = &ARRAY_LAST(*minutes);
        minute->interval.end = MAXIMUM(minute->interval.end, stretch->interval.end);
        minute->length += stretch->interval.end - stretch->interval.start;
        minute->cpu += stretch->cpu;
    }
    ARRAY_FREE(stretches);
    return good;
}

static int compare_minutes(const void *left, const void *right)
{
    const struct minute *a = left;
    const struct minute *b = right;
    return a->number != b->number ? ORDER(a->number, b->number) : ORDER(b->length, a->length);
}

// perf's recordings have no sums of CPU time, and may share their series with profiles that do. Of
// two views of one minute, the longer counts.
bool minutes_list(const struct scope *scope, size_t index, minute_list *minutes,
                  struct error *error)
{
    *minutes = (minute_list){0};
    const struct series *series = &scope->series.items[index];
    if (!progress_check(scope->read.progress, error) ||
        !minutes_from_totals(scope, index, minutes, error)) {
        return false;
    }
    if (!series->has_timelines ||
        (minutes->count > 0 && scope_series_type(series, "period") == NULL)) {
        return true;
    }
    minute_list all = {0};
    bool good = minutes_from_stretches(scope, index, &all, error);
    ARRAY_APPEND(all, minutes->items, minutes->count);
    ARRAY_SORT(all, compare_minutes);
    minutes->count = 0;
    ARRAY_EACH (minute, all) {
        if (minutes->count == 0 || ARRAY_LAST(*minutes).number != minute->number) {
            ARRAY_PUSH(*minutes, *minute);
        }
    }
    ARRAY_FREE(all);
    return good;
}

void minutes_add(minute_list *sum, const minute_list *part)
{
    ARRAY_APPEND(*sum, part->items, part->count);
    ARRAY_SORT(*sum, compare_minutes);
    size_t kept = 0;
    ARRAY_EACH (minute, *sum) {
        if (kept == 0 || sum->items[kept - 1].number != minute->number) {
            sum->items[kept++] = *minute;
            continue;
        }
        struct minute *whole = &sum->items[kept - 1];
        whole->interval.start = MINIMUM(whole->interval.start, minute->interval.start);
        whole->interval.end = MAXIMUM(whole->interval.end, minute->interval.end);
        int64_t hull = whole->interval.end - whole->interval.start;
        whole->length = MAXIMUM(whole->length, MINIMUM(whole->length + minute->length, hull));
        whole->cpu += minute->cpu;
    }
    sum->count = kept;
}

struct minute minutes_round_out(const minute_list *minutes, size_t index)
{
    struct minute own = minutes->items[index];
    size_t other = index + 1;
    if (other == minutes->count || minutes->items[other].number != own.number + 1) {
        other = index - 1;
    }
    if (own.length >= WHOLE_MINUTE || other >= minutes->count ||
        llabs(minutes->items[other].number - own.number) != 1) {
        return own;
    }
    const struct minute *neighbour = &minutes->items[other];
    own.interval.start = MINIMUM(own.interval.start, neighbour->interval.start);
    own.interval.end = MAXIMUM(own.interval.end, neighbour->interval.end);
    own.length += neighbour->length;
    own.cpu += neighbour->cpu;
    return own;
}
