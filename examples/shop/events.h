// The connections of a server that waits for all of them at once, with epoll.
#pragma once

#include "http.h"

struct client {
    int connection;
    int timer; // While the request waits, its timer; otherwise -1.
    struct request request;
};

void events_start(int listener);

// Accepts connections until a watched descriptor is readable, and returns its client.
struct client *events_next(void);

// Has events_next() return the client once, when `descriptor` is readable.
void events_watch(struct client *client, int descriptor);

// Closes the client's connection and frees it.
void events_drop(struct client *client);
