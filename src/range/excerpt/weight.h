// Weight: keeping only the profiles that were taken when consumption was highest. A profile's rate
// is its whole total for each second that it ran, or just its total for a snapshot.
#pragma once

#include "range/scope/scope.h"

#define RANKED_PROFILE_LIMIT 2000000

// The percentages that a weight may be, descending. The first keeps all.
#define WEIGHT_COUNT 6
extern const int WEIGHTS[WEIGHT_COUNT];

struct ranking {
    ARRAY(double) rates; // one for each profile, descending
};

struct weight_cut {
    int percent;
    size_t profiles; // that are kept
    double lowest;   // of their rates
    double highest;
    // Halfway down to the best profile that is left out, so that no rounding moves one across.
    // 0 when all are kept.
    double least_rate;
};

// Lists each profile that starts in the scope's range, whatever the terms for samples say. Refuses
// more than the limit. Free the list whatever the result.
bool profiles_list(const struct scope *scope, const char *type, total_list *list,
                   struct error *error);

double profile_rate(const struct total *profile, bool is_snapshot);

// Free the ranking whatever the result.
bool ranking_find(struct ranking *ranking, const struct scope *scope,
                  const struct stored_type *type, struct error *error);
void ranking_free(struct ranking *ranking);

// Keeps that percentage of the profiles, rounded up, and all that tie with the last of them.
struct weight_cut ranking_cut(const struct ranking *ranking, int percent);

// Warns where ties keep far more than was asked for.
void ranking_warn(const struct ranking *ranking, const struct weight_cut *cut, note_list *warnings);
