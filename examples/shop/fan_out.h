// Splits work over the pool and joins it.
#pragma once

// Calls `part(milliseconds)` `parts` times on the pool, and returns when all calls have.
void fan_out_run(void (*part)(double), double milliseconds, int parts);
