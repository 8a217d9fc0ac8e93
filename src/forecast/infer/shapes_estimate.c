// A request that could not be traced takes the steps of the traced one most like it, scaled to its
// own CPU time. Its waits keep their usual length, as far as its own span allows.
#include <math.h>

#include "base/random.h"
#include "base/rank.h"
#include "forecast/infer/stages.h"

#define SHORTEST_WAIT (300 * MICROSECOND)

struct pattern {
    int64_t key;
    const struct visit *visit;
};

struct endpoint_patterns {
    ARRAY(struct pattern) patterns; // by key
    int64_t usual_wait;             // for an endpoint with no patterns
    double early_share;             // of its CPU time that comes before the wait
};

static int compare_patterns(const void *left, const void *right)
{
    const struct pattern *a = left;
    const struct pattern *b = right;
    return a->key != b->key ? ORDER(a->key, b->key) : ORDER(a->visit, b->visit);
}

// With sampled traces on shared threads, a request's length is all that is known of its cost.
static bool costs_are_guesses(const struct study *study)
{
    return study_is_sparse(study) && (!study->dedicated || study->helper_bursts.count > 0);
}

static int64_t key_of(const struct study *study, const struct visit *visit)
{
    return costs_are_guesses(study) ? visit->to - visit->from : visit->cpu + visit->helper_cpu;
}

// The time that the request was surely waiting, and the most that it can have been.
static struct interval wait_bounds(const struct study *study, const struct visit *visit,
                                   spell_list *spells)
{
    const interval_list *helped = &study->helper_busy;
    bool helpers = visit->helper_cpu > 0;
    struct interval bounds = {0, 0};
    if (study->dedicated && study->activity->scheduler && visit->thread != NO_ID) {
        windows_spells(study, visit, spells);
        for (size_t index = 1; index < spells->count; index++) {
            int64_t start = spells->items[index - 1].end;
            int64_t end = spells->items[index].start;
            int64_t unsure = intervals_overlap(&study->crowded, start, end) +
                             (helpers ? intervals_overlap(helped, start, end) : 0);
            bounds.start += MAXIMUM(end - start - unsure, 0);
            bounds.end += end - start;
        }
        return bounds;
    }
    int64_t length = visit->to - visit->from;
    bool own_is_crowded = study->activity->scheduler && study->parallelism == 1;
    bounds.end = MAXIMUM(length - visit->cpu, 0);
    bounds.start = length - intervals_overlap(&study->crowded, visit->from, visit->to) -
                   (helpers ? intervals_overlap(helped, visit->from, visit->to) : 0) -
                   (own_is_crowded ? 0 : visit->cpu);
    bounds.start = CLAMP(bounds.start, 0, bounds.end);
    return bounds;
}

static const struct visit *choose_pattern(const struct study *study,
                                          const struct endpoint_patterns *own,
                                          const struct visit *visit, struct random *random)
{
    int64_t key = key_of(study, visit);
    size_t rank = ARRAY_RANK(own->patterns, key, key);
    // A length that queueing may have stretched says only that the request cost no more.
    if (costs_are_guesses(study) && rank > 0 && !(visit->whole && rank < own->patterns.count)) {
        return own->patterns.items[random_below(random, rank)].visit;
    }
    const struct pattern *below = &own->patterns.items[rank > 0 ? rank - 1 : 0];
    const struct pattern *above = &own->patterns.items[MINIMUM(rank, own->patterns.count - 1)];
    return key - below->key <= above->key - key ? below->visit : above->visit;
}

static int64_t scaled(int64_t length, int64_t wanted, int64_t had)
{
    return had > 0 ? llround((double)length * (double)wanted / (double)had) : 0;
}

static void borrow(struct study *study, struct visit *visit, const struct visit *pattern,
                   spell_list *spells)
{
    if (costs_are_guesses(study)) {
        visit->cpu = study->dedicated ? visit->cpu : pattern->cpu;
        visit->helper_cpu = pattern->helper_cpu;
    }
    int64_t usual = 0;
    for (uint32_t index = 0; index < pattern->step_count; index++) {
        const struct step *step = &study->shapes.items[pattern->first_step + index];
        usual += step->kind == STEP_WAIT ? step->length : 0;
    }
    struct interval bounds = wait_bounds(study, visit, spells);
    int64_t wait = CLAMP(usual, bounds.start, bounds.end);

    if (pattern->helper_cpu == 0 && visit->helper_cpu > 0) {
        ARRAY_PUSH(study->shapes, (struct step){visit->helper_cpu, LANE_HELPER, STEP_SPAWN});
    }
    for (uint32_t index = 0; index < pattern->step_count; index++) {
        struct step step = study->shapes.items[pattern->first_step + index];
        if (step.kind == STEP_WAIT) {
            step.length = scaled(step.length, wait, usual);
        } else if (step.lane == LANE_HELPER) {
            step.length = scaled(step.length, visit->helper_cpu, pattern->helper_cpu);
        } else {
            step.length = scaled(step.length, visit->cpu, pattern->cpu);
        }
        ARRAY_PUSH(study->shapes, step);
    }
}

// With nothing to borrow: some work, one wait, and the rest of the work.
static void invent(struct study *study, const struct visit *visit,
                   const struct endpoint_patterns *own, spell_list *spells)
{
    struct interval bounds = wait_bounds(study, visit, spells);
    int64_t wait = own->usual_wait > 0 ? CLAMP(own->usual_wait, bounds.start, bounds.end) : 0;
    double width = MAXIMUM(study->endpoints[visit->request.endpoint].intensity, 1);
    int64_t own_cpu = (int64_t)((double)visit->cpu / width);
    for (int64_t left = visit->cpu - own_cpu; left > 0 && own_cpu > 0; left -= own_cpu) {
        ARRAY_PUSH(study->shapes, (struct step){MINIMUM(left, own_cpu), LANE_SERVING, STEP_SPAWN});
    }
    int parts = CLAMP(study->helper_places, 1, study->activity->cpus);
    for (int part = 0; part < parts && visit->helper_cpu > 0; part++) {
        ARRAY_PUSH(study->shapes,
                   (struct step){visit->helper_cpu / parts, LANE_HELPER, STEP_SPAWN});
    }
    int64_t early = wait > 0 ? (int64_t)((double)own_cpu * own->early_share) : own_cpu;
    ARRAY_PUSH(study->shapes, (struct step){early, LANE_SERVING, STEP_RUN});
    if (own_cpu < visit->cpu || visit->helper_cpu > 0) {
        ARRAY_PUSH(study->shapes, (struct step){0, LANE_FREE, STEP_JOIN});
    }
    if (wait > 0) {
        ARRAY_PUSH(study->shapes, (struct step){wait, LANE_FREE, STEP_WAIT});
        ARRAY_PUSH(study->shapes, (struct step){own_cpu - early, LANE_SERVING, STEP_RUN});
    }
}

static void learn_endpoints(const struct study *study, struct endpoint_patterns *endpoints)
{
    struct tally {
        integer_list waits;
        double cpu;
        double early;
        double late;
    } *tallies = NEW(struct tally, study->endpoint_count);
    ARRAY_EACH (visit, study->visits) {
        uint32_t endpoint = visit->request.endpoint;
        if (visit->traced && visit->cpu > 0) {
            ARRAY_PUSH(endpoints[endpoint].patterns, (struct pattern){key_of(study, visit), visit});
        }
        struct tally *tally = &tallies[endpoint];
        int64_t middle = visit->from + (visit->to - visit->from) / 2;
        ARRAY_PUSH(tally->waits, visit->to - visit->from - visit->cpu - visit->helper_cpu);
        tally->cpu += (double)visit->cpu;
        if (visit->alone) {
            tally->early += (double)curve_area(&study->serving_cpu, visit->from, middle);
            tally->late += (double)curve_area(&study->serving_cpu, middle, visit->to);
        }
    }
    for (size_t endpoint = 0; endpoint < study->endpoint_count; endpoint++) {
        struct tally *tally = &tallies[endpoint];
        struct endpoint_patterns *own = &endpoints[endpoint];
        ARRAY_SORT(own->patterns, compare_patterns);
        // The quicker requests are the ones that little held back.
        int64_t wait = rank_percentile(&tally->waits, 0.3);
        double mean_cpu = tally->cpu / (double)MAXIMUM(tally->waits.count, 1);
        own->usual_wait = wait > SHORTEST_WAIT && (double)wait > 0.1 * mean_cpu ? wait : 0;
        double prior = (double)study->activity->sample_period + 1;
        own->early_share = (tally->early + prior) / (tally->early + tally->late + 2 * prior);
        ARRAY_FREE(tally->waits);
    }
    free(tallies);
}

void shapes_estimate(struct study *study)
{
    struct endpoint_patterns *endpoints = NEW(struct endpoint_patterns, study->endpoint_count);
    learn_endpoints(study, endpoints);
    struct random random = {0};
    spell_list spells = {0};
    ARRAY_EACH (visit, study->visits) {
        if (visit->traced) {
            continue;
        }
        const struct endpoint_patterns *own = &endpoints[visit->request.endpoint];
        visit->first_step = (uint32_t)study->shapes.count;
        if (own->patterns.count > 0) {
            borrow(study, visit, choose_pattern(study, own, visit, &random), &spells);
        } else {
            invent(study, visit, own, &spells);
        }
        visit->step_count = (uint32_t)study->shapes.count - visit->first_step;
    }
    ARRAY_FREE(spells);
    for (size_t endpoint = 0; endpoint < study->endpoint_count; endpoint++) {
        ARRAY_FREE(endpoints[endpoint].patterns);
    }
    free(endpoints);
}
