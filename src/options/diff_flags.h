// The flags of a diff that name no file, for the command and for the API.
#pragma once

#include "options/profile_flags.h"
#include "query/flame.h"
#include "range/compare/compare.h"
#include "report/diff/diff.h"

// It must be the first member of a command's arguments.
struct diff_choices {
    struct profile_arguments profile;
    struct diff_options options;
    struct diff_order order;
    enum differences differences;

    // How a store's BASE differs from its NEW. One way must be given, once.
    ARRAY(struct matcher) compare_to;
    struct time_bound compare_end;
    int compare_weight;
    struct time_bound base_from;
    struct time_bound base_to;
};

#define DIFF_USUAL_CHOICES                                                                         \
    {                                                                                              \
        .options = {.noise = DIFF_USUAL_NOISE, .least_share = DIFF_USUAL_LEAST_SHARE }             \
    }

bool diff_flag_mode(void *target, const char *value);
bool diff_flag_sort(void *target, const char *value);
bool diff_flag_reverse(void *target, const char *value);
bool diff_flag_differences(void *target, const char *value);
bool diff_flag_fail_above(void *target, const char *value);
bool diff_flag_min_share(void *target, const char *value);
bool diff_flag_noise(void *target, const char *value);
bool diff_flag_compare_to(void *target, const char *value);
bool diff_flag_compare_end(void *target, const char *value);
bool diff_flag_compare_weight(void *target, const char *value);
bool diff_flag_base_from(void *target, const char *value);
bool diff_flag_base_to(void *target, const char *value);

// clang-format off
#define DIFF_FLAGS \
    SELECTION_FLAGS, \
    SHAPE_FLAGS, \
    GRAPH_FLAGS, \
    ROWS_FLAG, \
    {"mode", 0, "absolute, relative, rate or request", diff_flag_mode}, \
    {"noise", 0, "a percentage from 0 to 100", diff_flag_noise}, \
    {"fail-above", 0, "a percentage from 0, such as 5", diff_flag_fail_above}, \
    {"min-share", 0, "a percentage from 0 to 100", diff_flag_min_share}, \
    {"differences", 0, "relative, absolute or both", diff_flag_differences}, \
    {"sort", 0, "change, name, self, total, stacks, self-diff or total-diff", diff_flag_sort}, \
    {"reverse", 0, NULL, diff_flag_reverse}, \
    {"compare-to", 0, "LABEL=VALUE, such as version=1.4", diff_flag_compare_to}, \
    {"compare-end", 0, WANTS_MOMENT, diff_flag_compare_end}, \
    {"compare-weight", 0, WANTS_WEIGHT, diff_flag_compare_weight}, \
    {"base-from", 0, WANTS_MOMENT, diff_flag_base_from}, \
    {"base-to", 0, WANTS_MOMENT, diff_flag_base_to}
// clang-format on

// How many ways to find BASE in a store were given.
size_t diff_choices_count_ways(const struct diff_choices *choices);

// What to compare in a store, where `new` is the selection. It points into the choices.
bool diff_choices_compare(const struct diff_choices *choices, const struct range_query *new,
                          struct comparison_options *options, struct error *error);

void diff_choices_sort(const struct diff_choices *choices, struct diff *diff);

// For flame_find(), of a diff that was found with `merges`.
struct flame_options diff_choices_graph(const struct diff_choices *choices, const struct diff *diff,
                                        uint32_t focus);

void diff_choices_free(struct diff_choices *choices);
