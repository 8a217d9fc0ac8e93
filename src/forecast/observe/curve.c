#include "forecast/observe/curve.h"

#include "base/rank.h"
#include "base/units.h"

static int64_t area_at(const struct curve_point *point, int64_t time)
{
    return point->area + point->level * (time - point->time);
}

struct curve curve_from_intervals(const interval_list *intervals)
{
    size_t count = intervals->count;
    int64_t *starts = NEW(int64_t, count);
    int64_t *ends = NEW(int64_t, count);
    for (size_t index = 0; index < count; index++) {
        starts[index] = intervals->items[index].start;
        ends[index] = intervals->items[index].end;
    }
    rank_sort(starts, count);
    rank_sort(ends, count);

    struct curve curve = {0};
    ARRAY_RESERVE(curve.points, 2 * count);
    size_t started = 0;
    size_t ended = 0;
    while (ended < count) {
        int64_t time = started < count ? MINIMUM(starts[started], ends[ended]) : ends[ended];
        while (started < count && starts[started] == time) {
            started++;
        }
        while (ended < count && ends[ended] == time) {
            ended++;
        }
        int64_t area = curve.points.count > 0 ? area_at(&ARRAY_LAST(curve.points), time) : 0;
        ARRAY_PUSH(curve.points, (struct curve_point){time, area, (int)(started - ended)});
    }
    free(starts);
    free(ends);
    return curve;
}

void curve_add_instant(struct curve *curve, int64_t time, int64_t area)
{
    int64_t before = curve->points.count > 0 ? ARRAY_LAST(curve->points).area : 0;
    ARRAY_PUSH(curve->points, (struct curve_point){time, before + area, 0});
}

struct curve curve_from_samples(const struct timeline *timeline)
{
    struct curve curve = {0};
    ARRAY_EACH (sample, timeline->samples) {
        curve_add_instant(&curve, sample->time, sample->period);
    }
    return curve;
}

static int64_t area_until(const struct curve *curve, int64_t time)
{
    size_t rank = ARRAY_RANK(curve->points, time, time);
    return rank == 0 ? 0 : area_at(&curve->points.items[rank - 1], time);
}

int64_t curve_area(const struct curve *curve, int64_t start, int64_t end)
{
    return end > start ? area_until(curve, end) - area_until(curve, start) : 0;
}

interval_list curve_stretches(const struct curve *curve, int level, int64_t bridge)
{
    interval_list stretches = {0};
    for (size_t index = 0; index + 1 < curve->points.count; index++) {
        const struct curve_point *point = &curve->points.items[index];
        if (point->level < level) {
            continue;
        }
        if (stretches.count > 0 && point->time - ARRAY_LAST(stretches).end <= bridge) {
            ARRAY_LAST(stretches).end = point[1].time;
        } else {
            ARRAY_PUSH(stretches, (struct interval){point->time, point[1].time});
        }
    }
    return stretches;
}

void curve_tally(const struct curve *curve, int64_t start, int64_t end, int top, double *seconds)
{
    for (size_t next = ARRAY_RANK(curve->points, time, start); start < end; next++) {
        int level = next == 0 ? 0 : curve->points.items[next - 1].level;
        int64_t until =
            next < curve->points.count ? MINIMUM(end, curve->points.items[next].time) : end;
        seconds[MINIMUM(level, top)] += (double)(until - start) / SECOND;
        start = until;
    }
}

int curve_peak(const struct curve *curve)
{
    int peak = 0;
    ARRAY_EACH (point, curve->points) {
        peak = MAXIMUM(peak, point->level);
    }
    return peak;
}

void curve_free(struct curve *curve)
{
    ARRAY_FREE(curve->points);
}
