// Reads a request's steps off the recording, where nothing else can have left its mark on them.
#include "base/rank.h"
#include "forecast/infer/stages.h"

static void find_helper_users(struct study *study)
{
    size_t *callers = NEW(size_t, study->endpoint_count);
    const burst_list *bursts = &study->helper_bursts;
    ARRAY_EACH (visit, study->visits) {
        bool calls = false;
        for (size_t index = ARRAY_RANK(*bursts, ready, visit->from);
             !calls && index < bursts->count && bursts->items[index].ready < visit->to; index++) {
            calls = !study->dedicated || bursts->items[index].waker == visit->thread;
        }
        callers[visit->request.endpoint] += calls;
    }
    for (size_t endpoint = 0; endpoint < study->endpoint_count; endpoint++) {
        size_t enough = study->dedicated ? study->endpoints[endpoint].requests / 10 : 0;
        study->endpoints[endpoint].uses_helpers = callers[endpoint] > enough;
    }
    free(callers);
}

static void find_crowded(struct study *study)
{
    if (study->locks || !study->dedicated) {
        int full = study->locks ? 1 : study->parallelism;
        study->crowded = curve_stretches(&study->serving_runnable, full, 0);
    }
    intervals_append(&study->crowded, &study->stalls);
    intervals_merge(&study->crowded, 0);
}

static bool shares_helpers(const struct study *study, const struct visit *visit)
{
    bool shares = intervals_overlap(&study->helper_busy, visit->from, visit->from + 1) > 0;
    const burst_list *bursts = &study->helper_bursts;
    for (size_t index = ARRAY_RANK(*bursts, ready, visit->from);
         study->dedicated && index < bursts->count && bursts->items[index].ready < visit->to;
         index++) {
        uint32_t waker = bursts->items[index].waker;
        shares |= waker != NO_ID && waker != visit->thread && study->roles[waker] == ROLE_SERVING;
    }
    return shares || !visit->alone;
}

static bool is_clear(const struct study *study, const struct visit *visit, const spell_list *spells)
{
    if (spells->count == 0 ||
        (study->endpoints[visit->request.endpoint].uses_helpers && shares_helpers(study, visit))) {
        return false;
    }
    if (!study->dedicated) {
        return visit->alone && visit->whole &&
               intervals_overlap(&study->stalls, visit->from, visit->to) == 0;
    }
    // A wait might have ended sooner if it ended while something held handlers back.
    for (size_t index = 1; index < spells->count; index++) {
        int64_t end = spells->items[index].start;
        if (intervals_overlap(&study->crowded, end - 200 * MICROSECOND, end) > 0) {
            return false;
        }
    }
    return visit->thread != NO_ID;
}

static void add_step(struct study *study, enum step_kind kind, uint32_t lane, int64_t length)
{
    if (length > 0 || kind == STEP_JOIN) {
        ARRAY_PUSH(study->shapes, (struct step){length, lane, kind});
    }
}

// More CPU time than wall time means that the request had several threads at once.
static void add_work(struct study *study, int64_t cpu, int64_t wall)
{
    bool parallel = wall > 0 && cpu > wall + wall / 10;
    for (; parallel && cpu > wall; cpu -= MINIMUM(cpu - wall, wall)) {
        add_step(study, STEP_SPAWN, LANE_SERVING, MINIMUM(cpu - wall, wall));
    }
    add_step(study, STEP_RUN, LANE_SERVING, cpu);
    if (parallel) {
        add_step(study, STEP_JOIN, LANE_FREE, 0);
    }
}

static void trace_spell(struct study *study, struct visit *visit, const struct spell *spell,
                        int64_t next_start)
{
    const burst_list *bursts = &study->helper_bursts;
    int64_t wall = spell->end - spell->start;
    int64_t left = spell->cpu;
    int64_t time = spell->start;
    for (size_t index = ARRAY_RANK(*bursts, ready, spell->start - 1);
         study->endpoints[visit->request.endpoint].uses_helpers && index < bursts->count &&
         bursts->items[index].ready < next_start;
         index++) {
        const struct burst *burst = &bursts->items[index];
        int64_t until = MINIMUM(burst->ready, spell->end);
        int64_t before =
            (int64_t)((double)spell->cpu * (double)(until - time) / (double)(wall + 1));
        int64_t work = track_cpu(&study->activity->tracks[burst->thread], burst->ready,
                                 MINIMUM(burst->end, visit->to));
        add_step(study, STEP_RUN, LANE_SERVING, before);
        add_step(study, STEP_SPAWN, LANE_HELPER, work);
        visit->helper_cpu += work;
        left -= before;
        time = until;
    }
    add_work(study, left, spell->end - time);
    visit->cpu += spell->cpu;
}

static void trace(struct study *study, struct visit *visit, const spell_list *spells)
{
    visit->traced = true;
    visit->first_step = (uint32_t)study->shapes.count;
    add_step(study, STEP_WAIT, LANE_FREE, spells->items[0].start - visit->from);
    ARRAY_EACH (spell, *spells) {
        int64_t next_start = spell == &ARRAY_LAST(*spells) ? visit->to : spell[1].start;
        trace_spell(study, visit, spell, next_start);
        int64_t wait = next_start - spell->end;
        int64_t helped = visit->helper_cpu > 0
                             ? intervals_overlap(&study->helper_busy, spell->end, next_start)
                             : 0;
        if (2 * helped > wait) {
            add_step(study, STEP_JOIN, LANE_FREE, 0);
        } else {
            add_step(study, STEP_WAIT, LANE_FREE, wait);
        }
    }
    visit->step_count = (uint32_t)study->shapes.count - visit->first_step;
}

// Thousandths of a core.
static int64_t load_of(const struct visit *visit)
{
    return THOUSANDTHS * visit->cpu / MAXIMUM(visit->to - visit->from, 1);
}

static int64_t commonest(integer_list *values)
{
    rank_sort(values->items, values->count);
    int64_t best = 0;
    size_t best_count = 0;
    for (size_t first = 0, end = 0; first < values->count; first = end) {
        end =
            rank_search(values->items, sizeof *values->items, values->count, values->items[first]);
        if (end - first > best_count) {
            best = values->items[first];
            best_count = end - first;
        }
    }
    return best;
}

// On shared threads, the runtime's chores may run while a traced request waits, and cut its wait in
// two. A request without a span may do that too, or pass its work off as the traced one's.
static void drop_mixed_traces(struct study *study, uint32_t endpoint)
{
    integer_list counts = {0};
    integer_list loads = {0};
    ARRAY_EACH (visit, study->visits) {
        if (visit->traced && visit->request.endpoint == endpoint) {
            ARRAY_PUSH(counts, study_count_waits(study, visit));
            ARRAY_PUSH(loads, load_of(visit));
        }
    }
    int64_t usual_waits = commonest(&counts);
    int64_t most_load = rank_percentile(&loads, 0.25) * (usual_waits > 0 ? 20 : 13) / 10;
    ARRAY_EACH (visit, study->visits) {
        if (visit->traced && visit->request.endpoint == endpoint) {
            int64_t waits = study_count_waits(study, visit);
            visit->traced = study_is_sparse(study)
                                ? waits == usual_waits && load_of(visit) <= most_load
                                : waits <= usual_waits;
        }
    }
    ARRAY_FREE(counts);
    ARRAY_FREE(loads);
}

void shapes_trace(struct study *study)
{
    find_helper_users(study);
    find_crowded(study);
    spell_list spells = {0};
    ARRAY_EACH (visit, study->visits) {
        if (study->dedicated || visit->alone) {
            windows_spells(study, visit, &spells);
            if (is_clear(study, visit, &spells)) {
                trace(study, visit, &spells);
            }
        }
    }
    ARRAY_FREE(spells);
    for (uint32_t endpoint = 0; !study->dedicated && endpoint < study->endpoint_count; endpoint++) {
        drop_mixed_traces(study, endpoint);
    }
}
