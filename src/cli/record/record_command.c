// corecast record: joins the recorder, the span receiver and the file's writer.
#include <malloc.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/command.h"
#include "cli/common/console.h"
#include "cli/common/interruptions.h"
#include "cli/common/progress_bar.h"
#include "cli/record/record_arguments.h"
#include "cli/record/record_outcome.h"
#include "formats/corecast/writer.h"
#include "report/text/figures.h"
#include "server/receiver/span_receiver.h"

#define SPAN_WAIT_STEP (100 * MILLISECOND)
#define LARGE_BLOCK (128 * 1024)

static const char help[] =
    "Record a service's CPU samples, scheduler events and spans, for a forecast.\n"
    "\n"
    "Usage: corecast record [FLAG...] -o FILE (-p PID | --cgroup PATH | -a | -- COMMAND...)\n"
    "\n"
    "It runs until the target ends, the duration is over, or you press Ctrl-C.\n"
    "'corecast doctor' shows what this user may record.\n"
    "\n"
    "What to record:\n"
    "  -p, --pid PID            a process, with its threads and descendants\n"
    "  --cgroup PATH            a cgroup, v1 or v2, with those below it\n"
    "  -a, --all                the whole machine\n"
    "  -- COMMAND...            run it, and end it when the recording ends\n"
    "  --duration DURATION      such as 60s, 500ms or 5m; a bare number is seconds\n"
    "\n"
    "How:\n"
    "  -F, --frequency HZ       samples for each second of CPU time (default: 99)\n"
    "  --stacks HOW             auto (default) unwinds from 32 kB of the stack, dwarf\n"
    "                           from 62 kB, and fp follows frame pointers only\n"
    "  --no-scheduler           leave out context switches and wake-ups\n"
    "  --per-thread             follow the target's threads, not whole CPUs\n"
    "  --no-lines               leave out inlined frames, files and lines\n"
    "  --jvm-attach             ask a JVM to name its compiled methods (the default)\n"
    "  --no-jvm-attach          don't\n"
    "  --debug-dir DIR          look there too for separate debug files, and read\n"
    "                           lines from DWARF of any size, with more memory\n"
    "\n"
    "Spans:\n"
    "  --otlp ADDRESS           receive OTLP over HTTP there, such as 127.0.0.1:4318\n"
    "  --otlp-forward URL       pass it on to your own collector\n"
    "\n"
    "Output:\n"
    "  -o, --output FILE        the recording, such as shop.corecast\n" JSON_HELP "\n"
    "Example:\n"
    "  corecast record --duration 60 --otlp 127.0.0.1:4318 -o shop.corecast -p 4107\n";

struct session {
    const struct record_arguments *arguments;
    struct corecast_writer *writer;
    struct span_receiver *receiver; // may be NULL
    struct recorder *recorder;
    struct progress_bar bar;
    struct record_outcome outcome;
    size_t warnings_shown;
};

static bool piece_write(void *writer, const struct profile *piece, struct error *error)
{
    return corecast_writer_append(writer, piece, error);
}

static bool receiver_start(struct session *session, struct error *error)
{
    const struct record_arguments *arguments = session->arguments;
    struct span_receiver_options options = {
        .address = arguments->otlp,
        .forward_url = arguments->otlp_forward,
        .deliver = piece_write,
        .context = session->writer,
    };
    session->receiver = span_receiver_start(&options, error);
    if (session->receiver == NULL) {
        return false;
    }
    session->outcome.has_spans = true;
    const char *url = span_receiver_url(session->receiver);
    console_note("spans:", url);
    if (arguments->options.target != TARGET_COMMAND) {
        return true;
    }

    // The variable for traces alone leaves metrics and logs where they were going.
    if (getenv("OTEL_EXPORTER_OTLP_ENDPOINT") != NULL ||
        getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") != NULL) {
        console_note("spans:", "the command keeps the OTEL_EXPORTER_OTLP endpoint that is set");
        return true;
    }
    char *traces = memory_format("%s/v1/traces", url);
    setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", traces, 0);
    free(traces);
    const char *protocol = getenv("OTEL_EXPORTER_OTLP_PROTOCOL");
    if (protocol == NULL || strcmp(protocol, "grpc") == 0) {
        setenv("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", "http/protobuf", 0);
    }
    return true;
}

// Shows those that have not been shown yet.
static void warnings_show(struct session *session)
{
    note_list *all = &session->outcome.warnings;
    if (session->recorder != NULL) {
        ARRAY_EACH (warning, recorder_summary(session->recorder)->warnings) {
            notes_add(all, "%s", *warning);
        }
    }
    progress_bar_clear(&session->bar);
    for (; session->warnings_shown < all->count; session->warnings_shown++) {
        console_warnings(&(note_list){.items = &all->items[session->warnings_shown], .count = 1});
    }
}

static void progress_show(struct session *session)
{
    const struct record_summary *summary = recorder_summary(session->recorder);
    int64_t duration = session->arguments->options.duration;
    char stage[160];
    int size =
        snprintf(stage, sizeof stage, "%lld s, %s samples", (long long)(summary->length / SECOND),
                 figure_count((double)summary->samples).text);
    if (session->receiver != NULL) {
        snprintf(stage + size, sizeof stage - size, ", %s spans",
                 figure_count((double)span_receiver_count(session->receiver)).text);
    }
    progress_report(&session->bar.progress, stage,
                    duration > 0 ? (double)summary->length / (double)duration : -1);
}

static bool events_record(struct session *session, struct error *error)
{
    struct record_options options = session->arguments->options;
    options.take_piece = piece_write;
    options.context = session->writer;
    session->recorder = recorder_start(&options, error);
    if (session->recorder == NULL) {
        return false;
    }
    warnings_show(session);
    console_note("recording:", "press Ctrl-C to end");

    // A command shares the terminal, and its lines would run into the bar.
    if (options.target != TARGET_COMMAND) {
        progress_bar_start(&session->bar);
    }
    enum recorder_state state = RECORDER_RUNNING;
    while (state == RECORDER_RUNNING && interruptions == 0) {
        state = recorder_step(session->recorder, error);
        progress_show(session);
    }
    bool good = state != RECORDER_FAILED && recorder_finish(session->recorder, error);
    session->outcome.summary = *recorder_summary(session->recorder);
    session->outcome.summary.warnings = (note_list){0};
    warnings_show(session);
    return good;
}

// SDKs send spans in batches, seconds after they end.
static void spans_await(struct session *session)
{
    const struct record_summary *summary = &session->outcome.summary;
    bool launched = session->arguments->options.target == TARGET_COMMAND;
    sig_atomic_t before = MINIMUM(interruptions, 1);
    bool told = false;
    while (
        !summary->target_ended && interruptions == before &&
        (!launched || recorder_command_runs(session->recorder)) &&
        !span_receiver_wait(session->receiver, summary->start + summary->length, SPAN_WAIT_STEP)) {
        if (!told) {
            console_note("spans:", "waiting for the last batch; press Ctrl-C to skip it");
            told = true;
        }
    }
}

static bool spans_finish(struct session *session, struct error *error)
{
    struct profile *piece = profile_new();
    bool good = span_receiver_stop(session->receiver, &piece->warnings, error) &&
                (piece->warnings.count == 0 || piece_write(session->writer, piece, error));
    ARRAY_EACH (warning, piece->warnings) {
        notes_add(&session->outcome.warnings, "%s", *warning);
    }
    profile_free(piece);
    session->outcome.spans = span_receiver_count(session->receiver);
    warnings_show(session);
    return good;
}

static bool session_run(struct session *session, struct error *error)
{
    const struct record_arguments *arguments = session->arguments;
    session->writer = corecast_writer_new(arguments->output, error);
    if (session->writer == NULL || (arguments->otlp != NULL && !receiver_start(session, error)) ||
        !events_record(session, error)) {
        return false;
    }
    if (session->receiver != NULL) {
        spans_await(session);
    }
    // This ends a command, which may send its last spans as it goes.
    recorder_free(session->recorder);
    session->recorder = NULL;
    return (session->receiver == NULL || spans_finish(session, error)) &&
           corecast_writer_finish(session->writer, error);
}

static bool recording_make(const struct record_arguments *arguments, struct error *error)
{
    struct session session = {.arguments = arguments, .outcome = {.path = arguments->output}};
    // The first ends the recording, and the second the wait for spans.
    interruptions_catch();
    // A reader of stderr that has gone must not cut the file short.
    signal(SIGPIPE, SIG_IGN);
    // Left to itself, glibc moves each piece's large arrays onto the heap, which then fragments.
    mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK);
    bool good = session_run(&session, error);
    recorder_free(session.recorder);
    span_receiver_free(session.receiver);
    corecast_writer_free(session.writer);
    if (good) {
        struct stat file;
        session.outcome.bytes = stat(arguments->output, &file) == 0 ? file.st_size : 0;
        (arguments->line->json ? record_outcome_write_json
                               : record_outcome_write_text)(stdout, &session.outcome);
    }
    notes_free(&session.outcome.warnings);
    return good;
}

static enum status record_command_run(struct command_line *line, struct error *error)
{
    struct record_arguments arguments;
    if (!record_arguments_parse(&arguments, line, error)) {
        return STATUS_WRONG_CALL;
    }
    return status_of(recording_make(&arguments, error));
}

const struct command record_command = {
    .name = "record",
    .summary = "Record a command, a process, a cgroup or the machine",
    .help = help,
    .takes = TAKES_JSON,
    .run = record_command_run,
};
