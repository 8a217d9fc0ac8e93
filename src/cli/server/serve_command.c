// corecast serve: opens the store, and serves it until it is told to stop.
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/calendar.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/common/interruptions.h"
#include "cli/server/serve_secrets.h"
#include "report/text/escape.h"
#include "server/footprint.h"
#include "server/lanes.h"
#include "server/server.h"

static const struct route_group *const groups[] = {
    &page_routes,     &operation_routes, &ingest_routes,  &profile_routes,
    &forecast_routes, &store_routes,     &querier_routes, NULL,
};

// One write, so that threads' lines don't mix. A line is dropped if nobody reads the log, rather
// than stopping the server.
static void log_line(const char *text)
{
    char *visible = escape_shortened(text, 1000);
    char *line = memory_format("%s %s\n", units_format_time(calendar_now()).text, visible);
    struct pollfd log = {STDERR_FILENO, POLLOUT, 0};
    if (poll(&log, 1, 0) == 1) {
        fputs(line, stderr);
    }
    free(line);
    free(visible);
}

// As the XDG base directory specification has it. The store makes the last folder itself.
static char *make_default_folder(struct error *error)
{
    const char *data = getenv("XDG_DATA_HOME");
    const char *home = getenv("HOME");
    bool has_data = data != NULL && data[0] == '/';
    if (!has_data && (home == NULL || home[0] != '/')) {
        error_set(error, "Give --data.", "HOME isn't set, so the store has no default folder");
        return NULL;
    }
    char *folder = has_data ? memory_format("%s/corecast", data)
                            : memory_format("%s/.local/share/corecast", home);
    for (char *slash = strchr(folder + 1, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(folder, 0700);
        *slash = '/';
    }
    return folder;
}

static bool uses_clickhouse(const struct serve_arguments *arguments)
{
    return arguments->clickhouse.address.urls.count > 0;
}

static struct store *open_store(const struct serve_arguments *arguments, struct error *error)
{
    const struct embedded_options *local = &arguments->store;
    if (!uses_clickhouse(arguments)) {
        return embedded_open(local, error);
    }
    if (local->folder != NULL) {
        log_line("with --clickhouse, --data isn't used; 'corecast store copy' moves a store over");
    }
    return clickhouse_open(
        &(struct clickhouse_options){.address = arguments->clickhouse.address,
                                     .retention = local->retention,
                                     .timeline_retention = local->timeline_retention,
                                     .series_limit = local->series_limit,
                                     // The rest decode while a group is being stored.
                                     .full_group = lanes_count_writers() / 2,
                                     .log = log_line},
        error);
}

static void announce(const struct server *server, const struct server_options *options,
                     const char *store)
{
    char *line = memory_format("serving %s from %s", server_url(server), store);
    log_line(line);
    free(line);
    const struct access_rules *access = options->access;
    size_t kinds = (access->read_tokens.count > 0) + (access->write_tokens.count > 0);
    if (!options->listener->is_loopback && kinds < 2) {
        log_line("warning: with --no-auth, anyone who reaches this address is let in");
    }
    if (!options->listener->is_loopback && kinds > 0 && options->certificate == NULL) {
        log_line("warning: without --tls-cert or a proxy with TLS, tokens travel in the clear");
    }
    puts(server_url(server));
    fflush(stdout);
}

// After the first signal, a second one ends the process at once. That loses nothing acknowledged.
static void wait_for_stop(const sigset_t *stops)
{
    int number = 0;
    sigwait(stops, &number);
    log_line("stopping");
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, stops, NULL);
}

static bool serve(const struct serve_arguments *arguments, const struct serve_secrets *secrets,
                  const struct listener *listener, struct error *error)
{
    sigset_t stops = interruptions_of_server();
    signal(SIGPIPE, SIG_IGN);
    footprint_prepare();
    // Waiting for ClickHouse may take long, and can be broken off at any point.
    pthread_sigmask(uses_clickhouse(arguments) ? SIG_UNBLOCK : SIG_BLOCK, &stops, NULL);
    struct store *store = open_store(arguments, error);
    pthread_sigmask(SIG_BLOCK, &stops, NULL);

    struct server_options options = {
        .listener = listener,
        .certificate = secrets->certificate,
        .key = secrets->key,
        .groups = groups,
        .access = &secrets->access,
        .store = store,
        .body_limit = arguments->body_limit,
        .memory_limit = arguments->memory,
        .log = log_line,
    };
    struct server *server = options.store != NULL ? server_start(&options, error) : NULL;
    struct scrape_options scraping = {&arguments->scrape_targets, arguments->scrape_interval,
                                      options.store, arguments->body_limit, log_line};
    struct scraper *scraper = server != NULL ? scraper_start(&scraping, error) : NULL;
    bool has_started = scraper != NULL;
    if (has_started) {
        announce(server, &options,
                 uses_clickhouse(arguments) ? clickhouse_name(options.store)
                                            : arguments->store.folder);
        wait_for_stop(&stops);
        if (uses_clickhouse(arguments)) {
            clickhouse_wind_down(store);
        }
        scraper_stop(scraper);
    }
    if (server != NULL) {
        server_stop(server);
    }
    store_close(options.store);
    return has_started;
}

static enum status prepare_and_serve(struct serve_arguments *arguments,
                                     struct serve_secrets *secrets, struct error *error)
{
    struct listener listener;
    if (!serve_secrets_read(secrets, arguments, error) ||
        (uses_clickhouse(arguments) &&
         !clickhouse_flags_read_password(&arguments->clickhouse, error)) ||
        !listener_open(&listener, arguments->listen, error)) {
        return STATUS_FAILED;
    }
    if (!serve_secrets_check(secrets, arguments, &listener, error)) {
        return STATUS_WRONG_CALL;
    }
    char *folder = NULL;
    if (arguments->store.folder == NULL && !uses_clickhouse(arguments)) {
        folder = make_default_folder(error);
        arguments->store.folder = folder;
    }
    arguments->store.log = log_line;
    bool has_served = (uses_clickhouse(arguments) || arguments->store.folder != NULL) &&
                      serve(arguments, secrets, &listener, error);
    free(folder);
    return has_served ? STATUS_SUCCESS : STATUS_FAILED;
}

static enum status serve_command_run(struct command_line *line, struct error *error)
{
    struct serve_arguments arguments;
    struct serve_secrets secrets = {0};
    enum status status = STATUS_WRONG_CALL;
    if (serve_arguments_parse(&arguments, line, error)) {
        status = prepare_and_serve(&arguments, &secrets, error);
    }
    serve_secrets_free(&secrets);
    serve_arguments_free(&arguments);
    return status;
}

const struct command serve_command = {
    .name = "serve",
    .summary = "Keep profiles and spans, and answer for them over HTTP",
    .help = serve_help,
    .run = serve_command_run,
};
