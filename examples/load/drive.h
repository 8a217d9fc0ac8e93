// Sends a schedule in an open loop: slow answers never put off what is due next.
#pragma once

#include <stdbool.h>

#include "schedule.h"

// Returns when every call is answered. A call that finds all connections busy waits for one.
void drive(struct schedule *schedule, int port, bool keep_alive);
