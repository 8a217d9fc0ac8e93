#include "agent/service.h"

#include "formats/corecast/batch.h"
#include "record/target.h"

#define PACKING_LEVEL 1
#define IDLE_PIECES_AS_ONE 6

// Goes with a draft to the namer's thread, by when its service may be gone.
struct address {
    struct sender *sender; // NULL for a piece that isn't wanted after all
    log_writer *log;
    label_set labels;
};

bool service_take_piece(void *context, const struct profile *piece, struct error *error)
{
    struct address *address = context;
    struct batch batch = {.dictionary = &piece->dictionary, .level = PACKING_LEVEL};
    if (!batch_add_piece(&batch, piece, error) || !batch_end(&batch, error)) {
        log_line(address->log, "warning: a piece of %s is dropped: %s.",
                 labels_get(&address->labels, LABEL_SERVICE), error->cause);
    } else if (address->sender != NULL) {
        sender_add(address->sender, &address->labels,
                   (struct text){(const char *)batch.bytes.items, batch.bytes.count});
    }
    ARRAY_FREE(batch.bytes);
    labels_free(&address->labels);
    free(address);
    return true;
}

static void draft_send(const struct service *service, const struct outlet *outlet,
                       const struct subject *subject, struct draft *draft)
{
    struct address *address = NEW(struct address, 1);
    address->sender = service->description.is_wanted ? outlet->sender : NULL;
    address->log = outlet->log;
    address->labels = labels_copy(&service->description.labels);
    draft->context = address;
    watch_send(outlet->watch, subject, draft);
}

bool service_read(struct service *service, int64_t time)
{
    struct cpu_reading reading;
    if (!target_read_cgroup(&service->description.cgroup, &reading)) {
        return false;
    }
    reading.time = time;
    ARRAY_PUSH(service->readings, reading);
    return true;
}

// The cgroup's own count is finer than a few samples.
static void readings_compare(const struct cpu_reading *later, double *load, double *throttling)
{
    const struct cpu_reading *earlier = later - 1;
    if (earlier->usage >= 0 && later->usage >= earlier->usage && later->time > earlier->time) {
        *load = (double)(later->usage - earlier->usage) / (double)(later->time - earlier->time);
    }
    int64_t throttled = later->throttled_periods - earlier->throttled_periods;
    if (later->periods > earlier->periods && throttled > 0) {
        *throttling = (double)throttled / (double)(later->periods - earlier->periods);
    }
}

void service_observe(struct service *service, const struct watch *watch)
{
    const struct subject *subject = service->subject;
    int64_t elapsed = MAXIMUM(watch->now - service->observed, 1);
    uint64_t samples = subject->summary.samples - service->samples_observed;
    double load = (double)samples * (double)watch->plan.period / (double)elapsed;
    double throttling = 0;
    bool has_run = subject->last_record >= service->observed;
    if (has_run && service_read(service, watch->now + watch->clocks.epoch_offset) &&
        service->readings.count > 1) {
        readings_compare(&ARRAY_LAST(service->readings), &load, &throttling);
    }
    claim_observe(&service->claim, elapsed, load, throttling, watch->plan.switches);
    service->observed = watch->now;
    service->samples_observed = subject->summary.samples;
}

// The reading at the end of one piece starts the next, so that each has its counters' whole growth.
static void readings_move(struct service *service, struct timeline *timeline)
{
    struct interval stretch = timeline->recorded.items[0];
    while (service->readings.count > 0 && ARRAY_LAST(service->readings).time >= stretch.end - 1) {
        service->readings.count--;
    }
    bool is_read = service_read(service, stretch.end - 1);
    ARRAY_EACH (reading, service->readings) {
        if (reading->time >= stretch.start) {
            ARRAY_PUSH(timeline->readings, *reading);
        }
    }
    if (is_read) {
        service->readings.items[0] = ARRAY_LAST(service->readings);
        service->readings.items[0].time = stretch.end;
    }
    service->readings.count = is_read;
}

// A cgroup doesn't know of an affinity that taskset or CPUAffinity= has set.
static int cpus_count(const struct service *service)
{
    id_list pids = id_map_list(&service->subject->tracker.table.processes);
    int count = process_count_cpus(&pids);
    ARRAY_FREE(pids);
    return count;
}

void service_flush(struct service *service, const struct outlet *outlet)
{
    if (service->idle.timeline.recorded.count > 0) {
        draft_send(service, outlet, NULL, &service->idle);
    }
}

// Idle time counts in a mean, but isn't worth an upload for each piece.
static void idle_gather(struct service *service, const struct outlet *outlet, struct draft *draft)
{
    struct timeline *idle = &service->idle.timeline;
    struct interval stretch = draft->timeline.recorded.items[0];
    if (idle->recorded.count > 0 && idle->recorded.items[0].end == stretch.start) {
        idle->recorded.items[0].end = stretch.end;
        if (draft->timeline.readings.count > 0) {
            ARRAY_PUSH(idle->readings, ARRAY_LAST(draft->timeline.readings));
        }
        namer_draft_free(draft);
    } else {
        service_flush(service, outlet);
        service->idle = *draft;
    }
    if (stretch.end - idle->recorded.items[0].start >= IDLE_PIECES_AS_ONE * outlet->piece) {
        service_flush(service, outlet);
    }
}

void service_take_draft(struct service *service, const struct outlet *outlet, struct draft *draft)
{
    struct timeline *timeline = &draft->timeline;
    readings_move(service, timeline);
    timeline->cpus = cpus_count(service);
    uint64_t samples = service->subject->summary.samples;
    if (samples == service->samples_sent && timeline->events.count + timeline->losses.count == 0) {
        idle_gather(service, outlet, draft);
        return;
    }
    service->samples_sent = samples;
    service_flush(service, outlet);
    ARRAY_EACH (warning, outlet->watch->summary.warnings) {
        notes_add(&draft->warnings, "%s", *warning);
    }
    draft_send(service, outlet, service->subject, draft);
}

void service_free(struct service *service)
{
    placement_free(&service->placement);
    description_free(&service->description);
    ARRAY_FREE(service->readings);
    namer_draft_free(&service->idle);
    free(service);
}
