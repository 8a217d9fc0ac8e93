// Finds the subcommand, runs it, and makes sure that what it printed arrived.
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "cli/command.h"
#include "cli/common/console.h"

static const struct command *const commands[] = {
    &record_command,  &forecast_command, &verify_command,
    &top_command,     &flame_command,    &diff_command,
    &convert_command, &info_command,     &view_command,
    &serve_command,   &agent_command,    &upload_command,
    &fleet_command,   &history_command,  &store_command,
    &machine_command, &expect_command,   &scaling_command,
    &runtime_command, &doctor_command,   NULL,
};

// An action's name is matched by its last word.
static const struct command *command_find(const struct command *const *choices, const char *word)
{
    for (; *choices != NULL; choices++) {
        const char *space = strchr((*choices)->name, ' ');
        if (strcmp(space != NULL ? space + 1 : (*choices)->name, word) == 0) {
            return *choices;
        }
    }
    return NULL;
}

static void overview_write(FILE *out)
{
    fputs("corecast forecasts what fewer cores will do to each endpoint's latency.\n"
          "\n"
          "Usage: corecast COMMAND [ARGUMENT...]\n"
          "       corecast --version\n"
          "\n"
          "Commands:\n",
          out);
    for (size_t index = 0; commands[index] != NULL; index++) {
        fprintf(out, "  %-10s %s\n", commands[index]->name, commands[index]->summary);
    }
    fputs("  help       Show this text, or a command's flags\n"
          "\n"
          "Example:\n"
          "  corecast forecast perf.txt --spans spans.jsonl -o report.html\n"
          "  corecast help forecast\n",
          out);
}

static bool asks_for_help(const char *word)
{
    return strcmp(word, "help") == 0 || strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

// `words[0]` is where the command was named.
static enum status command_run(const struct command *command, int count, char **words,
                               struct error *error)
{
    words[0] = (char *)command->name;
    struct command_line line = {
        .count = count,
        .words = words,
        .takes = command->takes,
        .terminal = {console_columns(stdout), console_has_colour(stdout)},
    };
    enum status status = command->run(&line, error);
    command_line_free(&line);
    if (line.help) {
        fputs(command->help, stdout);
        return STATUS_SUCCESS;
    }
    return status;
}

// `words` are those after the program's name. There is at least one.
static enum status dispatch(int count, char **words, struct error *error)
{
    if (strcmp(words[0], "--version") == 0) {
        puts("corecast " CORECAST_VERSION);
        return STATUS_SUCCESS;
    }
    bool wants_help = asks_for_help(words[0]);
    int place = wants_help ? 1 : 0;
    if (place == count || asks_for_help(words[place])) {
        overview_write(stdout);
        return STATUS_SUCCESS;
    }
    const struct command *command = command_find(commands, words[place]);
    if (command == NULL) {
        error_set(error, "Run 'corecast help' for the list of commands.",
                  "there is no command '%s'", words[place]);
        return STATUS_WRONG_CALL;
    }
    if (command->actions != NULL) {
        const char *word = ++place < count ? words[place] : "";
        const struct command *action = command_find(command->actions, word);
        command = action != NULL ? action : command;
        wants_help |= asks_for_help(word);
    }
    if (wants_help) {
        fputs(command->help, stdout);
        return STATUS_SUCCESS;
    }
    if (command->run == NULL) {
        char remedy[sizeof error->remedy];
        snprintf(remedy, sizeof remedy, "Run 'corecast help %s' for the list of actions.",
                 command->name);
        error_set(error, remedy, "%s takes an action first", command->name);
        return STATUS_WRONG_CALL;
    }
    return command_run(command, count - place, words + place, error);
}

// Every user of the machine can read the arguments, so a URL's login is blotted out there, and
// the command gets a copy. It lasts as long as the process.
static char *login_hide(char *word)
{
    char *scheme_end = strstr(word, "://");
    char *login = scheme_end != NULL ? scheme_end + strlen("://") : NULL;
    char *login_end = login != NULL ? memrchr(login, '@', strcspn(login, "/ ")) : NULL;
    if (login_end == NULL) {
        return word;
    }
    char *copy = memory_format("%s", word);
    memset(login, '*', (size_t)(login_end - login));
    return copy;
}

int main(int count, char **arguments)
{
    for (int index = 1; index < count; index++) {
        arguments[index] = login_hide(arguments[index]);
    }

    // Passing a limit on file size then fails the write, which is cleaned up after and reported.
    signal(SIGXFSZ, SIG_IGN);

    if (count < 2) {
        overview_write(stderr);
        return STATUS_WRONG_CALL;
    }
    struct error error;
    enum status status = dispatch(count - 1, arguments + 1, &error);
    if (status == STATUS_SUCCESS && !console_flush(&error)) {
        status = STATUS_FAILED;
    }
    if (status == STATUS_FAILED && error.kind == ERROR_ADDRESS) {
        status = STATUS_WRONG_CALL;
    }
    if (status == STATUS_FAILED || status == STATUS_WRONG_CALL) {
        console_error(&error);
    }
    return status;
}
