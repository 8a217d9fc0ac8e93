// A latency goal, such as "p99<+10%" or "GET /orders:p95<250ms".
#pragma once

#include "base/error.h"

enum statistic {
    STATISTIC_MEAN,
    STATISTIC_P50,
    STATISTIC_P95,
    STATISTIC_P99,
    STATISTIC_COUNT,
};

#define FEWEST_FOR_P99 100 // requests; of fewer, it is simply the slowest

struct goal {
    const char *text;       // as given; not owned
    size_t endpoint_length; // the endpoint is this many bytes of `text`; 0 for every endpoint
    enum statistic statistic;
    bool relative; // `bound` is a share of growth over today (0.1), not milliseconds
    double bound;
};

#define GOAL_DEFAULT "p99<+10%"

// `text` must outlive the goal.
bool goal_parse(const char *text, struct goal *goal, struct error *error);
bool goal_covers(const struct goal *goal, const char *endpoint);

// "mean", "p50", "p95" or "p99".
const char *statistic_name(enum statistic statistic);
