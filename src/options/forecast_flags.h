// The flags of a forecast and of the fleet, for the command line and the API alike.
#pragma once

#include "options/flags.h"
#include "range/forecast/forecast.h"

// It must be the first member of a command's arguments, which the flags' readers are given.
struct forecast_flags {
    struct forecast_question question;
    const char *select; // these three are as given, or NULL
    const char *from;
    const char *to;
};

enum forecast_flag_set {
    FLAGS_OF_RANGE,
    FLAGS_OF_FLEET,
    FLAGS_OF_FORECAST,
};

typedef ARRAY(struct flag) flag_list;

// The set's flags and the caller's own. Release the table with ARRAY_FREE.
flag_list forecast_flags_table(enum forecast_flag_set set, const struct flag *own,
                               size_t own_count);

// Completes and checks the question, once all flags are read.
bool forecast_flags_finish(struct forecast_flags *flags, bool has_store, struct error *error);
void forecast_flags_free(struct forecast_flags *flags);

#define FORECAST_RANGE_HELP                                                                        \
    "  --select SELECTOR        such as '{service_name=\"shop\"}'\n"                               \
    "  --from TIME, --to TIME   Unix seconds, RFC 3339 or now-1h (default: the last 7 days)\n"
