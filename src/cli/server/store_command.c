// corecast store: checks a server's data folder, backs it up, or copies it into ClickHouse.
#include <inttypes.h>
#include <signal.h>
#include <string.h>

#include "base/units.h"
#include "cli/command.h"
#include "cli/common/console.h"
#include "cli/common/progress_bar.h"
#include "cli/server/clickhouse_flags.h"
#include "report/document.h"
#include "store/copy/copy.h"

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

static note_list describe_damage(const struct inspection *inspection)
{
    note_list notes = {0};
    ARRAY_EACH (damage, inspection->damages) {
        if (damage->series == NULL) {
            ARRAY_PUSH(notes, memory_format("%s: %s.", damage->name, damage->fault));
            continue;
        }
        ARRAY_PUSH(notes,
                   memory_format("%s: %s. It is %s of %s between %s and %s.", damage->name,
                                 damage->fault,
                                 damage->is_rollup ? "a rollup, which can be made again," : "data",
                                 damage->series, units_format_time(damage->extent.start).text,
                                 units_format_time(damage->extent.end).text));
    }
    return notes;
}

static json_t *damage_json(const struct damage *damage)
{
    bool has_extent = damage->series != NULL;
    json_t *object = json_object();
    document_set(object, "name", document_text(damage->name));
    document_set(object, "fault", document_text(damage->fault));
    document_set(object, "series", document_text(damage->series));
    document_set(object, "from",
                 document_text(has_extent ? units_format_time(damage->extent.start).text : NULL));
    document_set(object, "to",
                 document_text(has_extent ? units_format_time(damage->extent.end).text : NULL));
    document_set(object, "rollup", json_boolean(damage->is_rollup));
    return object;
}

static json_t *damages_json(const struct inspection *inspection)
{
    json_t *damaged = json_array();
    ARRAY_EACH (damage, inspection->damages) {
        json_array_append_new(damaged, damage_json(damage));
    }
    return damaged;
}

static void inspection_write_json(const struct inspection *inspection, const note_list *warnings)
{
    json_t *document = document_new(warnings);
    document_set(document, "sound", json_boolean(inspection->damages.count == 0));
    document_set(document, "series", json_integer(inspection->series));
    document_set(document, "uploads", json_integer(inspection->uploads));
    document_set(document, "segments", json_integer(inspection->segments));
    document_set(document, "bytes", json_integer(inspection->bytes));
    document_set(document, "damaged", damages_json(inspection));
    document_write(stdout, document);
}

static void inspection_write_text(const struct inspection *inspection, bool is_backup)
{
    printf("%s %" PRId64 " series: %" PRId64 " upload%s in %" PRId64 " segment%s, %.1f MB.\n",
           is_backup ? "Copied" : "Checked", inspection->series, inspection->uploads,
           inspection->uploads == 1 ? "" : "s", inspection->segments,
           inspection->segments == 1 ? "" : "s", (double)inspection->bytes / 1e6);
    if (inspection->damages.count == 0) {
        puts("No damage was found.");
    } else {
        printf("Damaged: %zu.\n", inspection->damages.count);
    }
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
    note_list warnings = describe_damage(inspection);
    console_warnings(&warnings);
    if (arguments->line->json) {
        inspection_write_json(inspection, &warnings);
    } else {
        inspection_write_text(inspection, arguments->output != NULL);
    }
    notes_free(&warnings);
    return console_flush(error);
}

static bool copy_is_complete(const struct copy_report *report)
{
    return report->inspection.damages.count == 0 && report->differences.count == 0;
}

static void copy_write_json(const struct copy_report *report, const note_list *warnings)
{
    json_t *document = document_new(warnings);
    document_set(document, "complete", json_boolean(copy_is_complete(report)));
    document_set(document, "series", json_integer(report->inspection.series));
    document_set(document, "uploads", json_integer(report->inspection.uploads));
    document_set(document, "written", json_integer(report->written));
    document_set(document, "stretches", json_integer(report->stretches));
    document_set(document, "spans", json_integer(report->spans));
    document_set(document, "damaged", damages_json(&report->inspection));
    json_t *differences = json_array();
    ARRAY_EACH (difference, report->differences) {
        json_t *object = json_object();
        document_set(object, "series", document_text(difference->series));
        document_set(object, "measure", document_text(difference->measure));
        document_set(object, "folder", json_integer(difference->expected));
        document_set(object, "clickhouse", json_integer(difference->found));
        json_array_append_new(differences, object);
    }
    document_set(document, "differences", differences);
    document_write(stdout, document);
}

static void copy_write_text(const struct copy_report *report)
{
    const struct inspection *inspection = &report->inspection;
    printf("Copied %" PRId64 " of %" PRId64 " upload%s, in %" PRId64 " series%s.\n",
           report->written, inspection->uploads, inspection->uploads == 1 ? "" : "s",
           inspection->series,
           copy_is_complete(report) && report->written < inspection->uploads
               ? "; the rest were there already"
               : "");
    if (copy_is_complete(report)) {
        puts("ClickHouse has every upload, and its totals, stretches and spans agree with the "
             "folder's.");
    } else if (inspection->damages.count > 0) {
        printf("Damaged: %zu.\n", inspection->damages.count);
    }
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
    note_list warnings = describe_damage(&report->inspection);
    ARRAY_EACH (difference, report->differences) {
        ARRAY_PUSH(warnings, memory_format("%s differs in its %s: the folder has %" PRId64
                                           ", and ClickHouse %" PRId64 ".",
                                           difference->series, difference->measure,
                                           difference->expected, difference->found));
    }
    console_warnings(&warnings);
    if (arguments->line->json) {
        copy_write_json(report, &warnings);
    } else {
        copy_write_text(report);
    }
    notes_free(&warnings);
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
