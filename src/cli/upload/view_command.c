// corecast view: serves the web page on local files, from a store that goes when it ends.
#include <unistd.h>

#include "base/units.h"
#include "cli/command.h"
#include "cli/common/console.h"
#include "cli/common/inputs.h"
#include "cli/common/interruptions.h"
#include "cli/common/progress_bar.h"
#include "cli/common/scratch.h"
#include "cli/upload/view_files.h"
#include "server/footprint.h"
#include "server/server.h"
#include "store/embedded/embedded.h"

#define TIMEOUT (600 * SECOND)
#define BODY_LIMIT ((size_t)1 << 30)
#define RETENTION (3650 * DAY)

static const char help[] =
    "Open profiles and recordings in the web page.\n"
    "\n"
    "Usage: corecast view FILE... [FLAG...]\n"
    "\n"
    "It prints the page's URL, and runs until Ctrl-C. Nothing is left behind. A file is any that\n"
    "corecast reads, or - for standard input. Each can be chosen, and compared with another.\n"
    "Spans join the recordings of their time.\n"
    "\n"
    "  --spans FILE             the same as naming it among the files\n"
    "  --service NAME           add the files up under this name, as for replicas\n"
    "  --listen ADDRESS         a loopback host and a port (default: any free one of 127.0.0.1)\n"
    "\n"
    "Example:\n"
    "  corecast view before.pprof after.pprof\n";

struct arguments {
    const char *service;
    const char *listen;
    struct command_line *line;
};

FLAG_TEXT(read_service, struct arguments, service)
FLAG_TEXT(read_listen, struct arguments, listen)
FLAG_LIST(read_spans, struct arguments, line->operands)

static const struct flag flags[] = {
    {"spans", 0, WANTS_SPANS, read_spans},
    {"service", 0, "a name, such as shop", read_service},
    {"listen", 0, "an address to listen on, such as 127.0.0.1:4040", read_listen},
};

static const struct route_group *const groups[] = {
    &page_routes,     &operation_routes, &ingest_routes, &profile_routes,
    &forecast_routes, &store_routes,     NULL,
};

// The page shows each refusal in its place.
static void log_nothing(const char *line)
{
    (void)line;
}

static bool fill(const char *url, const struct arguments *arguments, struct error *error)
{
    struct progress_bar bar;
    progress_bar_start(&bar);
    struct upload_sender sender = {
        .client = http_client_new(url, TIMEOUT, BODY_LIMIT, error),
        .service = arguments->service,
        .labels = &(label_set){0},
        .patience = TIMEOUT,
        .progress = &bar.progress,
        .uploads = json_array(),
    };
    bool success =
        sender.client != NULL && view_files_send(&sender, &arguments->line->operands, error);
    progress_bar_clear(&bar);
    console_warnings(&sender.warnings);
    json_decref(sender.uploads);
    notes_free(&sender.warnings);
    http_client_free(sender.client);
    return success;
}

// While files are read, a signal ends the process at once.
static bool show(const char *url, const struct arguments *arguments, const sigset_t *stops,
                 struct error *error)
{
    pthread_sigmask(SIG_UNBLOCK, stops, NULL);
    if (!fill(url, arguments, error)) {
        return false;
    }
    pthread_sigmask(SIG_BLOCK, stops, NULL);
    if (console_is_interactive(stderr)) {
        fputs("Open this in a browser. Ctrl-C ends it.\n", stderr);
    }
    puts(url);
    int number = 0;
    bool success = console_flush(error) && sigwait(stops, &number) == 0;
    pthread_sigmask(SIG_UNBLOCK, stops, NULL);
    return success;
}

static enum status serve(const struct arguments *arguments, const char *folder, struct error *error)
{
    struct listener listener;
    if (!listener_open(&listener, arguments->listen, error)) {
        return STATUS_FAILED;
    }
    if (!listener.is_loopback) {
        close(listener.descriptor);
        error_set(
            error,
            "Give 127.0.0.1, and forward its port with 'ssh -L'. 'corecast serve' has tokens.",
            "on %s, other machines could read the files", arguments->listen);
        return STATUS_WRONG_CALL;
    }
    sigset_t stops = interruptions_of_server();
    pthread_sigmask(SIG_BLOCK, &stops, NULL);
    signal(SIGPIPE, SIG_IGN);
    footprint_prepare();

    // As in the other commands on files, only the machine bounds the memory.
    size_t memory = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    struct embedded_options keeping = {
        .folder = folder, .retention = RETENTION, .timeline_retention = RETENTION};
    struct access_rules access = {0};
    struct server_options options = {
        .listener = &listener,
        .groups = groups,
        .access = &access,
        .store = embedded_open(&keeping, error),
        .body_limit = MINIMUM(BODY_LIMIT, memory / 8),
        .memory_limit = memory,
        .shows_files = true,
        .log = log_nothing,
    };
    struct server *server = options.store != NULL ? server_start(&options, error) : NULL;
    bool success = server != NULL && show(server_url(server), arguments, &stops, error);
    if (server != NULL) {
        server_stop(server);
    }
    store_close(options.store);
    return status_of(success);
}

static enum status view(const struct arguments *arguments, struct error *error)
{
    struct scratch scratch;
    if (!scratch_open(&scratch, error)) {
        return STATUS_FAILED;
    }
    enum status status = serve(arguments, scratch.folder, error);
    scratch_close(&scratch);
    return status;
}

static enum status view_command_run(struct command_line *line, struct error *error)
{
    struct arguments arguments = {.line = line, .listen = "127.0.0.1:0"};
    if (!command_line_parse(line, FLAG_GROUP(flags, &arguments), error) ||
        !command_line_need_files(line, error)) {
        return STATUS_WRONG_CALL;
    }
    return view(&arguments, error);
}

const struct command view_command = {
    .name = "view",
    .summary = "Open profiles and recordings in the web page",
    .help = help,
    .run = view_command_run,
};
