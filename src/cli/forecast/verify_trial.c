#include "cli/forecast/verify_trial.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/calendar.h"
#include "base/input.h"
#include "cli/common/console.h"
#include "formats/corecast/writer.h"
#include "formats/formats.h"
#include "probe/trial.h"
#include "report/forecast/names.h"
#include "report/text/figures.h"
#include "server/receiver/span_receiver.h"

#define USUAL_ADDRESS "127.0.0.1:4318"
#define ANY_FREE_ADDRESS "127.0.0.1:0"

static volatile sig_atomic_t interrupted;

static const int caught_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGCHLD};

// SIGCHLD is caught only to wake the recorder, so that it stops as soon as the load does.
static void signal_note(int number)
{
    if (number != SIGCHLD) {
        interrupted = 1;
    }
}

static void signals_catch(struct sigaction previous[])
{
    const struct sigaction action = {.sa_handler = signal_note, .sa_flags = SA_RESTART};
    for (size_t index = 0; index < COUNT_OF(caught_signals); index++) {
        sigaction(caught_signals[index], &action, &previous[index]);
        if (caught_signals[index] == SIGHUP && previous[index].sa_handler == SIG_IGN) {
            signal(SIGHUP, SIG_IGN); // as nohup asked
        }
    }
}

static void signals_restore(const struct sigaction previous[])
{
    for (size_t index = 0; index < COUNT_OF(caught_signals); index++) {
        sigaction(caught_signals[index], &previous[index], NULL);
    }
}

// The recording goes through a file, which keeps memory flat while the service runs.
struct tape {
    struct corecast_writer *writer;
    char *path;
    int descriptor; // holds a temporary file, which has no name; else -1
};

static bool tape_append(void *context, const struct profile *piece, struct error *error)
{
    const struct tape *tape = context;
    return corecast_writer_append(tape->writer, piece, error);
}

// The name goes at once, so that not even SIGKILL leaves the file behind.
static bool tape_open_temporary(struct tape *tape, struct error *error)
{
    const char *remedy = "Set TMPDIR to a folder that can be written, or give -o FILE.";
    const char *parent = input_temporary_folder();
    char *folder = memory_format("%s/corecast-XXXXXX", parent);
    if (mkdtemp(folder) == NULL) {
        free(folder);
        return error_set(error, remedy, "can't make a folder in %s: %s", parent, strerror(errno));
    }
    char *path = memory_format("%s/trial.corecast", folder);
    struct profile *nothing = profile_new();
    tape->writer = corecast_writer_new(path, error);
    if (tape->writer != NULL && tape_append(tape, nothing, error)) {
        tape->descriptor = open(path, O_RDONLY | O_CLOEXEC);
        if (tape->descriptor < 0) {
            error_set(error, remedy, "can't open %s: %s", path, strerror(errno));
        }
    }
    tape->path = memory_format("/proc/self/fd/%d", tape->descriptor);
    profile_free(nothing);
    unlink(path);
    rmdir(folder);
    free(path);
    free(folder);
    return tape->descriptor >= 0;
}

static bool tape_open(struct tape *tape, const char *output, struct error *error)
{
    if (output == NULL) {
        return tape_open_temporary(tape, error);
    }
    tape->path = memory_format("%s", output);
    tape->writer = corecast_writer_new(output, error);
    return tape->writer != NULL;
}

static bool tape_read(const struct tape *tape, struct profile *profile, struct error *error)
{
    if (!corecast_writer_finish(tape->writer, error) ||
        !formats_read_file(profile, tape->path, NULL, error)) {
        return false;
    }
    ARRAY_EACH (timeline, profile->timelines) {
        if (tape->descriptor >= 0) {
            timeline->source = intern_add_text(&profile->dictionary.strings, "(this run)");
        }
    }
    return true;
}

static void tape_close(struct tape *tape)
{
    corecast_writer_free(tape->writer);
    free(tape->path);
    if (tape->descriptor >= 0) {
        close(tape->descriptor);
    }
}

// The variables for traces alone would win over the general ones, and the receiver has no gRPC.
static void exporters_point_at(const char *url)
{
    const char *protocol = getenv("OTEL_EXPORTER_OTLP_PROTOCOL");
    if (protocol == NULL || strcmp(protocol, "http/json") != 0) {
        setenv("OTEL_EXPORTER_OTLP_PROTOCOL", "http/protobuf", 1);
    }
    setenv("OTEL_EXPORTER_OTLP_ENDPOINT", url, 1);
    unsetenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT");
    unsetenv("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL");
}

static struct span_receiver *receiver_start(const char *address, struct tape *tape,
                                            note_list *warnings, struct error *error)
{
    struct span_receiver_options options = {
        .address = address != NULL ? address : USUAL_ADDRESS,
        .deliver = tape_append,
        .context = tape,
    };
    struct span_receiver *receiver = span_receiver_start(&options, error);
    if (receiver == NULL && address == NULL) {
        options.address = ANY_FREE_ADDRESS;
        receiver = span_receiver_start(&options, error);
        if (receiver != NULL) {
            notes_add(warnings,
                      USUAL_ADDRESS " is taken, so spans were received at %s. Only exporters that "
                                    "follow OTEL_EXPORTER_OTLP_ENDPOINT found it.",
                      span_receiver_url(receiver));
        }
    }
    if (receiver != NULL) {
        exporters_point_at(span_receiver_url(receiver));
    }
    return receiver;
}

static bool last_spans_await(struct span_receiver *receiver, struct error *error)
{
    int64_t end = calendar_now();
    bool complete = receiver == NULL;
    while (!complete && interrupted == 0) {
        complete = span_receiver_wait(receiver, end, 100 * MILLISECOND);
    }
    return interrupted == 0 || error_set(error, "Run it again, and let it wait for the last spans.",
                                         "interrupted, so there is no verdict");
}

static bool trial_drive(struct trial *trial, const struct claim *claim,
                        struct span_receiver *receiver, note_list *warnings, struct error *error)
{
    if (!trial_start_service(trial, warnings, error)) {
        return false;
    }
    char *note = memory_format("the service has a %s of %s; running the load",
                               limit_kind_name(claim->limit_kind), figure_cores(claim->cores).text);
    console_note("verify:", note);
    free(note);
    // The receiver outlasts the service, whose SDK may send its last spans as it shuts down.
    return trial_run_load(trial, error) && last_spans_await(receiver, error) &&
           trial_end(trial, error) &&
           (receiver == NULL || span_receiver_stop(receiver, warnings, error));
}

bool verify_trial_run(const struct verify_arguments *arguments, const struct claim *claim,
                      struct profile *profile, struct error *error)
{
    struct sigaction previous[COUNT_OF(caught_signals)];
    signals_catch(previous);
    struct tape tape = {.descriptor = -1};
    const struct trial_options options = {
        .service = arguments->line->program,
        .load = arguments->load,
        .cores = claim->cores,
        .cpuset = claim->limit_kind == LIMIT_CPUSET,
        .limit_launch = claim->restart,
        .settle = arguments->settle,
        .interrupted = &interrupted,
        .take_piece = tape_append,
        .context = &tape,
    };
    struct trial *trial = trial_new(&options, error);
    bool good = trial != NULL && tape_open(&tape, arguments->output, error);
    struct span_receiver *receiver = NULL;
    if (good && (arguments->otlp != NULL || arguments->spans.count == 0)) {
        receiver = receiver_start(arguments->otlp, &tape, &profile->warnings, error);
        good = receiver != NULL;
    }
    good = good && trial_drive(trial, claim, receiver, &profile->warnings, error);
    trial_free(trial);
    span_receiver_free(receiver);
    signals_restore(previous);
    good = good && tape_read(&tape, profile, error);
    tape_close(&tape);
    return good;
}
