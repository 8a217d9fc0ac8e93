// Lines for whoever runs the agent.
#pragma once

#include <stdint.h>

#include "base/error.h"

// Shows one line, which may quote anything. Any thread may call it.
typedef void log_writer(const char *line);

void log_line(log_writer *write, const char *format, ...) __attribute__((format(printf, 2, 3)));

// For what may happen many times a second. All zeroes has never been logged.
struct log_limit {
    int64_t next;
};

// True at most once a minute.
bool log_is_due(struct log_limit *limit);
