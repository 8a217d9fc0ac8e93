#include "forecast/recorded/usage.h"

#include "base/numbers.h"

#define MOST_POINTS 6000
#define MOST_STACKS 12
#define BURST_STEP (100 * MILLISECOND)

struct stack_count {
    const uint32_t *functions; // string ids, leaf first
    size_t depth;
    size_t order; // of first appearance in time
    size_t in_bursts;
    size_t in_calm;
};

// Recorded stretches follow each other without their gaps. A last step under half as long as the
// others joins the one before it.
static number_list list_usage(const struct instance *instance, int64_t step)
{
    number_list usage = {0};
    ARRAY_EACH (stretch, instance->timeline->recorded) {
        for (int64_t start = stretch->start, end = 0; start < stretch->end; start = end) {
            end = stretch->end - start < step + step / 2 ? stretch->end : start + step;
            double cores =
                (double)curve_area(&instance->activity->active, start, end) / (double)(end - start);
            ARRAY_PUSH(usage, MINIMUM(cores, instance->activity->cpus));
        }
    }
    return usage;
}

double usage_percentile(const struct instance_set *instances, int64_t step, double share)
{
    double highest = 0;
    for (size_t index = 0; index < instances->count; index++) {
        number_list usage = list_usage(&instances->items[index], step);
        double cores = numbers_percentile(usage.items, usage.count, share);
        highest = MAXIMUM(highest, cores);
        ARRAY_FREE(usage);
    }
    return highest;
}

static struct usage_series draw_series(const struct instance *instance, int64_t step)
{
    number_list usage = list_usage(instance, step);
    // The last value may stand for more than a step.
    while (usage.count > 0 && (int64_t)usage.count * step < instance->activity->length) {
        ARRAY_PUSH(usage, ARRAY_LAST(usage));
    }
    size_t together = usage.count / (MOST_POINTS + 1) + 1;
    struct usage_series series = {
        .resolution_seconds = (double)step / SECOND,
        .step_seconds = (double)step / SECOND * (double)together,
    };
    for (size_t index = 0; index < usage.count; index++) {
        float cores = (float)usage.items[index];
        if (index % together == 0) {
            ARRAY_PUSH(series.cores, cores);
        }
        ARRAY_LAST(series.cores) = MAXIMUM(ARRAY_LAST(series.cores), cores);
        series.peak = MAXIMUM(series.peak, usage.items[index]);
    }
    ARRAY_FREE(usage);
    return series;
}

static int compare_counts(const void *left, const void *right)
{
    const struct stack_count *a = left;
    const struct stack_count *b = right;
    return a->in_bursts != b->in_bursts ? ORDER(b->in_bursts, a->in_bursts)
                                        : ORDER(a->order, b->order);
}

// Stacks that differ only in their lines are one.
static uint32_t intern_functions(struct intern_table *paths, const struct dictionary *dictionary,
                                 uint32_t stack)
{
    size_t depth = 0;
    const uint32_t *frames = dictionary_stack(dictionary, stack, &depth);
    uint32_t *functions = NEW(uint32_t, depth);
    for (size_t frame = 0; frame < depth; frame++) {
        functions[frame] = dictionary_frame(dictionary, frames[frame])->function;
    }
    uint32_t path = intern_add(paths, functions, depth * sizeof *functions);
    free(functions);
    return path;
}

static void list_burst_stacks(struct recorded *recorded, const struct dictionary *dictionary,
                              const struct stack_count *counts, size_t count,
                              struct stack_count all)
{
    for (size_t index = 0; index < count && recorded->burst_stacks.count < MOST_STACKS; index++) {
        const struct stack_count *own = &counts[index];
        if (own->in_bursts == 0 || own->depth == 0) {
            continue;
        }
        struct burst_stack stack = {
            .burst_share = (double)own->in_bursts / (double)MAXIMUM(all.in_bursts, 1),
            .calm_share = (double)own->in_calm / (double)MAXIMUM(all.in_calm, 1),
        };
        for (size_t frame = 0; frame < own->depth; frame++) {
            ARRAY_PUSH(stack.functions, dictionary_string(dictionary, own->functions[frame]));
        }
        ARRAY_PUSH(recorded->burst_stacks, stack);
    }
}

static void find_burst_stacks(struct recorded *recorded, const struct instance_set *instances)
{
    const struct dictionary *dictionary = &instances->profile->dictionary;
    struct intern_table paths = {0};
    struct stack_count *counts = NEW(struct stack_count, dictionary->stacks.entries.count);
    struct stack_count all = {0};
    for (size_t index = 0; index < instances->count; index++) {
        ARRAY_EACH (sample, instances->items[index].timeline->samples) {
            int64_t cpu = curve_area(&instances->activities[index].active,
                                     sample->time - BURST_STEP / 2, sample->time + BURST_STEP / 2);
            bool burst = (double)cpu > recorded->burst_cores * BURST_STEP;
            struct stack_count *own = &counts[intern_functions(&paths, dictionary, sample->stack)];
            own->in_bursts += burst;
            own->in_calm += !burst;
            all.in_bursts += burst;
            all.in_calm += !burst;
        }
    }
    for (uint32_t path = 0; path < paths.entries.count; path++) {
        counts[path].functions = intern_bytes(&paths, path, &counts[path].depth);
        counts[path].depth /= sizeof(uint32_t);
        counts[path].order = path;
    }
    qsort(counts, paths.entries.count, sizeof *counts, compare_counts);
    list_burst_stacks(recorded, dictionary, counts, paths.entries.count, all);
    free(counts);
    intern_free(&paths);
}

// In the finest steps, as list_usage() cuts them.
static void place_stretches(struct recorded *recorded, const struct instance_set *instances,
                            int64_t step)
{
    const struct instance *busiest = instances_busiest(instances);
    const struct profile *profile = instances->profile;
    recorded->charted_instance = (size_t)(busiest - instances->items);
    if (profile->timeline_groups.count > 0) {
        recorded->charted_window = profile->timeline_groups.items[recorded->charted_instance];
    }
    int64_t offset = 0;
    ARRAY_EACH (stretch, busiest->timeline->recorded) {
        ARRAY_PUSH(recorded->charted, (struct charted_stretch){*stretch, (double)offset / SECOND});
        int64_t length = stretch->end - stretch->start;
        offset += MAXIMUM((length + step / 2) / step, length > 0) * step;
    }
}

void usage_measure(struct recorded *recorded, const struct instance_set *instances)
{
    const int64_t steps[COUNT_OF(recorded->usage)] = {10 * MILLISECOND, 10 * SECOND, 60 * SECOND};
    for (size_t index = 0; index < COUNT_OF(steps); index++) {
        recorded->usage[index] = draw_series(instances_busiest(instances), steps[index]);
    }
    place_stretches(recorded, instances, steps[0]);
    // Just below, so that a service that is flat out for a tenth of the time still has bursts.
    recorded->burst_cores = 0.99 * usage_percentile(instances, BURST_STEP, 0.9);
    find_burst_stacks(recorded, instances);
}
