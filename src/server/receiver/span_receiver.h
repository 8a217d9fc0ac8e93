// Receives spans as OTLP over HTTP while a recording runs, on threads of its own.
//
//     receiver = span_receiver_start(&options, &error);
//     ... record ...
//     while (the launched command lives && no second Ctrl-C &&
//            !span_receiver_wait(receiver, end_of_recording, 100 * MILLISECOND)) {}
//     span_receiver_stop(receiver, &warnings, &error);
//     span_receiver_free(receiver);
#pragma once

#include "profile/profile.h"

struct span_receiver;

struct span_receiver_options {
    // "127.0.0.1:4318" or "[::1]:4318". ":4318" and "4318" mean loopback. Port 0 picks a free one.
    const char *address;
    // A collector such as "http://localhost:4319", which gets every body as it came. May be NULL.
    const char *forward_url;

    // Takes a piece that holds only spans, and lives until the call returns. Calls come one at a
    // time, from the receiver's threads or from span_receiver_stop(). None follows a failure.
    bool (*deliver)(void *context, const struct profile *piece, struct error *error);
    void *context;
};

// Listens at once. Its threads block all signals, and its sockets close on exec. NULL on failure.
struct span_receiver *span_receiver_start(const struct span_receiver_options *options,
                                          struct error *error);

// Where it listens, with the real port: "http://127.0.0.1:4318". It lives as long as the receiver.
const char *span_receiver_url(const struct span_receiver *receiver);

// Waits up to `patience` for the last batch of a recording that ended at `end`, since the epoch.
// True once there is no more to wait for: every sender has sent a span that ends after `end`, or
// has had the time that SDKs take between batches.
bool span_receiver_wait(struct span_receiver *receiver, int64_t end, int64_t patience);

// Stops listening, delivers what is left, and gives forwarding a moment to finish. Adds warnings,
// such as of refused bodies or of no spans at all. Fails if a delivery did.
bool span_receiver_stop(struct span_receiver *receiver, note_list *warnings, struct error *error);

// How many spans have been delivered.
uint64_t span_receiver_count(struct span_receiver *receiver);

// Accepts NULL, and a receiver that wasn't stopped: what that still holds is dropped.
void span_receiver_free(struct span_receiver *receiver);
