// The server's thread. It drives libmicrohttpd, which so is never called from two threads.
#include <errno.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/calendar.h"
#include "base/library.h"
#include "base/thread.h"
#include "http/server/private.h"

#define DEFAULT_CONNECTION_LIMIT 512U
#define IDLE_SECONDS 30U
#define LONGEST_WAIT_MS 500U
#define TLS_PRIORITIES "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"

#define THREAD_REMEDY "Raise the limits on threads and open files: see ulimit -u and -n."

enum {
    POLLED_DAEMON,
    POLLED_BELL,
    POLLED_HANGUPS,
    POLLED_LINGERERS,
};

static bool load_library(struct microhttpd *library, struct error *error)
{
    const struct library_function functions[] = {
        LIBRARY_FUNCTION(library, MHD_, start_daemon),
        LIBRARY_FUNCTION(library, MHD_, quiesce_daemon),
        LIBRARY_FUNCTION(library, MHD_, stop_daemon),
        LIBRARY_FUNCTION(library, MHD_, run),
        LIBRARY_FUNCTION(library, MHD_, get_timeout),
        LIBRARY_FUNCTION(library, MHD_, get_daemon_info),
        LIBRARY_FUNCTION(library, MHD_, get_connection_info),
        LIBRARY_FUNCTION(library, MHD_, get_connection_values_n),
        LIBRARY_FUNCTION(library, MHD_, suspend_connection),
        LIBRARY_FUNCTION(library, MHD_, resume_connection),
        LIBRARY_FUNCTION(library, MHD_, create_response_from_buffer),
        LIBRARY_FUNCTION(library, MHD_, add_response_header),
        LIBRARY_FUNCTION(library, MHD_, queue_response),
        LIBRARY_FUNCTION(library, MHD_, destroy_response),
        LIBRARY_FUNCTION(library, MHD_, create_post_processor),
        LIBRARY_FUNCTION(library, MHD_, post_process),
        LIBRARY_FUNCTION(library, MHD_, destroy_post_processor),
        LIBRARY_FUNCTION(library, MHD_, basic_auth_get_username_password),
        LIBRARY_FUNCTION(library, MHD_, free),
    };
    return library_load("libmicrohttpd.so.12", "libmicrohttpd12", functions, COUNT_OF(functions),
                        error);
}

static void run_round(struct http_server *server)
{
    const struct microhttpd *library = &server->library;
    struct pollfd polled[POLLED_LINGERERS + LINGER_LIMIT] = {
        {library->get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd, POLLIN, 0},
        {server->bell, POLLIN, 0},
        {server->hangups, POLLIN, 0},
    };
    for (size_t index = 0; index < server->lingerer_count; index++) {
        polled[POLLED_LINGERERS + index] =
            (struct pollfd){server->lingerers[index].descriptor, POLLIN, 0};
    }
    MHD_UNSIGNED_LONG_LONG wait = LONGEST_WAIT_MS;
    library->get_timeout(server->daemon, &wait);
    poll(polled, POLLED_LINGERERS + server->lingerer_count, (int)MINIMUM(wait, LONGEST_WAIT_MS));

    server->now = calendar_monotonic();
    if (polled[POLLED_HANGUPS].revents != 0) {
        transfers_cancel_abandoned(server);
    }
    if (polled[POLLED_BELL].revents != 0) {
        eventfd_t rings = 0;
        eventfd_read(server->bell, &rings);
        transfers_resume_finished(server);
    }
    lingerers_drain(server, polled + POLLED_LINGERERS);
    transfers_shed(server);
    library->run(server->daemon);
}

static void *serve(void *context)
{
    struct http_server *server = context;
    while (!server->is_quiet) {
        run_round(server);
    }
    close(server->library.quiesce_daemon(server->daemon));
    while (!server->is_stopping || server->taken > 0) {
        run_round(server);
    }
    int64_t deadline = server->now + server->options.patience;
    while (server->taken > 0 || (server->unsent > 0 && server->now < deadline)) {
        run_round(server);
    }
    return NULL;
}

// The daemon takes over the listening socket.
static bool start_daemon(struct http_server *server, const struct listener *listener,
                         struct error *error)
{
    const struct http_server_options *options = &server->options;
    bool has_tls = options->certificate != NULL;
    const struct MHD_OptionItem settings[] = {
        {MHD_OPTION_LISTEN_SOCKET, listener->descriptor, NULL},
        {MHD_OPTION_CONNECTION_LIMIT, options->connection_limit, NULL},
        {MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, NULL},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)transfer_on_end, server},
        {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)peer_on_change, server},
        {has_tls ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0, (void *)options->certificate},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, (void *)options->key},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, TLS_PRIORITIES},
        {MHD_OPTION_END, 0, NULL},
    };
    server->url = memory_format("%s%s", has_tls ? "https" : "http", listener->url + strlen("http"));
    server->daemon = server->library.start_daemon(
        MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | (has_tls ? MHD_USE_TLS : 0), 0, NULL, NULL,
        transfer_on_progress, server, MHD_OPTION_ARRAY, settings, MHD_OPTION_END);
    if (server->daemon == NULL && has_tls) {
        return error_set(error, "Give a certificate and its own key, in PEM, with no passphrase.",
                         "can't serve %s with this certificate and key", server->url);
    }
    return server->daemon != NULL ||
           error_set(error, THREAD_REMEDY, "can't start to serve %s", server->url);
}

static bool start(struct http_server *server, struct error *error)
{
    struct listener listener;
    if (server->bell < 0 || server->hangups < 0) {
        return error_set(error, THREAD_REMEDY, "can't start to serve: %s", strerror(errno));
    }
    if (!load_library(&server->library, error)) {
        return false;
    }
    if (server->options.listener != NULL) {
        listener = *server->options.listener;
    } else if (!listener_open(&listener, server->options.address, error)) {
        return false;
    }
    if (!start_daemon(server, &listener, error)) {
        return false;
    }
    return thread_start(&server->thread, serve, server, error);
}

static void server_free(struct http_server *server)
{
    if (server->daemon != NULL) {
        server->library.stop_daemon(server->daemon);
    }
    for (size_t index = 0; index < server->lingerer_count; index++) {
        close(server->lingerers[index].descriptor);
    }
    close(server->bell);
    close(server->hangups);
    pthread_mutex_destroy(&server->lock);
    free(server->url);
    free(server);
}

struct http_server *http_server_start(const struct http_server_options *options,
                                      struct error *error)
{
    struct http_server *server = NEW(struct http_server, 1);
    server->options = *options;
    if (options->connection_limit == 0) {
        server->options.connection_limit = DEFAULT_CONNECTION_LIMIT;
    }
    TAILQ_INIT(&server->peers);
    TAILQ_INIT(&server->transfers);
    pthread_mutex_init(&server->lock, NULL);
    server->bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    server->hangups = epoll_create1(EPOLL_CLOEXEC);
    if (!start(server, error)) {
        server_free(server);
        return NULL;
    }
    return server;
}

const char *http_server_url(const struct http_server *server)
{
    return server->url;
}

struct http_server_load http_server_load(const struct http_server *server)
{
    return (struct http_server_load){server->connections, server->held, server->evicted};
}

void http_server_quiesce(struct http_server *server)
{
    server->is_quiet = true;
    eventfd_write(server->bell, 1);
}

void http_server_stop(struct http_server *server)
{
    if (server != NULL) {
        server->is_stopping = true;
        http_server_quiesce(server);
        pthread_join(server->thread, NULL);
        server_free(server);
    }
}
