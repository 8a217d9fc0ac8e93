#include "range/excerpt/weight.h"

#include "range/steps.h"

// Rates this close differ only by the rounding of a division.
#define TIE 1e-12

const int WEIGHTS[WEIGHT_COUNT] = {100, 50, 25, 10, 5, 1};

bool profiles_list(const struct scope *scope, const char *type, total_list *list,
                   struct error *error)
{
    *list = (total_list){0};
    total_list days = {0};
    bool good = store_list_totals(scope->store, &scope->read, type, DAY, &days, error);
    uint64_t count = 0;
    ARRAY_EACH (day, days) {
        count += day->profiles;
    }
    ARRAY_FREE(days);
    if (good && count > RANKED_PROFILE_LIMIT) {
        error_set(error, "Select fewer series, or a shorter range.",
                  "more than %d profiles would have to be looked at one by one",
                  RANKED_PROFILE_LIMIT);
        return error_mark(error, ERROR_TOO_LARGE);
    }
    return good && store_list_totals(scope->store, &scope->read, type, 0, list, error);
}

double profile_rate(const struct total *profile, bool is_snapshot)
{
    if (is_snapshot) {
        return (double)profile->value;
    }
    return profile->length > 0 ? (double)profile->value * SECOND / (double)profile->length : 0;
}

static int compare_rates(const void *left, const void *right)
{
    return ORDER(*(const double *)right, *(const double *)left);
}

// A store is given one rate to cut at, for all series.
static bool units_check(const struct scope *scope, const struct stored_type *type,
                        struct error *error)
{
    ARRAY_EACH (series, scope->series) {
        const struct stored_type *own = scope_series_type(series, type->name);
        if (own != NULL && strcmp(own->unit, type->unit) != 0) {
            return error_set(error, "Select series of one unit, or leave out the weight.",
                             "profiles of '%s' in %s can't be ranked among those in %s", type->name,
                             own->unit, type->unit);
        }
    }
    return true;
}

bool ranking_find(struct ranking *ranking, const struct scope *scope,
                  const struct stored_type *type, struct error *error)
{
    *ranking = (struct ranking){0};
    total_list profiles = {0};
    bool good =
        units_check(scope, type, error) && profiles_list(scope, type->name, &profiles, error);
    bool is_snapshot = value_type_is_snapshot(type->name);
    ARRAY_EACH (profile, profiles) {
        ARRAY_PUSH(ranking->rates, profile_rate(profile, is_snapshot));
    }
    ARRAY_FREE(profiles);
    ARRAY_SORT(ranking->rates, compare_rates);
    return good;
}

void ranking_free(struct ranking *ranking)
{
    ARRAY_FREE(ranking->rates);
}

struct weight_cut ranking_cut(const struct ranking *ranking, int percent)
{
    const double *rates = ranking->rates.items;
    size_t count = ranking->rates.count;
    struct weight_cut cut = {.percent = percent, .profiles = (count * (size_t)percent + 99) / 100};
    if (count == 0) {
        return cut;
    }
    // A store can't cut at or below 0.
    double tie = rates[cut.profiles - 1] * (1 - TIE);
    while (cut.profiles < count && (tie <= 0 || rates[cut.profiles] >= tie)) {
        cut.profiles++;
    }
    cut.highest = rates[0];
    cut.lowest = rates[cut.profiles - 1];
    cut.least_rate = cut.profiles < count ? (cut.lowest + MAXIMUM(rates[cut.profiles], 0)) / 2 : 0;
    return cut;
}

void ranking_warn(const struct ranking *ranking, const struct weight_cut *cut, note_list *warnings)
{
    size_t count = ranking->rates.count;
    size_t asked = (count * (size_t)cut->percent + 99) / 100;
    if (count == 0) {
        notes_add(warnings, "No profile starts in the range, so the weight leaves none out.");
    } else if (asked == count) {
        notes_add(warnings, "The range has only one profile, so the weight leaves none out.");
    } else if (cut->profiles > asked + asked / 2) {
        notes_add(warnings, "The top %d%% holds %zu of the %zu profiles, as many tie at its edge.",
                  cut->percent, cut->profiles, count);
    }
}
