// An excerpt's totals over time.
#include "range/excerpt/excerpt.h"
#include "range/steps.h"

// Each is read on its own.
#define TESTED_PROFILE_LIMIT 20000

static void totals_add(total_list *list, struct intern_table *places, struct total more)
{
    int64_t key[] = {(int64_t)more.series, more.start};
    uint32_t place = intern_add(places, key, sizeof key);
    if (place == list->count) {
        ARRAY_PUSH(*list, more);
        return;
    }
    struct total *total = &list->items[place];
    total->length += more.length;
    total->profiles += more.profiles;
    if (__builtin_add_overflow(total->value, more.value, &total->value)) {
        total->value = more.value < 0 ? INT64_MIN : INT64_MAX;
    }
}

static bool scope_tests_samples(const struct scope *scope)
{
    uint64_t any = 0;
    ARRAY_EACH (terms, scope->sample_terms) {
        any |= *terms;
    }
    return any != 0;
}

// Replaces whole profiles with what the terms for samples leave of them.
static bool profiles_test(const struct excerpt *excerpt, total_list *profiles, struct error *error)
{
    if (profiles->count * 100 > TESTED_PROFILE_LIMIT * (size_t)excerpt->cut.percent) {
        error_set(error, "Give a shorter range, or leave out the weight.",
                  "with a weight, at most %d profiles can be filtered by their samples' labels",
                  TESTED_PROFILE_LIMIT);
        return error_mark(error, ERROR_TOO_LARGE);
    }
    struct intern_table heavy = {0};
    ARRAY_EACH (profile, *profiles) {
        int64_t key[] = {(int64_t)profile->series, profile->start};
        intern_add(&heavy, key, sizeof key);
    }
    total_list tested = {0};
    bool good = scope_list_totals(&excerpt->scope, excerpt->type->name, 0, &tested, error);
    profiles->count = 0;
    ARRAY_EACH (profile, tested) {
        int64_t key[] = {(int64_t)profile->series, profile->start};
        if (intern_find(&heavy, key, sizeof key) != NO_ID) {
            ARRAY_PUSH(*profiles, *profile);
        }
    }
    intern_free(&heavy);
    ARRAY_FREE(tested);
    return good;
}

static bool heavy_list(const struct excerpt *excerpt, total_list *profiles, struct error *error)
{
    bool good = profiles_list(&excerpt->scope, excerpt->type->name, profiles, error);
    size_t kept = 0;
    ARRAY_EACH (profile, *profiles) {
        if (profile_rate(profile, excerpt->is_snapshot) >= excerpt->cut.least_rate) {
            profiles->items[kept++] = *profile;
        }
    }
    profiles->count = kept;
    return good;
}

static void profiles_group(total_list *list, int64_t step)
{
    total_list profiles = *list;
    *list = (total_list){0};
    struct intern_table places = {0};
    ARRAY_EACH (profile, profiles) {
        profile->start = step > 0 ? step_floor(profile->start, step) : profile->start;
        totals_add(list, &places, *profile);
    }
    intern_free(&places);
    ARRAY_FREE(profiles);
}

bool excerpt_list_profiles(const struct excerpt *excerpt, int64_t step, total_list *list,
                           struct error *error)
{
    const struct scope *scope = &excerpt->scope;
    if (excerpt->cut.least_rate == 0) {
        return store_list_totals(scope->store, &scope->read, excerpt->type->name, step, list,
                                 error);
    }
    bool good = heavy_list(excerpt, list, error);
    profiles_group(list, step);
    return good;
}

bool excerpt_list_totals(const struct excerpt *excerpt, int64_t step, total_list *list,
                         struct error *error)
{
    if (excerpt->cut.least_rate == 0) {
        return scope_list_totals(&excerpt->scope, excerpt->type->name, step, list, error);
    }
    bool good = heavy_list(excerpt, list, error) &&
                (!scope_tests_samples(&excerpt->scope) || profiles_test(excerpt, list, error));
    profiles_group(list, step);
    return good;
}
