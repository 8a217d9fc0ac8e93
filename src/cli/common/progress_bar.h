// A progress bar on stderr. It shows only on a terminal, and only once the work has proved long.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/progress.h"

struct progress_bar {
    struct progress progress; // hand this to the work; it points back at the bar
    int64_t next_draw;        // on the monotonic clock
    int draws;
};

void progress_bar_start(struct progress_bar *bar);

// Wipes the bar's line. Call it before printing anything else.
void progress_bar_clear(struct progress_bar *bar);
