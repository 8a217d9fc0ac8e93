#include "cli/forecast/forecast_arguments.h"

#include <string.h>

#include "cli/common/output.h"

static struct forecast_arguments *arguments_of(void *target)
{
    return target;
}

static bool read_spans(void *target, const char *value)
{
    ARRAY_PUSH(arguments_of(target)->spans, value);
    return value[0] != '\0';
}

static bool read_output(void *target, const char *value)
{
    arguments_of(target)->output = value;
    return value[0] != '\0' && strcmp(value, "-") != 0;
}

CONNECTION_READERS(struct forecast_arguments, connection)
FLAG_SWITCH(read_json, struct forecast_arguments, json)
FLAG_SWITCH(read_help, struct forecast_arguments, help)

static const struct flag flags[] = {
    {"spans", 0, "a file of spans, an access log or CSV", read_spans},
    CONNECTION_FLAGS,
    {"output", 'o', "a file's name, such as report.html", read_output},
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

static bool inputs_spared(const word_list *inputs, const char *output, struct error *error)
{
    ARRAY_EACH (input, *inputs) {
        if (output != NULL && output_is_input(output, *input)) {
            return error_set(error, "Give -o another name, such as report.html.",
                             "%s is an input, and the report would replace it", output);
        }
    }
    return true;
}

static bool inputs_check(const struct forecast_arguments *arguments, struct error *error)
{
    bool has_server = arguments->connection.server != NULL;
    if (has_server && arguments->recordings.count > 0) {
        return error_set(error, "Leave the files out, or send them with 'corecast upload'.",
                         "a forecast is from files or from --server, not from both");
    }
    if (!has_server && arguments->recordings.count == 0) {
        return error_set(error,
                         "Name a file of 'perf script' output, or - for standard input. "
                         "'corecast help forecast' shows how to make one.",
                         "there is no recording to forecast from");
    }
    if (stdin_uses(&arguments->recordings) + stdin_uses(&arguments->spans) > 1) {
        return error_set(error, "Save one of the inputs to a file, and name that.",
                         "standard input ('-') can be read only once");
    }
    return inputs_spared(&arguments->recordings, arguments->output, error) &&
           inputs_spared(&arguments->spans, arguments->output, error);
}

bool forecast_arguments_parse(struct forecast_arguments *arguments, int count, char **words,
                              struct error *error)
{
    *arguments = (struct forecast_arguments){0};
    flag_list table = forecast_flags_table(FLAGS_OF_FORECAST, flags, COUNT_OF(flags));
    bool parsed = flags_parse(table.items, table.count, count, words, arguments,
                              &arguments->recordings, error);
    ARRAY_FREE(table);
    if (!parsed || arguments->help) {
        return parsed;
    }
    return forecast_flags_finish(&arguments->flags, arguments->connection.server != NULL, error) &&
           inputs_check(arguments, error);
}

void forecast_arguments_free(struct forecast_arguments *arguments)
{
    ARRAY_FREE(arguments->recordings);
    ARRAY_FREE(arguments->spans);
    forecast_flags_free(&arguments->flags);
}
