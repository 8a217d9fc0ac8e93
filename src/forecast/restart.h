// What the recorded runtime does when it starts at another size. The rules are runtime/rules.h's.
#pragma once

#include "forecast/instances.h"
#include "forecast/result.h"

// What the instance's runtime would choose by itself under the limit. `settings` is left empty.
struct runtime_choice restart_choice(const struct instance *instance,
                                     const struct forecast_options *options,
                                     const struct limit *limit);

// The same, as the places of the replay's lanes. `draw` picks among those that are as likely.
struct lane_sizes restart_lanes(const struct instance *instance,
                                const struct forecast_options *options,
                                const struct runtime_choice *choice, size_t draw);

// Fills in the recorded runtime, and each candidate's choice and settings. Warns of a cliff.
void restart_advise(struct forecast *forecast, const struct instance_set *instances);

// Adds what a forecast with --restart takes as given.
void restart_describe(const struct forecast *forecast, note_list *assumptions);

// What a restart at this size does to the collector, or NULL if nothing. Release it with free().
char *restart_cliff_text(const struct forecast *forecast, const struct candidate *size);
