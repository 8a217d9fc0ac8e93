#include "expect/tuning/next_step.h"

#include <math.h>

#define LEAST_OS_SHARE 0.05
// Misses this far above an expectation aren't the model's error.
#define MISS_MARGIN 1.5
// Tuned libraries stay below a roof too, but by less than this.
#define MOST_SLACK 2.0
#define WIDEST_COUNTED_BITS 256

static bool is_open(const struct gaps *gaps, enum domain domain)
{
    return gaps->factors[domain] >= GAP_LEAST_FACTOR &&
           (domain != DOMAIN_OS || gaps->os_share.value > LEAST_OS_SHARE);
}

// For the level whose misses cost most, of those that have too many.
static enum step memory_step(struct gaps *gaps)
{
    enum step step = STEP_UNKNOWN;
    double worst = GAP_LEAST_FACTOR;
    for (size_t index = 0; index < gaps->optimum.level_count; index++) {
        const struct optimum_level *level = &gaps->optimum.levels[index];
        const struct level_gap *gap = &gaps->levels[index];
        if (gap->factor >= worst && gap->misses.value > MISS_MARGIN * level->least_misses) {
            bool is_disordered = gaps->optimum.interchange &&
                                 gap->misses.value > MISS_MARGIN * level->ordered_misses;
            step = is_disordered ? STEP_INTERCHANGE : level->tile > 0 ? STEP_TILE : STEP_PAD;
            worst = gap->factor;
            gaps->step_level = index;
        }
    }
    return step;
}

static enum step in_core_step(const struct gaps *gaps, struct in_core_factors factors)
{
    const struct metric *bits = &gaps->vector_bits;
    // From 256 bits up, only the time can confirm a step, so a countable one goes first.
    bool is_narrow = bits->value < fmin(bits->expected, WIDEST_COUNTED_BITS);
    if (is_narrow || (bits->value < bits->expected && !(factors.instructions > factors.width))) {
        return STEP_VECTORISE;
    }
    return bits->provenance != PROVENANCE_UNKNOWN && factors.instructions >= GAP_LEAST_FACTOR
               ? STEP_UNROLL
               : STEP_UNKNOWN;
}

static bool step_take(struct gaps *gaps, enum domain domain, enum step step)
{
    gaps->step = step;
    gaps->step_domain = step == STEP_UNKNOWN ? DOMAIN_COUNT : domain;
    return step != STEP_UNKNOWN;
}

// Memory comes first, since its steps reshape the loops that the others work on, and threads come
// last, since they multiply whatever one core does.
void next_step_choose(struct gaps *gaps, struct in_core_factors in_core)
{
    gaps->largest = DOMAIN_COUNT;
    // Counts leave out latency, so the time shows better how much one core has left to gain.
    bool one_core_leads =
        gaps->seconds.value / gaps->seconds.expected > gaps->factors[DOMAIN_MULTICORE] &&
        (is_open(gaps, DOMAIN_MEMORY) || is_open(gaps, DOMAIN_IN_CORE));
    for (enum domain domain = 0; domain < DOMAIN_COUNT; domain++) {
        if (domain == DOMAIN_MULTICORE && one_core_leads) {
            continue;
        }
        if (is_open(gaps, domain) && (gaps->largest == DOMAIN_COUNT ||
                                      gaps->factors[domain] > gaps->factors[gaps->largest])) {
            gaps->largest = domain;
        }
    }
    step_take(gaps, DOMAIN_COUNT, STEP_UNKNOWN);
    if (gaps->is_other_work) {
        return;
    }
    bool os_leads = is_open(gaps, DOMAIN_OS) &&
                    !(gaps->factors[DOMAIN_MEMORY] > gaps->factors[DOMAIN_OS]) &&
                    !(gaps->factors[DOMAIN_IN_CORE] > gaps->factors[DOMAIN_OS]);
    if ((os_leads && step_take(gaps, DOMAIN_OS, STEP_CUT_OS_TIME)) ||
        (is_open(gaps, DOMAIN_MEMORY) && step_take(gaps, DOMAIN_MEMORY, memory_step(gaps))) ||
        (is_open(gaps, DOMAIN_IN_CORE) &&
         step_take(gaps, DOMAIN_IN_CORE, in_core_step(gaps, in_core))) ||
        !gaps->timing.is_apart) {
        return;
    }
    bool is_close = gaps->seconds.value < MOST_SLACK * gaps->seconds.expected;
    bool is_counted = !isnan(gaps->factors[DOMAIN_MEMORY]);
    if (!is_close && is_counted && gaps->vector_bits.value < gaps->vector_bits.expected) {
        // No roof explains the time. A sum that waits for each addition looks like this.
        step_take(gaps, DOMAIN_IN_CORE, STEP_VECTORISE);
    } else if (is_open(gaps, DOMAIN_MULTICORE) && (is_close || is_counted)) {
        step_take(gaps, DOMAIN_MULTICORE, STEP_PARALLELISE);
    } else if (is_close && !isnan(gaps->factors[DOMAIN_MULTICORE])) {
        step_take(gaps, DOMAIN_COUNT, STEP_STOP);
    }
}
