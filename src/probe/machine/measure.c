// Decides what to time, and turns the tallies into roofs and warnings.
#include "probe/machine/machine.h"

#include <math.h>
#include <unistd.h>

#include "base/calendar.h"
#include "probe/machine/conditions.h"
#include "probe/machine/levels.h"

#define WINDOWS 8
#define ROUNDS 16
#define FEW_ROUNDS 4 // when quick, and for several cores
#define EXTRA_ROUNDS 12
#define LEAST_WHOLE_WINDOWS 3
// A cache may keep up to a quarter of memory's working set, so its best windows don't count.
#define MEMORY_QUANTILE 0.75
#define MOST_INTERRUPTED 0.1 // of our time
#define MOST_OTHER_WORK 0.25 // of the machine's CPUs

struct survey {
    const struct machine_options *options;
    struct machine *machine;
    note_list *warnings;
    id_list cpus; // in the order of their use
    struct cache_geometry *caches;
    const struct instruction_set *sets[MACHINE_MOST_PEAKS];
    uint64_t room;
    double watched; // as in a tally
    double worked;
};

struct figure {
    struct job job;
    struct tally tally;
    double *roofs[2]; // those that it raises; the second may be NULL
};
typedef ARRAY(struct figure) figure_list;

// One core gives every figure. More give only a step's.
static figure_list figures_list(const struct survey *survey, struct machine_step *step)
{
    struct machine *machine = survey->machine;
    const struct instruction_set *widest = survey->sets[machine->peak_count - 1];
    bool alone = step->cores == 1;
    figure_list figures = {0};
    for (size_t index = 0; index < machine->peak_count; index++) {
        const struct instruction_set *set = survey->sets[index];
        struct machine_peak *peak = &machine->peaks[index];
        struct job job = {.kind = JOB_PEAK, .set = set};
        if (alone) {
            ARRAY_PUSH(figures,
                       (struct figure){.job = job, .roofs = {&step->gflops, &peak->double_gflops}});
            job.single = true;
            ARRAY_PUSH(figures, (struct figure){.job = job, .roofs = {&peak->single_gflops}});
        } else if (set->sweeps != NULL) {
            ARRAY_PUSH(figures, (struct figure){.job = job, .roofs = {&step->gflops}});
        }
    }
    if (alone) {
        ARRAY_PUSH(figures, (struct figure){.job.kind = JOB_CLOCK, .roofs = {&machine->clock_ghz}});
    }
    for (size_t level = 0; level < machine->level_count; level++) {
        for (size_t index = 0; index < SWEEP_COUNT; index++) {
            const struct sweep *sweep = &widest->sweeps[index];
            double *access = alone ? &machine->levels[level].access_gb_s[sweep->access] : NULL;
            if (!sweep->bypasses_caches || level == machine->level_count - 1) {
                ARRAY_PUSH(figures, (struct figure){
                                        .job = {.kind = JOB_SWEEP, .sweep = sweep, .level = level},
                                        .roofs = {&step->bandwidth_gb_s[level], access},
                                    });
            }
        }
    }
    return figures;
}

// Each round times every figure, so a slow spell costs each of them a little and none of them all.
// Extra rounds are for those that were nearly always interrupted.
static bool figures_time(const struct survey *survey, struct crew *crew, figure_list *figures,
                         int cores, struct error *error)
{
    const struct machine_options *options = survey->options;
    int rounds = options->quick ? FEW_ROUNDS : cores > 1 ? 2 * FEW_ROUNDS : ROUNDS;
    char stage[48];
    snprintf(stage, sizeof stage, "Measuring %d core%s", cores, cores > 1 ? "s" : "");
    for (int round = 0; round < rounds + EXTRA_ROUNDS; round++) {
        progress_report(options->progress, stage, (double)MINIMUM(round, rounds) / rounds);
        ARRAY_EACH (figure, *figures) {
            bool wanted = round < rounds || figure->tally.whole.count < LEAST_WHOLE_WINDOWS;
            if (wanted && (!progress_check(options->progress, error) ||
                           !crew_time(crew, &figure->job, WINDOWS, &figure->tally, error))) {
                return false;
            }
        }
    }
    ARRAY_EACH (figure, *figures) {
        if (figure->tally.best == 0) {
            return error_set(error, "Measure again when the machine is quieter.",
                             "the machine is too busy to measure: a test never got a CPU");
        }
    }
    return true;
}

// Raises the roofs, and frees the figures. Returns whether each of them ran undisturbed at all.
static bool figures_settle(struct survey *survey, figure_list *figures)
{
    bool all_whole = true;
    ARRAY_EACH (figure, *figures) {
        bool in_memory =
            figure->job.kind == JOB_SWEEP && figure->job.level == survey->machine->level_count - 1;
        double rate = tally_rate(&figure->tally, in_memory ? MEMORY_QUANTILE : 1);
        for (size_t index = 0; index < 2 && figure->roofs[index] != NULL; index++) {
            *figure->roofs[index] = MAXIMUM(*figure->roofs[index], rate);
        }
        all_whole = all_whole && figure->tally.whole.count > 0;
        survey->watched += figure->tally.watched;
        survey->worked += figure->tally.worked;
        ARRAY_FREE(figure->tally.whole);
    }
    ARRAY_FREE(*figures);
    return all_whole;
}

static bool step_measure(struct survey *survey, int cores, struct error *error)
{
    struct machine *machine = survey->machine;
    struct machine_step *step = &machine->steps[machine->step_count++];
    step->cores = cores;
    struct working_sets sets = working_sets_choose(survey->caches, cores, survey->room);
    if (sets.memory_is_short) {
        machine->disturbed = true;
        notes_add(survey->warnings, "Too little memory is free to get well past the caches, so "
                                    "memory may look faster than it is.");
    }
    struct crew *crew = crew_new(survey->cpus.items, cores, &sets, error);
    if (crew == NULL) {
        return false;
    }
    figure_list figures = figures_list(survey, step);
    bool good = figures_time(survey, crew, &figures, cores, error);
    if (!figures_settle(survey, &figures)) {
        machine->disturbed = true;
        notes_add(survey->warnings,
                  "Some tests of %d core%s never ran without interruption, so those roofs may be "
                  "far too low.",
                  cores, cores > 1 ? "s" : "");
    }
    for (size_t level = 0; cores == 1 && level < machine->level_count; level++) {
        machine->levels[level].tested_bytes = sets.bytes[level];
        machine->levels[level].bandwidth_gb_s = step->bandwidth_gb_s[level];
    }
    if (good && cores == 1 && !survey->options->quick) {
        progress_report(survey->options->progress, "Measuring sizes and latencies", -1);
        good = levels_explore(crew, survey->sets[machine->peak_count - 1]->sweeps, machine, error);
    }
    crew_free(crew);
    return good;
}

static bool step_is_wanted(int cores, int physical, int cpus)
{
    return (cores & (cores - 1)) == 0 || cores == physical || cores == cpus;
}

static bool steps_measure(struct survey *survey, int physical, struct error *error)
{
    const struct machine *machine = survey->machine;
    int most = machine->cpus;
    if (machine->quota_cores > 0 && ceil(machine->quota_cores) < most) {
        // More would spend nearly all of their time throttled.
        most = (int)ceil(machine->quota_cores);
        notes_add(survey->warnings,
                  "A CPU quota allows %g of the %d CPUs, so no more than %d "
                  "were measured together.",
                  machine->quota_cores, machine->cpus, most);
    }
    bool good = step_measure(survey, 1, error);
    for (int cores = 2; good && cores <= most; cores++) {
        // The last place is kept for the most cores, so that those left out lie between steps.
        bool has_place = machine->step_count < MACHINE_MOST_STEPS - 1 || cores == most;
        if (has_place && step_is_wanted(cores, physical, most)) {
            good = step_measure(survey, cores, error);
        }
    }
    return good;
}

// Fills in what the CPU and the kernel say.
static void machine_describe(struct survey *survey)
{
    struct machine *machine = survey->machine;
    conditions_name_cpu(HOST_ROOT, machine);
    machine->cpus = (int)survey->cpus.count;
    machine->quota_cores = conditions_read_quota(HOST_ROOT);
    machine->peak_count = kernels_list(survey->sets);
    for (size_t index = 0; index < machine->peak_count; index++) {
        struct machine_peak *peak = &machine->peaks[index];
        snprintf(peak->name, sizeof peak->name, "%s", survey->sets[index]->name);
        peak->bits = survey->sets[index]->bits;
        peak->fused = survey->sets[index]->fused;
    }
    for (size_t index = 0; index < survey->caches->level_count; index++) {
        const struct cache_shape *shape = &survey->caches->levels[index];
        machine->levels[machine->level_count++] = (struct machine_level){
            .name = {'L', (char)('1' + index)},
            .bytes = shape->bytes,
            .line_bytes = shape->line_bytes,
            .ways = shape->ways,
            .sharers = shape->sharers,
        };
    }
    machine->levels[machine->level_count++] = (struct machine_level){
        .name = "memory",
        .bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE),
    };
    if (survey->caches->level_count == 0) {
        notes_add(survey->warnings,
                  "The kernel gives no cache sizes, so only memory was measured.");
    }
}

static void disturbances_tell(const struct survey *survey, double other_cores)
{
    struct machine *machine = survey->machine;
    int most_cores = machine->steps[machine->step_count - 1].cores;
    bool capped = machine->quota_cores > 0 && machine->quota_cores < most_cores;
    double interrupted = 1 - survey->worked / survey->watched;
    if (capped) {
        notes_add(survey->warnings,
                  "A CPU quota allows %g of the %d core%s measured. The roofs hold between "
                  "throttlings; a long run can't keep them up.",
                  machine->quota_cores, most_cores, most_cores > 1 ? "s" : "");
    }
    bool busy = other_cores > MOST_OTHER_WORK * (double)sysconf(_SC_NPROCESSORS_ONLN) ||
                (interrupted > MOST_INTERRUPTED && !capped);
    if (busy) {
        notes_add(survey->warnings,
                  "The machine was busy: other work used %.1f cores, and the tests were "
                  "interrupted for %.0f%% of their time. Roofs may be low, above all for shared "
                  "caches, memory and several cores. Measure again when it is quiet.",
                  MAXIMUM(other_cores, 0), 100 * interrupted);
    }
    machine->disturbed = machine->disturbed || capped || busy;
}

bool machine_measure(const struct machine_options *options, struct machine *machine,
                     note_list *warnings, struct error *error)
{
    *machine = (struct machine){0};
    struct survey survey = {.options = options, .machine = machine, .warnings = warnings};
    if (!process_list_cpus(HOST_ROOT, getpid(), &survey.cpus)) {
        ARRAY_FREE(survey.cpus);
        return error_set(error, "Mount /proc.", "can't tell which CPUs this process may use");
    }
    int physical = (int)topology_spread_cpus(HOST_ROOT, &survey.cpus);
    survey.room = conditions_read_room(HOST_ROOT);
    survey.caches = NEW(struct cache_geometry, survey.cpus.count);
    for (size_t index = 0; index < survey.cpus.count; index++) {
        topology_read_caches(HOST_ROOT, survey.cpus.items[index], &survey.caches[index]);
    }
    machine_describe(&survey);

    int64_t start = calendar_monotonic();
    int64_t other_work = conditions_read_other_work(HOST_ROOT);
    bool good = steps_measure(&survey, physical, error);
    if (good) {
        other_work = conditions_read_other_work(HOST_ROOT) - other_work;
        disturbances_tell(&survey, (double)other_work / (double)(calendar_monotonic() - start));
    }
    free(survey.caches);
    ARRAY_FREE(survey.cpus);
    return good;
}
