#include "probe/measure/timed_run.h"

#include <errno.h>
#include <string.h>
#include <sys/wait.h>

#include "base/calendar.h"
#include "base/units.h"
#include "probe/group.h"
#include "probe/usage.h"
#include "record/launch.h"
#include "record/record.h"
#include "record/rights.h"

// Threads that wait for more than this share of their CPU time no longer run side by side.
#define MOST_WAITING 0.1

struct thread_state {
    int32_t tid;
    int64_t preempted; // when; 0 while it isn't
    bool ran_kernel;
};

struct tally {
    const struct kernel_place *place;
    ARRAY(struct thread_state) threads;
    uint64_t samples; // these five are of the kernel
    int64_t cpu;
    int64_t os;
    int64_t covered; // by at least one sample
    int64_t last_time;
    int64_t waiting; // for a CPU, by all threads
};

static struct thread_state *tally_thread(struct tally *tally, int32_t tid)
{
    // From the end, where the threads that still live are.
    for (size_t index = tally->threads.count; index-- > 0;) {
        if (tally->threads.items[index].tid == tid) {
            return &tally->threads.items[index];
        }
    }
    ARRAY_PUSH(tally->threads, (struct thread_state){.tid = tid});
    return &ARRAY_LAST(tally->threads);
}

static void tally_sample(struct tally *tally, const struct dictionary *dictionary, int32_t tid,
                         const struct sample *sample)
{
    size_t depth = 0;
    const uint32_t *frames = dictionary_stack(dictionary, sample->stack, &depth);
    bool in_kernel = false;
    bool in_os = false;
    for (size_t index = 0; index < depth && !in_kernel; index++) {
        const struct frame *frame = dictionary_frame(dictionary, frames[index]);
        if (strcmp(dictionary_string(dictionary, frame->module), "[kernel]") == 0) {
            in_os = true;
            continue;
        }
        in_kernel =
            kernel_has_function(tally->place, dictionary_string(dictionary, frame->function)) ||
            kernel_has_line(tally->place, dictionary_string(dictionary, frame->file), frame->line);
    }
    if (in_kernel) {
        tally->samples++;
        tally->cpu += sample->period;
        tally->os += in_os ? sample->period : 0;
        tally->covered += CLAMP(sample->time - tally->last_time, 0, sample->period);
        tally->last_time = sample->time;
        tally_thread(tally, tid)->ran_kernel = true;
    }
}

static bool tally_piece(void *context, const struct profile *piece, struct error *error)
{
    (void)error;
    struct tally *tally = context;
    ARRAY_EACH (timeline, piece->timelines) {
        const struct thread *threads = timeline->threads.items;
        ARRAY_EACH (sample, timeline->samples) {
            tally_sample(tally, &piece->dictionary, threads[sample->thread].tid, sample);
        }
        ARRAY_EACH (event, timeline->events) {
            struct thread_state *thread = tally_thread(tally, threads[event->thread].tid);
            if (event->kind == EVENT_PREEMPT) {
                thread->preempted = event->time;
            } else if (event->kind == EVENT_SWITCH_IN && thread->preempted != 0) {
                tally->waiting += event->time - thread->preempted;
                thread->preempted = 0;
            }
        }
    }
    return true;
}

static bool status_check(const char *program, int status, struct error *error)
{
    return status == 0 ||
           error_set(error, "See its messages above. A run that fails isn't timed.",
                     "the command failed: '%s' %s", program, status_describe(status).text);
}

static bool run_sampled(char *const *command, struct tally *tally, int64_t *length,
                        struct error *error)
{
    const struct record_options options = {
        .command = command,
        .output_to_stderr = true,
        .frequency = TIMED_RUN_FREQUENCY,
        .per_thread = true,
        .no_jvm_attach = true,
        .take_piece = tally_piece,
        .context = tally,
    };
    struct recorder *recorder = recorder_start(&options, error);
    if (recorder == NULL) {
        return false;
    }
    enum recorder_state state = RECORDER_RUNNING;
    while (state == RECORDER_RUNNING) {
        state = recorder_step(recorder, error);
    }
    const struct record_summary *summary = recorder_summary(recorder);
    bool done = state == RECORDER_DONE && recorder_finish(recorder, error) &&
                status_check(command[0], summary->command_status, error) &&
                (summary->lost == 0 ||
                 error_set(error, "Try again when the machine is less busy.",
                           "samples were lost, so the kernel would seem faster than it is"));
    *length = summary->length;
    recorder_free(recorder);
    return done;
}

static bool run_unsampled(char *const *command, int64_t *length, struct error *error)
{
    struct launch launch = {0};
    int status = 0;
    bool started = launch_prepare(&launch, command, true, error);
    int64_t start = calendar_monotonic();
    started = started && launch_release(&launch, error);
    if (started) {
        siginfo_t unused;
        TEMP_FAILURE_RETRY(waitid(P_PID, (id_t)launch.pid, &unused, WEXITED | WNOWAIT));
        *length = calendar_monotonic() - start;
        launch_has_ended(&launch, &status);
    }
    launch_end(&launch);
    return started && status_check(command[0], status, error);
}

static struct timing kernel_timing(const struct tally *tally, bool sees_os)
{
    struct timing timing = {
        .is_apart = true,
        .cpu_seconds = (double)tally->cpu / SECOND,
        .os_time = {sees_os ? PROVENANCE_MEASURED : PROVENANCE_UNKNOWN, (double)tally->os / SECOND},
    };
    ARRAY_EACH (thread, tally->threads) {
        timing.threads += thread->ran_kernel;
    }
    timing.seconds = timing.threads > 1 ? (double)tally->covered / SECOND : timing.cpu_seconds;
    return timing;
}

bool timed_run_make(char *const *command, const struct kernel_place *place, struct timed_run *run,
                    struct error *error)
{
    struct rights rights;
    rights_probe(&rights);
    struct tally tally = {.place = place};
    int64_t length = 0;
    struct usage before = usage_since((struct usage){0});
    bool done = rights.items[RIGHT_SAMPLING].granted ? run_sampled(command, &tally, &length, error)
                                                     : run_unsampled(command, &length, error);
    struct usage used = usage_since(before);

    run->command = (struct timing){
        .seconds = (double)length / SECOND,
        .cpu_seconds = used.user_seconds + used.os_seconds,
        .os_time = {PROVENANCE_MEASURED, used.os_seconds},
        .threads = MAXIMUM((int)tally.threads.count, 1),
    };
    run->kernel = kernel_timing(&tally, rights.items[RIGHT_KERNEL_STACKS].granted);
    run->kernel_samples = tally.samples;
    run->kernel.command_seconds = run->command.command_seconds = run->command.seconds;
    run->command.is_disturbed =
        (double)tally.waiting / SECOND > MOST_WAITING * run->command.cpu_seconds;
    // One thread's samples leave out its waiting.
    run->kernel.is_disturbed = run->command.is_disturbed && run->kernel.threads > 1;
    ARRAY_FREE(tally.threads);
    return done;
}
