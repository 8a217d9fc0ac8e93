#include "expect/tuning/gaps.h"

#include <math.h>

#include "expect/tuning/next_step.h"

#define GIGA 1e9
// What recent cores sustain in a loop of loads, stores and arithmetic.
#define INSTRUCTIONS_A_CYCLE 4
// A compiler shares some of the source's operations, and adds a few to sum a vector.
#define MOST_WORK_RATIO 1.6
#define WHOLE_TOLERANCE 0.02
// Roofs that were measured on a busy machine can be this much too low.
#define MOST_ROOF_ERROR 1.5
// Filling the arrays and starting the process are then a few hundredths of the work.
#define LEAST_PASSES 50
#define LEAST_ACCESSES 1e7
#define MOST_INSTRUCTIONS_AN_OPERATION 4

static const int width_bits[WIDTH_COUNT] = {64, 128, 256};

static struct metric metric_of(struct reading reading, double divisor, double expected)
{
    double value = reading.provenance == PROVENANCE_UNKNOWN ? NAN : reading.value / divisor;
    return (struct metric){isnan(value) ? PROVENANCE_UNKNOWN : reading.provenance, value, expected};
}

static int machine_cores(const struct machine *machine)
{
    int allowed = machine->quota_cores > 0 ? (int)machine->quota_cores : machine->cpus;
    return MAXIMUM(MINIMUM(allowed, machine->cpus), 1);
}

// Of the widest instructions that have at most so many bits.
static double width_gflops(const struct gaps *gaps, int bits)
{
    double gflops = NAN;
    for (size_t index = 0; index < gaps->machine.peak_count; index++) {
        const struct machine_peak *peak = &gaps->machine.peaks[index];
        if (peak->bits <= bits) {
            gflops = gaps->optimum.single ? peak->single_gflops : peak->double_gflops;
        }
    }
    return gflops;
}

// How many times as much so many cores reach as one. Unmeasured, they are taken to add up.
static double scaling_of(double many, double one, int cores)
{
    return many > 0 && one > 0 ? many / one : cores;
}

static double compute_scaling(const struct machine *machine, int cores)
{
    return scaling_of(machine_step_at(machine, cores).gflops, machine_step_at(machine, 1).gflops,
                      cores);
}

static double compute_seconds(const struct gaps *gaps, int cores)
{
    double gflops = machine_peak_gflops(&gaps->machine, gaps->optimum.single);
    return gaps->optimum.flops / (gflops * compute_scaling(&gaps->machine, cores) * GIGA);
}

static double transfer_seconds(const struct gaps *gaps, double bytes, size_t source, int cores)
{
    const struct machine *machine = &gaps->machine;
    double scaling = scaling_of(machine_step_at(machine, cores).bandwidth_gb_s[source],
                                machine_step_at(machine, 1).bandwidth_gb_s[source], cores);
    return bytes / (machine->levels[source].bandwidth_gb_s * scaling * GIGA);
}

// The roofline's bound. Data that fits a level may be there already, left by the set-up or the
// last call, so it need come from no further out than that.
static double least_seconds(const struct gaps *gaps, int cores)
{
    double seconds = compute_seconds(gaps, cores);
    for (size_t index = 0; index < gaps->optimum.level_count; index++) {
        const struct optimum_level *level = &gaps->optimum.levels[index];
        size_t source = level->fits ? MINIMUM(index, gaps->machine.level_count - 1)
                                    : gaps->levels[index].source;
        double bytes = level->least_misses * level->line_bytes;
        seconds = fmax(seconds, transfer_seconds(gaps, bytes, source, cores));
        if (level->fits) {
            break;
        }
    }
    return seconds;
}

static bool is_about(double executed, double expected)
{
    return executed <= MOST_WORK_RATIO * expected && expected <= MOST_WORK_RATIO * executed;
}

// Whether the whole command's counts may stand for those of a kernel that wasn't found in it.
static bool is_nearly_all(const struct optimum *optimum, const struct measurement *measurement)
{
    return optimum->flops > 0 && is_about(measurement->flops.value, optimum->flops) &&
           optimum->accesses >= fmax(LEAST_PASSES * optimum->elements, LEAST_ACCESSES) &&
           measurement->instructions.value <=
               MOST_INSTRUCTIONS_AN_OPERATION * (optimum->accesses + optimum->flops);
}

static double calls_choose(const struct optimum *optimum, const struct measurement *measurement,
                           note_list *warnings)
{
    if (!measurement->counts_are_apart || measurement->flops.provenance == PROVENANCE_UNKNOWN) {
        notes_add(warnings, "Calls weren't counted, so the command is taken to make one. If it "
                            "makes more, give --calls.");
        return 1;
    }
    double counted = MAXIMUM(measurement->calls, 1);
    double rounds = measurement->flops.value / optimum->flops;
    if (optimum->flops == 0 || is_about(rounds, counted)) {
        return counted;
    }
    // It is inlined in a loop, or each call does a thread's part.
    if (round(rounds) >= 2 && fabs(rounds / round(rounds) - 1) < WHOLE_TOLERANCE &&
        measurement->calls == 0) {
        notes_add(warnings,
                  "The command does %.0f times the source's FLOPs, which is taken as that many "
                  "calls. If it makes fewer, give -D the sizes that it was built with.",
                  round(rounds));
        return round(rounds);
    }
    return is_about(rounds, 1) ? 1 : counted;
}

static void work_check(struct gaps *gaps, bool counts_are_apart, int cores, note_list *warnings)
{
    const char *remedy = "Give -D the sizes that it was built with, and --calls if it repeats "
                         "the kernel.";
    double flops = gaps->optimum.flops;
    double seconds = gaps->timing.seconds / gaps->calls;
    double cpu_seconds = gaps->timing.cpu_seconds / gaps->calls;
    bool is_counted = flops > 0 && !isnan(gaps->executed_flops);
    // The set-up's FLOPs can only add to the kernel's.
    double executed = counts_are_apart ? gaps->executed_flops : fmin(gaps->executed_flops, flops);
    if (is_counted && !is_about(executed, flops)) {
        gaps->is_other_work = true;
        notes_add(warnings, "The command does %.3g FLOPs in a call, and the source %.3g. %s",
                  gaps->executed_flops, flops, remedy);
    } else if (!is_counted && MOST_ROOF_ERROR * cpu_seconds < compute_seconds(gaps, 1)) {
        gaps->is_other_work = true;
        notes_add(warnings, "The command took less CPU time than the work needs. %s", remedy);
    } else if (seconds < least_seconds(gaps, cores)) {
        notes_add(warnings, "The kernel beat its expected time, so a roof is too low, or some of "
                            "its data was in a cache already.");
    }
}

static void memory_compare(struct gaps *gaps, const struct measurement *measurement, double least)
{
    double flops = gaps->is_other_work ? NAN : gaps->optimum.flops;
    for (size_t index = 0; index < gaps->optimum.level_count; index++) {
        const struct optimum_level *level = &gaps->optimum.levels[index];
        struct level_gap *gap = &gaps->levels[index];
        gap->misses = metric_of(measurement->misses[index], gaps->calls, level->least_misses);
        double bytes = gap->misses.value * level->line_bytes;
        gap->intensity = metric_of((struct reading){gap->misses.provenance, flops}, bytes,
                                   gaps->optimum.flops / (level->least_misses * level->line_bytes));
        double seconds = transfer_seconds(gaps, bytes, gap->source, 1);
        // Misses that can't be avoided are no gap.
        gap->factor = MINIMUM(seconds / least, gap->misses.value / level->least_misses);
        gaps->factors[DOMAIN_MEMORY] = fmax(gaps->factors[DOMAIN_MEMORY], gap->factor);
    }
}

static struct in_core_factors in_core_compare(struct gaps *gaps,
                                              const struct measurement *measurement, double least)
{
    const struct machine_peak *widest = &gaps->machine.peaks[gaps->machine.peak_count - 1];
    double flops = gaps->optimum.flops;
    int lanes = gaps->machine.peak_count == 1 ? 1 : widest->bits / (gaps->optimum.single ? 32 : 64);
    gaps->instructions_per_flop = metric_of(
        measurement->instructions, gaps->is_other_work || flops == 0 ? NAN : gaps->calls * flops,
        1.0 / (lanes * (widest->fused ? 2 : 1)));

    enum width most = WIDTH_SCALAR;
    double seconds = 0;
    for (enum width width = 0; width < WIDTH_COUNT; width++) {
        const double *by_width = measurement->flops_by_width;
        most = by_width[width] > by_width[most] ? width : most;
        seconds += by_width[width] / gaps->calls / (width_gflops(gaps, width_bits[width]) * GIGA);
    }
    bool has_width = measurement->flops.value > 0 && flops > 0;
    gaps->vector_bits = metric_of((struct reading){measurement->flops.provenance, width_bits[most]},
                                  has_width ? 1 : NAN, widest->bits);

    double rate = INSTRUCTIONS_A_CYCLE * gaps->machine.clock_ghz * GIGA;
    double issue_seconds = rate > 0 ? gaps->instructions_per_flop.value * flops / rate : NAN;
    struct in_core_factors factors = {has_width ? seconds / least : NAN, issue_seconds / least};
    gaps->factors[DOMAIN_IN_CORE] = fmax(factors.width, factors.instructions);
    return factors;
}

static void time_compare(struct gaps *gaps, int cores, double least)
{
    const struct timing *timing = &gaps->timing;
    double flops = gaps->optimum.flops > 0 ? gaps->optimum.flops : NAN;
    double expected = least_seconds(gaps, cores);
    int all = machine_cores(&gaps->machine);
    gaps->seconds = (struct metric){PROVENANCE_MEASURED, timing->seconds / gaps->calls, expected};
    gaps->gflops =
        metric_of((struct reading){PROVENANCE_MEASURED, flops / GIGA},
                  gaps->is_other_work ? NAN : gaps->seconds.value, flops / GIGA / expected);
    gaps->cores = (struct metric){PROVENANCE_MEASURED, timing->cpu_seconds / timing->seconds, all};
    gaps->os_share = metric_of(timing->os_time, timing->cpu_seconds, 0);
    if (timing->is_apart) {
        gaps->factors[DOMAIN_OS] =
            1 + gaps->os_share.value * timing->cpu_seconds / gaps->calls / least;
    }
    // Threads that waited for a CPU say nothing of how well the work is shared out.
    if (timing->is_apart && !(timing->is_disturbed && cores > 1)) {
        gaps->factors[DOMAIN_MULTICORE] =
            expected / least_seconds(gaps, all) * cores / gaps->cores.value;
    }
}

void gaps_assess(const struct optimum *optimum, const struct machine *machine,
                 const struct measurement *measurement, double calls, struct gaps *gaps,
                 note_list *warnings)
{
    bool stands_in = !measurement->counts_are_apart && is_nearly_all(optimum, measurement);
    bool has_counts = measurement->counts_are_apart || stands_in;
    calls = calls == 0 && stands_in ? 1 : calls;
    *gaps = (struct gaps){
        .optimum = *optimum,
        .machine = *machine,
        .timing = measurement->timing,
        .calls = calls > 0 ? calls : calls_choose(optimum, measurement, warnings),
        .compute_scaling = compute_scaling(machine, machine_cores(machine)),
        .factors = {NAN, NAN, NAN, NAN},
    };
    gaps->executed_flops = metric_of(measurement->flops, gaps->calls, 0).value;
    for (size_t index = 0; index < optimum->level_count; index++) {
        size_t memory = machine->level_count - 1;
        gaps->levels[index].source =
            index + 1 == optimum->level_count ? memory : MINIMUM(index + 1, memory);
    }
    int cores = CLAMP(gaps->timing.threads, 1, machine_cores(machine));
    double least = least_seconds(gaps, 1);
    work_check(gaps, has_counts, cores, warnings);
    time_compare(gaps, cores, least);
    memory_compare(gaps, measurement, least);
    struct in_core_factors in_core = in_core_compare(gaps, measurement, least);
    if (gaps->is_other_work || !has_counts) {
        gaps->factors[DOMAIN_MEMORY] = gaps->factors[DOMAIN_IN_CORE] = NAN;
    }
    if (gaps->is_other_work) {
        gaps->factors[DOMAIN_MULTICORE] = gaps->factors[DOMAIN_OS] = NAN;
    }
    next_step_choose(gaps, in_core);
}
