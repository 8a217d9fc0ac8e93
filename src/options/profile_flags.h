// The flags that pick samples and shape stacks, for every command that reads profiles.
#pragma once

#include "options/flags.h"
#include "query/shape.h"
#include "range/excerpt/excerpt.h"

// It must be the first member of a command's arguments, which the flags' readers are given.
struct profile_arguments {
    struct selection selection;
    struct shape_options shape;
    const char *select; // these two are for a store
    int weight;         // a percentage; 0 when not given
    size_t rows;        // 0 when not given
    pattern_list highlight;
    size_t most_nodes; // 0 when not given
};

bool profile_flag_type(void *target, const char *value);
bool profile_flag_where(void *target, const char *value);
bool profile_flag_thread(void *target, const char *value);
bool profile_flag_from(void *target, const char *value);
bool profile_flag_to(void *target, const char *value);
bool profile_flag_by(void *target, const char *value);
bool profile_flag_focus(void *target, const char *value);
bool profile_flag_show(void *target, const char *value);
bool profile_flag_hide(void *target, const char *value);
bool profile_flag_show_from(void *target, const char *value);
bool profile_flag_hide_frames(void *target, const char *value);
bool profile_flag_select(void *target, const char *value);
bool profile_flag_weight(void *target, const char *value);
bool profile_flag_rows(void *target, const char *value);
bool profile_flag_highlight(void *target, const char *value);
bool profile_flag_most_nodes(void *target, const char *value);

// What these flags take, for others like them.
bool flag_parse_weight(const char *value, int *percent);
bool flag_parse_matcher(const char *value, struct matcher *matcher);

// What the arguments ask of a store. A range ends now and lasts `usual_length`, unless they say.
// The query points into them.
bool profile_arguments_query(const struct profile_arguments *arguments, int64_t usual_length,
                             struct range_query *query, struct error *error);

// Refuses a range that ends before it starts.
bool profile_arguments_check(const struct profile_arguments *arguments, struct error *error);
void profile_arguments_free(struct profile_arguments *arguments);

#define WANTS_TIME WANTS_MOMENT ", or +5s from a file's start"
#define WANTS_WEIGHT "all, or the top percentage to keep: 50, 25, 10, 5 or 1"
#define WANTS_PATTERN "a part of a name, or a regular expression"

// Rows for a table of flags, and their help.
// clang-format off
#define RANGE_FLAGS \
    {"select", 0, WANTS_SELECTOR, profile_flag_select}, \
    {"from", 0, WANTS_TIME, profile_flag_from}, \
    {"to", 0, WANTS_TIME, profile_flag_to}

#define SELECTION_FLAGS \
    RANGE_FLAGS, \
    {"weight", 0, WANTS_WEIGHT, profile_flag_weight}, \
    {"type", 0, "the name of a type, such as samples or cpu", profile_flag_type}, \
    {"where", 0, "LABEL=VALUE, such as thread=worker", profile_flag_where}, \
    {"thread", 0, "a thread's name or id", profile_flag_thread}

#define SHAPE_FLAGS \
    {"by", 0, "function, file or line", profile_flag_by}, \
    {"focus", 0, WANTS_PATTERN, profile_flag_focus}, \
    {"show", 0, WANTS_PATTERN, profile_flag_show}, \
    {"hide", 0, WANTS_PATTERN, profile_flag_hide}, \
    {"show-from", 0, WANTS_PATTERN, profile_flag_show_from}, \
    {"hide-frames", 0, WANTS_PATTERN, profile_flag_hide_frames}

#define ROWS_FLAG {"rows", 0, "a whole number from 1, or all", profile_flag_rows}

#define GRAPH_FLAGS \
    {"highlight", 0, WANTS_PATTERN, profile_flag_highlight}, \
    {"max-nodes", 0, "a whole number from 1 to 1000000", profile_flag_most_nodes}
// clang-format on

#define SAMPLES_HELP                                                                               \
    "Which samples:\n"                                                                             \
    "  --type NAME              such as samples, cpu or alloc_space; 'corecast info' lists them\n" \
    "  --where LABEL=VALUE      may be repeated: each label must have one of its values\n"         \
    "  --thread NAME|ID         the same, for a thread\n"

#define SELECTION_HELP                                                                             \
    SAMPLES_HELP                                                                                   \
    "  --from TIME, --to TIME   +5s from the file's start, Unix seconds, RFC 3339 or now-1h\n"

#define SELECT_HELP                                                                                \
    "  --select SELECTOR        which series, such as '{service_name=\"shop\"}' (default: all)\n"

#define WEIGHT_HELP                                                                                \
    "  --weight PERCENT         only the busiest 50, 25, 10, 5 or 1% of the profiles\n"

#define SHAPE_HELP                                                                                 \
    "Which frames (PATTERN is a part of a name, or a regular expression):\n"                       \
    "  --by function|file|line  what counts as one (default: function)\n"                          \
    "  --focus PATTERN          one function, with its callers and callees\n"                      \
    "  --show PATTERN           keep the stacks that have such a frame\n"                          \
    "  --hide PATTERN           drop them\n"                                                       \
    "  --show-from PATTERN      keep them, starting at that frame\n"                               \
    "  --hide-frames PATTERN    take such frames out of every stack\n"
