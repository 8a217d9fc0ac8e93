// CPU time that belongs to no request still competes for the limit, so all of it is replayed.
#include "base/sort.h"
#include "base/text.h"
#include "forecast/infer/stages.h"

// Tiny bursts close together are replayed as one, which changes little and saves much time.
#define SMALL_CHORE (700 * MICROSECOND)
#define GATHER_WITHIN (20 * MILLISECOND)
#define SET_OFF_WITHIN (5 * MILLISECOND)

struct piece {
    int64_t time;
    int64_t work;
};
typedef ARRAY(struct piece) piece_list;

static int compare_pieces(const void *left, const void *right)
{
    const struct piece *a = left;
    const struct piece *b = right;
    return a->time != b->time ? ORDER(a->time, b->time) : ORDER(a->work, b->work);
}

static bool follows_load(const struct study *study, const piece_list *pieces)
{
    double set_off = 0;
    double all = 0;
    int64_t reach = study->activity->scheduler ? 0 : 2 * study->activity->sample_period;
    ARRAY_EACH (piece, *pieces) {
        int64_t earliest = piece->time - SET_OFF_WITHIN - reach;
        bool busy = curve_area(&study->serving_cpu, earliest, piece->time + reach) > 0 ||
                    intervals_overlap(&study->pauses, earliest, piece->time) > 0;
        set_off += busy ? (double)piece->work : 0;
        all += (double)piece->work;
    }
    return set_off >= 0.8 * all;
}

static void add_chores(struct study *study, const piece_list *pieces, uint32_t lane)
{
    bool set_off = study->visits.count > 0 && follows_load(study, pieces);
    size_t first = study->chores.count;
    ARRAY_EACH (piece, *pieces) {
        if (study->chores.count > first &&
            ARRAY_LAST(study->shapes).length + piece->work < SMALL_CHORE &&
            piece->time - ARRAY_LAST(study->chores).time < GATHER_WITHIN) {
            ARRAY_LAST(study->shapes).length += piece->work;
        } else {
            ARRAY_PUSH(study->chores, (struct chore){.time = piece->time,
                                                     .first_step = (uint32_t)study->shapes.count,
                                                     .step_count = 1,
                                                     .follows_load = set_off});
            ARRAY_PUSH(study->shapes, (struct step){piece->work, lane, STEP_RUN});
        }
    }
}

// Adds what the thread did outside the `claimed` stretches.
static void add_unclaimed(const struct track *track, const interval_list *claimed,
                          piece_list *pieces)
{
    ARRAY_EACH (burst, track->bursts) {
        int64_t start = burst->ready;
        for (size_t index = intervals_from(claimed, start); start < burst->end; index++) {
            bool more = index < claimed->count;
            int64_t end = more ? MINIMUM(claimed->items[index].start, burst->end) : burst->end;
            bool whole = start == burst->ready && end == burst->end;
            int64_t work = whole ? burst->work : track_cpu(track, start, end);
            if (work > 0) {
                ARRAY_PUSH(*pieces, (struct piece){start, work});
            }
            start = more ? claimed->items[index].end : burst->end;
        }
    }
}

static void add_pauses(struct study *study)
{
    ARRAY(const struct track *) tracks = {0};
    for (size_t thread = 0; thread < study->activity->track_count; thread++) {
        if (study->roles[thread] == ROLE_PAUSE) {
            ARRAY_PUSH(tracks, &study->activity->tracks[thread]);
        }
    }
    ARRAY_EACH (pause, study->pauses) {
        uint32_t first = (uint32_t)study->shapes.count;
        ARRAY_PUSH(study->shapes, (struct step){0, LANE_PAUSE, STEP_ACQUIRE});
        ARRAY_EACH (track, tracks) {
            int64_t work = track_cpu(*track, pause->start, pause->end);
            uint32_t lane = study_collector_lane(study, *track - study->activity->tracks);
            if (work > 0) {
                ARRAY_PUSH(study->shapes, (struct step){work, lane, STEP_SPAWN});
            }
        }
        ARRAY_PUSH(study->shapes, (struct step){0, LANE_FREE, STEP_JOIN});
        ARRAY_PUSH(study->shapes, (struct step){0, LANE_PAUSE, STEP_RELEASE});
        uint32_t count = (uint32_t)study->shapes.count - first;
        ARRAY_PUSH(study->chores, (struct chore){.time = pause->start,
                                                 .first_step = first,
                                                 .step_count = count,
                                                 .follows_load = true});
    }
    ARRAY_FREE(tracks);
}

static interval_list with_filled(const struct study *study, interval_list claimed)
{
    intervals_append(&claimed, &study->filled);
    intervals_merge(&claimed, 0);
    return claimed;
}

static void gather_from_events(const struct study *study, piece_list *by_thread)
{
    // The stretches whose work the requests account for: by role, or for each dedicated thread.
    interval_list claimed[ROLE_COUNT] = {
        [ROLE_SERVING] = with_filled(study, study_windows(study, false)),
        [ROLE_HELPER] = with_filled(study, study_windows(study, true)),
    };
    ARRAY_PUSH(claimed[ROLE_FRONT], study_span_range(study));
    claimed[ROLE_FRONT] = with_filled(study, claimed[ROLE_FRONT]);
    interval_list *own = NEW(interval_list, study->activity->track_count);
    ARRAY_EACH (visit, study->visits) {
        if (study->dedicated && visit->thread != NO_ID) {
            ARRAY_PUSH(own[visit->thread], (struct interval){visit->from, visit->to});
        }
    }
    for (size_t thread = 0; thread < study->activity->track_count; thread++) {
        const struct track *track = &study->activity->tracks[thread];
        enum role role = study->roles[thread];
        if (role == ROLE_SERVING && study->dedicated) {
            own[thread] = with_filled(study, own[thread]);
            add_unclaimed(track, &own[thread], &by_thread[thread]);
        } else if (role != ROLE_PAUSE) {
            add_unclaimed(track, &claimed[role], &by_thread[thread]);
        }
        ARRAY_FREE(own[thread]);
    }
    free(own);
    for (size_t role = 0; role < ROLE_COUNT; role++) {
        ARRAY_FREE(claimed[role]);
    }
}

static void gather_from_samples(const struct study *study, piece_list *by_thread)
{
    for (size_t index = 0; index < study->timeline->samples.count; index++) {
        const struct sample *sample = &study->timeline->samples.items[index];
        bool serving = study->roles[sample->thread] == ROLE_SERVING;
        bool filled_in =
            serving && intervals_overlap(&study->filled, sample->time - 1, sample->time) > 0;
        if (study->claimed_samples[index] || filled_in ||
            study->roles[sample->thread] == ROLE_PAUSE) {
            continue;
        }
        // Between requests, a sample stands for many small pieces of work over a long time.
        int parts = serving ? 10 : 1;
        for (int part = 0; part < parts; part++) {
            int64_t time = sample->time - sample->period + (part - parts / 2) * sample->period;
            ARRAY_PUSH(by_thread[sample->thread], (struct piece){time, sample->period / parts});
        }
    }
}

// Only its name tells a JIT compiler from a batch job that will run again.
static bool is_compiler(const struct study *study, size_t thread)
{
    static const char *const prefixes[] = {"C1 Compiler", "C2 Compiler", "JVMCI", "JIT Compilation",
                                           ".NET Tiered"};
    for (size_t index = 0; index < COUNT_OF(prefixes); index++) {
        if (text_starts_with(text_of(study_thread_name(study, thread)), prefixes[index])) {
            return true;
        }
    }
    return false;
}

// If the compiler has all but stopped by the recording's second half, the first was warm-up.
static void mark_warm_up(struct study *study, size_t first)
{
    const interval_list *recorded = &study->timeline->recorded;
    int64_t middle =
        recorded->items[0].start + (ARRAY_LAST(*recorded).end - recorded->items[0].start) / 2;
    int64_t halves[2] = {0, 0};
    for (size_t index = first; index < study->chores.count; index++) {
        const struct chore *chore = &study->chores.items[index];
        halves[chore->time >= middle] += study->shapes.items[chore->first_step].length;
    }
    if (halves[0] < 5 * halves[1] || 100 * halves[0] < study->activity->cpu) {
        return;
    }
    study->warm_up_cpu += halves[0];
    for (size_t index = first; index < study->chores.count; index++) {
        study->chores.items[index].warm_up = study->chores.items[index].time < middle;
    }
}

void chores_find(struct study *study)
{
    piece_list *by_thread = NEW(piece_list, study->activity->track_count);
    if (study->activity->scheduler) {
        gather_from_events(study, by_thread);
    } else {
        gather_from_samples(study, by_thread);
    }
    piece_list between_requests = {0};
    for (size_t thread = 0; thread < study->activity->track_count; thread++) {
        if (study->roles[thread] == ROLE_SERVING) {
            ARRAY_APPEND(between_requests, by_thread[thread].items, by_thread[thread].count);
        } else if (by_thread[thread].count > 0) {
            size_t first = study->chores.count;
            uint32_t lane = study_collector_lane(study, thread);
            add_chores(study, &by_thread[thread], lane != LANE_FREE ? lane : study->lane_count++);
            if (is_compiler(study, thread)) {
                mark_warm_up(study, first);
            }
        }
        ARRAY_FREE(by_thread[thread]);
    }
    ARRAY_SORT(between_requests, compare_pieces);
    add_chores(study, &between_requests, study->dedicated ? LANE_FREE : LANE_SERVING);
    add_pauses(study);
    ARRAY_SORT_BY_TIME(study->chores);
    ARRAY_FREE(between_requests);
    free(by_thread);
}
