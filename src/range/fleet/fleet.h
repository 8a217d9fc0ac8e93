// Every service that a selector picks, with what it could save. Method: docs/reference/fleet.md.
#pragma once

#include "range/fleet/cache.h"
#include "range/forecast/forecast.h"

struct fleet_service {
    char *name;
    char *select;
    struct range_usage usage; // its `watched_seconds` is 0 without CPU profiles
    struct fleet_verdict verdict;
};

struct fleet {
    char *select;
    struct interval range;
    bool is_usage_only;
    double price;
    ARRAY(struct fleet_service) services; // by saving; then those without advice, by usage
    double saved_cores;                   // over those that can shrink
    double needed_cores;                  // over those that must grow
    note_list warnings;
};

struct fleet_request {
    const struct forecast_question *question;
    bool is_usage_only;              // no forecast is run
    struct fleet_cache *cache;       // may be NULL
    const struct progress *progress; // may be NULL
};

// A service that can't be forecast gets a reason, and fails nothing. A store that is away or busy
// fails it all, as the totals would be too small. Free the fleet whatever the result.
bool fleet_make(struct fleet *fleet, struct store *store, const struct fleet_request *request,
                struct error *error);
void fleet_free(struct fleet *fleet);

// What so many cores cost in a month.
double fleet_monthly_cost(const struct fleet *fleet, double cores);
