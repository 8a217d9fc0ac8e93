#include "cli/forecast/forecast_arguments.h"

#include "cli/common/inputs.h"

FLAG_LIST(read_spans, struct forecast_arguments, spans)
FLAG_VALUE(read_output, struct forecast_arguments, output, flag_parse_page)

static const struct flag flags[] = {
    {"spans", 0, WANTS_SPANS, read_spans},
    {"output", 'o', "a name for the HTML, such as report.html", read_output},
};

static bool sources_check(const struct forecast_arguments *arguments, struct error *error)
{
    bool has_server = arguments->line->connection.server != NULL;
    if (has_server && arguments->line->operands.count > 0) {
        return error_set(error, "Leave the files out, or send them with 'corecast upload'.",
                         "a forecast is from files or from --server, not from both");
    }
    if (!has_server && arguments->line->operands.count == 0) {
        return error_set(error,
                         "Name a recording, or - for standard input. "
                         "'corecast help forecast' shows how to make one.",
                         "there is no recording to forecast from");
    }
    return inputs_check(&arguments->line->operands, &arguments->spans, arguments->output, error);
}

bool forecast_arguments_parse(struct forecast_arguments *arguments, struct command_line *line,
                              struct error *error)
{
    *arguments = (struct forecast_arguments){.line = line};
    command_line_add(line, forecast_flags_group(FLAGS_OF_FORECAST, &arguments->flags));
    return command_line_parse(line, FLAG_GROUP(flags, arguments), error) &&
           forecast_flags_finish(&arguments->flags, line->connection.server != NULL, error) &&
           sources_check(arguments, error);
}

void forecast_arguments_free(struct forecast_arguments *arguments)
{
    ARRAY_FREE(arguments->spans);
    forecast_flags_free(&arguments->flags);
}
