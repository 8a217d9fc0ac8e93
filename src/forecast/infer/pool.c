// Whether dedicated threads are a fixed pool matters most under a tight limit: once all are taken,
// even the lightest request waits for the heaviest. The recording may never have got that far.
#include "base/text.h"
#include "forecast/infer/stages.h"

#define TIMES_FULL 5
#define FEW_SAMPLES 2 // added to a count, so that one or two samples prove little

// Workers are told apart by the spans' ids where no kernel thread is known.
static size_t count_workers(const struct study *study, size_t *least_used)
{
    struct intern_table workers = {0};
    size_t *uses = NEW(size_t, study->visits.count);
    ARRAY_EACH (visit, study->visits) {
        bool by_thread = study->activity->scheduler;
        int64_t key[] = {by_thread ? visit->thread : visit->request.thread_id,
                         by_thread ? 0 : visit->request.resource};
        if (!by_thread || visit->thread != NO_ID) {
            uses[intern_add(&workers, key, sizeof key)]++;
        }
    }
    size_t count = workers.entries.count;
    *least_used = SIZE_MAX;
    for (size_t worker = 0; worker < count; worker++) {
        *least_used = MINIMUM(*least_used, uses[worker]);
    }
    free(uses);
    intern_free(&workers);
    return count;
}

static size_t count_times_full(const struct study *study, size_t workers)
{
    interval_list spans = study_spans(study);
    struct curve open = curve_from_intervals(&spans);
    interval_list full = curve_stretches(&open, (int)workers, 0);
    size_t times = full.count;
    ARRAY_FREE(spans);
    ARRAY_FREE(full);
    curve_free(&open);
    return times;
}

// A pool that takes the last idle worker first leaves some unused. They have the others' name.
static int count_namesakes(const struct study *study)
{
    uint32_t name = NO_ID;
    int count = 0;
    for (size_t thread = 0; thread < study->activity->track_count; thread++) {
        name = study->roles[thread] == ROLE_SERVING ? study->timeline->threads.items[thread].name
                                                    : name;
    }
    for (size_t thread = 0; thread < study->activity->track_count; thread++) {
        count += study->roles[thread] == ROLE_SERVING ||
                 (study->roles[thread] == ROLE_BACKGROUND &&
                  study->timeline->threads.items[thread].name == name);
    }
    return count;
}

// Recording a process makes its forks dearer, since the kernel copies the events for each new
// thread. Samples show how much of the front thread's time that is.
static double recorder_share(const struct study *study)
{
    double samples = FEW_SAMPLES;
    double in_recorder = 0;
    ARRAY_EACH (sample, study->timeline->samples) {
        if (study->roles[sample->thread] != ROLE_FRONT) {
            continue;
        }
        size_t depth = 0;
        const uint32_t *frames = dictionary_stack(study->dictionary, sample->stack, &depth);
        bool found = false;
        for (size_t frame = 0; frame < depth; frame++) {
            const char *function = dictionary_function(study->dictionary, frames[frame]);
            found |= text_starts_with(text_of(function), "perf_event_");
        }
        samples++;
        in_recorder += found;
    }
    return in_recorder / samples;
}

static void share_front_cpu(struct study *study)
{
    struct interval range = study_span_range(study);
    double cpu = 0;
    for (size_t thread = 0; thread < study->activity->track_count; thread++) {
        if (study->roles[thread] == ROLE_FRONT) {
            cpu += (double)track_cpu(&study->activity->tracks[thread], range.start, range.end);
        }
    }
    cpu *= 1 - recorder_share(study);
    study->front_cpu = (int64_t)(cpu * study->sampled_share / (double)study->visits.count);
}

void pool_find(struct study *study)
{
    if (!study->dedicated) {
        return;
    }
    share_front_cpu(study);
    bool grows = false;
    for (size_t thread = 0; thread < study->activity->track_count; thread++) {
        const struct track *track = &study->activity->tracks[thread];
        grows |= study->roles[thread] == ROLE_SERVING && track->parent != NO_ID &&
                 track->born > study->visits.items[0].request.end;
    }
    size_t least_used = 0;
    size_t workers = count_workers(study, &least_used);
    if (workers == 0) {
        return;
    }
    bool evenly_used = 4 * least_used * workers >= study->visits.count;
    if (count_times_full(study, workers) >= TIMES_FULL || (evenly_used && !grows)) {
        study->pool = (int)workers;
    } else if (!grows && study->activity->scheduler && count_namesakes(study) > (int)workers) {
        study->pool = count_namesakes(study);
    }
}
