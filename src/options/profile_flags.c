#include "options/profile_flags.h"

#include "base/calendar.h"

#define NODE_LIMIT 1000000

static struct selection *selection_of(void *target)
{
    return &((struct profile_arguments *)target)->selection;
}

static struct shape_options *shape_of(void *target)
{
    return &((struct profile_arguments *)target)->shape;
}

bool profile_flag_type(void *target, const char *value)
{
    selection_of(target)->type = value;
    return value[0] != '\0';
}

bool flag_parse_matcher(const char *value, struct matcher *matcher)
{
    const char *equals = strchr(value, '=');
    if (equals == NULL || equals == value) {
        return false;
    }
    *matcher = (struct matcher){{value, (size_t)(equals - value)}, equals + 1};
    return true;
}

bool profile_flag_where(void *target, const char *value)
{
    struct matcher matcher = {0};
    bool good = flag_parse_matcher(value, &matcher);
    ARRAY_PUSH(selection_of(target)->matchers, matcher);
    return good;
}

bool profile_flag_thread(void *target, const char *value)
{
    bool is_id = value[strspn(value, "0123456789")] == '\0';
    ARRAY_PUSH(selection_of(target)->matchers,
               (struct matcher){text_of(is_id ? LABEL_TID : LABEL_THREAD), value});
    return value[0] != '\0';
}

static bool bound_read(struct time_bound *bound, const char *value)
{
    if (value[0] == '+') {
        bound->kind = BOUND_SINCE_START;
        return units_parse_duration(value + 1, SECOND, &bound->time);
    }
    bound->kind = BOUND_SINCE_EPOCH;
    return calendar_parse_moment(value, calendar_now(), &bound->time);
}

bool profile_flag_from(void *target, const char *value)
{
    return bound_read(&selection_of(target)->from, value);
}

bool profile_flag_to(void *target, const char *value)
{
    return bound_read(&selection_of(target)->to, value);
}

bool profile_flag_by(void *target, const char *value)
{
    static const char *const names[] = {
        [GRAIN_FUNCTION] = "function", [GRAIN_FILE] = "file", [GRAIN_LINE] = "line"};
    int grain = flag_find_choice(value, names, COUNT_OF(names));
    shape_of(target)->grain = MAXIMUM(grain, 0);
    return grain >= 0;
}

bool profile_flag_focus(void *target, const char *value)
{
    shape_of(target)->focus = value;
    return value[0] != '\0';
}

static bool pattern_add(pattern_list *patterns, const char *value)
{
    ARRAY_PUSH(*patterns, value);
    return value[0] != '\0';
}

bool profile_flag_show(void *target, const char *value)
{
    return pattern_add(&shape_of(target)->show, value);
}

bool profile_flag_hide(void *target, const char *value)
{
    return pattern_add(&shape_of(target)->hide, value);
}

bool profile_flag_show_from(void *target, const char *value)
{
    return pattern_add(&shape_of(target)->show_from, value);
}

bool profile_flag_hide_frames(void *target, const char *value)
{
    return pattern_add(&shape_of(target)->hide_frames, value);
}

bool profile_flag_select(void *target, const char *value)
{
    ((struct profile_arguments *)target)->select = value;
    return value[0] != '\0';
}

bool flag_parse_weight(const char *value, int *percent)
{
    struct text text = text_of(value);
    uint64_t number = 100;
    if (!text_take(&text, "all") && text_take_number(&text, 100, &number)) {
        text_take(&text, "%");
    }
    *percent = (int)number;
    bool is_known = false;
    for (size_t index = 0; index < WEIGHT_COUNT; index++) {
        is_known |= WEIGHTS[index] == *percent;
    }
    return is_known && text.size == 0 && value[0] != '\0';
}

bool profile_flag_weight(void *target, const char *value)
{
    return flag_parse_weight(value, &((struct profile_arguments *)target)->weight);
}

bool profile_flag_rows(void *target, const char *value)
{
    size_t *rows = &((struct profile_arguments *)target)->rows;
    *rows = SIZE_MAX;
    return strcmp(value, "all") == 0 || flag_parse_count(value, SIZE_MAX, rows);
}

bool profile_flag_highlight(void *target, const char *value)
{
    return pattern_add(&((struct profile_arguments *)target)->highlight, value);
}

bool profile_flag_most_nodes(void *target, const char *value)
{
    return flag_parse_count(value, NODE_LIMIT, &((struct profile_arguments *)target)->most_nodes);
}

bool profile_arguments_query(const struct profile_arguments *arguments, int64_t usual_length,
                             struct range_query *query, struct error *error)
{
    const struct selection *selection = &arguments->selection;
    *query = (struct range_query){
        .select = arguments->select, .weight = arguments->weight, .selection = selection};
    if (selection->from.kind == BOUND_SINCE_START || selection->to.kind == BOUND_SINCE_START) {
        return error_set(error, "Give " WANTS_MOMENT ".",
                         "a time such as +5s counts from a file's start, and a server has none");
    }
    struct interval *range = &query->range;
    range->end = selection->to.kind == BOUND_NONE ? calendar_now() : selection->to.time;
    range->end = MAXIMUM(range->end, 0);
    range->start =
        selection->from.kind == BOUND_NONE ? range->end - usual_length : selection->from.time;
    range->start = MAXIMUM(range->start, 0);
    if (!flag_check_range(range->start, range->end, error)) {
        return false;
    }
    struct selector selector = {0};
    bool good = query->select == NULL || selector_parse(&selector, query->select, error);
    selector_free(&selector);
    return good;
}

bool profile_arguments_check(const struct profile_arguments *arguments, struct error *error)
{
    struct time_bound from = arguments->selection.from;
    struct time_bound to = arguments->selection.to;
    if (from.kind == BOUND_NONE || from.kind != to.kind) {
        return true;
    }
    if (from.kind == BOUND_SINCE_EPOCH) {
        return flag_check_range(from.time, to.time, error);
    }
    return from.time < to.time || error_set(error, "Give the earlier time to --from.",
                                            "the range from +%gs to +%gs is empty",
                                            (double)from.time / SECOND, (double)to.time / SECOND);
}

void profile_arguments_free(struct profile_arguments *arguments)
{
    ARRAY_FREE(arguments->selection.matchers);
    ARRAY_FREE(arguments->highlight);
    shape_options_free(&arguments->shape);
}
