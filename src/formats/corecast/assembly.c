#include "formats/corecast/assembly.h"

#include "base/sort.h"

static uint32_t add_instance(struct assembly *assembly, const struct instance_row *instance)
{
    // Times on the epoch and times off it can't be one timeline, whatever the file says.
    uint32_t key[] = {instance->number, instance->wall_clock};
    uint32_t index = intern_add(&assembly->numbers, key, sizeof key);
    if (index == assembly->timelines.count) {
        ARRAY_PUSH(assembly->timelines, (struct timeline){.wall_clock = instance->wall_clock,
                                                          .clock_offset = instance->clock_offset,
                                                          .sampled_by_cpu = true});
    }
    struct timeline *timeline = &assembly->timelines.items[index];
    timeline->host = timeline->host != 0 ? timeline->host : instance->host;
    timeline->cpus = MAXIMUM(timeline->cpus, instance->cpus);
    timeline->saw_launch |= instance->saw_launch;
    timeline->sampled_by_cpu &= instance->sampled_by_cpu;
    return index;
}

// Later segments know better, where they know at all.
static void thread_update(struct thread *known, const struct thread *later)
{
    known->pid = later->pid != 0 ? later->pid : known->pid;
    known->tid = later->tid != 0 ? later->tid : known->tid;
    known->namespace_tid = later->namespace_tid != 0 ? later->namespace_tid : known->namespace_tid;
    known->name = later->name != 0 ? later->name : known->name;
}

static uint32_t add_thread(struct assembly *assembly, uint32_t instance,
                           const struct thread_row *row)
{
    struct timeline *timeline = &assembly->timelines.items[instance];
    uint32_t key[] = {instance, row->thread.serial, row->piece, row->place};
    uint32_t id = intern_add(&assembly->threads, key, sizeof key);
    if (id == assembly->places.count) {
        ARRAY_PUSH(assembly->places, (uint32_t)timeline->threads.count);
        ARRAY_PUSH(timeline->threads, row->thread);
    }
    thread_update(&timeline->threads.items[assembly->places.items[id]], &row->thread);
    return assembly->places.items[id];
}

static void add_timeline(struct assembly *assembly, const struct rows *tables)
{
    uint32_t instance = add_instance(assembly, tables[TABLE_INSTANCE].items);
    struct timeline *timeline = &assembly->timelines.items[instance];
    const struct thread_row *threads = tables[TABLE_THREADS].items;
    uint32_t *places = NEW(uint32_t, tables[TABLE_THREADS].count);
    for (size_t row = 0; row < tables[TABLE_THREADS].count; row++) {
        places[row] = add_thread(assembly, instance, &threads[row]);
    }
    const struct sample *samples = tables[TABLE_SAMPLES].items;
    for (size_t row = 0; row < tables[TABLE_SAMPLES].count; row++) {
        ARRAY_PUSH(timeline->samples, samples[row]);
        ARRAY_LAST(timeline->samples).thread = places[samples[row].thread];
    }
    const struct scheduler_event *events = tables[TABLE_EVENTS].items;
    for (size_t row = 0; row < tables[TABLE_EVENTS].count; row++) {
        const struct scheduler_event *event = &events[row];
        uint32_t other = event->other == NO_ID ? NO_ID : places[event->other];
        ARRAY_PUSH(timeline->events, (struct scheduler_event){event->time, places[event->thread],
                                                              other, event->kind});
    }
    ARRAY_APPEND(timeline->recorded, tables[TABLE_STRETCHES].items, tables[TABLE_STRETCHES].count);
    ARRAY_APPEND(timeline->losses, tables[TABLE_LOSSES].items, tables[TABLE_LOSSES].count);
    ARRAY_APPEND(timeline->readings, tables[TABLE_READINGS].items, tables[TABLE_READINGS].count);
    free(places);
}

static void add_spans(struct assembly *assembly, const struct rows *tables, struct span_set *spans)
{
    const struct span_resource *resources = tables[TABLE_RESOURCES].items;
    uint32_t *places = NEW(uint32_t, tables[TABLE_RESOURCES].count);
    for (size_t row = 0; row < tables[TABLE_RESOURCES].count; row++) {
        places[row] = span_set_add_resource(spans, &assembly->resources, &resources[row]);
    }
    const struct span *added = tables[TABLE_SPANS].items;
    for (size_t row = 0; row < tables[TABLE_SPANS].count; row++) {
        ARRAY_PUSH(spans->spans, added[row]);
        ARRAY_LAST(spans->spans).resource = places[added[row].resource];
    }
    free(places);
}

void assembly_add(struct assembly *assembly, const struct segment *segment, struct span_set *spans)
{
    if (segment->tables[TABLE_INSTANCE].count > 0) {
        add_timeline(assembly, segment->tables);
    }
    if (segment->tables[TABLE_RESOURCES].count > 0) {
        add_spans(assembly, segment->tables, spans);
    }
}

static void join_stretches(interval_list *stretches)
{
    ARRAY_SORT_BY_TIME(*stretches);
    size_t kept = 0;
    ARRAY_EACH (stretch, *stretches) {
        if (kept > 0 && stretch->start <= stretches->items[kept - 1].end) {
            stretches->items[kept - 1].end = MAXIMUM(stretches->items[kept - 1].end, stretch->end);
        } else {
            stretches->items[kept++] = *stretch;
        }
    }
    stretches->count = kept;
}

void assembly_sort(struct assembly *assembly)
{
    ARRAY_EACH (timeline, assembly->timelines) {
        ARRAY_SORT_BY_TIME(timeline->samples);
        ARRAY_SORT_BY_TIME(timeline->events);
        ARRAY_SORT_BY_TIME(timeline->losses);
        ARRAY_SORT_BY_TIME(timeline->readings);
    }
}

void assembly_finish(struct assembly *assembly)
{
    assembly_sort(assembly);
    ARRAY_EACH (timeline, assembly->timelines) {
        join_stretches(&timeline->recorded);
    }
}

void assembly_forget_timelines(struct assembly *assembly)
{
    ARRAY_EACH (timeline, assembly->timelines) {
        timeline_free(timeline);
    }
    ARRAY_FREE(assembly->timelines);
    ARRAY_FREE(assembly->places);
    intern_free(&assembly->numbers);
    intern_free(&assembly->threads);
}

void assembly_free(struct assembly *assembly)
{
    assembly_forget_timelines(assembly);
    intern_free(&assembly->resources);
}
