#include "query/info.h"

#include <string.h>

#include "profile/sink.h"

static void sum_add(int64_t *sum, uint64_t value)
{
    *sum += (int64_t)MINIMUM(value, (uint64_t)(INT64_MAX - *sum));
}

static int compare_processes(const void *left, const void *right)
{
    const struct info_process *a = left;
    const struct info_process *b = right;
    return a->cpu_time != b->cpu_time ? ORDER(b->cpu_time, a->cpu_time) : ORDER(a->pid, b->pid);
}

static void find_processes(struct info_instance *instance, const struct dictionary *dictionary)
{
    const struct timeline *timeline = instance->timeline;
    struct intern_table pids = {0};
    struct info_process *processes = NEW(struct info_process, timeline->threads.count);
    uint32_t *owners = NEW(uint32_t, timeline->threads.count);
    for (size_t index = 0; index < timeline->threads.count; index++) {
        const struct thread *thread = &timeline->threads.items[index];
        owners[index] = intern_add(&pids, &thread->pid, sizeof thread->pid);
        struct info_process *process = &processes[owners[index]];
        if (process->threads++ == 0 || thread->tid == thread->pid) {
            process->pid = thread->pid;
            process->name = dictionary_string(dictionary, thread->name);
        }
    }
    ARRAY_EACH (sample, timeline->samples) {
        struct info_process *process = &processes[owners[sample->thread]];
        process->samples++;
        sum_add(&process->cpu_time, sample->period);
        sum_add(&instance->cpu_time, sample->period);
    }
    instance->processes.items = processes;
    instance->processes.count = pids.entries.count;
    instance->processes.capacity = timeline->threads.count;
    ARRAY_SORT(instance->processes, compare_processes);
    free(owners);
    intern_free(&pids);
}

static int compare_modules(const void *left, const void *right)
{
    const struct info_module *a = left;
    const struct info_module *b = right;
    return a->unknown_frames != b->unknown_frames ? ORDER(b->unknown_frames, a->unknown_frames)
                                                  : strcmp(a->name, b->name);
}

static void find_unknown_frames(struct info_instance *instance, const struct dictionary *dictionary)
{
    size_t *uses = NEW(size_t, dictionary->stacks.entries.count);
    ARRAY_EACH (sample, instance->timeline->samples) {
        uses[sample->stack]++;
    }
    uint32_t unknown =
        intern_find(&dictionary->strings, UNKNOWN_FUNCTION, strlen(UNKNOWN_FUNCTION));
    size_t *by_module = NEW(size_t, dictionary->strings.entries.count);
    for (uint32_t stack = 0; stack < dictionary->stacks.entries.count; stack++) {
        size_t depth = 0;
        const uint32_t *frames = dictionary_stack(dictionary, stack, &depth);
        instance->frames += depth * uses[stack];
        for (size_t level = 0; uses[stack] > 0 && level < depth; level++) {
            const struct frame *frame = dictionary_frame(dictionary, frames[level]);
            if (frame->function == 0 || frame->function == unknown) {
                instance->unknown_frames += uses[stack];
                by_module[frame->module] += uses[stack];
            }
        }
    }
    for (uint32_t id = 0; id < dictionary->strings.entries.count; id++) {
        if (by_module[id] > 0) {
            ARRAY_PUSH(instance->modules,
                       (struct info_module){dictionary_string(dictionary, id), by_module[id]});
        }
    }
    ARRAY_SORT(instance->modules, compare_modules);
    free(by_module);
    free(uses);
}

static bool counter_fell(int64_t before, int64_t after)
{
    return after >= 0 && after < before;
}

// When one counter falls, the cgroup is new, and all of them have counted from 0.
static void counter_add(int64_t *sum, int64_t before, int64_t after, bool was_reset)
{
    if (before >= 0 && after >= 0) {
        sum_add(sum, was_reset ? after : after - before);
    }
}

static struct info_cgroup find_cgroup(const struct timeline *timeline)
{
    struct info_cgroup cgroup = {0};
    bool knows_usage = false;
    ARRAY_EACH (now, timeline->readings) {
        cgroup.quota = now->quota;
        cgroup.period = now->period;
        cgroup.cpus = now->cpus;
        knows_usage |= now->usage >= 0;
        if (now == timeline->readings.items) {
            continue;
        }
        const struct cpu_reading *before = now - 1;
        cgroup.limit_changed |= now->quota != before->quota || now->cpus != before->cpus ||
                                (now->quota > 0 && now->period != before->period);
        bool reset = counter_fell(before->usage, now->usage) ||
                     counter_fell(before->periods, now->periods) ||
                     counter_fell(before->throttled_periods, now->throttled_periods) ||
                     counter_fell(before->throttled_time, now->throttled_time);
        cgroup.resets += reset;
        counter_add(&cgroup.usage, before->usage, now->usage, reset);
        counter_add(&cgroup.periods, before->periods, now->periods, reset);
        counter_add(&cgroup.throttled_periods, before->throttled_periods, now->throttled_periods,
                    reset);
        counter_add(&cgroup.throttled_time, before->throttled_time, now->throttled_time, reset);
    }
    cgroup.usage = knows_usage ? cgroup.usage : -1;
    return cgroup;
}

static struct info_instance find_instance(const struct timeline *timeline,
                                          const struct dictionary *dictionary)
{
    struct info_instance instance = {
        .timeline = timeline,
        .source = dictionary_string(dictionary, timeline->source),
        .host = dictionary_string(dictionary, timeline->host),
        .cgroup = find_cgroup(timeline),
    };
    ARRAY_EACH (stretch, timeline->recorded) {
        instance.extent = (struct interval){timeline->recorded.items[0].start, stretch->end};
        sum_add(&instance.watched, stretch->end - stretch->start);
    }
    ARRAY_EACH (event, timeline->events) {
        instance.events[event->kind]++;
    }
    ARRAY_EACH (loss, timeline->losses) {
        sum_add(&instance.lost, loss->count);
    }
    find_processes(&instance, dictionary);
    find_unknown_frames(&instance, dictionary);
    return instance;
}

static int compare_services(const void *left, const void *right)
{
    const struct info_service *a = left;
    const struct info_service *b = right;
    return a->spans != b->spans ? ORDER(b->spans, a->spans) : strcmp(a->name, b->name);
}

static void find_services(struct info *info, const struct profile *profile)
{
    struct info_service *by_name =
        NEW(struct info_service, profile->dictionary.strings.entries.count);
    info->spans = profile->spans.spans.count;
    info->span_extent = (struct interval){info->spans > 0 ? INT64_MAX : 0, 0};
    ARRAY_EACH (span, profile->spans.spans) {
        struct info_service *service =
            &by_name[profile->spans.resources.items[span->resource].service];
        service->spans++;
        service->requests += span_is_request(span);
        info->span_extent.start = MINIMUM(info->span_extent.start, span->start);
        info->span_extent.end = MAXIMUM(info->span_extent.end, span->end);
    }
    for (uint32_t id = 0; id < profile->dictionary.strings.entries.count; id++) {
        if (by_name[id].spans > 0) {
            by_name[id].name = dictionary_string(&profile->dictionary, id);
            ARRAY_PUSH(info->services, by_name[id]);
        }
    }
    ARRAY_SORT(info->services, compare_services);
    free(by_name);
}

struct info info_find(const struct profile *profile)
{
    struct info info = {.profile = profile, .warnings = &profile->warnings};
    ARRAY_EACH (timeline, profile->timelines) {
        ARRAY_PUSH(info.instances, find_instance(timeline, &profile->dictionary));
    }
    find_services(&info, profile);
    return info;
}

void info_free(struct info *info)
{
    ARRAY_EACH (instance, info->instances) {
        ARRAY_FREE(instance->processes);
        ARRAY_FREE(instance->modules);
    }
    ARRAY_FREE(info->instances);
    ARRAY_FREE(info->services);
}
