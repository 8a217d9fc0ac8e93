// corecast runtime explain: says what a runtime makes of a configuration.
#include <unistd.h>

#include "cli/common/console.h"
#include "cli/common/inputs.h"
#include "cli/runtime/runtime_command.h"
#include "cli/runtime/runtime_flags.h"
#include "report/document.h"
#include "report/runtime/explanation.h"

#define MOST_CONFIG_KIB 512

static const char help[] =
    "Say what a configuration really does, and why: the collector, heaps, GC threads and their\n"
    "CPUs. It flags each setting that silently does nothing.\n"
    "\n"
    "Usage: corecast runtime explain [CONFIG...] [FLAG...]\n"
    "\n"
    "CONFIG is app.config, runtimeconfig.json or go.mod, or holds variables or a java or node\n"
    "command: a script, .env, Dockerfile, unit or YAML. Several make up one process.\n"
    "\n"
    "  --cpus N                 the machine's CPUs (default: this machine's)\n"
    "  --cpuset LIST            those that the process may use, such as 0-9 (default: all)\n"
    "  --quota CORES            its CPU limit, such as 1.5 or 1500m\n"
    "  --memory SIZE            its memory limit, such as 2GiB\n"
    "  --os linux|windows       (default: windows for the Framework, and otherwise linux)\n"
    "  --runtime NAME           dotnet, jvm, go, node or openmp (default: from CONFIG)\n"
    "  --runtime-version V      such as 4.8, 8.0 or 17; for Go, the go line of go.mod\n" JSON_HELP
    "\n"
    "Example:\n"
    "  corecast runtime explain shop.runtimeconfig.json Dockerfile --cpus 40 --quota 4\n";

struct explain_arguments {
    struct runtime_process process;
    struct runtime_flags given;
    const struct command_line *line;
};

static bool read_cpuset(void *target, const char *value)
{
    return cpus_parse(text_of(value), &((struct explain_arguments *)target)->process.allowed);
}

FLAG_VALUE(read_quota, struct explain_arguments, process.quota, flag_parse_cores)
FLAG_VALUE(read_memory, struct explain_arguments, process.memory_bytes, flag_parse_size, 1,
           UINT64_MAX)

static const struct flag flags[] = {
    {"cpuset", 0, "a list of CPUs, such as 0-9,12", read_cpuset},
    {"quota", 0, WANTS_CORES, read_quota},
    {"memory", 0, "a size, such as 2GiB", read_memory},
};

static bool arguments_complete(struct explain_arguments *arguments, struct error *error)
{
    struct runtime_process *process = &arguments->process;
    process->kind = arguments->given.kind;
    process->version = arguments->given.version;
    process->os = arguments->given.os;
    process->machine_cpus = arguments->given.cpus;
    if (arguments->line->operands.count == 0 && process->kind == RUNTIME_UNKNOWN) {
        return error_set(error, "Give a file, or --runtime NAME for that runtime's defaults.",
                         "runtime explain needs a configuration");
    }
    if (process->machine_cpus == 0) {
        process->machine_cpus = (int)CLAMP(sysconf(_SC_NPROCESSORS_ONLN), 1, CPUS_LIMIT);
    }
    if (cpus_count(&process->allowed) == 0) {
        process->allowed = cpus_range(0, process->machine_cpus);
    }
    return cpus_last(&process->allowed) < process->machine_cpus ||
           error_set(error, "Give the machine's size with --cpus.",
                     "--cpuset names CPU %d, but the machine has %d", cpus_last(&process->allowed),
                     process->machine_cpus);
}

static bool file_read(const char *path, const struct runtime_process *process,
                      setting_list *settings, note_list *warnings, struct error *error)
{
    size_t limit = (size_t)MOST_CONFIG_KIB << 10;
    struct input *input = input_open(path, NULL, error);
    struct text content;
    const char *name = strcmp(path, "-") == 0 ? "stdin" : path;
    size_t count = settings->count;
    bool good = input != NULL && input_peek(input, limit + 1, &content, error) &&
                (content.size <= limit ||
                 error_set(error, "Give the file that holds the runtime's settings.",
                           "%s is over %d KiB", name, MOST_CONFIG_KIB)) &&
                settings_read(settings, content, name, warnings, error);
    if (good && settings->count == count) {
        notes_add(warnings, "%s has no setting that bears on a runtime's heaps or threads.", name);
    }
    bool is_limited = process->quota > 0 || cpus_count(&process->allowed) < process->machine_cpus;
    int line = good && !is_limited ? settings_limit_line(content) : 0;
    if (line > 0) {
        notes_add(warnings,
                  "%s:%d seems to set a limit, which isn't read: the answer is for all %d CPUs. "
                  "Give it with --quota, --cpuset or --memory.",
                  name, line, process->machine_cpus);
    }
    input_close(input);
    return good;
}

// Fills in what the files tell, and the flags didn't.
static bool process_infer(struct explain_arguments *arguments, const setting_list *settings,
                          note_list *warnings, struct error *error)
{
    struct runtime_process *process = &arguments->process;
    bool is_given = process->kind != RUNTIME_UNKNOWN;
    bool has_app_config = false;
    bool has_runtimeconfig = false;
    bool names_server = false;
    ARRAY_EACH (setting, *settings) {
        enum runtime_kind kind = setting_runtime(setting);
        process->kind = process->kind == RUNTIME_UNKNOWN ? kind : process->kind;
        if (kind != process->kind && !is_given) {
            return error_set(error, "Choose one with --runtime.",
                             "there are settings for both %s and %s", runtime_title(process->kind),
                             runtime_title(kind));
        }
        if (kind != process->kind) {
            notes_add(warnings, "The settings for %s are passed over.", runtime_title(kind));
        }
        has_app_config = has_app_config || strcmp(setting->name, "app.config") == 0;
        has_runtimeconfig = has_runtimeconfig || strcmp(setting->name, "runtimeconfig.json") == 0;
        names_server = names_server || strcasestr(setting->name, "Server") != NULL;
    }
    if (process->kind == RUNTIME_DOTNET && !has_app_config && !has_runtimeconfig && !names_server) {
        notes_add(warnings, "Nothing here chooses the collector, so the answer is for Workstation "
                            "GC. An ASP.NET app turns Server GC on in its NAME.runtimeconfig.json: "
                            "give that file too.");
    }
    int major = process->version.major;
    if (!arguments->given.has_os && process->kind == RUNTIME_DOTNET &&
        (major == 4 || (major == 0 && has_app_config && !has_runtimeconfig))) {
        process->os = RUNTIME_WINDOWS;
    }
    return process->kind != RUNTIME_UNKNOWN ||
           error_set(error, "Check the file, or give --runtime NAME for that runtime's defaults.",
                     "no setting says which runtime this is");
}

// The runtime would start, but nobody means such a setting.
static bool verdicts_check(const struct runtime_outcome *outcome, struct error *error)
{
    ARRAY_EACH (verdict, outcome->verdicts) {
        const struct setting *setting = verdict->setting;
        if (verdict->empty) {
            return error_set(error, "Name some CPUs, or remove it: the runtime passes over it.",
                             "%s:%d: %s is empty, and names no usable CPU", setting->file,
                             setting->line, setting->name);
        }
    }
    return true;
}

static bool explanation_show(struct explain_arguments *arguments, struct error *error)
{
    const struct runtime_process *process = &arguments->process;
    setting_list settings = {0};
    note_list warnings = {0};
    struct runtime_outcome outcome = {0};
    bool good = true;
    ARRAY_EACH (file, arguments->line->operands) {
        good = good && file_read(*file, process, &settings, &warnings, error);
    }
    good = good && process_infer(arguments, &settings, &warnings, error) &&
           runtime_resolve(process, &settings, &outcome, error) && verdicts_check(&outcome, error);
    ARRAY_EACH (warning, outcome.warnings) {
        notes_add(&warnings, "%s", *warning);
    }
    if (good && arguments->line->json) {
        document_write(stdout, report_explanation_document(process, &outcome, &warnings));
    } else if (good) {
        report_explanation_terminal(stdout, process, &outcome, &arguments->line->terminal);
    }
    good = good && console_flush(error);
    console_warnings(&warnings);
    runtime_outcome_free(&outcome);
    notes_free(&warnings);
    settings_free(&settings);
    return good;
}

static enum status explain_command_run(struct command_line *line, struct error *error)
{
    struct explain_arguments arguments = {.line = line};
    command_line_add(line, runtime_flags_group(&arguments.given));
    if (!command_line_parse(line, FLAG_GROUP(flags, &arguments), error) ||
        !inputs_check(&line->operands, NULL, NULL, error) ||
        !arguments_complete(&arguments, error)) {
        return STATUS_WRONG_CALL;
    }
    return status_of(explanation_show(&arguments, error));
}

const struct command runtime_explain_command = {
    .name = "runtime explain",
    .help = help,
    .takes = TAKES_JSON,
    .run = explain_command_run,
};
