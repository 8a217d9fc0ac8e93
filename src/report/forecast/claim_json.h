// Reads back what report_forecast_json() wrote.
#pragma once

#include "forecast/verification.h"

// What the forecast at `path`, or "-" for stdin, says of a size. 0 cores is the advised size.
// Free the claim whether or not this succeeds.
bool claim_read(const char *path, double cores, struct claim *claim, struct error *error);
