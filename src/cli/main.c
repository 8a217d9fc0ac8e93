// Finds the subcommand, runs it, and makes sure that what it printed arrived.
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "cli/command.h"
#include "cli/common/console.h"

static const struct command *const commands[] = {
    &record_command,  &forecast_command, &verify_command,  &top_command,     &flame_command,
    &diff_command,    &convert_command,  &info_command,    &view_command,    &serve_command,
    &agent_command,   &upload_command,   &fleet_command,   &history_command, &store_command,
    &machine_command, &expect_command,   &scaling_command, &runtime_command, &doctor_command,
};

static const struct command *command_find(const char *name)
{
    for (size_t index = 0; index < COUNT_OF(commands); index++) {
        if (strcmp(commands[index]->name, name) == 0) {
            return commands[index];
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
    for (size_t index = 0; index < COUNT_OF(commands); index++) {
        fprintf(out, "  %-10s %s\n", commands[index]->name, commands[index]->summary);
    }
    fputs("  help       Show this text, or a command's flags\n"
          "\n"
          "Example:\n"
          "  corecast forecast perf.txt --spans spans.jsonl -o report.html\n"
          "  corecast help forecast\n",
          out);
}

static enum status command_refuse(const char *name)
{
    struct error error;
    error_set(&error, "Run 'corecast help' for the list of commands.", "there is no command '%s'",
              name);
    console_error(&error);
    return STATUS_WRONG_CALL;
}

static bool asks_for_help(const char *word)
{
    return strcmp(word, "help") == 0 || strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

// `topic` may be NULL.
static enum status help_run(const char *topic)
{
    if (topic == NULL || asks_for_help(topic)) {
        overview_write(stdout);
        return STATUS_SUCCESS;
    }
    const struct command *command = command_find(topic);
    if (command == NULL) {
        return command_refuse(topic);
    }
    fputs(command->help, stdout);
    return STATUS_SUCCESS;
}

static enum status dispatch(int count, char **arguments)
{
    if (count < 2) {
        overview_write(stderr);
        return STATUS_WRONG_CALL;
    }
    if (count > 3 && asks_for_help(arguments[1]) &&
        command_find(arguments[2]) == &runtime_command) {
        return runtime_command.run(3, (char *[]){arguments[2], arguments[3], "--help", NULL});
    }
    if (asks_for_help(arguments[1])) {
        return help_run(arguments[2]);
    }
    if (strcmp(arguments[1], "--version") == 0) {
        puts("corecast " CORECAST_VERSION);
        return STATUS_SUCCESS;
    }
    const struct command *command = command_find(arguments[1]);
    return command != NULL ? command->run(count - 1, arguments + 1) : command_refuse(arguments[1]);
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

    enum status status = dispatch(count, arguments);
    struct error error;
    if (status == STATUS_SUCCESS && !console_flush(&error)) {
        console_error(&error);
        return STATUS_FAILED;
    }
    return status;
}
