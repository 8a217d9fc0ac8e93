// Stand-ins for computing and for waiting on another service.
#pragma once

#include <time.h>

// Measures how many rounds of arithmetic fill a millisecond. Call it once, before any thread
// starts.
void work_calibrate(void);

// Runs a fixed number of rounds, so being preempted or throttled does not shorten the work.
void work_compute(double milliseconds);

void work_wait(double milliseconds);

struct timespec work_duration(double milliseconds);
