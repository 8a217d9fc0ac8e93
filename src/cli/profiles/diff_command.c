// corecast diff: reads two sides, says what changed, and may act as a gate.
#include "cli/command.h"
#include "cli/common/console.h"
#include "cli/common/output.h"
#include "cli/profiles/diff_inputs.h"
#include "cli/profiles/graph_file.h"
#include "cli/profiles/origin.h"
#include "report/diff/comparison.h"
#include "report/document.h"
#include "report/flame/flame.h"

#define DEFAULT_ROWS 20

// Without folders, since the graph is made to be passed on. Release it with free().
static char *side_title(const word_list *paths)
{
    struct text path = text_of(paths->items[0]);
    while (path.size > 1 && text_ends_with(path, "/")) {
        path.size--;
    }
    size_t slash = text_find_last(path, "/");
    struct text name = slash + 1 < path.size ? text_after(path, slash + 1) : path;
    name = text_equals(path, "-") ? text_of("standard input") : name;
    return memory_format("%.*s%s", (int)name.size, name.start, paths->count > 1 ? " and more" : "");
}

// A diff of files has no `comparison`.
struct outcome {
    struct profile *profile;
    struct diff *diff;
    uint32_t focus;
    const struct comparison *comparison;
};

// Release it with free().
static char *graph_title(const struct outcome *outcome, const struct diff_arguments *arguments)
{
    if (outcome->comparison != NULL) {
        return report_comparison_title(outcome->comparison);
    }
    char *new_title = side_title(&arguments->sides[DIFF_NEW].paths);
    char *base_title = side_title(&arguments->sides[DIFF_BASE].paths);
    char *title = memory_format("%s vs. %s", new_title, base_title);
    free(base_title);
    free(new_title);
    return title;
}

static bool graph_write(const struct outcome *outcome, const struct diff_arguments *arguments,
                        struct error *error)
{
    struct profile *profile = outcome->profile;
    struct flame_options options =
        diff_choices_graph(&arguments->choices, outcome->diff, outcome->focus);
    struct flame flame = {0};
    bool good = flame_find(&flame, &options, &profile->dictionary, &profile->warnings, error);
    if (good) {
        char *title = graph_title(outcome, arguments);
        struct diff_view view = {outcome->diff, SIZE_MAX, DIFFERENCES_USUAL, &profile->warnings};
        struct flame_report report = {&flame, title, &profile->warnings,
                                      report_diff_document(&view)};
        good = graph_file_write(arguments->output, &report, error);
        json_decref(report.diff);
        free(title);
    }
    flame_free(&flame);
    return good;
}

static bool diff_show(const struct outcome *outcome, const struct diff_arguments *arguments,
                      struct error *error)
{
    const struct diff_choices *choices = &arguments->choices;
    diff_choices_sort(choices, outcome->diff);
    size_t default_rows = arguments->line->json || arguments->csv ? SIZE_MAX : DEFAULT_ROWS;
    size_t rows = choices->profile.rows > 0 ? choices->profile.rows : default_rows;
    struct diff_view view = {outcome->diff, rows, choices->differences,
                             &outcome->profile->warnings};
    if (arguments->line->json) {
        document_write(stdout, outcome->comparison != NULL
                                   ? report_comparison_document(outcome->comparison, &view)
                                   : report_diff_document(&view));
    } else if (arguments->markdown) {
        report_diff_markdown(stdout, &view);
    } else if (arguments->csv) {
        report_diff_csv(stdout, &view);
    } else {
        report_diff_terminal(stdout, &view, &arguments->line->terminal);
    }
    return console_flush(error);
}

static enum status gate_status(const struct diff *diff, struct error *error)
{
    if (diff->gate.verdict == GATE_BLIND) {
        error_set(error,
                  "It needs samples on both sides, and either their counts or several profiles on "
                  "a side.",
                  "the gate can't judge, as %s", diff->doubt);
        return STATUS_FAILED;
    }
    return diff->gate.verdict == GATE_TRIPPED ? STATUS_GATE_TRIPPED : STATUS_SUCCESS;
}

// The graph comes first, so that a run that fails prints no answer.
static enum status diff_finish(const struct outcome *outcome, bool good,
                               const struct diff_arguments *arguments, struct error *error)
{
    diff_warn_of_focus(outcome->diff, outcome->focus, &outcome->profile->warnings);
    good = good && (arguments->output == NULL || graph_write(outcome, arguments, error)) &&
           diff_show(outcome, arguments, error);
    console_warnings(&outcome->profile->warnings);
    if (good && arguments->output != NULL) {
        console_note("wrote:", arguments->output);
    }
    return good ? gate_status(outcome->diff, error) : STATUS_FAILED;
}

static enum status files_compare(struct profile *profile, const struct diff_arguments *arguments,
                                 struct error *error)
{
    note_list *warnings = &profile->warnings;
    struct diff_inputs inputs;
    struct diff diff = {0};
    struct outcome outcome = {profile, &diff, NO_ID, NULL};
    bool good = diff_inputs_read(&inputs, profile, arguments, error) &&
                shape_apply(inputs.read.sums, inputs.read.count, &arguments->choices.profile.shape,
                            &profile->dictionary, &outcome.focus, warnings, error) &&
                diff_find(&diff, inputs.sides, &arguments->choices.options, &profile->dictionary,
                          warnings, error);
    enum status status = diff_finish(&outcome, good, arguments, error);
    diff_free(&diff);
    intake_result_free(&inputs.read);
    return status;
}

static enum status server_compare(struct profile *profile, const struct diff_arguments *arguments,
                                  struct error *error)
{
    struct origin origin;
    struct comparison_options options;
    struct comparison comparison = {.focus = NO_ID};
    bool good = origin_open(&origin, profile, &arguments->line->connection,
                            &arguments->choices.profile, HOUR, error) &&
                diff_choices_compare(&arguments->choices, &origin.query, &options, error);
    for (int side = 0; side < DIFF_SIDES; side++) {
        ARRAY_EACH (number, arguments->sides[side].requests) {
            diff_whole_number(*number, &options.requests[side]);
        }
    }
    good = good && comparison_find(&comparison, &origin.reader, &options, error);
    origin_close(&origin);
    struct outcome outcome = {profile, &comparison.diff, comparison.focus, &comparison};
    enum status status = diff_finish(&outcome, good, arguments, error);
    comparison_free(&comparison);
    return status;
}

static enum status diff_make(const struct diff_arguments *arguments, struct error *error)
{
    if (arguments->output != NULL && !output_check(arguments->output, error)) {
        return STATUS_FAILED;
    }
    struct profile *profile = profile_new();
    enum status status = arguments->line->connection.server != NULL
                             ? server_compare(profile, arguments, error)
                             : files_compare(profile, arguments, error);
    profile_free(profile);
    return status;
}

static enum status diff_command_run(struct command_line *line, struct error *error)
{
    struct diff_arguments arguments;
    enum status status = STATUS_WRONG_CALL;
    if (diff_arguments_parse(&arguments, line, error)) {
        status = diff_make(&arguments, error);
    }
    diff_arguments_free(&arguments);
    return status;
}

const struct command diff_command = {
    .name = "diff",
    .summary = "Say what changed between two profiles",
    .help = diff_help,
    .takes = TAKES_JSON | TAKES_SERVER,
    .run = diff_command_run,
};
