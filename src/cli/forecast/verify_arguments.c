#include "cli/forecast/verify_arguments.h"

#include "cli/common/inputs.h"

#define DEFAULT_SETTLE (5 * SECOND)

FLAG_VALUE(read_cores, struct verify_arguments, cores, flag_parse_cores)
FLAG_LIST(read_spans, struct verify_arguments, spans)
FLAG_TEXT(read_service, struct verify_arguments, service_name)
FLAG_TEXT(read_load, struct verify_arguments, load)
FLAG_TEXT(read_otlp, struct verify_arguments, otlp)
FLAG_VALUE(read_settle, struct verify_arguments, settle, flag_parse_duration, 1, INT64_MAX)
FLAG_VALUE(read_output, struct verify_arguments, output, flag_parse_output)

static const struct flag flags[] = {
    {"cores", 0, "one of the forecast's sizes, such as 0.5 or 500m", read_cores},
    {"spans", 0, WANTS_SPANS, read_spans},
    {"service", 0, "the service.name of the spans to use", read_service},
    {"load", 0, "a shell command that sends the load, in quotes", read_load},
    {"otlp", 0, "an address to listen on, such as 127.0.0.1:4318", read_otlp},
    {"settle", 0, "a duration, such as 30s or 500ms", read_settle},
    {"output", 'o', "a file's name, such as after.corecast", read_output},
};

static bool comparison_check(const struct verify_arguments *arguments, struct error *error)
{
    if (arguments->line->program != NULL) {
        return error_set(error, "Add --load 'COMMAND', which sends the service its requests.",
                         "there is a service to run, but no load");
    }
    if (arguments->recordings.count == 0 && arguments->line->connection.server == NULL) {
        return error_set(error,
                         "Name a recording made under the new limit, or run the service with "
                         "--load 'COMMAND' -- SERVICE...",
                         "there is nothing to hold the forecast to");
    }
    if (arguments->otlp != NULL || arguments->output != NULL || arguments->settle != 0) {
        return error_set(error, "Leave them out, or run the service with --load.",
                         "--otlp, --settle and -o don't apply to a recording");
    }
    return true;
}

static bool trial_check(const struct verify_arguments *arguments, struct error *error)
{
    if (arguments->line->program == NULL) {
        return error_set(error, "End the command line with -- and the service's command.",
                         "there is a load, but no service to run");
    }
    return arguments->recordings.count == 0 ||
           error_set(error, "Give either recordings or --load, and put the load in quotes.",
                     "--load makes its own recording, so '%s' has no use",
                     arguments->recordings.items[0]);
}

bool verify_arguments_parse(struct verify_arguments *arguments, struct command_line *line,
                            struct error *error)
{
    *arguments = (struct verify_arguments){.line = line};
    command_line_add(line, forecast_flags_group(FLAGS_OF_RANGE, &arguments->range));
    if (!command_line_parse(line, FLAG_GROUP(flags, arguments), error)) {
        return false;
    }
    const word_list *operands = &line->operands;
    if (operands->count == 0) {
        return error_set(error, "Name the file that 'corecast forecast --json > FILE' wrote.",
                         "there is no forecast to verify");
    }
    arguments->forecast = operands->items[0];
    arguments->recordings = (word_list){.items = operands->items + 1, .count = operands->count - 1};
    bool has_server = arguments->line->connection.server != NULL;
    if (!inputs_check(operands, &arguments->spans, arguments->output, error) ||
        !forecast_flags_finish(&arguments->range, has_server, error)) {
        return false;
    }
    if (has_server && (arguments->recordings.count > 0 || arguments->load != NULL)) {
        return error_set(error, "Leave out the recordings and --load, or leave out --server.",
                         "with --server, the forecast is held to what the server has");
    }
    if (arguments->load == NULL) {
        return comparison_check(arguments, error);
    }
    arguments->settle = arguments->settle > 0 ? arguments->settle : DEFAULT_SETTLE;
    return trial_check(arguments, error);
}

void verify_arguments_free(struct verify_arguments *arguments)
{
    ARRAY_FREE(arguments->spans);
    forecast_flags_free(&arguments->range);
}
