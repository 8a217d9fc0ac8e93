#include "cli/forecast/verify_arguments.h"

#include <string.h>

#include "base/units.h"
#include "cli/common/output.h"
#include "forecast/options.h"

#define DEFAULT_SETTLE (5 * SECOND)

static struct verify_arguments *arguments_of(void *target)
{
    return target;
}

static bool read_cores(void *target, const char *value)
{
    double *cores = &arguments_of(target)->cores;
    return units_parse_cores(value, cores) && *cores >= FORECAST_LEAST_CORES &&
           *cores <= FORECAST_MOST_CORES;
}

static bool read_spans(void *target, const char *value)
{
    ARRAY_PUSH(arguments_of(target)->spans, value);
    return value[0] != '\0';
}

static bool read_service(void *target, const char *value)
{
    arguments_of(target)->service_name = value;
    return value[0] != '\0';
}

static bool read_load(void *target, const char *value)
{
    arguments_of(target)->load = value;
    return value[0] != '\0';
}

static bool read_otlp(void *target, const char *value)
{
    arguments_of(target)->otlp = value;
    return value[0] != '\0';
}

static bool read_settle(void *target, const char *value)
{
    int64_t *settle = &arguments_of(target)->settle;
    return units_parse_duration(value, SECOND, settle) && *settle > 0;
}

static bool read_output(void *target, const char *value)
{
    arguments_of(target)->output = value;
    return value[0] != '\0' && strcmp(value, "-") != 0;
}

CONNECTION_READERS(struct verify_arguments, connection)
FLAG_SWITCH(read_json, struct verify_arguments, json)
FLAG_SWITCH(read_help, struct verify_arguments, help)

static const struct flag flags[] = {
    {"cores", 0, "one of the forecast's sizes, such as 0.5 or 500m", read_cores},
    {"spans", 0, "a file of spans, an access log or CSV", read_spans},
    {"service", 0, "the service.name of the spans to use", read_service},
    {"load", 0, "a shell command that sends the load, in quotes", read_load},
    {"otlp", 0, "an address, such as 127.0.0.1:4318", read_otlp},
    {"settle", 0, "a duration, such as 30 or 500ms", read_settle},
    {"output", 'o', "a file's name, such as after.corecast", read_output},
    CONNECTION_FLAGS,
    {"json", 0, NULL, read_json},
    {"help", 'h', NULL, read_help},
};

static size_t stdin_uses(const word_list *paths)
{
    size_t uses = 0;
    ARRAY_EACH (path, *paths) {
        uses += strcmp(*path, "-") == 0;
    }
    return uses;
}

static bool comparison_check(const struct verify_arguments *arguments, struct error *error)
{
    if (arguments->service != NULL) {
        return error_set(error, "Add --load 'COMMAND', which sends the service its requests.",
                         "there is a service to run, but no load");
    }
    if (arguments->recordings.count == 0 && arguments->connection.server == NULL) {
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
    if (arguments->service == NULL) {
        return error_set(error, "End the command line with -- and the service's command.",
                         "there is a load, but no service to run");
    }
    if (arguments->recordings.count > 0) {
        return error_set(error, "Give either recordings or --load, and put the load in quotes.",
                         "--load makes its own recording, so '%s' has no use",
                         arguments->recordings.items[0]);
    }
    const char *output = arguments->output;
    bool replaces = output != NULL && output_is_input(output, arguments->forecast);
    ARRAY_EACH (path, arguments->spans) {
        replaces |=
            output != NULL && (output_is_input(output, *path) || strcmp(output, *path) == 0);
    }
    return !replaces || error_set(error, "Give -o another name, such as after.corecast.",
                                  "%s is an input, and the recording would replace it", output);
}

bool verify_arguments_parse(struct verify_arguments *arguments, int count, char **words,
                            struct error *error)
{
    *arguments = (struct verify_arguments){0};
    int own = flags_count_own(count, words);
    arguments->service = own + 1 < count ? words + own + 1 : NULL;
    word_list *operands = &arguments->recordings;
    flag_list table = forecast_flags_table(FLAGS_OF_RANGE, flags, COUNT_OF(flags));
    bool parsed = flags_parse(table.items, table.count, own, words, arguments, operands, error);
    ARRAY_FREE(table);
    if (!parsed || arguments->help) {
        return parsed;
    }
    if (operands->count == 0) {
        return error_set(error, "Name the file that `corecast forecast --json > FILE` wrote.",
                         "there is no forecast to verify");
    }
    if (stdin_uses(operands) + stdin_uses(&arguments->spans) > 1) {
        return error_set(error, "Save one of the inputs to a file, and name that.",
                         "standard input ('-') can be read only once");
    }
    arguments->forecast = operands->items[0];
    memmove(operands->items, operands->items + 1, --operands->count * sizeof *operands->items);
    bool has_server = arguments->connection.server != NULL;
    if (!forecast_flags_finish(&arguments->range, has_server, error)) {
        return false;
    }
    if (has_server && (operands->count > 0 || arguments->load != NULL)) {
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
    ARRAY_FREE(arguments->recordings);
    ARRAY_FREE(arguments->spans);
    forecast_flags_free(&arguments->range);
}
