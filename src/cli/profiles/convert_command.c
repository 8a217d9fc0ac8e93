// corecast convert: writes profiles in another format.
#include "cli/command.h"
#include "cli/common/console.h"
#include "cli/common/inputs.h"
#include "cli/common/output.h"
#include "cli/profiles/conversion.h"
#include "cli/profiles/origin.h"

#define FORMAT_NAMES "pprof, folded, speedscope, otlp or corecast"

static const char help[] =
    "Write profiles in another format.\n"
    "\n"
    "Usage: corecast convert PROFILE... --format FORMAT -o FILE [FLAG...]\n"
    "       corecast convert --server URL --select SELECTOR --format FORMAT -o FILE [FLAG...]\n"
    "\n"
    "A profile is any file that 'corecast top' reads, or - for standard input. Several are\n"
    "merged. What the format can't hold is named on stderr.\n"
    "\n"
    "Output:\n"
    "  --format pprof           gzipped, with every type and label\n"
    "  --format folded          a line for each stack, with one type\n"
    "  --format speedscope      a profile for each thread, in time order, with one type\n"
    "  --format otlp            OTLP 1.10 profiles as protobuf, with times and spans' ids\n"
    "  --format corecast        everything, with a recording's scheduler events and spans\n"
    "  -o, --output FILE        or - for standard output. An ending such as .pprof,\n"
    "                           .folded or .corecast stands in for --format\n"
    "  --times                  for pprof: keep each sample's time and span, and don't sum\n"
    "  --spans FILE             for corecast: keep these spans too; may be repeated\n"
    "  --json                   print one JSON document about what was written\n"
    "\n" ORIGIN_HELP "\n" SELECTION_HELP "\n"
    "Example:\n"
    "  corecast convert shop.jfr --format pprof -o shop.pprof\n";

static const struct target {
    const char *name;
    const struct format_writer *writer;
    const char *endings[3];
} TARGETS[] = {
    {"pprof", &pprof_writer, {".pprof", ".pprof.gz", ".pb.gz"}},
    {"folded", &folded_writer, {".folded", ".collapsed"}},
    {"speedscope", &speedscope_writer, {".speedscope.json", ".speedscope"}},
    {"otlp", &otlp_profiles_writer, {".otlp", ".otlp.pb"}},
    {"corecast", NULL, {".corecast"}},
};

static void aim_at(struct convert_arguments *arguments, const struct target *target)
{
    arguments->format = target->name;
    arguments->writer = target->writer;
}

static const struct target *target_find(const char *name)
{
    for (size_t index = 0; index < COUNT_OF(TARGETS); index++) {
        if (strcmp(name, TARGETS[index].name) == 0) {
            return &TARGETS[index];
        }
    }
    return NULL;
}

static bool read_format(void *arguments, const char *value)
{
    const struct target *target = target_find(value);
    if (target != NULL) {
        aim_at(arguments, target);
    }
    return target != NULL;
}

// Other converters name the format with --to. check_call() says what this one wants.
static bool read_to(void *arguments, const char *value)
{
    if (target_find(value) == NULL) {
        return profile_flag_to(arguments, value);
    }
    ((struct convert_arguments *)arguments)->misplaced_format = value;
    return true;
}

FLAG_TEXT(read_output, struct convert_arguments, output)
FLAG_LIST(read_spans, struct convert_arguments, spans)
FLAG_SWITCH(read_times, struct convert_arguments, times)

static const struct flag flags[] = {
    {"to", 0, WANTS_TIME, read_to},           SELECTION_FLAGS,
    {"format", 0, FORMAT_NAMES, read_format}, {"output", 'o', "a file's name, or -", read_output},
    {"spans", 0, WANTS_SPANS, read_spans},    {"times", 0, NULL, read_times},
};

static bool settle_format(struct convert_arguments *arguments, struct error *error)
{
    for (const struct target *target = TARGETS; target < TARGETS + COUNT_OF(TARGETS); target++) {
        for (size_t index = 0; index < COUNT_OF(target->endings); index++) {
            if (arguments->format == NULL && target->endings[index] != NULL &&
                text_ends_with(text_of(arguments->output), target->endings[index])) {
                aim_at(arguments, target);
            }
        }
    }
    if (arguments->format == NULL) {
        return error_set(error, "Give --format " FORMAT_NAMES ".", "there is no format to write");
    }
    if (arguments->spans.count > 0 && arguments->writer != NULL) {
        return error_set(error, "Leave out --spans, or give --format corecast.",
                         "%s can't hold spans", arguments->format);
    }
    return !arguments->times || arguments->writer == NULL || arguments->writer->has_details ||
           error_set(error, "Leave out --times, or give --format pprof, otlp or corecast.",
                     "%s can't hold times", arguments->format);
}

static bool check_call(struct convert_arguments *arguments, struct error *error)
{
    if (arguments->misplaced_format != NULL) {
        char remedy[sizeof error->remedy];
        snprintf(remedy, sizeof remedy, "Give --format %s.", arguments->misplaced_format);
        return error_set(error, remedy, "--to takes a time, not a format");
    }
    if (!origin_check(arguments->line, &arguments->profile, error)) {
        return false;
    }
    if (arguments->output == NULL) {
        return error_set(error, "Give -o FILE, or -o - for standard output.",
                         "there is no file to write");
    }
    if (arguments->line->json && output_is_stdout(arguments->output)) {
        return error_set(error, "Give -o a file's name, or leave out --json.",
                         "the profile and the JSON document can't share standard output");
    }
    if (!settle_format(arguments, error)) {
        return false;
    }
    if ((arguments->writer == NULL || arguments->writer->is_binary) &&
        output_is_terminal(arguments->output)) {
        return error_set(error, "Give -o a file's name, or redirect the output.",
                         "%s is binary, and standard output is a terminal", arguments->format);
    }
    return inputs_check(&arguments->line->operands, &arguments->spans, arguments->output, error);
}

static bool convert_from(struct profile *profile, const struct convert_arguments *arguments,
                         const struct excerpt *excerpt, struct conversion *result,
                         struct error *error)
{
    return arguments->writer != NULL ? convert_export(profile, arguments, excerpt, result, error)
                                     : convert_archive(profile, arguments, excerpt, result, error);
}

static bool convert_stored(struct profile *profile, const struct convert_arguments *arguments,
                           struct conversion *result, struct error *error)
{
    struct origin origin;
    struct excerpt excerpt = {0};
    bool good = origin_open(&origin, profile, &arguments->line->connection, &arguments->profile,
                            HOUR, error) &&
                excerpt_open(&excerpt, &origin.reader, &origin.query, error) &&
                convert_from(profile, arguments, &excerpt, result, error);
    excerpt_free(&excerpt);
    origin_close(&origin);
    return good;
}

static bool convert(const struct convert_arguments *arguments, struct error *error)
{
    struct profile *profile = profile_new();
    struct conversion result = {.format = arguments->format, .output = arguments->output};
    bool good = output_check_send(arguments->output, error) &&
                (arguments->line->connection.server != NULL
                     ? convert_stored(profile, arguments, &result, error)
                     : convert_from(profile, arguments, NULL, &result, error));
    console_warnings(&profile->warnings);
    char *losses = good ? report_conversion_losses(&result) : NULL;
    if (losses != NULL) {
        console_note("note:", losses);
    }
    if (good && arguments->line->json) {
        report_conversion_json(stdout, &result, &profile->warnings);
    }
    free(losses);
    notes_free(&result.losses);
    ARRAY_FREE(result.types);
    profile_free(profile);
    return good && console_flush(error);
}

static enum status convert_command_run(struct command_line *line, struct error *error)
{
    struct convert_arguments arguments = {.line = line};
    enum status status = STATUS_WRONG_CALL;
    if (command_line_parse(line, FLAG_GROUP(flags, &arguments), error) &&
        check_call(&arguments, error)) {
        status = status_of(convert(&arguments, error));
    }
    profile_arguments_free(&arguments.profile);
    ARRAY_FREE(arguments.spans);
    return status;
}

const struct command convert_command = {
    .name = "convert",
    .summary = "Write a profile in another format",
    .help = help,
    .takes = TAKES_JSON | TAKES_SERVER,
    .run = convert_command_run,
};
