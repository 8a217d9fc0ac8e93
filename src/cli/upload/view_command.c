// corecast view: serves the web page on local files, from a store that goes when it ends.
#include <signal.h>
#include <unistd.h>

#include "base/units.h"
#include "cli/command.h"
#include "cli/common/console.h"
#include "cli/common/operands.h"
#include "cli/common/progress_bar.h"
#include "cli/common/scratch.h"
#include "cli/upload/view_files.h"
#include "options/profile_flags.h"
#include "server/footprint.h"
#include "server/server.h"
#include "store/embedded/embedded.h"

#define TIMEOUT (600 * SECOND)
#define BODY_LIMIT ((size_t)1 << 30)
#define RETENTION (SECOND * 86400 * 3650)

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
    "  --port N                 on 127.0.0.1 (any free one)\n"
    "\n"
    "Example:\n"
    "  corecast view before.pprof after.pprof\n";

struct arguments {
    word_list paths;
    const char *service;
    size_t port;
    bool help;
};

FLAG_TEXT(read_service, struct arguments, service)
FLAG_SWITCH(read_help, struct arguments, help)

static bool read_spans(void *target, const char *value)
{
    ARRAY_PUSH(((struct arguments *)target)->paths, value);
    return true;
}

static bool read_port(void *target, const char *value)
{
    return flag_parse_count(value, UINT16_MAX, &((struct arguments *)target)->port);
}

static const struct flag flags[] = {
    {"spans", 0, "a file of spans", read_spans},
    {"service", 0, "a name, such as shop", read_service},
    {"port", 0, "a number from 1 to 65535", read_port},
    {"help", 'h', NULL, read_help},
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
    bool success = sender.client != NULL && view_files_send(&sender, &arguments->paths, error);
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

static bool serve(const struct arguments *arguments, const char *folder, struct error *error)
{
    char address[32];
    snprintf(address, sizeof address, "127.0.0.1:%zu", arguments->port);
    struct listener listener;
    if (!listener_open(&listener, address, error)) {
        return false;
    }
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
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
    return success;
}

static bool view(const struct arguments *arguments, struct error *error)
{
    struct scratch scratch;
    if (!scratch_open(&scratch, error)) {
        return false;
    }
    bool success = serve(arguments, scratch.folder, error);
    scratch_close(&scratch);
    return success;
}

static enum status view_command_run(int count, char **words)
{
    struct error error;
    struct arguments arguments = {0};
    enum status status = STATUS_SUCCESS;
    if (!flags_parse(flags, COUNT_OF(flags), count, words, &arguments, &arguments.paths, &error) ||
        (!arguments.help && !operands_check(words[0], &arguments.paths, &error))) {
        status = STATUS_WRONG_CALL;
    } else if (arguments.help) {
        fputs(help, stdout);
    } else if (!view(&arguments, &error)) {
        status = STATUS_FAILED;
    }
    if (status != STATUS_SUCCESS) {
        console_error(&error);
    }
    ARRAY_FREE(arguments.paths);
    return status;
}

const struct command view_command = {
    .name = "view",
    .summary = "Open profiles and recordings in the web page",
    .help = help,
    .run = view_command_run,
};
