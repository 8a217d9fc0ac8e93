#include "probe/scaling/rounds.h"

#include <math.h>
#include <unistd.h>

#include "base/text.h"
#include "host/cpu_ticks.h"
#include "host/topology.h"
#include "probe/group.h"
#include "probe/scaling/cpus.h"
#include "probe/scaling/neighbours.h"
#include "probe/usage.h"
#include "record/record.h"
#include "record/rights.h"

#define FREQUENCY 499
#define PLACEHOLDER "{cores}"

struct rounds {
    const struct rounds_options *options;
    id_list cpus;
    bool samples_kernel;
    note_list *warnings;
};

// The recorder's own thread fills the trace, and the caller's the neighbours.
struct outing {
    struct trace trace;
    struct neighbours neighbours;
    int64_t clock_offset;
};

static bool piece_take(void *context, const struct profile *piece, struct error *error)
{
    (void)error;
    struct outing *outing = context;
    ARRAY_EACH (timeline, piece->timelines) {
        trace_add(&outing->trace, timeline, &piece->dictionary);
        outing->clock_offset = timeline->clock_offset;
    }
    return true;
}

static void record_see(void *context, const struct raw_record *record, bool is_target)
{
    neighbours_see(&((struct outing *)context)->neighbours, record, is_target);
}

static char *word_fill(const char *word, int cores)
{
    struct memory_stream stream;
    FILE *out = memory_stream_open(&stream);
    struct text rest = text_of(word);
    while (text_contains(rest, PLACEHOLDER)) {
        fprintf(out, "%.*s%d", (int)text_find(rest, PLACEHOLDER), rest.start, cores);
        text_take_through(&rest, PLACEHOLDER);
    }
    fputs(rest.start, out);
    return memory_stream_close(&stream);
}

static bool recording_follow(const struct rounds *rounds, struct recorder *recorder,
                             struct trace *trace, struct error *error)
{
    enum recorder_state state = RECORDER_RUNNING;
    while (state == RECORDER_RUNNING && *rounds->options->interrupted == 0) {
        state = recorder_step(recorder, error);
    }
    if (state == RECORDER_FAILED || !recorder_finish(recorder, error)) {
        return false;
    }
    const struct record_summary *summary = recorder_summary(recorder);
    if (*rounds->options->interrupted != 0) {
        return error_set(error, "Run it again, and let it finish.",
                         "interrupted, so there is no result");
    }
    if (summary->command_status != 0) {
        return error_set(error, "See its messages above. A run that fails isn't timed.",
                         "the command failed on %d core%s: it %s", trace->cores,
                         trace->cores == 1 ? "" : "s",
                         status_describe(summary->command_status).text);
    }
    if (summary->lost > 0) {
        notes_add(rounds->warnings, "The kernel dropped records, so the split of the losses is "
                                    "rough. Leave a CPU free for the recorder.");
    }
    trace->sees_all = summary->by_cpu && summary->sees_wakes;
    return true;
}

static bool command_record(const struct rounds *rounds, char *const *command, struct outing *outing,
                           struct error *error)
{
    const int32_t *cpus = rounds->cpus.items;
    size_t cores = (size_t)outing->trace.cores;
    cpu_set_t affinity = cpus_set(cpus, cores);
    const struct record_options options = {
        .command = command,
        .output_to_stderr = true,
        .affinity = &affinity,
        .frequency = FREQUENCY,
        .stacks = STACKS_FRAME_POINTERS,
        .no_lines = true,
        .no_jvm_attach = true,
        .no_kernel_names = true,
        .take_piece = piece_take,
        .see_record = record_see,
        .context = outing,
    };
    lseek(STDIN_FILENO, 0, SEEK_SET); // a file is read anew by each run
    struct usage earlier = usage_since((struct usage){0});
    struct cpu_ticks before = cpu_ticks_read(HOST_ROOT, cpus, cores);
    struct recorder *recorder = recorder_start(&options, error);
    bool good = recorder != NULL && recording_follow(rounds, recorder, &outing->trace, error);
    recorder_free(recorder);

    struct cpu_ticks after = cpu_ticks_read(HOST_ROOT, cpus, cores);
    if (after.stolen > before.stolen && after.busy > before.busy + after.stolen - before.stolen) {
        outing->trace.steal_share =
            (double)(after.stolen - before.stolen) / (double)(after.busy - before.busy);
    }
    struct usage used = usage_since(earlier);
    if (!rounds->samples_kernel && used.os_seconds > 0) {
        outing->trace.kernel_share = used.os_seconds / (used.os_seconds + used.user_seconds);
    }
    return good;
}

// The recorder's threads keep to the CPUs that the command doesn't get, if there are any.
static void recorder_place(const id_list *cpus, size_t taken)
{
    size_t first = taken < cpus->count ? taken : 0;
    cpu_set_t set = cpus_set(cpus->items + first, cpus->count - first);
    sched_setaffinity(0, sizeof set, &set);
}

// Of one core while so many are busy, or as many as there are.
static double platform_speed(const struct rounds *rounds, int cores)
{
    const struct machine *machine = rounds->options->machine;
    if (machine == NULL) {
        return cpus_measure_speed(rounds->cpus.items, MINIMUM((size_t)cores, rounds->cpus.count));
    }
    int known = MINIMUM(cores, machine->steps[machine->step_count - 1].cores);
    return machine_step_at(machine, known).gflops / known;
}

// Both speeds are taken now, so that a change in the machine since the runs isn't in their ratio.
static void slowings_find(const struct rounds *rounds, double *slowings)
{
    const struct rounds_options *options = rounds->options;
    int largest = ARRAY_LAST(options->cores);
    bool has_more = options->machine != NULL || (size_t)largest < rounds->cpus.count;
    double speed = has_more ? platform_speed(rounds, largest) : 0;
    for (size_t index = 0; index < options->predictions.count; index++) {
        int cores = options->predictions.items[index];
        slowings[index] = has_more ? fmin(platform_speed(rounds, cores) / speed, 1) : 1;
    }
}

static bool step_run(const struct rounds *rounds, struct scaling_step *step, struct error *error)
{
    ARRAY(char *) command = {0};
    for (char *const *word = rounds->options->command; *word != NULL; word++) {
        ARRAY_PUSH(command, word_fill(*word, step->cores));
    }
    ARRAY_PUSH(command, NULL);
    struct outing outing = {
        .trace = {.cores = step->cores},
        .neighbours = {.cpus = rounds->cpus.items, .cpu_count = (size_t)step->cores},
    };
    step->platform_speed = fmax(step->platform_speed, platform_speed(rounds, step->cores));
    recorder_place(&rounds->cpus, (size_t)step->cores);
    bool good = command_record(rounds, command.items, &outing, error);
    recorder_place(&rounds->cpus, 0);
    if (good) {
        struct ledger ledger;
        neighbours_tell(&outing.neighbours, &outing.trace, outing.clock_offset);
        ledger_make(&ledger, &outing.trace);
        ARRAY_PUSH(step->ledgers, ledger);
    }
    trace_free(&outing.trace);
    neighbours_free(&outing.neighbours);
    ARRAY_EACH (word, command) {
        free(*word);
    }
    ARRAY_FREE(command);
    return good;
}

static bool rights_check(struct rounds *rounds, struct error *error)
{
    static const char *const losses[RIGHT_COUNT] = {
        [RIGHT_WHOLE_CPUS] = "The processes behind the noise can't be named",
        [RIGHT_KERNEL_STACKS] = "The kernel can't be sampled, so its time is rough",
        [RIGHT_WAKES] = "Some noise may show as imbalance or as unexplained",
    };
    struct rights rights;
    rights_probe(&rights);
    const struct right *switches = &rights.items[RIGHT_SWITCHES];
    if (!switches->granted) {
        return error_set(error, switches->remedy, "can't record the scheduler: %s",
                         switches->cause);
    }
    for (enum right_kind kind = 0; kind < RIGHT_COUNT; kind++) {
        const struct right *right = &rights.items[kind];
        if (losses[kind] != NULL && !right->granted) {
            notes_add(rounds->warnings, "%s, because %s. %s", losses[kind], right->cause,
                      right->remedy);
        }
    }
    rounds->samples_kernel = rights.items[RIGHT_KERNEL_STACKS].granted;
    return true;
}

bool rounds_run(const struct rounds_options *options, scaling_step_list *steps, double *slowings,
                note_list *warnings, struct error *error)
{
    struct rounds rounds = {.options = options, .warnings = warnings};
    process_list_cpus(HOST_ROOT, getpid(), &rounds.cpus);
    size_t whole_cores = topology_spread_cpus(HOST_ROOT, &rounds.cpus);
    if ((size_t)ARRAY_LAST(options->cores) > whole_cores) {
        notes_add(warnings,
                  "Beyond %zu, the CPUs are second hardware threads of the same cores. They slow "
                  "each other, which shows as added work.",
                  whole_cores);
    }
    ARRAY_EACH (cores, options->cores) {
        ARRAY_PUSH(*steps, (struct scaling_step){.cores = *cores});
    }
    // The sizes take turns, so that a change in the machine doesn't fall on one of them.
    bool good = rights_check(&rounds, error);
    for (int round = 1; good && round <= options->repeats; round++) {
        for (size_t index = 0; good && index < steps->count; index++) {
            options->announce(steps->items[index].cores, round, options->repeats);
            good = step_run(&rounds, &steps->items[index], error);
        }
    }
    if (good) {
        slowings_find(&rounds, slowings);
    }
    ARRAY_FREE(rounds.cpus);
    return good;
}
