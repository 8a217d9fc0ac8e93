// corecast store: checks a server's data folder, backs it up, or copies it into ClickHouse.
#include <signal.h>
#include <string.h>

#include "cli/command.h"
#include "cli/common/console.h"
#include "cli/common/progress_bar.h"
#include "cli/server/clickhouse_flags.h"
#include "cli/server/store_outcome.h"

static const char help[] =
    "Check a server's data folder for damage, back it up, or copy it into ClickHouse.\n"
    "\n"
    "Usage: corecast store check --data DIR [--json]\n"
    "       corecast store backup --data DIR -o DIR [--json]\n"
    "       corecast store copy --data DIR --clickhouse URL [--json]\n"
    "\n"
    "None changes the folder. Each exits with 1 if it finds damage; a backup or a copy\n"
    "then has all the rest. 'check' and 'backup' read every segment as of one moment, and\n"
    "the server may be running. To restore a backup, serve it.\n"
    "\n"
    "For 'copy', first restart the server with --clickhouse, so that the folder is free.\n"
    "It checks the totals in ClickHouse, and exits with 1 if they differ. Run it again\n"
    "to resume: nothing counts twice.\n"
    "\n"
    "  --data DIR               the folder that 'corecast serve' was given\n"
    "  -o, --output DIR         where the backup goes: an empty folder, or a new "
    "one\n" CLICKHOUSE_FLAGS_HELP JSON_HELP "\n"
    "Example:\n"
    "  corecast store backup --data /var/lib/corecast -o /backups/corecast-monday\n";

struct store_arguments {
    struct clickhouse_flags clickhouse;
    const char *data;
    const char *output;
    const struct command_line *line;
};

FLAG_TEXT(read_data, struct store_arguments, data)
FLAG_VALUE(read_output, struct store_arguments, output, flag_parse_output)

static const struct flag flags[] = {
    {"data", 0, "a folder", read_data},
    {"output", 'o', "a folder", read_output},
};

static bool arguments_check(const struct store_arguments *arguments, struct error *error)
{
    const word_list *operands = &arguments->line->operands;
    const char *action = operands->count == 1 ? operands->items[0] : "";
    bool backs_up = strcmp(action, "backup") == 0;
    bool copies = strcmp(action, "copy") == 0;
    if (!backs_up && !copies && strcmp(action, "check") != 0) {
        return error_set(error, "Run 'corecast help store' for each.",
                         "store takes one action: check, backup or copy");
    }
    if (arguments->data == NULL) {
        return error_set(error, "Give --data DIR, as for 'corecast serve'.",
                         "store %s needs the store's folder", action);
    }
    if (backs_up && arguments->output == NULL) {
        return error_set(error, "Give -o DIR.", "store backup needs a folder to copy to");
    }
    if (copies != (arguments->clickhouse.address.urls.count > 0)) {
        return copies ? error_set(error, "Give --clickhouse URL, as for 'corecast serve'.",
                                  "store copy needs a ClickHouse to copy to")
                      : error_set(error, "Leave out --clickhouse, or use 'store copy'.",
                                  "store %s reads only a folder", action);
    }
    return backs_up || arguments->output == NULL ||
           error_set(error, "Leave out -o, or use 'store backup'.", "store %s writes %s", action,
                     copies ? "no folder" : "nothing");
}

static bool inspect(const struct store_arguments *arguments, struct inspection *inspection,
                    struct error *error)
{
    struct progress_bar bar;
    progress_bar_start(&bar);
    bool success =
        arguments->output != NULL
            ? embedded_back_up(arguments->data, arguments->output, &bar.progress, inspection, error)
            : embedded_check(arguments->data, &bar.progress, inspection, error);
    progress_bar_clear(&bar);
    if (!success) {
        return false;
    }
    store_outcome_show_inspection(inspection, arguments->output != NULL, arguments->line->json);
    return console_flush(error);
}

static bool copy(struct store_arguments *arguments, struct copy_report *report, struct error *error)
{
    if (!clickhouse_flags_read_password(&arguments->clickhouse, error)) {
        return false;
    }
    signal(SIGPIPE, SIG_IGN);
    struct progress_bar bar;
    progress_bar_start(&bar);
    struct copy_options options = {arguments->data, arguments->clickhouse.address,
                                   .progress = &bar.progress};
    bool success = store_copy(&options, report, error);
    progress_bar_clear(&bar);
    if (!success) {
        return false;
    }
    store_outcome_show_copy(report, arguments->line->json);
    return console_flush(error);
}

static bool act(struct store_arguments *arguments, struct error *error)
{
    struct copy_report report = {0};
    bool good = arguments->clickhouse.address.urls.count > 0
                    ? copy(arguments, &report, error)
                    : inspect(arguments, &report.inspection, error);
    if (good && report.inspection.damages.count > 0) {
        good = error_set(error,
                         "Stop the server, and put back a backup's copy of each segment, or "
                         "restore the whole backup.",
                         "%s is damaged", arguments->data);
    } else if (good && report.differences.count > 0) {
        good = error_set(error, "Keep the folder, and copy again.",
                         "ClickHouse doesn't agree with the folder");
    }
    copy_report_free(&report);
    return good;
}

static enum status store_command_run(struct command_line *line, struct error *error)
{
    struct store_arguments arguments = {.line = line};
    command_line_add(line, clickhouse_flags_group(&arguments.clickhouse));
    enum status status = STATUS_WRONG_CALL;
    if (command_line_parse(line, FLAG_GROUP(flags, &arguments), error) &&
        clickhouse_flags_check(&arguments.clickhouse, error) &&
        arguments_check(&arguments, error)) {
        status = status_of(act(&arguments, error));
    }
    clickhouse_flags_free(&arguments.clickhouse);
    return status;
}

const struct command store_command = {
    .name = "store",
    .summary = "Check a store, back it up, or copy it into ClickHouse",
    .help = help,
    .takes = TAKES_JSON,
    .run = store_command_run,
};
