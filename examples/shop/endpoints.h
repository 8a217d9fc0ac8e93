// What /health, /orders and /report do, whichever way they are served.
#pragma once

#include "http.h"

struct costs {
    double orders_ms;    // CPU time of a typical /orders.
    double report_ms;    // CPU time of a typical /report.
    double wait_ms;      // The length of one database query of /orders.
    int waits;           // How many queries /orders makes, one after another.
    double locked_share; // The part of both endpoints' CPU time that holds the inventory's mutex.
    int report_parts;    // Above 0, /report is split into this many parts for the fan-out pool.
};

void endpoints_configure(const struct costs *chosen);

// Runs a request up to its next wait. Returns the wait in milliseconds, or 0 when it is done.
double endpoints_advance(struct request *request);

// Reads, runs and answers one request on the calling thread. False when the caller has left.
bool endpoints_serve(int connection, bool keep_alive);
