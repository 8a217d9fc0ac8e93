// The roofline chart: what the machine allows at each intensity, and where each version stands.
#pragma once

#include "report/tuning/tuning.h"

// Writes nothing for a kernel without FLOPs.
void roofline_write(FILE *out, const struct tuning *tuning);
