// corecast runtime plan: splits a machine between processes, and writes the settings of each.
#include <unistd.h>

#include "base/input.h"
#include "cli/common/console.h"
#include "cli/runtime/plan_folder.h"
#include "cli/runtime/runtime_command.h"
#include "host/layout.h"
#include "options/flags.h"
#include "report/runtime/plan.h"

#define TOPOLOGY_LIMIT_MIB 16

static const char help[] =
    "Split a machine between processes, and give each the settings that fit its share.\n"
    "\n"
    "Usage: corecast runtime plan --runtime NAME (--processes N | --sizes N,...) [FLAG...]\n"
    "\n"
    "Shares follow NUMA nodes and whole cores, and never overlap.\n"
    "\n"
    "  --runtime NAME           dotnet, jvm, go, node or openmp\n"
    "  --processes N            split evenly\n"
    "  --sizes N,...            or give each process so many CPUs\n"
    "  --cpus N                 plan for so many CPUs, each a core, in one node\n"
    "  --topology FILE          or for the XML that lstopo saved, or for a description such as\n"
    "                           'numa:2 core:10 pu:2' (default: this machine)\n"
    "  --os linux|windows       where it will run (default: linux)\n"
    "  --runtime-version V      such as 8, or 4.8 for the .NET Framework\n"
    "  -o, --output FOLDER      write each process's files there. Nothing is replaced\n"
    "  --json                   print one JSON document instead of text\n"
    "\n"
    "For .NET's Server GC:\n"
    "  --mode pinned            a heap on each CPU of the share (the default)\n"
    "  --mode unpinned          a heap for each CPU of the machine, none pinned\n"
    "  --mode fewer             a heap for each CPU of the share, none pinned\n"
    "  --heaps N                fewer heaps than the share has CPUs\n"
    "  --adaptive               keep DATAS, with the count as its ceiling\n"
    "\n"
    "Example:\n"
    "  corecast runtime plan --runtime dotnet --cpus 40 --processes 4\n";

struct plan_arguments {
    struct plan_request request;
    int cpus;
    const char *topology;
    const char *output;
    bool has_os;
    bool has_mode;
    bool json;
    bool help;
};

static struct plan_request *request_of(void *target)
{
    return &((struct plan_arguments *)target)->request;
}

static bool count_take(struct text *text, int *count)
{
    uint64_t number = 0;
    bool good = text_take_number(text, CPUS_LIMIT, &number) && number > 0;
    *count = (int)number;
    return good;
}

static bool count_read(int *count, const char *value)
{
    struct text rest = text_of(value);
    return count_take(&rest, count) && rest.size == 0;
}

static bool read_runtime(void *target, const char *value)
{
    request_of(target)->kind = runtime_find(value);
    return request_of(target)->kind != RUNTIME_UNKNOWN;
}

static bool read_processes(void *target, const char *value)
{
    return count_read(&request_of(target)->processes, value);
}

static bool read_heaps(void *target, const char *value)
{
    return count_read(&request_of(target)->heaps, value);
}

static bool read_cpus(void *target, const char *value)
{
    return count_read(&((struct plan_arguments *)target)->cpus, value);
}

static bool read_sizes(void *target, const char *value)
{
    size_list *sizes = &request_of(target)->sizes;
    struct text rest = text_of(value);
    do {
        int size = 0;
        if (!count_take(&rest, &size) || sizes->count == CPUS_LIMIT) {
            return false;
        }
        ARRAY_PUSH(*sizes, size);
    } while (text_take(&rest, ", ") || text_take(&rest, ","));
    return rest.size == 0;
}

static bool read_os(void *target, const char *value)
{
    bool is_windows = strcmp(value, "windows") == 0;
    ((struct plan_arguments *)target)->has_os = true;
    request_of(target)->os = is_windows ? RUNTIME_WINDOWS : RUNTIME_LINUX;
    return is_windows || strcmp(value, "linux") == 0;
}

static bool read_version(void *target, const char *value)
{
    return runtime_version_parse(value, &request_of(target)->version);
}

static bool read_mode(void *target, const char *value)
{
    ((struct plan_arguments *)target)->has_mode = true;
    for (enum plan_mode mode = 0; mode < PLAN_MODE_COUNT; mode++) {
        if (strcmp(value, plan_mode_names[mode]) == 0) {
            request_of(target)->mode = mode;
            return true;
        }
    }
    return false;
}

FLAG_TEXT(read_topology, struct plan_arguments, topology)
FLAG_TEXT(read_output, struct plan_arguments, output)
FLAG_SWITCH(read_adaptive, struct plan_arguments, request.adaptive)
FLAG_SWITCH(read_json, struct plan_arguments, json)
FLAG_SWITCH(read_help, struct plan_arguments, help)

static const struct flag flags[] = {
    {"runtime", 0, "dotnet, jvm, go, node or openmp", read_runtime},
    {"processes", 0, "a number from 1 to 4096", read_processes},
    {"sizes", 0, "whole numbers of CPUs from 1 to 4096, such as 10,6", read_sizes},
    {"cpus", 0, "a number from 1 to 4096", read_cpus},
    {"topology", 0, "a file that lstopo saved, or a description", read_topology},
    {"os", 0, "linux or windows", read_os},
    {"runtime-version", 0, "a version, such as 8 or 4.7.2", read_version},
    {"mode", 0, "pinned, unpinned or fewer", read_mode},
    {"heaps", 0, "a number from 1 to 4096", read_heaps},
    {"adaptive", 0, NULL, read_adaptive},
    {"output", 'o', "a folder", read_output},
    {"json", 0, NULL, read_json},
    {"help", 'h', NULL, read_help},
};

static bool dotnet_settle(struct plan_arguments *arguments, struct error *error)
{
    struct plan_request *request = &arguments->request;
    if (request->kind != RUNTIME_DOTNET) {
        return !(arguments->has_mode || request->heaps > 0 || request->adaptive) ||
               error_set(error, "Leave them out.", "--mode, --heaps and --adaptive are for .NET");
    }
    if (request->heaps > 0 && request->mode == PLAN_UNPINNED) {
        return error_set(error, "Give --mode fewer.", "--mode unpinned sets no count of --heaps");
    }
    if (request->adaptive && runtime_version_before(request->version, 8, 0, 0)) {
        return error_set(error, "Leave it out.", "--adaptive needs .NET 8 or later");
    }
    if (runtime_version_before(request->version, 4, 6, 2) && request->version.major != 3) {
        return error_set(error, "Plan for .NET Framework 4.6.2, .NET Core 3.0 or a later version.",
                         "that --runtime-version has none of these GC settings");
    }
    if (request->version.major == 4) {
        if (arguments->has_os && request->os == RUNTIME_LINUX) {
            return error_set(error, "Give --os windows, or another --runtime-version.",
                             "the .NET Framework runs only on Windows");
        }
        request->os = RUNTIME_WINDOWS;
    }
    return true;
}

static bool arguments_parse(struct plan_arguments *arguments, int count, char **words,
                            struct error *error)
{
    word_list operands = {0};
    bool good = flags_parse(flags, COUNT_OF(flags), count, words, arguments, &operands, error) &&
                (operands.count == 0 ||
                 error_set(error, "Give a topology with --topology, in quotes if it has spaces.",
                           "runtime plan takes only flags, not '%s'", operands.items[0]));
    ARRAY_FREE(operands);
    if (!good || arguments->help) {
        return good;
    }
    const struct plan_request *request = &arguments->request;
    if (request->kind == RUNTIME_UNKNOWN) {
        return error_set(error, "Give --runtime dotnet, jvm, go, node or openmp.",
                         "the runtime is missing");
    }
    if (request->processes == 0 && request->sizes.count == 0) {
        return error_set(error, "Give --processes N to split evenly, or --sizes such as 10,6.",
                         "how to split the machine is missing");
    }
    if (request->processes > 0 && request->sizes.count > 0 &&
        request->sizes.count != (size_t)request->processes) {
        return error_set(error, "Give a size for each process, and leave --processes out.",
                         "--processes is %d, but --sizes has %zu", request->processes,
                         request->sizes.count);
    }
    if (arguments->cpus > 0 && arguments->topology != NULL) {
        return error_set(error, "Give one of them.", "--cpus and --topology each name a machine");
    }
    if (arguments->output != NULL && strcmp(arguments->output, "-") == 0) {
        return error_set(error, "Give --json, which has every file's text.", "-o takes a folder");
    }
    return dotnet_settle(arguments, error);
}

static void floor_visit(void *floor, int cpu, int node, bool starts_core)
{
    floor_add(floor, cpu, node, starts_core);
}

static bool topology_read(const char *path, const struct layout_visitor *visitor,
                          struct error *error)
{
    if (strchr(path, ':') != NULL && access(path, F_OK) != 0) {
        return layout_read_text(text_of(path), "--topology", visitor, error);
    }
    size_t limit = (size_t)TOPOLOGY_LIMIT_MIB << 20;
    struct input *input = input_open(path, NULL, error);
    struct text content;
    bool good =
        input != NULL && input_peek(input, limit + 1, &content, error) &&
        (content.size <= limit ||
         error_set(error, "Save it with 'lstopo --no-io --of xml FILE'.",
                   "%s is over %d MiB, too large for a topology", path, TOPOLOGY_LIMIT_MIB)) &&
        layout_read_text(content, input_name(input), visitor, error);
    input_close(input);
    return good;
}

static bool floor_read(const struct plan_arguments *arguments, struct floor *floor,
                       struct error *error)
{
    struct layout_visitor visitor = {floor_visit, floor, CPUS_LIMIT};
    if (arguments->topology != NULL) {
        return topology_read(arguments->topology, &visitor, error);
    }
    for (int cpu = 0; cpu < arguments->cpus; cpu++) {
        floor_add(floor, cpu, 0, true);
    }
    return arguments->cpus > 0 || layout_read_host(&visitor, error);
}

static bool plan_ask(const struct plan_arguments *arguments, struct error *error)
{
    struct floor floor = {0};
    struct plan plan = {0};
    bool good = floor_read(arguments, &floor, error) &&
                plan_make(&plan, &arguments->request, &floor, error) &&
                (arguments->output == NULL || plan_folder_write(arguments->output, &plan, error));
    if (good) {
        if (arguments->cpus > 0) {
            notes_add(&plan.notes, "A count doesn't say which CPUs share a core or a node. "
                                   "--topology with the file of 'lstopo --of xml' does.");
        }
        console_warnings(&plan.warnings);
        struct terminal terminal = {console_columns(stdout), console_has_colour(stdout)};
        if (arguments->json) {
            report_plan_json(stdout, &plan);
        } else {
            report_plan_terminal(stdout, &plan, &terminal);
        }
        if (arguments->output != NULL) {
            console_note("wrote:", arguments->output);
        }
    }
    plan_free(&plan);
    ARRAY_FREE(floor.cores);
    return good;
}

static enum status plan_command_run(int count, char **words)
{
    struct error error;
    struct plan_arguments arguments = {0};
    enum status status = STATUS_SUCCESS;
    if (!arguments_parse(&arguments, count, words, &error)) {
        status = STATUS_WRONG_CALL;
    } else if (arguments.help) {
        fputs(help, stdout);
    } else if (!plan_ask(&arguments, &error)) {
        status = STATUS_FAILED;
    }
    if (status != STATUS_SUCCESS) {
        console_error(&error);
    }
    ARRAY_FREE(arguments.request.sizes);
    return status;
}

const struct command runtime_plan_command = {
    .name = "plan",
    .summary = "Split a machine between processes, and write their settings",
    .help = help,
    .run = plan_command_run,
};
