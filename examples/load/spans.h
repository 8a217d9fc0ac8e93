// Writes a finished schedule as OTLP JSON Lines.
#pragma once

#include <stdio.h>

#include "schedule.h"

// Each call is a CLIENT span of "gateway", from when it was due, with a SERVER span of "shop".
void spans_write(FILE *file, const struct schedule *schedule);
