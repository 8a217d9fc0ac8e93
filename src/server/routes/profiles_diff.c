// The route that answers as `diff --server` does.
#include "options/diff_flags.h"
#include "report/diff/comparison.h"
#include "report/document.h"
#include "report/flame/flame.h"
#include "server/routes/profiles.h"

#define WANTS_REQUESTS "a whole number from 1"

struct diff_parameters {
    struct diff_choices choices;
    size_t requests[DIFF_SIDES];
};

static bool read_base_requests(void *target, const char *value)
{
    return flag_parse_count(value, INT64_MAX,
                            &((struct diff_parameters *)target)->requests[DIFF_BASE]);
}

static bool read_new_requests(void *target, const char *value)
{
    return flag_parse_count(value, INT64_MAX,
                            &((struct diff_parameters *)target)->requests[DIFF_NEW]);
}

FLAG_SWITCH(read_graph, struct diff_parameters, choices.options.merges)

static const struct flag flags[] = {
    DIFF_FLAGS,
    {"base-requests", 0, WANTS_REQUESTS, read_base_requests},
    {"new-requests", 0, WANTS_REQUESTS, read_new_requests},
    {"graph", 0, NULL, read_graph},
};

static bool comparison_reply(struct call *call, struct comparison *comparison,
                             const struct diff_choices *choices, const struct reader *reader,
                             struct error *error)
{
    struct diff *diff = &comparison->diff;
    diff_warn_of_focus(diff, comparison->focus, reader->warnings);
    struct flame_options options = diff_choices_graph(choices, diff, comparison->focus);
    struct flame flame = {0};
    bool has_graph = choices->options.merges;
    bool good =
        !has_graph || flame_find(&flame, &options, reader->dictionary, reader->warnings, error);
    if (good) {
        diff_choices_sort(choices, diff);
        size_t rows = choices->profile.rows > 0 ? choices->profile.rows : SIZE_MAX;
        struct diff_view view = {diff, rows, choices->differences, reader->warnings};
        json_t *document = report_comparison_document(comparison, &view);
        if (has_graph) {
            document_set(document, "graph", report_flame_document(&flame, reader->warnings));
        }
        question_reply(call, document);
    }
    flame_free(&flame);
    return good;
}

bool route_diff(struct call *call, struct error *error)
{
    struct diff_parameters parameters = {.choices = DIFF_USUAL_CHOICES};
    struct diff_choices *choices = &parameters.choices;
    choices->profile.most_nodes = USUAL_NODES;
    struct question question;
    struct comparison_options options;
    struct comparison comparison = {0};
    bool good = question_read(&question, call, QUESTION_FORM(flags, HOUR), &parameters, error) &&
                diff_choices_compare(choices, &question.query, &options, error);
    for (int side = 0; good && side < DIFF_SIDES; side++) {
        options.requests[side] = parameters.requests[side];
        good = options.requests[side] == 0 || choices->options.mode == DIFF_REQUEST ||
               error_set(error, "Add mode=request.", "only request mode counts requests");
    }
    good = good && comparison_find(&comparison, &question.reader, &options, error) &&
           comparison_reply(call, &comparison, choices, &question.reader, error);
    comparison_free(&comparison);
    question_close(&question);
    diff_choices_free(choices);
    return good;
}
