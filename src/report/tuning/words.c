#include "report/tuning/words.h"

#include <math.h>

#include "report/text/figures.h"

const char *provenance_name(enum provenance provenance)
{
    static const char *const names[] = {NULL, "measured", "simulated"};
    return names[provenance];
}

const char *domain_name(enum domain domain)
{
    static const char *const names[DOMAIN_COUNT + 1] = {
        [DOMAIN_MEMORY] = "memory",
        [DOMAIN_IN_CORE] = "in_core",
        [DOMAIN_MULTICORE] = "multicore",
        [DOMAIN_OS] = "os",
    };
    return names[domain];
}

const char *step_name(enum step step)
{
    static const char *const names[] = {
        [STEP_INTERCHANGE] = "interchange",
        [STEP_TILE] = "tile",
        [STEP_PAD] = "pad",
        [STEP_VECTORISE] = "vectorise",
        [STEP_UNROLL] = "unroll",
        [STEP_PARALLELISE] = "parallelise",
        [STEP_CUT_OS_TIME] = "cut_os_time",
        [STEP_STOP] = "stop",
    };
    return names[step];
}

char *words_headline(const struct gaps *gaps)
{
    const char *function = gaps->optimum.function;
    if (gaps->is_other_work) {
        return memory_format("The command doesn't do the work of %s()", function);
    }
    return memory_format("%s() takes %s%s; the roof of %s is %s", function,
                         gaps->timing.is_apart ? "" : "at most ",
                         figure_seconds(gaps->seconds.value).text,
                         figure_cores(fmin(gaps->timing.threads, gaps->cores.expected)).text,
                         figure_seconds(gaps->seconds.expected).text);
}

static size_t worst_level(const struct gaps *gaps)
{
    size_t worst = 0;
    while (gaps->levels[worst].factor != gaps->factors[DOMAIN_MEMORY]) {
        worst++;
    }
    return worst;
}

char *words_largest_gap(const struct gaps *gaps)
{
    if (gaps->largest == DOMAIN_COUNT) {
        return memory_format(isnan(gaps->factors[DOMAIN_MEMORY])
                                 ? "Can't tell, without counts of the kernel's own work."
                             : isnan(gaps->factors[DOMAIN_MULTICORE])
                                 ? "None within a core. That over cores couldn't be measured."
                                 : "None that the counts show.");
    }
    double factor = gaps->factors[gaps->largest];
    switch (gaps->largest) {
    case DOMAIN_MEMORY:
        return memory_format("Memory. The misses in %s alone would take %.1f times the expected "
                             "time.",
                             gaps->optimum.levels[worst_level(gaps)].name, factor);
    case DOMAIN_IN_CORE:
        return memory_format("In-core. The instructions alone would take %.1f times the expected "
                             "time.",
                             factor);
    case DOMAIN_MULTICORE:
        return memory_format("Multicore. It keeps %.1f of %s busy, and all of them could be %.1f "
                             "times as fast.",
                             gaps->cores.value, figure_cores(gaps->cores.expected).text, factor);
    default:
        return memory_format("The OS, which takes %s of the kernel's CPU time.",
                             figure_share(gaps->os_share.value).text);
    }
}

static char *tile_words(const struct gaps *gaps)
{
    const struct optimum_level *levels = gaps->optimum.levels;
    struct memory_stream stream;
    FILE *out = memory_stream_open(&stream);
    const char *joint = "";
    fprintf(out, "Tile the loops %s at line %u:", gaps->optimum.order, gaps->optimum.order_line);
    for (size_t index = 0; index < gaps->optimum.level_count; index++) {
        if (levels[index].tile > 0) {
            fprintf(out, "%s by %d to fit %s", joint, levels[index].tile, levels[index].name);
            joint = ",";
        }
    }
    const struct optimum_level *worst = &levels[gaps->step_level];
    fprintf(out, ". Expect up to %.1f times fewer misses in %s.",
            gaps->levels[gaps->step_level].misses.value / worst->least_misses, worst->name);
    return memory_stream_close(&stream);
}

static const char *doubt_words(const struct gaps *gaps)
{
    if (gaps->is_other_work || !gaps->timing.is_apart || isnan(gaps->factors[DOMAIN_MEMORY])) {
        return "Can't tell from what could be measured.";
    }
    return gaps->timing.is_disturbed
               ? "Can't tell while the threads wait for CPUs."
               : "Can't tell: no count explains the time. Look for operations that wait for each "
                 "other, divisions, and misses of the TLB.";
}

static char *step_words(const struct gaps *gaps)
{
    const struct optimum_level *level = &gaps->optimum.levels[gaps->step_level];
    double misses = gaps->levels[gaps->step_level].misses.value;
    switch (gaps->step) {
    case STEP_INTERCHANGE:
        return memory_format("Interchange the loops at line %u to the order %s. Expect %.1f times "
                             "fewer misses in %s.",
                             gaps->optimum.order_line, gaps->optimum.order,
                             misses / level->ordered_misses, level->name);
    case STEP_TILE:
        return tile_words(gaps);
    case STEP_PAD:
        return memory_format("Pad the arrays' rows by a cache line. %s has %.1f times the misses "
                             "that the loops explain, as when rows fall on the same sets.",
                             level->name, misses / level->least_misses);
    case STEP_VECTORISE:
        return memory_format("Vectorise the inner loop to %.0f bits: build for this CPU, and mark "
                             "the loop with '#pragma omp simd', with a reduction for a sum.",
                             gaps->vector_bits.expected);
    case STEP_UNROLL:
        return memory_format("Unroll the outer loops into the inner one, and keep a block of "
                             "results in registers, so that a load serves several FLOPs.");
    case STEP_PARALLELISE:
        return memory_format(gaps->timing.threads > 1
                                 ? "Parallelise evenly over %s. 'corecast scaling' tells why "
                                   "some are idle."
                                 : "Parallelise an outer loop over %s.",
                             figure_cores(gaps->cores.expected).text);
    case STEP_CUT_OS_TIME:
        return memory_format("Cut the time in the OS: touch new memory before the kernel, and "
                             "move system calls out of it. 'corecast record' shows which it is.");
    case STEP_STOP:
        return memory_format("Stop. It reaches %s of its roof, and no gap is left open.",
                             figure_share(gaps->seconds.expected / gaps->seconds.value).text);
    default:
        return memory_format("%s", doubt_words(gaps));
    }
}

// Why the step isn't for the largest gap.
static const char *order_words(const struct gaps *gaps)
{
    if (gaps->step_domain == gaps->largest || gaps->step_domain == DOMAIN_COUNT ||
        gaps->largest == DOMAIN_COUNT) {
        return "";
    }
    if (gaps->largest == DOMAIN_MULTICORE) {
        return " Threads come last, as they multiply one core's gain.";
    }
    return gaps->step_domain == DOMAIN_MEMORY ? " Memory comes first, as it reshapes the loops."
                                              : "";
}

char *words_next_step(const struct gaps *gaps)
{
    char *step = step_words(gaps);
    const char *carried = gaps->optimum.carried;
    bool reorders = gaps->step_domain == DOMAIN_IN_CORE || gaps->step_domain == DOMAIN_MULTICORE;
    char *words = reorders && carried[0] != '\0'
                      ? memory_format("%s But iterations may depend on each other through %s: "
                                      "check that first.",
                                      step, carried)
                      : memory_format("%s%s", step, order_words(gaps));
    free(step);
    return words;
}

char *words_method(const struct gaps *gaps)
{
    const struct timing *timing = &gaps->timing;
    return memory_format("Figures are for one call. In the fastest of %d run%s, the command took "
                         "%s and made %s%s.",
                         timing->runs, figure_plural(timing->runs),
                         figure_seconds(timing->command_seconds).text,
                         gaps->calls == 1 ? "one" : figure_count(gaps->calls).text,
                         timing->is_apart ? "" : "; its set-up isn't told apart");
}
