// One HTTP connection to the service on 127.0.0.1. Any failure ends the program.
#pragma once

#include <stdbool.h>

#include "schedule.h"

struct connection {
    int socket;
    struct call *call; // The one in flight.
    size_t length;
    char response[512];
};

// Only the TCP connection. Opening adds whatever the protocol needs before a request.
void connection_connect(struct connection *connection, int port);
void connection_open(struct connection *connection, int port);

void connection_send(struct connection *connection, struct call *call);

// Reads what has arrived. True when the response is whole, and the call has the service's span.
bool connection_receive(struct connection *connection);
