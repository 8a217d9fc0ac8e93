#include "range/forecast/survey.h"

#include <math.h>

#include "range/forecast/minutes.h"
#include "range/forecast/replicas.h"

#define POINTS 96
#define LONG_WATCH_SECONDS 3600
#define AT_THE_END (30 * SECOND)

// Usage is tallied in bins that are each 1% wider than the one before.
#define LEAST_CORES 0.001
#define BIN_RATIO 1.01
#define BINS 1500

struct tally {
    struct survey *survey;
    const struct scope *scope;
    double seconds_by_usage[BINS];
    double cpu_seconds;
    struct {
        double cpu;
        double length;
        double peak;
    } points[POINTS];
    struct replica_roll roll;
    size_t *next_share; // by series: the next with sums only of the same instance, or 0
    bool *is_later_share;
};

struct named_window window_name(const struct series *series, struct interval interval, double cores)
{
    const char *instance = labels_get(&series->labels, LABEL_INSTANCE);
    return (struct named_window){
        .instance = memory_format("%s", instance[0] != '\0' ? instance : "an unnamed instance"),
        .version = memory_format("%s", labels_get(&series->labels, LABEL_VERSION)),
        .select = labels_format(&series->labels),
        .interval = interval,
        .cores = cores,
    };
}

void named_window_free(struct named_window *window)
{
    free(window->instance);
    free(window->version);
    free(window->select);
}

void range_usage_free(struct range_usage *usage)
{
    named_window_free(&usage->peak);
    ARRAY_FREE(usage->points);
}

static void tally_points(struct tally *tally, struct interval interval, double cores, double peak)
{
    const struct range_usage *usage = &tally->survey->usage;
    int64_t from = interval.start - usage->range.start;
    int64_t to = interval.end - usage->range.start;
    for (int64_t point = from / usage->step; point < POINTS && point * usage->step < to; point++) {
        int64_t start = point * usage->step;
        double length = (double)(MINIMUM(to - start, usage->step) - MAXIMUM(from - start, 0));
        tally->points[point].cpu += cores * length;
        tally->points[point].length += length;
        tally->points[point].peak = MAXIMUM(tally->points[point].peak, peak);
    }
}

static void tally_minute(struct tally *tally, size_t series, const minute_list *minutes,
                         size_t index)
{
    struct survey *survey = tally->survey;
    const struct minute *own = &minutes->items[index];
    struct minute whole = minutes_round_out(minutes, index);
    double cores = (double)whole.cpu / (double)whole.length;
    double load = usage_load(whole.cpu, whole.length);
    if (survey->usage.peak.instance == NULL || load > survey->peak_load) {
        named_window_free(&survey->usage.peak);
        survey->usage.peak =
            window_name(&tally->scope->series.items[series], whole.interval, cores);
        survey->peak_load = load;
        survey->peak_series = series;
    }
    double bin = ceil(log(MAXIMUM(cores, LEAST_CORES) / LEAST_CORES) / log(BIN_RATIO));
    tally->seconds_by_usage[(size_t)MINIMUM(bin, BINS - 1)] += (double)own->length / SECOND;
    tally->cpu_seconds += (double)own->cpu / SECOND;
    survey->usage.watched_seconds += (double)own->length / SECOND;
    tally_points(tally, own->interval, (double)own->cpu / (double)own->length, cores);
}

static bool list_last(const struct scope *scope, size_t series, int64_t end,
                      stretch_list *stretches, struct error *error)
{
    struct interval last = {MAXIMUM(end - 2 * MINUTE, scope->read.range.start),
                            scope->read.range.end};
    return stretches_list(scope, series, last, stretches, error);
}

// An agent's series has timelines to its end. One with a few recordings among its sums doesn't.
static bool tally_life(struct tally *tally, size_t index, const minute_list *minutes,
                       struct error *error)
{
    if (minutes->count == 0) {
        return true;
    }
    const struct series *series = &tally->scope->series.items[index];
    struct interval life = {minutes->items[0].interval.start, 0};
    interval_list alive = {0};
    ARRAY_EACH (minute, *minutes) {
        ARRAY_PUSH(alive, minute->interval);
        life.end = MAXIMUM(life.end, minute->interval.end);
    }
    struct interval *seen = &tally->survey->usage.seen;
    seen->start = seen->end == 0 ? life.start : MINIMUM(seen->start, life.start);
    seen->end = MAXIMUM(seen->end, life.end);
    tally->survey->lives[index] = life;

    stretch_list last = {0};
    bool good = !series->has_timelines || list_last(tally->scope, index, life.end, &last, error);
    replicas_add(&tally->roll, labels_get(&series->labels, LABEL_INSTANCE),
                 last.count > 0 ? VIEW_TIMELINES : VIEW_SUMS, &alive);
    ARRAY_FREE(last);
    ARRAY_FREE(alive);
    return good;
}

// An SDK may send a series for each set of tags. They add up to their instance's usage.
static void link_shares(struct tally *tally)
{
    size_t count = tally->scope->series.count;
    struct intern_table names = {0};
    size_t *latest = NEW(size_t, count);
    for (size_t index = 0; index < count; index++) {
        const struct series *series = &tally->scope->series.items[index];
        const char *instance = labels_get(&series->labels, LABEL_INSTANCE);
        if (instance[0] == '\0' || series->has_timelines) {
            continue;
        }
        size_t known = names.entries.count;
        uint32_t name = intern_add_text(&names, instance);
        if (name < known) {
            tally->next_share[latest[name]] = index;
            tally->is_later_share[index] = true;
        }
        latest[name] = index;
    }
    free(latest);
    intern_free(&names);
}

// The share that used the most stands for them all.
static bool tally_shares(struct tally *tally, size_t series, struct error *error)
{
    minute_list sum = {0};
    size_t largest = series;
    double most = 0;
    bool good = true;
    do {
        minute_list minutes;
        good = minutes_list(tally->scope, series, &minutes, error) &&
               tally_life(tally, series, &minutes, error);
        double cpu = 0;
        ARRAY_EACH (minute, minutes) {
            cpu += (double)minute->cpu;
        }
        largest = cpu > most ? series : largest;
        most = MAXIMUM(most, cpu);
        minutes_add(&sum, &minutes);
        ARRAY_FREE(minutes);
        series = tally->next_share[series];
    } while (good && series != 0);
    for (size_t index = 0; index < sum.count; index++) {
        tally_minute(tally, largest, &sum, index);
    }
    ARRAY_FREE(sum);
    return good;
}

static void sum_up(const struct tally *tally, struct range_usage *usage)
{
    usage->mean_cores = tally->cpu_seconds / usage->watched_seconds;
    size_t bin = BINS - 1;
    for (double above = tally->seconds_by_usage[bin];
         bin > 0 && above <= 0.05 * usage->watched_seconds; above += tally->seconds_by_usage[bin]) {
        bin--;
    }
    usage->p95_cores = MINIMUM(LEAST_CORES * pow(BIN_RATIO, (double)bin), usage->peak.cores);
    int64_t last = (usage->range.end - usage->range.start - 1) / usage->step;
    for (int64_t point = 0; point <= last; point++) {
        double length = tally->points[point].length;
        float mean = length > 0 ? (float)(tally->points[point].cpu / length) : -1;
        ARRAY_PUSH(usage->points, (struct usage_point){mean, (float)tally->points[point].peak});
    }
    replicas_count(&tally->roll, usage);
    // Of a few recordings, nothing says whether the service ran in between.
    if (usage->alive_seconds >= LONG_WATCH_SECONDS) {
        usage->is_gone = usage->seen.end < usage->range.end - DAY;
        usage->is_intermittent =
            usage->alive_seconds < (double)(usage->seen.end - usage->seen.start) / SECOND / 2;
    }
}

// Of the instances that were recorded last, the smallest: a saving is never overstated.
static bool find_size(struct survey *survey, const struct scope *scope, struct error *error)
{
    int64_t end = 0;
    for (size_t series = 0; series < scope->series.count; series++) {
        end =
            MAXIMUM(end, scope->series.items[series].has_timelines ? survey->lives[series].end : 0);
    }
    struct cpu_size *size = &survey->usage.size;
    bool good = true;
    for (size_t series = 0; good && end > 0 && series < scope->series.count; series++) {
        if (!scope->series.items[series].has_timelines ||
            survey->lives[series].end < end - AT_THE_END) {
            continue;
        }
        stretch_list stretches;
        good = list_last(scope, series, end, &stretches, error);
        if (good && stretches.count == 0) { // its sums went on after its last recording
            ARRAY_FREE(stretches);
            good = stretches_list(scope, series, scope->read.range, &stretches, error);
        }
        struct cpu_size own = stretches.count > 0 ? stretch_size(&ARRAY_LAST(stretches)) : *size;
        bool is_first = cpu_size_cores(*size) == 0;
        survey->sizes_differ |= !is_first && cpu_sizes_differ(own, *size);
        if (cpu_size_cores(own) > 0 && (is_first || cpu_size_cores(own) < cpu_size_cores(*size))) {
            *size = own;
        }
        ARRAY_FREE(stretches);
    }
    return good;
}

bool survey_make(struct survey *survey, const struct scope *scope, struct error *error)
{
    struct interval range = scope->read.range;
    *survey = (struct survey){
        .usage.range = range,
        .usage.step = ((range.end - range.start - 1) / (POINTS * MINUTE) + 1) * MINUTE,
        .lives = NEW(struct interval, scope->series.count),
    };
    struct tally tally = {.survey = survey,
                          .scope = scope,
                          .next_share = NEW(size_t, scope->series.count),
                          .is_later_share = NEW(bool, scope->series.count)};
    link_shares(&tally);
    bool good = true;
    for (size_t series = 0; good && series < scope->series.count; series++) {
        good = tally.is_later_share[series] || tally_shares(&tally, series, error);
    }
    if (good && survey->usage.watched_seconds > 0) {
        sum_up(&tally, &survey->usage);
        good = find_size(survey, scope, error);
    }
    replicas_free(&tally.roll);
    free(tally.next_share);
    free(tally.is_later_share);
    return good;
}

void survey_free(struct survey *survey)
{
    range_usage_free(&survey->usage);
    free(survey->lives);
}
