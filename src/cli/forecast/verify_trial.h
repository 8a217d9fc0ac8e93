// The form of `corecast verify` that really runs the service: joins the trial, the span receiver
// and the file that both write to.
#pragma once

#include "cli/forecast/verify_arguments.h"
#include "forecast/verification.h"
#include "profile/profile.h"

// Adds the recording, any spans that were received, and warnings to `profile`.
bool verify_trial_run(const struct verify_arguments *arguments, const struct claim *claim,
                      struct profile *profile, struct error *error);
