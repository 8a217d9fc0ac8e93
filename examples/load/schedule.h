// Which requests are due when. The same shape always gives the same schedule.
#pragma once

#include <stddef.h>
#include <stdint.h>

struct shape {
    double seconds;
    double seed;
    double rate;         // Requests a second between bursts.
    double burst_factor; // How many times higher the rate is in a burst; 1 is steady Poisson load.
    double burst_ms;     // The mean length of a burst.
    double gap_ms;       // The mean time between bursts.
    double traffic;      // Multiplies both rates, and leaves the bursts where they are.
    double orders_share;
    double report_share; // The rest of the requests go to /health.
    double spread;       // Of the sizes of /report; see random_log_normal().
};

struct call {
    const char *route;
    int size_percent;
    int64_t due_ns; // From the start of the run in a new schedule, and Unix time once it has run.
    int64_t answered_ns;
    // The service's own account of the request. The thread is 0 where it has none.
    int64_t server_start_ns;
    int64_t server_end_ns;
    int server_process;
    int server_thread;
};

struct schedule {
    struct call *calls; // By due time. The caller frees them.
    size_t count;
};

struct schedule schedule_make(const struct shape *shape);
