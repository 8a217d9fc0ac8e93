// corecast flame: draws the stacks of files or of a server, as a page or a picture.

#include "cli/command.h"
#include "cli/common/console.h"
#include "cli/common/inputs.h"
#include "cli/common/output.h"
#include "cli/profiles/graph_file.h"
#include "cli/profiles/origin.h"
#include "report/flame/flame.h"

static const char help[] =
    "Draw a flame graph.\n"
    "\n"
    "Usage: corecast flame PROFILE... -o FILE.html|FILE.svg [FLAG...]\n"
    "       corecast flame --server URL --select SELECTOR -o FILE [FLAG...]\n"
    "\n"
    "It reads what 'corecast top' does, and adds several profiles up. The page is one file that\n"
    "needs no network, with zoom, search and a list of functions. The SVG is a still picture.\n"
    "\n" ORIGIN_HELP "\n" SELECTION_HELP "\n" SHAPE_HELP
    "  --highlight PATTERN      dim all other frames\n"
    "\n"
    "Output:\n"
    "  -o, --output FILE        a name that ends in .html or .svg\n"
    "  --title TEXT             the heading (default: the profile's name)\n"
    "  --max-nodes N            merge the thinnest blocks beyond so many (default: 1000000)\n"
    "  --json                   print the graph as one JSON document; -o is then optional\n"
    "\n"
    "Example:\n"
    "  corecast flame shop.corecast --focus malloc -o malloc.html\n";

struct flame_arguments {
    struct profile_arguments profile;
    const char *output;
    const char *title;
    const struct command_line *line;
};

FLAG_VALUE(read_output, struct flame_arguments, output, graph_file_parse)
FLAG_TEXT(read_title, struct flame_arguments, title)

static const struct flag flags[] = {
    SELECTION_FLAGS,
    SHAPE_FLAGS,
    GRAPH_FLAGS,
    {"output", 'o', WANTS_GRAPH_FILE, read_output},
    {"title", 0, "some text", read_title},
};

static bool destination_check(const struct flame_arguments *arguments, struct error *error)
{
    if (arguments->output == NULL) {
        return arguments->line->json ||
               error_set(error, "Add -o flame.html, -o flame.svg or --json.",
                         "there is nowhere to put the graph");
    }
    return inputs_check(&arguments->line->operands, NULL, arguments->output, error);
}

// Without folders, since the graph is made to be passed on. Release it with free().
static char *title_default(const struct flame_arguments *arguments)
{
    const word_list *paths = &arguments->line->operands;
    if (paths->count == 0) {
        const char *select = arguments->profile.select;
        return memory_format("%s", select != NULL ? select : "All series");
    }
    const char *first = paths->items[0];
    const char *name = strcmp(first, "-") == 0 ? "Standard input" : basename(first);
    return paths->count == 1 ? memory_format("%s", name)
                             : memory_format("%s and %zu more", name, paths->count - 1);
}

// The file comes first, so that a run that fails prints no answer.
static bool flame_show(const struct flame *flame, const note_list *warnings,
                       const struct flame_arguments *arguments, struct error *error)
{
    char *title = title_default(arguments);
    struct flame_report report = {flame, arguments->title != NULL ? arguments->title : title,
                                  warnings, NULL};
    bool good = arguments->output == NULL || graph_file_write(arguments->output, &report, error);
    free(title);
    if (good && arguments->line->json) {
        report_flame_json(stdout, flame, warnings);
    }
    return good && console_flush(error);
}

static bool flame_make(const struct flame_arguments *arguments, struct error *error)
{
    if (arguments->output != NULL && !output_check(arguments->output, error)) {
        return false;
    }
    struct profile *profile = profile_new();
    struct stack_sums sums;
    struct flame flame = {0};
    struct flame_options options = {.sides = {{&sums, 1}},
                                    .highlight = arguments->profile.highlight,
                                    .most_nodes = arguments->profile.most_nodes};
    bool good = origin_sum(profile, arguments->line, &arguments->profile, &sums, error) &&
                shape_apply(&sums, 1, &arguments->profile.shape, &profile->dictionary,
                            &options.focus, &profile->warnings, error) &&
                flame_find(&flame, &options, &profile->dictionary, &profile->warnings, error);
    if (good) {
        flame_warn_if_empty(&flame, &profile->warnings);
    }
    good = good && flame_show(&flame, &profile->warnings, arguments, error);
    console_warnings(&profile->warnings);
    if (good && arguments->output != NULL) {
        console_note("wrote:", arguments->output);
    }
    flame_free(&flame);
    stack_sums_free(&sums);
    profile_free(profile);
    return good;
}

static enum status flame_command_run(struct command_line *line, struct error *error)
{
    struct flame_arguments arguments = {.line = line};
    enum status status = STATUS_WRONG_CALL;
    if (command_line_parse(line, FLAG_GROUP(flags, &arguments), error) &&
        origin_check(line, &arguments.profile, error) && destination_check(&arguments, error)) {
        status = status_of(flame_make(&arguments, error));
    }
    profile_arguments_free(&arguments.profile);
    return status;
}

const struct command flame_command = {
    .name = "flame",
    .summary = "Draw a flame graph",
    .help = help,
    .takes = TAKES_JSON | TAKES_SERVER,
    .run = flame_command_run,
};
