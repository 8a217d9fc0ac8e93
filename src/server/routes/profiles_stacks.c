// The routes that answer as `top`, `flame`, `info` and `convert` do.
#include "range/inventory.h"
#include "report/flame/flame.h"
#include "report/profiles/export.h"
#include "report/profiles/info.h"
#include "report/profiles/top.h"
#include "server/routes/profiles.h"

// An excerpt's sums, shaped.
struct stacks {
    struct profile_arguments arguments;
    struct question question;
    struct stack_sums sums;
    uint32_t focus;
};

static bool stacks_find(struct stacks *stacks, const struct call *call, struct question_form form,
                        struct error *error)
{
    *stacks = (struct stacks){.focus = NO_ID};
    const struct reader *reader = &stacks->question.reader;
    struct excerpt excerpt = {0};
    bool good = question_read(&stacks->question, call, form, &stacks->arguments, error) &&
                excerpt_open(&excerpt, reader, &stacks->question.query, error) &&
                excerpt_sum(&excerpt, &stacks->sums, error) &&
                shape_apply(&stacks->sums, 1, &stacks->arguments.shape, reader->dictionary,
                            &stacks->focus, reader->warnings, error);
    excerpt_free(&excerpt);
    return good;
}

static void stacks_free(struct stacks *stacks)
{
    stack_sums_free(&stacks->sums);
    question_close(&stacks->question);
    profile_arguments_free(&stacks->arguments);
}

bool route_top(struct call *call, struct error *error)
{
    static const struct flag flags[] = {SELECTION_FLAGS, SHAPE_FLAGS, ROWS_FLAG};
    struct stacks stacks;
    bool good = stacks_find(&stacks, call, QUESTION_FORM(flags, HOUR), error);
    if (good) {
        const struct reader *reader = &stacks.question.reader;
        size_t rows = stacks.arguments.rows;
        struct top top = top_find(&stacks.sums, reader->dictionary, rows > 0 ? rows : SIZE_MAX);
        if (stacks.focus != NO_ID) {
            top_focus(&top, reader->dictionary, stacks.focus);
        }
        question_reply(call, report_top_document(&top, reader->warnings));
        top_free(&top);
    }
    stacks_free(&stacks);
    return good;
}

bool route_flame(struct call *call, struct error *error)
{
    static const struct flag flags[] = {SELECTION_FLAGS, SHAPE_FLAGS, GRAPH_FLAGS};
    struct stacks stacks;
    bool good = stacks_find(&stacks, call, QUESTION_FORM(flags, HOUR), error);
    const struct reader *reader = &stacks.question.reader;
    struct flame_options options = {
        .sides = {{&stacks.sums, 1}},
        .focus = stacks.focus,
        .highlight = stacks.arguments.highlight,
        .most_nodes = stacks.arguments.most_nodes > 0 ? stacks.arguments.most_nodes : USUAL_NODES,
    };
    struct flame flame = {0};
    good = good && flame_find(&flame, &options, reader->dictionary, reader->warnings, error);
    if (good) {
        flame_warn_if_empty(&flame, reader->warnings);
        question_reply(call, report_flame_document(&flame, reader->warnings));
    }
    flame_free(&flame);
    stacks_free(&stacks);
    return good;
}

bool route_info(struct call *call, struct error *error)
{
    static const struct flag flags[] = {RANGE_FLAGS};
    struct profile_arguments arguments = {0};
    struct question question;
    bool good = question_read(&question, call, QUESTION_FORM(flags, HOUR), &arguments, error) &&
                inventory_read(question.profile, &question.reader, &question.query, error);
    if (good) {
        struct info info = info_find(question.profile);
        question_reply(call, report_info_document(&info));
        info_free(&info);
    }
    question_close(&question);
    profile_arguments_free(&arguments);
    return good;
}

static const struct format {
    const struct format_writer *writer;
    const char *content_type;
} FORMATS[] = {
    {&pprof_writer, "application/octet-stream"},
    {&folded_writer, "text/plain; charset=utf-8"},
    {&speedscope_writer, "application/json"},
    {&otlp_profiles_writer, "application/x-protobuf"},
};

struct export_arguments {
    struct profile_arguments profile;
    const struct format *format;
    bool times;
};

static bool read_format(void *target, const char *value)
{
    for (const struct format *format = FORMATS; format < FORMATS + COUNT_OF(FORMATS); format++) {
        if (strcmp(format->writer->name, value) == 0) {
            ((struct export_arguments *)target)->format = format;
            return true;
        }
    }
    return false;
}

FLAG_SWITCH(read_times, struct export_arguments, times)

static bool export_reply(struct call *call, const struct excerpt *excerpt,
                         const struct export_arguments *arguments, struct error *error)
{
    const struct format *format = arguments->format;
    struct conversion result = {0};
    struct export export;
    bool good = export_excerpt(&export, excerpt, arguments->profile.selection.type, format->writer,
                               arguments->times, &result, error);
    if (good) {
        call_reply_written(call, format->content_type, export_write, &export);
    }
    if (good && excerpt->reader.warnings->count > 0) {
        call->reply->header = (struct http_header){
            "Corecast-Warning", "There are warnings. 'corecast convert --server' prints them."};
    }
    export_free(&export);
    notes_free(&result.losses);
    ARRAY_FREE(result.types);
    return good;
}

bool route_export(struct call *call, struct error *error)
{
    static const struct flag flags[] = {
        SELECTION_FLAGS,
        {"format", 0, "pprof, folded, speedscope or otlp", read_format},
        {"times", 0, NULL, read_times},
    };
    struct export_arguments arguments = {.format = &FORMATS[0]};
    struct question question;
    struct excerpt excerpt = {0};
    bool good = question_read(&question, call, QUESTION_FORM(flags, HOUR), &arguments, error) &&
                (!arguments.times || arguments.format->writer->has_details ||
                 error_set(error, "Leave out times, or ask for pprof or otlp.",
                           "%s can't hold times", arguments.format->writer->name)) &&
                excerpt_open(&excerpt, &question.reader, &question.query, error) &&
                export_reply(call, &excerpt, &arguments, error);
    excerpt_free(&excerpt);
    question_close(&question);
    profile_arguments_free(&arguments.profile);
    return good;
}
