// .NET's heaps and GC threads, in the order that GCHeap::Initialize decides them.
#include <math.h>

#include "runtime/rules/dotnet_knobs.h"

#define MOST_HEAPS 1024
#define HEAP_BYTES (16 * MEBIBYTE) // under a hard limit, what each heap needs
#define CONTAINER_SHARE 0.75       // of a container's memory, which becomes the hard limit
#define CONTAINER_LEAST_BYTES (20 * MEBIBYTE)

struct dotnet {
    struct ruling *ruling;
    struct runtime_outcome *outcome;
    struct knob *knobs;
    bool is_framework;
    bool is_windows;
    bool spans_groups;
    struct cpus reach; // the allowed CPUs that it can use
};

// Windows holds a process to one group of CPUs unless the runtime asks for more.
static void reach_find(struct dotnet *dotnet)
{
    const struct runtime_process *process = dotnet->ruling->process;
    const struct knob *groups = &dotnet->knobs[KNOB_CPU_GROUP];
    dotnet->reach = process->allowed;
    if (!dotnet->is_windows || process->machine_cpus <= GROUP_CPUS) {
        verdict_ignore(groups->verdict, "only Windows with over 64 CPUs has groups of them");
        return;
    }
    bool is_default = !dotnet->is_framework && !ruling_before(dotnet->ruling, 7, 0, 0);
    dotnet->spans_groups = groups->verdict != NULL ? groups->value != 0 : is_default;
    notes_add(
        &dotnet->outcome->warnings,
        "Each of Windows's groups is taken to hold 64 CPUs, though it may make them smaller.");
    if (!dotnet->spans_groups) {
        int first = cpus_next(&process->allowed, -1) / GROUP_CPUS * GROUP_CPUS;
        struct cpus group = cpus_range(first, GROUP_CPUS);
        dotnet->reach = cpus_common(&process->allowed, &group);
        notes_add(&dotnet->outcome->reasons, "Without GCCpuGroup it stays in one group of CPUs.");
    } else if (groups->verdict == NULL) {
        notes_add(&dotnet->outcome->reasons,
                  "It uses every group of CPUs, as .NET 7 does from Windows 11 and Server 2022.");
    }
}

static void processors_count(struct dotnet *dotnet)
{
    struct runtime_outcome *outcome = dotnet->outcome;
    int given = (int)dotnet->knobs[KNOB_PROCESSOR_COUNT].value;
    if (given > 0) {
        outcome->processors = given;
        notes_add(&outcome->reasons, "It counts %d CPU%s, as PROCESSOR_COUNT says.", given,
                  plural(given));
        return;
    }
    struct runtime_process reached = *dotnet->ruling->process;
    reached.allowed = dotnet->reach;
    struct ruling ruling = *dotnet->ruling;
    ruling.process = &reached;
    if (dotnet->is_framework || (dotnet->is_windows && ruling_before(&ruling, 6, 0, 0))) {
        ruling_ignore_quota(&ruling, "this version");
    } else {
        ruling_count_processors(&ruling);
    }
}

static void workstation_choose(struct dotnet *dotnet)
{
    static const enum knob_name for_server[] = {KNOB_HEAP_COUNT,    KNOB_MAX_HEAP_COUNT,
                                                KNOB_MASK,          KNOB_RANGES,
                                                KNOB_NO_AFFINITIZE, KNOB_ADAPTATION};
    struct runtime_outcome *outcome = dotnet->outcome;
    outcome->collector = COLLECTOR_WORKSTATION;
    outcome->heaps = 1;
    if (dotnet->knobs[KNOB_SERVER].value != 0) {
        verdict_ignore(dotnet->knobs[KNOB_SERVER].verdict,
                       "with one CPU the runtime uses Workstation GC");
        notes_add(&outcome->reasons, "With one CPU it uses Workstation GC, whatever was asked.");
    } else {
        notes_add(&outcome->reasons, "These settings don't turn Server GC on. ASP.NET does so "
                                     "elsewhere: in runtimeconfig.json, or in its host.");
    }
    notes_add(&outcome->reasons, "The thread that allocates does the collecting.");
    for (size_t index = 0; index < COUNT_OF(for_server); index++) {
        verdict_ignore(dotnet->knobs[for_server[index]].verdict, "it is for Server GC only");
    }
}

// "1-10,70" on Linux, and "0:1-10,1:6" on Windows.
static bool ranges_parse(const struct dotnet *dotnet, struct text text, struct cpus *cpus)
{
    *cpus = (struct cpus){0};
    uint64_t last_group = dotnet->spans_groups ? CPUS_LIMIT / GROUP_CPUS - 1 : 0;
    do {
        uint64_t group = 0;
        text = text_trim_start(text);
        if (dotnet->is_windows &&
            !(text_take_number(&text, last_group, &group) && text_take(&text, ":"))) {
            return false;
        }
        struct text entry = text_first(text, text_find(text, ","));
        struct cpus range;
        if (text_trim_end(entry).size != entry.size || !cpus_parse(entry, &range) ||
            (dotnet->is_windows && cpus_last(&range) >= GROUP_CPUS)) {
            return false;
        }
        CPUS_EACH (cpu, &range) {
            cpus_add(cpus, (int)group * GROUP_CPUS + cpu);
        }
        text = text_after(text, entry.size);
    } while (text_take(&text, ","));
    return true;
}

static bool ranges_read(struct dotnet *dotnet, struct cpus *wanted)
{
    struct ruling *ruling = dotnet->ruling;
    const struct verdict *ranges = dotnet->knobs[KNOB_RANGES].verdict;
    if (!ranges_parse(dotnet, text_of(ranges->setting->value), wanted)) {
        return ruling_refuse(ruling, ranges,
                             dotnet->is_windows
                                 ? "Write each range with its group, as in 0:1-10,0:12. Groups "
                                   "above 0 need GCCpuGroup."
                                 : "Write CPUs and rising ranges, as in 1-10,12.",
                             "has an empty or malformed range, so the runtime won't start");
    }
    // From 10.0.12 the set is only as large as the machine needs, in whole words. A bare "10.0"
    // stands for its latest patch.
    bool is_fixed = ruling_before(ruling, 10, 0, dotnet->outcome->version.patch > 0 ? 12 : 0);
    int room = is_fixed ? MOST_HEAPS : (ruling->process->machine_cpus + 63) / 64 * 64;
    return cpus_last(wanted) < room ||
           ruling_refuse(ruling, ranges, "Name only CPUs that the machine has.",
                         "names CPU %d of %d, so the runtime won't start", cpus_last(wanted),
                         ruling->process->machine_cpus);
}

// Finds the CPUs that GC threads may be pinned to, and the setting that narrowed them, if any.
static bool set_find(struct dotnet *dotnet, bool has_limit, struct cpus *set,
                     struct verdict **source)
{
    const struct knob *mask = &dotnet->knobs[KNOB_MASK];
    struct verdict *ranges = dotnet->knobs[KNOB_RANGES].verdict;
    struct cpus wanted = {0};
    *set = dotnet->reach;
    *source = NULL;
    if (has_limit && ranges != NULL && mask->value != 0 &&
        (!dotnet->is_windows || dotnet->spans_groups)) {
        ruling_warn(dotnet->ruling, ranges,
                    "loses its CPUs to a mask that isn't used either, but under a hard limit it "
                    "still turns pinning on. Remove the mask");
        return true;
    }
    if (!dotnet->is_windows) {
        verdict_ignore(mask->verdict, "Linux never reads the mask. Use GCHeapAffinitizeRanges");
    } else if (mask->verdict != NULL && mask->value == 0) {
        verdict_ignore(mask->verdict, "it has no bit set");
        mask->verdict->empty = ranges == NULL && dotnet->knobs[KNOB_NO_AFFINITIZE].value == 0;
    }
    if (mask->value != 0) {
        verdict_ignore(ranges, "a mask that isn't 0 cancels the ranges. Remove the mask");
        if (dotnet->spans_groups && ranges == NULL && !dotnet->is_framework) {
            return ruling_refuse(dotnet->ruling, mask->verdict, "Use GCHeapAffinitizeRanges.",
                                 "can't span groups of CPUs, so the runtime won't start");
        }
        if (dotnet->spans_groups) {
            verdict_ignore(mask->verdict, "a mask can't span groups of CPUs");
        }
        *source = mask->verdict->ignored ? NULL : mask->verdict;
        wanted.words[cpus_next(set, -1) / GROUP_CPUS] = mask->value;
    } else if (ranges != NULL) {
        *source = ranges;
        if (!ranges_read(dotnet, &wanted)) {
            return false;
        }
    }
    if (*source == NULL || (dotnet->is_framework && dotnet->knobs[KNOB_NO_AFFINITIZE].value != 0)) {
        return true;
    }
    *set = cpus_common(set, &wanted);
    char *named = cpus_format(&wanted);
    char *allowed = cpus_format(&dotnet->reach);
    verdict_remark(*source, "CPUs %s", named);
    if (cpus_count(set) == 0) {
        ruling_refuse(dotnet->ruling, *source, "Name CPUs that the process may use.",
                      "has no usable CPU: it names %.200s, and the process has %.200s", named,
                      allowed);
    } else if (!cpus_equal(set, &wanted)) {
        ruling_warn(dotnet->ruling, *source, "names CPUs %s, but the process has only %s", named,
                    allowed);
    }
    free(named);
    free(allowed);
    return cpus_count(set) > 0;
}

// In bytes. 0 for none, and infinite for a share of memory whose size is unknown.
static double limit_read(const struct dotnet *dotnet, enum knob_name name)
{
    const struct knob *percent = &dotnet->knobs[name + 1];
    uint64_t memory = dotnet->ruling->process->memory_bytes;
    if (dotnet->knobs[name].value != 0) {
        if (percent->verdict != NULL) {
            verdict_override(percent->verdict, dotnet->knobs[name].verdict);
        }
        return (double)dotnet->knobs[name].value;
    }
    if (percent->value == 0 || percent->value >= 100) {
        verdict_ignore(percent->verdict, "it is read as %.0f, and takes 1 to 99",
                       (double)percent->value);
        return 0;
    }
    return memory > 0 ? (double)memory * (double)percent->value / 100 : INFINITY;
}

// The explicit hard limit that bounds the number of heaps.
static double limit_find(const struct dotnet *dotnet)
{
    double small = limit_read(dotnet, KNOB_SOH_LIMIT);
    double large = limit_read(dotnet, KNOB_LOH_LIMIT);
    return small > 0 && large > 0 ? fmin(small, large) : limit_read(dotnet, KNOB_LIMIT);
}

static void pinning_choose(struct dotnet *dotnet, bool has_limit, struct verdict *source)
{
    const struct knob *unpin = &dotnet->knobs[KNOB_NO_AFFINITIZE];
    struct runtime_outcome *outcome = dotnet->outcome;
    outcome->pinned = unpin->value == 0;
    if (has_limit) {
        outcome->pinned = source != NULL || dotnet->knobs[KNOB_RANGES].verdict != NULL;
        if (outcome->pinned == (unpin->value != 0)) {
            verdict_ignore(unpin->verdict, "a hard limit on the heap decides the pinning instead");
        }
        notes_add(&outcome->reasons,
                  "Under a hard limit on the heap, GC threads are pinned only if CPUs are named.");
    } else if (!outcome->pinned) {
        verdict_ignore(source, "GCNoAffinitize turns pinning off");
        notes_add(&outcome->reasons, "GCNoAffinitize lets each GC thread run on any allowed CPU.");
    }
    if (!outcome->pinned && dotnet->is_framework &&
        (outcome->version.major == 0 || ruling_before(dotnet->ruling, 4, 8, 0))) {
        ruling_warn(dotnet->ruling, unpin->verdict,
                    "needs a fix that Framework builds from before the May 2018 rollup lack. Check "
                    "that the rollup, or 4.8, is installed");
    }
}

// Lowers the heaps to `most`. Returns whether that changed them.
static bool heaps_lower(struct runtime_outcome *outcome, double most, const char *cause)
{
    if (most >= outcome->heaps) {
        return false;
    }
    notes_add(&outcome->reasons, "%s the heaps from %d to %d.", cause, outcome->heaps, (int)most);
    outcome->heaps = (int)most;
    return true;
}

static void heaps_count(struct dotnet *dotnet, const struct cpus *set, double limit)
{
    struct runtime_outcome *outcome = dotnet->outcome;
    const struct runtime_process *process = dotnet->ruling->process;
    const struct knob *count = &dotnet->knobs[KNOB_HEAP_COUNT];
    const struct knob *most = &dotnet->knobs[KNOB_MAX_HEAP_COUNT];
    outcome->heaps = MINIMUM(outcome->processors, MOST_HEAPS);
    notes_add(&outcome->reasons, "Server GC has a heap and a thread for each CPU that it counts.");
    heaps_lower(outcome, process->machine_cpus, "The machine's own CPUs lower");
    if (count->value != 0) {
        heaps_lower(outcome, (double)count->value, "GCHeapCount lowers");
    }
    if (outcome->pinned) {
        heaps_lower(outcome, cpus_count(set), "The CPUs that threads can be pinned to lower");
    }
    if (limit == 0 && process->memory_bytes > 0 && !dotnet->is_framework) {
        limit = fmax(CONTAINER_SHARE * (double)process->memory_bytes, CONTAINER_LEAST_BYTES);
    }
    if (count->value == 0 && limit > 0) {
        heaps_lower(outcome, ceil(limit / HEAP_BYTES), "At 16 MiB a heap, the memory limit lowers");
    }
    if (most->value == 0 || !heaps_lower(outcome, (double)most->value, "GCMaxHeapCount lowers")) {
        verdict_remark(most->verdict, "it doesn't lower the heaps here");
    }
    if (count->value == 0) {
        verdict_ignore(count->verdict, "0 leaves the default");
    } else if (count->value > (uint64_t)outcome->heaps) {
        ruling_warn(dotnet->ruling, count->verdict, "asks for %.0f heaps, and gets %d",
                    (double)count->value, outcome->heaps);
    }
}

static void adaptation_choose(struct dotnet *dotnet)
{
    const struct knob *mode = &dotnet->knobs[KNOB_ADAPTATION];
    struct runtime_outcome *outcome = dotnet->outcome;
    bool is_default = !dotnet->is_framework && !ruling_before(dotnet->ruling, 9, 0, 0);
    outcome->adaptive = mode->verdict != NULL ? mode->value == 1 : is_default;
    if (outcome->adaptive && dotnet->knobs[KNOB_HEAP_COUNT].value != 0) {
        outcome->adaptive = false;
        verdict_ignore(mode->verdict, "GCHeapCount turns DATAS off. Use GCMaxHeapCount");
        notes_add(&outcome->reasons, "GCHeapCount turns DATAS off, so every heap is in use.");
    } else if (outcome->adaptive) {
        notes_add(&outcome->reasons,
                  "DATAS%s starts with one heap, and adds more as needed. "
                  "All the GC threads exist from the start.",
                  mode->verdict == NULL ? ", the default from .NET 9," : "");
    }
}

static bool server_choose(struct dotnet *dotnet)
{
    struct runtime_outcome *outcome = dotnet->outcome;
    struct cpus set;
    struct verdict *source;
    outcome->collector = COLLECTOR_SERVER;
    double limit = limit_find(dotnet);
    if (!set_find(dotnet, limit > 0, &set, &source)) {
        return false;
    }
    pinning_choose(dotnet, limit > 0, source);
    heaps_count(dotnet, &set, limit);
    adaptation_choose(dotnet);
    outcome->gc_threads = outcome->heaps;
    if (outcome->pinned) {
        outcome->gc_cpus = cpus_lowest(&set, outcome->heaps);
        if (source == NULL && outcome->heaps < cpus_count(&set)) {
            notes_add(&outcome->warnings,
                      "The GC threads are pinned to the lowest %d of %d CPUs, as those of every "
                      "process like this one will be. Give each its own CPUs, or set "
                      "GCNoAffinitize.",
                      outcome->heaps, cpus_count(&set));
        }
    }
    return true;
}

bool dotnet_resolve(struct ruling *ruling)
{
    struct knobs knobs;
    if (!knobs_read(ruling, &knobs)) {
        return false;
    }
    struct runtime_outcome *outcome = ruling->outcome;
    struct dotnet dotnet = {
        .ruling = ruling,
        .outcome = outcome,
        .knobs = knobs.of,
        .is_framework = knobs.is_framework,
        .is_windows = ruling->process->os == RUNTIME_WINDOWS,
    };
    reach_find(&dotnet);
    outcome->gc_cpus = dotnet.reach;
    processors_count(&dotnet);
    if (knobs.of[KNOB_SERVER].value == 0 || outcome->processors == 1) {
        workstation_choose(&dotnet);
    } else if (!server_choose(&dotnet)) {
        return false;
    }
    const struct knob *concurrent = &knobs.of[KNOB_CONCURRENT];
    if (concurrent->verdict == NULL || concurrent->value != 0) {
        outcome->background_threads = outcome->heaps;
        notes_add(&outcome->reasons,
                  "Each heap in use gets a background GC thread when first needed.");
    }
    uint64_t workers = knobs.of[KNOB_LEAST_WORKERS].value;
    outcome->worker_threads = workers > 0 ? (int)MINIMUM(workers, INT16_MAX) : outcome->processors;
    return true;
}
