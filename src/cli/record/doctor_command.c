// corecast doctor: says what can be recorded and verified here, and what would allow more.
#include <string.h>

#include "cli/command.h"
#include "cli/record/doctor_checks.h"
#include "report/document.h"
#include "report/text/figures.h"
#include "report/text/screen.h"

#define GROUP_COLUMNS 8
#define TITLE_COLUMNS 18
#define DETAIL_INDENT (GROUP_COLUMNS + 2)
#define LABEL_COLUMNS 7

static const char help[] =
    "Say what this user can record and verify on this machine, what the forecast loses\n"
    "otherwise, and which sysctl or capability would allow more.\n"
    "\n"
    "Usage: corecast doctor [--json]\n"
    "\n"
    "It tries each thing for a moment, and leaves nothing changed.\n"
    "\n" JSON_HELP "\n"
    "Example:\n"
    "  corecast doctor\n";

static json_t *check_json(const struct check *check)
{
    json_t *object = json_object();
    document_set(object, "group", json_text(check->group));
    document_set(object, "name", json_text(check->key));
    document_set(object, "granted", json_boolean(check->granted));
    document_set(object, "cause", json_text(check->granted ? NULL : check->fault.cause));
    document_set(object, "loss", json_text(check->granted ? NULL : check->loss));
    document_set(object, "remedy", json_text(check->granted ? NULL : check->fault.remedy));
    return object;
}

static void checkup_write_json(const struct checkup *checkup)
{
    json_t *document = document_new(&(note_list){0});
    document_set(document, "kernel", json_text(checkup->kernel));
    document_set(document, "uid", json_integer(checkup->user));
    document_set(document, "perf_event_paranoid",
                 checkup->paranoid_known ? json_integer(checkup->paranoid) : json_null());
    document_set(document, "cgroup_version",
                 checkup->cgroup_version > 0 ? json_integer(checkup->cgroup_version) : json_null());
    document_set(document, "can_record", json_boolean(checkup->can_record));
    document_set(document, "can_verify", json_boolean(checkup->can_verify));
    json_t *checks = json_array();
    ARRAY_EACH (check, checkup->checks) {
        json_array_append_new(checks, check_json(check));
    }
    document_set(document, "checks", checks);
    document_write(stdout, document);
}

static const char *checkup_verdict(const struct checkup *checkup)
{
    if (!checkup->can_record) {
        return "This user can't record here. Forecasts from files still work.";
    }
    ARRAY_EACH (check, checkup->checks) {
        if (!check->granted) {
            return "This user can record here, but not everything works.";
        }
    }
    return "This user can record and verify everything here.";
}

static void machine_write(struct screen *screen, const struct checkup *checkup)
{
    static const char *const cgroups[] = {"no cpu cgroup", "cgroup v1", "cgroup v2"};
    struct short_text paranoid =
        checkup->paranoid_known ? figure_format("%d", checkup->paranoid) : figure_format("absent");
    const char *cgroup =
        checkup->cgroup_hybrid ? "hybrid cgroups (cpu on v1)" : cgroups[checkup->cgroup_version];
    screen_say(screen, INK_FAINT, 0, "Linux %s, uid %u, %s, kernel.perf_event_paranoid %s",
               checkup->kernel, checkup->user, cgroup, paranoid.text);
}

static void detail_write(struct screen *screen, const char *label, const char *text)
{
    screen_write(screen, INK_PLAIN, DETAIL_INDENT, "");
    screen_write(screen, INK_FAINT, LABEL_COLUMNS, label);
    screen_paragraph(screen, INK_PLAIN, DETAIL_INDENT + LABEL_COLUMNS, SIZE_MAX, text);
}

// `previous` may be NULL. What it has just said isn't said again.
static void check_write(struct screen *screen, const struct check *check,
                        const struct check *previous)
{
    bool starts_group = previous == NULL || strcmp(previous->group, check->group) != 0;
    if (starts_group) {
        screen_end_line(screen);
    }
    screen_write(screen, INK_BOLD, GROUP_COLUMNS, starts_group ? check->group : "");
    screen_write(screen, INK_PLAIN, TITLE_COLUMNS, check->title);
    screen_write(screen, check->granted ? INK_PLAIN : INK_ACCENT, 0, check->granted ? "yes" : "no");
    screen_end_line(screen);
    if (check->granted) {
        return;
    }
    bool same_remedy = !starts_group && !previous->granted &&
                       strcmp(previous->fault.remedy, check->fault.remedy) == 0;
    detail_write(screen, "why", check->fault.cause);
    detail_write(screen, "loss", check->loss);
    detail_write(screen, "fix", same_remedy ? "As above." : check->fault.remedy);
}

static void checkup_write_text(const struct checkup *checkup, const struct terminal *terminal)
{
    struct screen screen = screen_for(stdout, terminal, PROSE_COLUMNS);
    screen_paragraph(&screen, INK_BOLD, 0, SIZE_MAX, checkup_verdict(checkup));
    machine_write(&screen, checkup);
    const struct check *previous = NULL;
    ARRAY_EACH (check, checkup->checks) {
        check_write(&screen, check, previous);
        previous = check;
    }
}

static enum status doctor_command_run(struct command_line *line, struct error *error)
{
    if (!command_line_parse(line, (struct flag_group){0}, error) ||
        !command_line_refuse_operands(line, "Run it alone, or with --json.", error)) {
        return STATUS_WRONG_CALL;
    }
    struct checkup checkup = checkup_run();
    if (line->json) {
        checkup_write_json(&checkup);
    } else {
        checkup_write_text(&checkup, &line->terminal);
    }
    ARRAY_FREE(checkup.checks);
    return STATUS_SUCCESS;
}

const struct command doctor_command = {
    .name = "doctor",
    .summary = "Say what can be recorded here, and what would allow more",
    .help = help,
    .takes = TAKES_JSON,
    .run = doctor_command_run,
};
