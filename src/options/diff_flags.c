#include "options/diff_flags.h"

#define WAYS "--compare-to, --compare-end, --compare-weight, or --base-from with --base-to"

static struct diff_choices *choices_of(void *target)
{
    return target;
}

bool diff_flag_mode(void *target, const char *value)
{
    for (enum diff_mode mode = DIFF_ABSOLUTE; mode <= DIFF_REQUEST; mode++) {
        if (strcmp(value, diff_mode_name(mode)) == 0) {
            choices_of(target)->options.mode = mode;
            return true;
        }
    }
    return false;
}

bool diff_flag_sort(void *target, const char *value)
{
    static const char *const names[] = {
        [DIFF_BY_CHANGE] = "change",
        [DIFF_BY_NAME] = "name",
        [DIFF_BY_SELF] = "self",
        [DIFF_BY_TOTAL] = "total",
        [DIFF_BY_STACKS] = "stacks",
        [DIFF_BY_SELF_DIFFERENCE] = "self-diff",
        [DIFF_BY_TOTAL_DIFFERENCE] = "total-diff",
    };
    int index = flag_find_choice(value, names, COUNT_OF(names));
    choices_of(target)->order.column = MAXIMUM(index, 0);
    return index >= 0;
}

bool diff_flag_differences(void *target, const char *value)
{
    static const char *const names[] = {[DIFFERENCES_RELATIVE] = "relative",
                                        [DIFFERENCES_ABSOLUTE] = "absolute",
                                        [DIFFERENCES_BOTH] = "both"};
    int index = flag_find_choice(value, names, COUNT_OF(names));
    choices_of(target)->differences = MAXIMUM(index, 0);
    return index >= 0;
}

bool diff_flag_fail_above(void *target, const char *value)
{
    choices_of(target)->options.has_gate = true;
    return flag_parse_percent(value, 0, 1e9, &choices_of(target)->options.most_growth);
}

bool diff_flag_min_share(void *target, const char *value)
{
    return flag_parse_percent(value, 0, 100, &choices_of(target)->options.least_share);
}

bool diff_flag_noise(void *target, const char *value)
{
    return flag_parse_percent(value, 0, 100, &choices_of(target)->options.noise);
}

bool diff_flag_reverse(void *target, const char *value)
{
    (void)value;
    choices_of(target)->order.reversed = true;
    return true;
}

bool diff_flag_compare_to(void *target, const char *value)
{
    struct matcher matcher = {0};
    bool good = flag_parse_matcher(value, &matcher);
    ARRAY_PUSH(choices_of(target)->compare_to, matcher);
    return good && label_name_length(matcher.label) == matcher.label.size;
}

static bool moment_read(struct time_bound *bound, const char *value)
{
    bound->kind = BOUND_SINCE_EPOCH;
    return flag_parse_moment(value, &bound->time);
}

bool diff_flag_compare_end(void *target, const char *value)
{
    return moment_read(&choices_of(target)->compare_end, value);
}

bool diff_flag_compare_weight(void *target, const char *value)
{
    return flag_parse_weight(value, &choices_of(target)->compare_weight);
}

bool diff_flag_base_from(void *target, const char *value)
{
    return moment_read(&choices_of(target)->base_from, value);
}

bool diff_flag_base_to(void *target, const char *value)
{
    return moment_read(&choices_of(target)->base_to, value);
}

size_t diff_choices_count_ways(const struct diff_choices *choices)
{
    return choices->compare_to.count + (choices->compare_end.kind != BOUND_NONE) +
           (choices->compare_weight > 0) +
           (choices->base_from.kind != BOUND_NONE || choices->base_to.kind != BOUND_NONE);
}

bool diff_choices_compare(const struct diff_choices *choices, const struct range_query *new,
                          struct comparison_options *options, struct error *error)
{
    *options = (struct comparison_options){
        .queries = {*new, *new}, .shape = &choices->profile.shape, .diff = &choices->options};
    size_t ways = diff_choices_count_ways(choices);
    if (ways != 1) {
        return error_set(error, "Give exactly one of " WAYS ".",
                         ways == 0 ? "there is nothing to compare the selection with"
                                   : "BASE may differ from the selection in only one way");
    }
    if (choices->base_from.kind != choices->base_to.kind) {
        return error_set(error, "Give both, or --compare-end for a range as long as NEW's.",
                         "--base-from and --base-to go together");
    }
    struct range_query *base = &options->queries[DIFF_BASE];
    base->replacement = choices->compare_to.count > 0 ? choices->compare_to.items : NULL;
    base->weight = choices->compare_weight > 0 ? choices->compare_weight : new->weight;
    if (choices->compare_end.kind != BOUND_NONE) {
        int64_t end = choices->compare_end.time;
        base->range = (struct interval){MAXIMUM(end - (new->range.end - new->range.start), 0), end};
    } else if (choices->base_from.kind != BOUND_NONE) {
        base->range = (struct interval){choices->base_from.time, choices->base_to.time};
    }
    return base->range.start < base->range.end ||
           error_set(error, "Give the earlier time to --base-from.",
                     "BASE doesn't end after it starts");
}

void diff_choices_sort(const struct diff_choices *choices, struct diff *diff)
{
    struct diff_order order = choices->order;
    order.by_values = choices->differences == DIFFERENCES_USUAL
                          ? diff->mode != DIFF_RELATIVE
                          : choices->differences != DIFFERENCES_RELATIVE;
    diff_sort(diff, &order);
}

struct flame_options diff_choices_graph(const struct diff_choices *choices, const struct diff *diff,
                                        uint32_t focus)
{
    const struct diff_side *base = &diff->sides[DIFF_BASE];
    const struct diff_side *new = &diff->sides[DIFF_NEW];
    return (struct flame_options){
        .sides = {[FLAME_NEW] = {&new->merged, new->merged_scale},
                  [FLAME_BASE] = {&base->merged, base->merged_scale}},
        .focus = focus,
        .highlight = choices->profile.highlight,
        .most_nodes = choices->profile.most_nodes,
    };
}

void diff_choices_free(struct diff_choices *choices)
{
    ARRAY_FREE(choices->compare_to);
    profile_arguments_free(&choices->profile);
}
