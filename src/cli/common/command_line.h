// A command's words, and the flags that mean the same to every command.
#pragma once

#include "cli/common/connection.h"
#include "options/flags.h"
#include "report/text/screen.h"

// Every command takes --help.
enum command_takes {
    TAKES_JSON = 1 << 0,
    TAKES_SERVER = 1 << 1,  // --server, --token-file and --ca-file
    TAKES_PROGRAM = 1 << 2, // a program to run follows "--"
};

#define JSON_HELP "  --json                   print one JSON document instead of text\n"

struct command_line {
    int count;
    char **words;             // the first is the command's name, and NULL follows the last
    unsigned takes;           // of enum command_takes
    struct terminal terminal; // what standard output is
    flag_group_list groups;

    // What command_line_parse() found. It points into the words.
    word_list operands;
    char **program; // ends with NULL; NULL when there is none
    struct connection_arguments connection;
    bool json;
    bool help;
};

// For a command with more than one table of flags.
void command_line_add(struct command_line *line, struct flag_group flags);

// False if the command isn't to run: with an error, or else with `help` set.
bool command_line_parse(struct command_line *line, struct flag_group flags, struct error *error);

void command_line_free(struct command_line *line);

// Each fails if the line has, or lacks, what it names.
bool command_line_refuse_operands(const struct command_line *line, const char *remedy,
                                  struct error *error);
bool command_line_need_files(const struct command_line *line, struct error *error);
bool command_line_need_server(const struct command_line *line, struct error *error);
