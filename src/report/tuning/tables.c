#include <math.h>

#include "report/text/figures.h"
#include "report/tuning/words.h"

static struct short_text figure_bits(double bits)
{
    return bits > 64 ? figure_format("%.0f bits", bits) : figure_format("scalar");
}

static struct short_text figure_intensity(double intensity)
{
    return isinf(intensity) ? (struct short_text){"no misses"} : figure_number(intensity);
}

static void metric_add(struct table *table, bool strong, const char *level, const char *name,
                       struct metric metric, struct short_text (*figure)(double))
{
    bool known = metric.provenance != PROVENANCE_UNKNOWN;
    table_add_row(table, strong ? ROW_STRONG : ROW_PLAIN);
    table_add_cell(table, "%s%s", level, name);
    table_add_cell(table, "%s", known ? figure(metric.value).text : "-");
    table_add_cell(table, "%s", figure(metric.expected).text);
    table_add_cell(table, "%s", known ? provenance_name(metric.provenance) : "unknown");
}

// Adds to the last row why its figures may surprise.
static void misses_remark(struct table *table, const struct optimum_level *level, double misses)
{
    bool is_warm = level->fits && misses < level->least_misses / 2;
    if (level->tile > 0 || is_warm) {
        char **remark = &ARRAY_LAST(ARRAY_LAST(table->rows).cells);
        char *longer = is_warm
                           ? memory_format("%s; the data was there already", *remark)
                           : memory_format("%s; expected with tiles of %d", *remark, level->tile);
        free(*remark);
        *remark = longer;
    }
}

struct table words_metrics_table(const struct gaps *gaps)
{
    struct table table = {0};
    bool computes = gaps->optimum.flops > 0;
    enum domain domain = gaps->step_domain;
    TABLE_ADD_ROW(&table, ROW_HEADING, "Metric", "found", "expected", "found how");
    metric_add(&table, false, "", "Run time", gaps->seconds, figure_seconds);
    if (computes) {
        metric_add(&table, false, "", "GFLOP/s", gaps->gflops, figure_number);
    }
    for (size_t index = 0; index < gaps->optimum.level_count; index++) {
        const char *name = gaps->optimum.levels[index].name;
        const struct level_gap *level = &gaps->levels[index];
        metric_add(&table, domain == DOMAIN_MEMORY && index == gaps->step_level, name, " misses",
                   level->misses, figure_count);
        misses_remark(&table, &gaps->optimum.levels[index], level->misses.value);
        if (computes) {
            metric_add(&table, false, name, " FLOP per byte", level->intensity, figure_intensity);
        }
    }
    if (computes) {
        metric_add(&table, gaps->step == STEP_UNROLL, "", "Instructions per FLOP",
                   gaps->instructions_per_flop, figure_number);
        metric_add(&table, gaps->step == STEP_VECTORISE, "", "Vector width", gaps->vector_bits,
                   figure_bits);
    }
    metric_add(&table, domain == DOMAIN_MULTICORE, "", "Cores busy", gaps->cores, figure_number);
    metric_add(&table, domain == DOMAIN_OS, "", "Time in the OS", gaps->os_share, figure_share);
    return table;
}

struct table words_versions_table(const struct tuning *tuning)
{
    const version_list *versions = tuning->versions;
    struct table table = {0};
    if (versions->count < 2) {
        return table;
    }
    TABLE_ADD_ROW(&table, ROW_HEADING, "Version, as measured", "time", "GFLOP/s", "cores",
                  "speed-up", "next step");
    const struct version *first = versions->items;
    ARRAY_EACH (version, *versions) {
        bool is_latest = version == &ARRAY_LAST(*versions) && !tuning->gaps->is_other_work;
        const char *step = step_name(version->step);
        table_add_row(&table, is_latest ? ROW_STRONG : ROW_PLAIN);
        table_add_cell(&table, "%td. %s", version - first + 1, version->name);
        table_add_cell(&table, "%s", figure_seconds(version->seconds).text);
        table_add_cell(&table, "%s", figure_number(version->flops / version->seconds / 1e9).text);
        table_add_cell(&table, "%.1f", version->cores);
        table_add_cell(&table, "%.1fx", first->seconds / version->seconds);
        table_add_cell(&table, "%s", step != NULL ? step : "can't tell");
    }
    return table;
}
