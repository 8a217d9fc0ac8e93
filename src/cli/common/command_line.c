#include "cli/common/command_line.h"

#include <string.h>

#include "cli/common/inputs.h"

FLAG_SWITCH(read_json, struct command_line, json)
FLAG_SWITCH(read_help, struct command_line, help)

static const struct flag json_flags[] = {{"json", 0, NULL, read_json}};
static const struct flag help_flags[] = {{"help", 'h', NULL, read_help}};

void command_line_add(struct command_line *line, struct flag_group flags)
{
    ARRAY_PUSH(line->groups, flags);
}

// How many of the words come before "--".
static int own_words_count(const struct command_line *line)
{
    int own = 1;
    while (own < line->count && strcmp(line->words[own], "--") != 0) {
        own++;
    }
    return own;
}

bool command_line_parse(struct command_line *line, struct flag_group flags, struct error *error)
{
    command_line_add(line, flags);
    command_line_add(line, FLAG_GROUP(help_flags, line));
    if (line->takes & TAKES_JSON) {
        command_line_add(line, FLAG_GROUP(json_flags, line));
    }
    if (line->takes & TAKES_SERVER) {
        command_line_add(line, connection_flags(&line->connection));
    }
    int own = line->takes & TAKES_PROGRAM ? own_words_count(line) : line->count;
    if (!flags_parse(&line->groups, own, line->words, &line->operands, error)) {
        line->help = false;
        return false;
    }
    line->program = own + 1 < line->count ? line->words + own + 1 : NULL;
    return !line->help &&
           (own + 1 != line->count ||
            error_set(error, "Add the program and its arguments, or leave out the '--'.",
                      "no command follows --"));
}

void command_line_free(struct command_line *line)
{
    ARRAY_FREE(line->groups);
    ARRAY_FREE(line->operands);
}

bool command_line_refuse_operands(const struct command_line *line, const char *remedy,
                                  struct error *error)
{
    return line->operands.count == 0 || error_set(error, remedy, "%s takes only flags, not '%s'",
                                                  line->words[0], line->operands.items[0]);
}

bool command_line_need_files(const struct command_line *line, struct error *error)
{
    char remedy[sizeof error->remedy];
    snprintf(remedy, sizeof remedy, "Name one, as in 'corecast %s shop.corecast'.", line->words[0]);
    return line->operands.count > 0 ? inputs_check(&line->operands, NULL, NULL, error)
                                    : error_set(error, remedy, "there is no file to read");
}

bool command_line_need_server(const struct command_line *line, struct error *error)
{
    return line->connection.server != NULL ||
           error_set(error, "Give --server URL, such as http://127.0.0.1:4040.",
                     "%s needs a server", line->words[0]);
}
