// Just enough HTTP/1.1: GET requests without a body, one at a time on each connection.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct request {
    int connection;
    char path[32];
    double size;      // The `size` parameter as a factor: 1 is a typical request.
    int stage;        // How many of the endpoint's stages have run.
    bool found;       // Whether the path names an endpoint.
    int64_t start_ns; // When the handler began, in Unix time.
};

// Listens on 127.0.0.1 and prints the port, which the kernel picks when `port` is 0.
int http_listen(int port);

int http_accept(int listener);

// Blocks until a whole request is in. False when the caller has left or sent something else.
bool http_read(int connection, struct request *request);

// Answers with a `Server-Span: START END PID THREAD` header. False when the caller has left.
bool http_respond(const struct request *request, bool keep_alive);
