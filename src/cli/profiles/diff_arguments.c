#include "cli/profiles/diff_arguments.h"

#include "cli/common/inputs.h"
#include "cli/profiles/graph_file.h"
#include "cli/profiles/origin.h"

#define WANTS_PATH "a profile, or a folder of them"
#define WANTS_REQUESTS "a whole number from 1, or a file of spans"
#define WANTS_DURATION "a duration, such as 30s or 5m"

const char diff_help[] =
    "Say what changed between two profiles, and whether it is more than noise.\n"
    "\n"
    "Usage: corecast diff BASE NEW [FLAG...]\n"
    "       corecast diff --base PROFILE --base ... --new PROFILE --new ... [FLAG...]\n"
    "       corecast diff --server URL --select SELECTOR COMPARISON [FLAG...]\n"
    "\n"
    "A side is whatever 'corecast top' reads, or a folder of such files. Give several runs on\n"
    "each side where you can: their spread shows how large the noise is.\n"
    "\n"
    "  --base PROFILE           a run from before the change; may be repeated\n"
    "  --new PROFILE            a run from after it; may be repeated\n"
    "\n" ORIGIN_HELP "That is NEW. BASE is the same, but for one of these:\n"
    "  --compare-to LABEL=VALUE another version, zone or value of any label\n"
    "  --compare-end TIME       a range of the same length that ends then\n"
    "  --compare-weight PERCENT another weight, or all\n"
    "  --base-from TIME, --base-to TIME\n"
    "                           any other range\n"
    "\n"
    "How to compare:\n"
    "  --mode relative          scale the smaller total up to the larger (the default)\n"
    "  --mode absolute          take values as they are (the default for heap in use and the "
    "like)\n"
    "  --mode rate              divide each side by how long it ran\n"
    "  --mode request           divide each side by the requests that it served\n"
    "  --base-duration DURATION, --new-duration DURATION\n"
    "                           how long each ran, where the files don't say\n"
    "  --base-requests N|SPANS, --new-requests N|SPANS\n"
    "                           how many requests each served, or a file of them\n"
    "  --service NAME           whose requests count, if the spans are of several\n"
    "  --noise PERCENT          how much runs vary, where no spread shows it (default: 1 to 10)\n"
    "\n"
    "The gate:\n"
    "  --fail-above PERCENT     exit 3 if the whole, or a function, grew significantly and by "
    "more\n"
    "                           than this much of what it was. Relative mode can't see the whole\n"
    "  --min-share PERCENT      ignore functions with less of the profile (default: 1)\n"
    "\n" SELECTION_HELP "\n" SHAPE_HELP "\n"
    "Output:\n"
    "  --differences relative|absolute|both\n"
    "                           of percentages, or of values\n"
    "  --sort COLUMN            change (the default), name, self, total, stacks, self-diff or\n"
    "                           total-diff\n"
    "  --reverse                turn that order round\n"
    "  --rows N|all             how many functions (default: 20, and all with --json or --csv)\n"
    "  --json, --markdown, --csv\n"
    "                           print that instead of text\n"
    "  -o, --output FILE        also draw a flame graph, as .html or .svg\n"
    "  --highlight PATTERN      dim all other frames in it\n"
    "  --max-nodes N            merge its thinnest blocks beyond so many (default: 1000000)\n"
    "\n"
    "Example:\n"
    "  corecast diff main/ branch/ --mode absolute --fail-above 5 --markdown\n";

static struct diff_arguments *arguments_of(void *target)
{
    return target;
}

bool diff_whole_number(const char *value, uint64_t *number)
{
    struct text text = text_of(value);
    return text_take_number(&text, INT64_MAX, number) && text.size == 0;
}

static bool side_add_path(struct side_arguments *side, const char *value)
{
    ARRAY_PUSH(side->paths, value);
    return value[0] != '\0';
}

// What looks like a number, and isn't one that will do, is not taken for a file's name.
static bool side_add_requests(struct side_arguments *side, const char *value)
{
    uint64_t number = 0;
    ARRAY_PUSH(side->requests, value);
    return diff_whole_number(value, &number)
               ? number > 0
               : strcmp(value, "-") == 0 || value[strspn(value, "0123456789.,-")] != '\0';
}

static bool side_add_duration(struct side_arguments *side, const char *value)
{
    int64_t duration = 0;
    bool good = flag_parse_duration(value, 1, INT64_MAX, &duration);
    ARRAY_PUSH(side->durations, duration);
    return good;
}

#define FLAG_OF_SIDE(name, side, add)                                                              \
    static bool name(void *target, const char *value)                                              \
    {                                                                                              \
        return add(&arguments_of(target)->sides[side], value);                                     \
    }

FLAG_OF_SIDE(read_base, DIFF_BASE, side_add_path)
FLAG_OF_SIDE(read_new, DIFF_NEW, side_add_path)
FLAG_OF_SIDE(read_base_requests, DIFF_BASE, side_add_requests)
FLAG_OF_SIDE(read_new_requests, DIFF_NEW, side_add_requests)
FLAG_OF_SIDE(read_base_duration, DIFF_BASE, side_add_duration)
FLAG_OF_SIDE(read_new_duration, DIFF_NEW, side_add_duration)

FLAG_TEXT(read_service, struct diff_arguments, service)
FLAG_VALUE(read_output, struct diff_arguments, output, graph_file_parse)
FLAG_SWITCH(read_markdown, struct diff_arguments, markdown)
FLAG_SWITCH(read_csv, struct diff_arguments, csv)

static const struct flag flags[] = {
    DIFF_FLAGS,
    {"base", 0, WANTS_PATH, read_base},
    {"new", 0, WANTS_PATH, read_new},
    {"base-duration", 0, WANTS_DURATION, read_base_duration},
    {"new-duration", 0, WANTS_DURATION, read_new_duration},
    {"base-requests", 0, WANTS_REQUESTS, read_base_requests},
    {"new-requests", 0, WANTS_REQUESTS, read_new_requests},
    {"service", 0, "a service's name", read_service},
    {"markdown", 0, NULL, read_markdown},
    {"csv", 0, NULL, read_csv},
    {"output", 'o', WANTS_GRAPH_FILE, read_output},
};

// An operand stands for each side that no flag gave.
static bool sides_fill(struct diff_arguments *arguments, const word_list *operands,
                       struct error *error)
{
    size_t used = 0;
    bool is_filled = true;
    for (int side = 0; side < DIFF_SIDES; side++) {
        word_list *paths = &arguments->sides[side].paths;
        if (paths->count == 0 && used < operands->count) {
            ARRAY_PUSH(*paths, operands->items[used++]);
        }
        is_filled &= paths->count > 0;
    }
    if (!is_filled) {
        return error_set(error, "Name both, as in 'corecast diff before.pprof after.pprof'.",
                         "a diff needs a BASE and a NEW");
    }
    return used == operands->count ||
           error_set(error,
                     "For several profiles on a side, give a folder, or put --base or --new before "
                     "each.",
                     "it isn't clear which side '%s' is on", operands->items[used]);
}

static bool sides_check(const struct diff_arguments *arguments, struct error *error)
{
    word_list inputs = {0};
    for (int side = 0; side < DIFF_SIDES; side++) {
        ARRAY_EACH (path, arguments->sides[side].paths) {
            ARRAY_PUSH(inputs, *path);
        }
        ARRAY_EACH (path, arguments->sides[side].requests) {
            ARRAY_PUSH(inputs, *path);
        }
    }
    bool good = inputs_check(&inputs, NULL, arguments->output, error);
    ARRAY_FREE(inputs);
    return good;
}

// A divisor that was given, and then not used, would mislead.
static bool divisors_check(const struct diff_arguments *arguments, struct error *error)
{
    for (int side = 0; side < DIFF_SIDES; side++) {
        if (arguments->sides[side].requests.count > 0 &&
            arguments->choices.options.mode != DIFF_REQUEST) {
            return error_set(error, "Add --mode request.", "only request mode counts requests");
        }
        if (arguments->sides[side].durations.count > 0 &&
            arguments->choices.options.mode != DIFF_RATE) {
            return error_set(error, "Add --mode rate.", "only rate mode uses a duration");
        }
    }
    return true;
}

static bool files_check(struct diff_arguments *arguments, struct error *error)
{
    if (diff_choices_count_ways(&arguments->choices) > 0) {
        return error_set(error, "Add --server URL, or name BASE as a file.",
                         "the --compare flags, --base-from and --base-to pick from a server");
    }
    // What origin_check() asks of the operands holds for the files of a side.
    struct command_line line = *arguments->line;
    bool good = sides_fill(arguments, &line.operands, error) && sides_check(arguments, error);
    line.operands = arguments->sides[DIFF_NEW].paths;
    return good && origin_check(&line, &arguments->choices.profile, error);
}

static bool server_check(const struct diff_arguments *arguments, struct error *error)
{
    struct command_line line = *arguments->line;
    for (int index = 0; index < DIFF_SIDES; index++) {
        const struct side_arguments *side = &arguments->sides[index];
        uint64_t number = 0;
        line.operands = side->paths.count > 0 ? side->paths : line.operands;
        if (side->durations.count > 0 || arguments->service != NULL || side->requests.count > 1 ||
            (side->requests.count == 1 && !diff_whole_number(side->requests.items[0], &number))) {
            return error_set(error, "Leave them out. Requests may be one number for each side.",
                             "a server knows its profiles' lengths, spans and services itself");
        }
    }
    struct range_query query;
    struct comparison_options options;
    return origin_check(&line, &arguments->choices.profile, error) &&
           profile_arguments_query(&arguments->choices.profile, HOUR, &query, error) &&
           diff_choices_compare(&arguments->choices, &query, &options, error);
}

bool diff_arguments_parse(struct diff_arguments *arguments, struct command_line *line,
                          struct error *error)
{
    *arguments = (struct diff_arguments){.choices = DIFF_USUAL_CHOICES, .line = line};
    if (!command_line_parse(line, FLAG_GROUP(flags, arguments), error)) {
        return false;
    }
    arguments->choices.options.merges = arguments->output != NULL;
    return (line->connection.server != NULL ? server_check(arguments, error)
                                            : files_check(arguments, error)) &&
           divisors_check(arguments, error) &&
           (line->json + arguments->markdown + arguments->csv <= 1 ||
            error_set(error, "Give one of --json, --markdown and --csv.",
                      "only one form can be printed"));
}

void diff_arguments_free(struct diff_arguments *arguments)
{
    for (int side = 0; side < DIFF_SIDES; side++) {
        ARRAY_FREE(arguments->sides[side].paths);
        ARRAY_FREE(arguments->sides[side].requests);
        ARRAY_FREE(arguments->sides[side].durations);
    }
    diff_choices_free(&arguments->choices);
}
