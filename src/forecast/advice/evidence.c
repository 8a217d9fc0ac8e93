#include "forecast/advice/evidence.h"

#include "forecast/restart.h"

static void describe_measured(struct forecast *forecast, const struct study *study)
{
    struct evidence *evidence = &forecast->evidence;
    const struct recorded *recorded = &forecast->recorded;
    if (evidence->scheduler) {
        notes_add(&evidence->measured, "When each thread ran, from scheduler events over %.1f s.",
                  recorded->seconds);
    } else {
        notes_add(&evidence->measured, "CPU time, from a sample every %.3g ms over %.1f s.",
                  (double)study->activity->sample_period / MILLISECOND, recorded->seconds);
    }
    if (evidence->latency != LATENCY_NONE) {
        notes_add(&evidence->measured, "The latency of %zu requests, %s.", recorded->requests,
                  evidence->latency == LATENCY_CALLER ? "as their callers saw it"
                                                      : "inside their handlers only");
    }
    if (evidence->attribution == ATTRIBUTION_THREAD && evidence->scheduler) {
        notes_add(&evidence->measured, "Each request's CPU time and waits, on its own thread.");
    } else if (evidence->attribution == ATTRIBUTION_TIME) {
        notes_add(&evidence->inferred,
                  "Each request's CPU time, from which requests were open when the service ran.");
    } else if (evidence->attribution != ATTRIBUTION_NONE) {
        notes_add(&evidence->inferred,
                  "Each request's CPU time, from its endpoint's samples and its own length.");
    }
}

static void describe_serving(note_list *notes, const struct model *model)
{
    const struct study *study = model->study;
    const struct discipline *discipline = &model->discipline;
    if (study->pool > 0 && !discipline->loops) {
        notes_add(notes, "A pool of %d thread(s) serves one request each; further requests queue.",
                  study->pool);
    } else if (study->dedicated && !discipline->loops) {
        notes_add(notes, "Each request has a thread or a process to itself.");
    }
    if (discipline->loops) {
        notes_add(notes, "%d threads each have a queue of their own.",
                  study->role_counts[ROLE_SERVING]);
    } else if (discipline->places > 0 && discipline->turn > 0) {
        notes_add(notes, "%d handler(s) run at a time, and give way after %.0f ms.",
                  discipline->places, (double)discipline->turn / MILLISECOND);
    } else if (discipline->places > 0) {
        notes_add(notes, "%d handler(s) run at a time, in order, each until it waits.",
                  discipline->places);
    } else if (!study->dedicated) {
        notes_add(notes, "Handlers share the CPUs equally.");
    }
    if (discipline->locking != LOCKING_NONE) {
        notes_add(notes, "Part of the handlers' work is done under one lock.");
    }
}

static void describe_inferred(note_list *notes, const struct model *model)
{
    const struct study *study = model->study;
    if (study->visits.count == 0) {
        return;
    }
    describe_serving(notes, model);
    if (study->role_counts[ROLE_FRONT] > 0) {
        notes_add(notes, "A front thread takes each request first, and hands it on.");
    }
    if (study->role_counts[ROLE_HELPER] > 0) {
        notes_add(notes, "Handlers hand work to %d other thread(s), and wait for it.",
                  study->role_counts[ROLE_HELPER]);
    }
    if (study->pauses.count > 0) {
        notes_add(notes,
                  "All handlers stood still in %zu pauses, %.0f ms in all, as for a collector.",
                  study->pauses.count, (double)intervals_length(&study->pauses) / MILLISECOND);
    }
    if (study_is_sparse(study)) {
        notes_add(notes,
                  "About %.0f%% of requests have spans. The rest are filled in from the CPU time.",
                  100 * study->sampled_share);
    }
    if (study->queued > 0) {
        notes_add(notes, "How long %zu requests had queued before their spans began.",
                  study->queued);
    }
    if (study->quota > 0) {
        notes_add(notes, "When the recorded quota's periods began; its throttles are taken out.");
    }
}

static void describe_assumed(struct forecast *forecast, const struct instance_set *instances)
{
    note_list *notes = &forecast->evidence.assumptions;
    const struct forecast_options *options = &forecast->options;
    double traffic = instances_traffic(instances, options);
    if (options->range != NULL && !options->range->is_whole) {
        notes_add(notes,
                  "Goals are held in the busiest windows, and calmer times are no slower than "
                  "those. An endpoint that is called only at other times is not forecast.");
    }
    if (traffic == 1) {
        notes_add(notes, "The recorded traffic is the busiest that matters.");
    } else {
        notes_add(
            notes,
            "Each replica gets %.3g times the recorded requests, with the same bursts and mix.",
            traffic);
    }
    if (options->callers > 0) {
        notes_add(notes, "%d callers for each replica wait for an answer before they ask again.",
                  options->callers);
    } else {
        notes_add(notes, "Callers don't slow down, give up or retry when the service is slow.");
    }
    if (options->restart) {
        restart_describe(forecast, notes);
    } else {
        notes_add(notes, "The service is resized in place, and keeps its thread counts.");
    }
    notes_add(notes, "Work costs the same CPU time at every size, within about 5%%, and waits for "
                     "other services keep their length.");
    if (options->limit_kind == LIMIT_QUOTA) {
        notes_add(notes,
                  "The quota has a 100 ms period and no burst, on a host with %d CPUs to spare and "
                  "a 250 Hz tick.",
                  forecast->recorded.cpus);
    } else {
        notes_add(notes, "The cpuset's CPUs are the service's alone.");
    }
}

void evidence_describe(struct forecast *forecast, const struct instance_set *instances)
{
    struct evidence *evidence = &forecast->evidence;
    const struct instance *busiest = instances_busiest(instances);
    evidence->scheduler = true;
    evidence->latency = instances->requests.latency;
    double tied = 0;
    double cpu = 0;
    for (size_t index = 0; index < instances->count; index++) {
        const struct study *study = &instances->items[index].study;
        evidence->scheduler &= study->activity->scheduler;
        cpu += (double)study->activity->cpu * (1 - study->stolen_share);
        ARRAY_EACH (visit, study->visits) {
            tied += (double)(visit->cpu + visit->helper_cpu + study->front_cpu);
        }
        // The weakest among the instances is the one to report.
        enum attribution own = study->labelled ? ATTRIBUTION_SPAN
                               : study->exact  ? ATTRIBUTION_THREAD
                                               : ATTRIBUTION_TIME;
        if (study->visits.count > 0) {
            evidence->attribution = MAXIMUM(evidence->attribution, own);
        }
    }
    evidence->coverage = MINIMUM(tied / cpu, 1);
    describe_measured(forecast, &busiest->study);
    if (busiest->model.study != NULL) {
        describe_inferred(&evidence->inferred, &busiest->model);
    }
    describe_assumed(forecast, instances);
}

void evidence_free(struct evidence *evidence)
{
    notes_free(&evidence->measured);
    notes_free(&evidence->inferred);
    notes_free(&evidence->assumptions);
}
