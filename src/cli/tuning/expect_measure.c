#include "cli/tuning/expect_measure.h"

#include <math.h>
#include <sched.h>
#include <string.h>

#include "cli/common/output.h"
#include "cli/common/progress_bar.h"
#include "cli/common/scratch.h"
#include "probe/machine/machine.h"
#include "probe/measure/measure.h"
#include "report/text/figures.h"
#include "report/tuning/tuning.h"

#define DEFAULT_RUNS 3
#define MOST_RUNS 100
#define SAME_FLOPS 0.01

FLAG_TEXT(read_output, struct measure_arguments, output)
FLAG_TEXT(read_machine, struct measure_arguments, machine)
FLAG_TEXT(read_name, struct measure_arguments, name)
FLAG_SWITCH(read_no_simulation, struct measure_arguments, no_simulation)

static bool read_beside(void *target, const char *value)
{
    struct measure_arguments *arguments = target;
    ARRAY_PUSH(arguments->beside, value);
    return value[0] != '\0';
}

static bool whole_parse(const char *text, double most, double *number)
{
    return units_parse_number(text, number) && *number >= 1 && *number <= most &&
           *number == floor(*number);
}

static bool read_runs(void *target, const char *value)
{
    double runs = 0;
    bool good = whole_parse(value, MOST_RUNS, &runs);
    ((struct measure_arguments *)target)->runs = good ? (int)runs : 0;
    return good;
}

static bool read_calls(void *target, const char *value)
{
    return whole_parse(value, 1e12, &((struct measure_arguments *)target)->calls);
}

const struct flag measure_flags[MEASURE_FLAG_COUNT] = {
    {"output", 'o', "a file for the HTML report", read_output},
    {"machine", 0, MACHINE_WANTS, read_machine},
    {"name", 0, "a name for this version", read_name},
    {"beside", 0, "a file that 'corecast expect --json' wrote", read_beside},
    {"runs", 0, "a whole number from 1 to 100", read_runs},
    {"calls", 0, "a whole number, at least 1", read_calls},
    {"no-simulation", 0, NULL, read_no_simulation},
};

bool measure_arguments_check(const struct measure_arguments *arguments, struct error *error)
{
    const char *remedy = "End the line with -- and the program that runs the kernel.";
    if (arguments->command != NULL) {
        return arguments->command[0] != NULL || error_set(error, remedy, "no command follows --");
    }
    const char *flag = arguments->output != NULL     ? "-o"
                       : arguments->machine != NULL  ? "--machine"
                       : arguments->name != NULL     ? "--name"
                       : arguments->beside.count > 0 ? "--beside"
                       : arguments->runs > 0         ? "--runs"
                       : arguments->calls > 0        ? "--calls"
                       : arguments->no_simulation    ? "--no-simulation"
                                                     : NULL;
    return flag == NULL || error_set(error, remedy, "%s needs a command to measure", flag);
}

static bool output_prepare(const struct measure_arguments *arguments, const char *source,
                           struct error *error)
{
    const char *output = arguments->output;
    if (output == NULL) {
        return true;
    }
    bool is_input = output_is_input(output, source) ||
                    output_is_input(output, arguments->command[0]) ||
                    (arguments->machine != NULL && output_is_input(output, arguments->machine));
    ARRAY_EACH (path, arguments->beside) {
        is_input |= output_is_input(output, *path);
    }
    return is_input ? error_set(error, "Give -o another name.", "%s is an input too", output)
                    : output_check(output, error);
}

static bool versions_read(const word_list *paths, double flops, version_list *versions,
                          struct error *error)
{
    ARRAY_EACH (path, *paths) {
        if (!report_read_versions(*path, versions, error)) {
            return false;
        }
        ARRAY_EACH (version, *versions) {
            if (fabs(version->flops - flops) > SAME_FLOPS * flops) {
                return error_set(error, "Measure each version with the same sizes.",
                                 "%s: '%s' does %s FLOPs, and this kernel %s", *path, version->name,
                                 figure_count(version->flops).text, figure_count(flops).text);
            }
        }
    }
    return true;
}

// Takes the caches of the expectation. Returns whether they are this machine's.
static bool caches_choose(const struct expectation *expectation, struct cache_geometry *caches)
{
    topology_read_caches(HOST_ROOT, MAXIMUM(sched_getcpu(), 0), caches);
    bool are_own = caches->level_count == expectation->level_count;
    caches->level_count = expectation->level_count;
    for (size_t level = 0; level < expectation->level_count; level++) {
        const struct expect_cache *cache = &expectation->levels[level].cache;
        are_own &= caches->levels[level].bytes == cache->bytes;
        caches->levels[level] = (struct cache_shape){
            .bytes = cache->bytes, .line_bytes = cache->line_bytes, .ways = cache->ways};
    }
    return are_own;
}

static bool kernel_measure(const struct measure_arguments *arguments,
                           const struct expectation *expectation, struct measurement *measurement,
                           note_list *warnings, struct error *error)
{
    struct scratch scratch;
    struct progress_bar bar;
    if (!scratch_open(&scratch, error)) {
        return false;
    }
    progress_bar_start(&bar);
    const struct nest *nest = expectation->nest;
    struct measure_options options = {
        .command = arguments->command,
        .place = {nest->function, nest->file, nest->line, nest->last_line},
        .runs = arguments->runs > 0 ? arguments->runs : DEFAULT_RUNS,
        .no_simulation = arguments->no_simulation,
        .folder = scratch.folder,
        .progress = &bar.progress,
    };
    if (caches_choose(expectation, &options.caches)) {
        options.events = hardware_events;
    } else {
        notes_add(warnings, "The misses are for other caches than this machine's, on which the "
                            "time and the roofs are measured.");
    }
    bool done = measure_command(&options, measurement, warnings, error);
    progress_bar_clear(&bar);
    scratch_close(&scratch);
    return done;
}

static void page_write(FILE *out, const void *tuning)
{
    report_tuning_html(out, tuning);
}

bool expect_measure(const struct measure_arguments *arguments,
                    const struct expectation *expectation, struct gaps *gaps,
                    version_list *versions, note_list *warnings, struct error *error)
{
    struct machine machine;
    struct measurement measurement;
    const char *saved = arguments->machine;
    // Whatever is quick to refuse comes before the long work.
    if (!output_prepare(arguments, expectation->nest->file, error) ||
        !versions_read(&arguments->beside, expectation->flops, versions, error) ||
        (saved != NULL && !machine_load(saved, &machine, warnings, error)) ||
        !kernel_measure(arguments, expectation, &measurement, warnings, error) ||
        (saved == NULL &&
         !machine_measure(&(struct machine_options){.quick = true}, &machine, warnings, error))) {
        return false;
    }
    struct optimum optimum = optimum_of(expectation);
    gaps_assess(&optimum, &machine, &measurement, arguments->calls, gaps, warnings);
    const char *name = arguments->name != NULL ? arguments->name : basename(arguments->command[0]);
    versions_add_gaps(versions, name, gaps);
    const struct tuning tuning = {gaps, versions, warnings};
    return arguments->output == NULL || output_write(arguments->output, page_write, &tuning, error);
}
