// corecast flame: draws the stacks of files or of a server, as a page or a picture.
#include <strings.h>

#include "cli/command.h"
#include "cli/common/console.h"
#include "cli/common/output.h"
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
    word_list paths;
    struct connection_arguments connection;
    const char *output;
    void (*write)(FILE *out, const void *report);
    const char *title;
    bool json;
    bool help;
};

static bool read_output(void *target, const char *value)
{
    struct flame_arguments *arguments = target;
    const char *ending = strrchr(value, '.');
    if (ending == NULL) {
        return false;
    }
    bool is_svg = strcasecmp(ending, ".svg") == 0;
    arguments->output = value;
    arguments->write = is_svg ? report_flame_svg : report_flame_html;
    return is_svg || strcasecmp(ending, ".html") == 0 || strcasecmp(ending, ".htm") == 0;
}

static bool read_title(void *target, const char *value)
{
    ((struct flame_arguments *)target)->title = value;
    return value[0] != '\0';
}

CONNECTION_READERS(struct flame_arguments, connection)
FLAG_SWITCH(read_json, struct flame_arguments, json)
FLAG_SWITCH(read_help, struct flame_arguments, help)

static const struct flag flags[] = {
    SELECTION_FLAGS,
    SHAPE_FLAGS,
    GRAPH_FLAGS,
    CONNECTION_FLAGS,
    {"output", 'o', "a file's name that ends in .html or .svg", read_output},
    {"title", 0, "some text", read_title},
    {"json", 0, NULL, read_json},
    {"help", 'h', NULL, read_help},
};

static bool destination_check(const struct flame_arguments *arguments, struct error *error)
{
    if (arguments->output == NULL) {
        return arguments->json || error_set(error, "Add -o flame.html, -o flame.svg or --json.",
                                            "there is nowhere to put the graph");
    }
    ARRAY_EACH (path, arguments->paths) {
        if (output_is_input(arguments->output, *path)) {
            return error_set(error, "Give -o another name, such as flame.html.",
                             "%s is an input, and the graph would replace it", arguments->output);
        }
    }
    return true;
}

// Without folders, since the graph is made to be passed on. Release it with free().
static char *title_default(const struct flame_arguments *arguments)
{
    const word_list *paths = &arguments->paths;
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
    bool good = arguments->output == NULL ||
                output_write(arguments->output, arguments->write, &report, error);
    free(title);
    if (good && arguments->json) {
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
    bool good = origin_sum(profile, &arguments->paths, &arguments->connection, &arguments->profile,
                           &sums, error) &&
                shape_apply(&sums, 1, &arguments->profile.shape, &profile->dictionary,
                            &options.focus, &profile->warnings, error) &&
                flame_find(&flame, &options, &profile->dictionary, &profile->warnings, error);
    if (good) {
        flame_warn_if_empty(&flame, &profile->warnings);
    }
    good = good && flame_show(&flame, &profile->warnings, arguments, error);
    console_warnings(&profile->warnings);
    if (good && arguments->output != NULL) {
        console_note("graph:", arguments->output);
    }
    flame_free(&flame);
    stack_sums_free(&sums);
    profile_free(profile);
    return good;
}

static enum status flame_command_run(int count, char **words)
{
    struct error error;
    struct flame_arguments arguments = {0};
    enum status status = STATUS_SUCCESS;
    if (!flags_parse(flags, COUNT_OF(flags), count, words, &arguments, &arguments.paths, &error) ||
        !profile_arguments_check(&arguments.profile, &error) ||
        (!arguments.help && !(origin_check(words[0], &arguments.paths, &arguments.connection,
                                           &arguments.profile, &error) &&
                              destination_check(&arguments, &error)))) {
        status = STATUS_WRONG_CALL;
    } else if (arguments.help) {
        fputs(help, stdout);
    } else if (!flame_make(&arguments, &error)) {
        status = STATUS_FAILED;
    }
    if (status != STATUS_SUCCESS) {
        console_error(&error);
    }
    profile_arguments_free(&arguments.profile);
    ARRAY_FREE(arguments.paths);
    return status;
}

const struct command flame_command = {
    .name = "flame",
    .summary = "Draw a flame graph",
    .help = help,
    .run = flame_command_run,
};
