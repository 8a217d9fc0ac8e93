#include "cli/tuning/expect_measure.h"

#include <math.h>
#include <sched.h>
#include <string.h>

#include "cli/common/inputs.h"
#include "cli/common/output.h"
#include "cli/common/progress_bar.h"
#include "cli/common/scratch.h"
#include "probe/machine/machine.h"
#include "probe/measure/measure.h"
#include "report/text/figures.h"
#include "report/tuning/tuning.h"

#define DEFAULT_RUNS 3
#define MOST_RUNS 100
#define MOST_CALLS 1000000000000
#define SAME_FLOPS 0.01

FLAG_VALUE(read_output, struct measure_arguments, output, flag_parse_page)
FLAG_VALUE(read_runs, struct measure_arguments, runs, flag_parse_int, MOST_RUNS)
FLAG_VALUE(read_calls, struct measure_arguments, calls, flag_parse_count, MOST_CALLS)
FLAG_LIST(read_beside, struct measure_arguments, beside)
FLAG_TEXT(read_machine, struct measure_arguments, machine)
FLAG_TEXT(read_name, struct measure_arguments, name)
FLAG_SWITCH(read_no_simulation, struct measure_arguments, no_simulation)

static const struct flag flags[] = {
    {"output", 'o', "a name for the HTML, such as tuning.html", read_output},
    {"machine", 0, MACHINE_WANTS, read_machine},
    {"name", 0, "a name for this version", read_name},
    {"beside", 0, "a file that 'corecast expect --json' wrote", read_beside},
    {"runs", 0, "a whole number from 1 to 100", read_runs},
    {"calls", 0, "a whole number from 1", read_calls},
    {"no-simulation", 0, NULL, read_no_simulation},
};

struct flag_group measure_flags(struct measure_arguments *arguments)
{
    return FLAG_GROUP(flags, arguments);
}

bool measure_arguments_check(const struct measure_arguments *arguments, const char *source,
                             struct error *error)
{
    const char *remedy = "End the line with -- and the program that runs the kernel.";
    if (arguments->command != NULL) {
        const char *output = arguments->output;
        return inputs_check(&(word_list){&source, 1, 1}, &arguments->beside, output, error) &&
               output_spares(output, arguments->command[0], error) &&
               output_spares(output, arguments->machine, error);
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
    if ((arguments->output != NULL && !output_check(arguments->output, error)) ||
        !versions_read(&arguments->beside, expectation->flops, versions, error) ||
        (saved != NULL && !machine_load(saved, &machine, warnings, error)) ||
        !kernel_measure(arguments, expectation, &measurement, warnings, error) ||
        (saved == NULL &&
         !machine_measure(&(struct machine_options){.quick = true}, &machine, warnings, error))) {
        return false;
    }
    struct optimum optimum = optimum_of(expectation);
    gaps_assess(&optimum, &machine, &measurement, (double)arguments->calls, gaps, warnings);
    const char *name = arguments->name != NULL ? arguments->name : basename(arguments->command[0]);
    versions_add_gaps(versions, name, gaps);
    const struct tuning tuning = {gaps, versions, warnings};
    return arguments->output == NULL || output_write(arguments->output, page_write, &tuning, error);
}
