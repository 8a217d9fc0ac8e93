// The flags of a forecast and of the fleet, for the command line and the API alike.
#pragma once

#include "options/flags.h"
#include "range/forecast/forecast.h"

struct forecast_flags {
    struct forecast_question question;
    const char *select; // as given, or NULL
    bool has_from;
    bool has_to;
};

enum forecast_flag_set {
    FLAGS_OF_RANGE,
    FLAGS_OF_FLEET,
    FLAGS_OF_FORECAST,
};

struct flag_group forecast_flags_group(enum forecast_flag_set set, struct forecast_flags *flags);

// Completes and checks the question, once all flags are read.
bool forecast_flags_finish(struct forecast_flags *flags, bool has_store, struct error *error);
void forecast_flags_free(struct forecast_flags *flags);

#define FORECAST_RANGE_HELP                                                                        \
    "  --select SELECTOR        such as '{service_name=\"shop\"}'\n"                               \
    "  --from TIME, --to TIME   Unix seconds, RFC 3339 or now-1h (default: the last 7 days)\n"
