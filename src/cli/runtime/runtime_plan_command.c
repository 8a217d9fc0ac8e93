// corecast runtime plan: splits a machine between processes, and writes the settings of each.
#include <unistd.h>

#include "base/input.h"
#include "cli/common/console.h"
#include "cli/runtime/plan_folder.h"
#include "cli/runtime/runtime_command.h"
#include "cli/runtime/runtime_flags.h"
#include "host/layout.h"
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
    "  -o, --output DIR         write each process's files there. Nothing is replaced\n" JSON_HELP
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
    struct runtime_flags given;
    const char *topology;
    const char *output;
    bool has_mode;
    const struct command_line *line;
};

static struct plan_request *request_of(void *target)
{
    return &((struct plan_arguments *)target)->request;
}

static bool read_size(void *target, const char *item)
{
    size_list *sizes = &request_of(target)->sizes;
    int size = 0;
    bool good = flag_parse_int(item, CPUS_LIMIT, &size);
    ARRAY_PUSH(*sizes, size);
    return good && sizes->count <= CPUS_LIMIT;
}

static bool read_sizes(void *target, const char *value)
{
    return flag_parse_list(value, read_size, target);
}

static bool read_mode(void *target, const char *value)
{
    ((struct plan_arguments *)target)->has_mode = true;
    int mode = flag_find_choice(value, plan_mode_names, PLAN_MODE_COUNT);
    request_of(target)->mode = MAXIMUM(mode, 0);
    return mode >= 0;
}

FLAG_TEXT(read_topology, struct plan_arguments, topology)
FLAG_VALUE(read_output, struct plan_arguments, output, flag_parse_output)
FLAG_VALUE(read_processes, struct plan_arguments, request.processes, flag_parse_int, CPUS_LIMIT)
FLAG_VALUE(read_heaps, struct plan_arguments, request.heaps, flag_parse_int, CPUS_LIMIT)
FLAG_SWITCH(read_adaptive, struct plan_arguments, request.adaptive)

static const struct flag flags[] = {
    {"processes", 0, WANTS_CPUS, read_processes},
    {"sizes", 0, "whole numbers of CPUs from 1 to 4096, such as 10,6", read_sizes},
    {"topology", 0, "a file that lstopo saved, or a description", read_topology},
    {"mode", 0, "pinned, unpinned or fewer", read_mode},
    {"heaps", 0, WANTS_CPUS, read_heaps},
    {"adaptive", 0, NULL, read_adaptive},
    {"output", 'o', "a folder", read_output},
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
        if (arguments->given.has_os && request->os == RUNTIME_LINUX) {
            return error_set(error, "Give --os windows, or another --runtime-version.",
                             "the .NET Framework runs only on Windows");
        }
        request->os = RUNTIME_WINDOWS;
    }
    return true;
}

static bool arguments_parse(struct plan_arguments *arguments, struct command_line *line,
                            struct error *error)
{
    const char *remedy = "Give a topology with --topology, in quotes if it has spaces.";
    command_line_add(line, runtime_flags_group(&arguments->given));
    if (!command_line_parse(line, FLAG_GROUP(flags, arguments), error) ||
        !command_line_refuse_operands(line, remedy, error)) {
        return false;
    }
    struct plan_request *request = &arguments->request;
    request->kind = arguments->given.kind;
    request->version = arguments->given.version;
    request->os = arguments->given.os;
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
    if (arguments->given.cpus > 0 && arguments->topology != NULL) {
        return error_set(error, "Give one of them.", "--cpus and --topology each name a machine");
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
    for (int cpu = 0; cpu < arguments->given.cpus; cpu++) {
        floor_add(floor, cpu, 0, true);
    }
    return arguments->given.cpus > 0 || layout_read_host(&visitor, error);
}

static bool plan_ask(const struct plan_arguments *arguments, struct error *error)
{
    struct floor floor = {0};
    struct plan plan = {0};
    bool good = floor_read(arguments, &floor, error) &&
                plan_make(&plan, &arguments->request, &floor, error) &&
                (arguments->output == NULL || plan_folder_write(arguments->output, &plan, error));
    if (good) {
        if (arguments->given.cpus > 0) {
            notes_add(&plan.notes, "A count doesn't say which CPUs share a core or a node. "
                                   "--topology with the file of 'lstopo --of xml' does.");
        }
        if (arguments->line->json) {
            report_plan_json(stdout, &plan);
        } else {
            report_plan_terminal(stdout, &plan, &arguments->line->terminal);
        }
    }
    good = good && console_flush(error);
    console_warnings(&plan.warnings);
    if (good && arguments->output != NULL) {
        console_note("wrote:", arguments->output);
    }
    plan_free(&plan);
    ARRAY_FREE(floor.cores);
    return good;
}

static enum status plan_command_run(struct command_line *line, struct error *error)
{
    struct plan_arguments arguments = {.line = line};
    enum status status = STATUS_WRONG_CALL;
    if (arguments_parse(&arguments, line, error)) {
        status = status_of(plan_ask(&arguments, error));
    }
    ARRAY_FREE(arguments.request.sizes);
    return status;
}

const struct command runtime_plan_command = {
    .name = "runtime plan",
    .help = help,
    .takes = TAKES_JSON,
    .run = plan_command_run,
};
