// What the server's files share. Only the server's thread touches any of it, unless a comment says
// otherwise.
#pragma once

#include <microhttpd.h>
#include <poll.h>
#include <pthread.h>
#include <sys/queue.h>

#include "http/server.h"

#define LINGER_LIMIT 64

struct microhttpd {
    __typeof__(MHD_start_daemon) *start_daemon;
    __typeof__(MHD_quiesce_daemon) *quiesce_daemon;
    __typeof__(MHD_stop_daemon) *stop_daemon;
    __typeof__(MHD_run) *run;
    __typeof__(MHD_get_timeout) *get_timeout;
    __typeof__(MHD_get_daemon_info) *get_daemon_info;
    __typeof__(MHD_get_connection_info) *get_connection_info;
    __typeof__(MHD_get_connection_values_n) *get_connection_values_n;
    __typeof__(MHD_suspend_connection) *suspend_connection;
    __typeof__(MHD_resume_connection) *resume_connection;
    __typeof__(MHD_create_response_from_buffer) *create_response_from_buffer;
    __typeof__(MHD_add_response_header) *add_response_header;
    __typeof__(MHD_queue_response) *queue_response;
    __typeof__(MHD_destroy_response) *destroy_response;
    __typeof__(MHD_create_post_processor) *create_post_processor;
    __typeof__(MHD_post_process) *post_process;
    __typeof__(MHD_destroy_post_processor) *destroy_post_processor;
    __typeof__(MHD_basic_auth_get_username_password) *basic_auth_get_username_password;
    __typeof__(MHD_free) *free;
};

// A client's connection.
struct peer {
    TAILQ_ENTRY(peer) link;
    int descriptor;
    char address[48];
    bool is_served;       // it waits for us, and not we for it
    bool is_cut;          // and so in no list
    bool has_unread_body; // it was answered early
};

// A socket that was answered early. Closing it while its client sends would reset the connection,
// and the client might never see the reply. So what comes is dropped for a while.
struct lingerer {
    int descriptor;
    int64_t deadline;
};

enum phase {
    PHASE_ARRIVING,
    PHASE_TAKEN,
    PHASE_ANSWERED, // the reply is ready
    PHASE_LEAVING,
};

// An exchange, from its headers to the end of its reply.
struct transfer {
    struct http_exchange exchange;
    struct http_server *server;
    struct MHD_Connection *connection;
    struct peer *peer;
    enum phase phase;
    int64_t since; // when its body or its reply set out
    byte_list body;
    uint64_t received; // dropped bytes too
    size_t held;       // its share of the server's
    TAILQ_ENTRY(transfer) link;
    struct transfer *next_finished;
};

struct http_server {
    struct http_server_options options;
    struct microhttpd library;
    char *url;
    struct MHD_Daemon *daemon;
    pthread_t thread;
    int bell;    // an eventfd, by which other threads wake the server's
    int hangups; // an epoll set of the sockets that wait for a reply
    int64_t now; // monotonic, as of the last wake

    TAILQ_HEAD(, peer) peers; // the longest silent first
    struct lingerer lingerers[LINGER_LIMIT];
    size_t lingerer_count;
    TAILQ_HEAD(, transfer) transfers; // by `since`
    size_t taken;                     // of those
    size_t unsent;                    // replies

    // Shared with other threads.
    pthread_mutex_t lock;
    struct transfer *finished; // under the lock
    atomic_bool is_quiet;
    atomic_bool is_stopping;
    atomic_size_t connections;
    atomic_size_t held;
    atomic_size_t evicted;
};

// These three are libmicrohttpd's callbacks, and their context is the server.
void peer_on_change(void *context, struct MHD_Connection *connection, void **state,
                    enum MHD_ConnectionNotificationCode change);
enum MHD_Result transfer_on_progress(void *context, struct MHD_Connection *connection,
                                     const char *path, const char *method, const char *version,
                                     const char *bytes, size_t *size, void **state);
void transfer_on_end(void *context, struct MHD_Connection *connection, void **state,
                     enum MHD_RequestTerminationCode reason);

// Notes that it isn't silent.
void peer_touch(struct http_server *server, struct peer *peer);
// Ends the connection. libmicrohttpd then finds it closed, and cleans up.
void peer_cut(struct http_server *server, struct peer *peer);

// `polled` has an entry for each lingerer, in their order.
void lingerers_drain(struct http_server *server, const struct pollfd *polled);

// Cancels the exchanges whose clients have gone.
void transfers_cancel_abandoned(struct http_server *server);
// Takes back those that other threads have finished.
void transfers_resume_finished(struct http_server *server);
// Drops the slow ones while memory is short.
void transfers_shed(struct http_server *server);

void multipart_free(struct http_request *request);
