// The routes that follow a selection through time.
#include "options/step_flags.h"
#include "report/profiles/charts.h"
#include "report/profiles/history.h"
#include "server/routes/profiles.h"

bool route_history(struct call *call, struct error *error)
{
    static const struct flag flags[] = {HISTORY_FLAGS};
    struct step_arguments arguments = {0};
    struct question question;
    bool good = question_read(&question, call, QUESTION_FORM(flags, HISTORY_USUAL_LENGTH),
                              &arguments, error);
    struct history_options options = step_arguments_history(&arguments);
    struct history history = {0};
    good = good && history_find(&history, &question.reader, &question.query, &options, error);
    if (good) {
        question_reply(call, report_history_document(&history, question.reader.warnings));
    }
    history_free(&history);
    question_close(&question);
    step_arguments_free(&arguments);
    return good;
}

struct usage_arguments {
    struct step_arguments steps;
    const char *label;
};

FLAG_TEXT(read_group_by, struct usage_arguments, label)

bool route_usage(struct call *call, struct error *error)
{
    static const struct flag flags[] = {
        SELECTION_FLAGS, STEP_FLAG, {"group-by", 0, "a label's name", read_group_by}};
    struct usage_arguments arguments = {0};
    struct question question;
    struct usage usage = {0};
    bool good = question_read(&question, call, QUESTION_FORM(flags, HOUR), &arguments, error) &&
                usage_find(&usage, &question.reader, &question.query, arguments.steps.step,
                           arguments.label, error);
    if (good) {
        question_reply(call, report_usage_document(&usage, question.reader.warnings));
    }
    usage_free(&usage);
    question_close(&question);
    step_arguments_free(&arguments.steps);
    return good;
}

bool route_weights(struct call *call, struct error *error)
{
    static const struct flag flags[] = {SELECTION_FLAGS};
    struct profile_arguments arguments = {0};
    struct question question;
    bool good = question_read(&question, call, QUESTION_FORM(flags, HOUR), &arguments, error);
    question.query.weight = 0;
    struct excerpt excerpt = {0};
    struct ranking ranking = {0};
    good = good && excerpt_open(&excerpt, &question.reader, &question.query, error) &&
           ranking_find(&ranking, &excerpt.scope, excerpt.type, error);
    if (good) {
        question_reply(call,
                       report_weights_document(&ranking, excerpt.type, question.reader.warnings));
    }
    ranking_free(&ranking);
    excerpt_free(&excerpt);
    question_close(&question);
    profile_arguments_free(&arguments);
    return good;
}

static bool read_heatmap_rows(void *target, const char *value)
{
    return flag_parse_count(value, HEATMAP_ROW_LIMIT, &((struct profile_arguments *)target)->rows);
}

bool route_heatmap(struct call *call, struct error *error)
{
    static const struct flag flags[] = {
        SELECTION_FLAGS, {"rows", 0, "a whole number from 1 to 100", read_heatmap_rows}};
    struct profile_arguments arguments = {0};
    struct question question;
    struct heatmap heatmap = {0};
    bool good = question_read(&question, call, QUESTION_FORM(flags, HEATMAP_USUAL_LENGTH),
                              &arguments, error) &&
                heatmap_find(&heatmap, &question.reader, &question.query, arguments.rows, error);
    if (good) {
        question_reply(call, report_heatmap_document(&heatmap, question.reader.warnings));
    }
    heatmap_free(&heatmap);
    question_close(&question);
    profile_arguments_free(&arguments);
    return good;
}

bool route_timeline(struct call *call, struct error *error)
{
    static const struct flag flags[] = {RANGE_FLAGS};
    struct profile_arguments arguments = {0};
    struct question question;
    struct threads threads = {0};
    bool good = question_read(&question, call, QUESTION_FORM(flags, THREADS_USUAL_LENGTH),
                              &arguments, error) &&
                threads_find(&threads, &question.reader, &question.query, error);
    if (good) {
        question_reply(call, report_threads_document(&threads, question.reader.warnings));
    }
    threads_free(&threads);
    question_close(&question);
    profile_arguments_free(&arguments);
    return good;
}
