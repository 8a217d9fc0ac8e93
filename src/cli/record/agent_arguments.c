#include "cli/record/agent_arguments.h"

#include "cli/record/recorder_flags.h"

// A prime, so that sampling doesn't keep step with a service's own timers.
#define DEFAULT_FREQUENCY 19
#define DEFAULT_BUDGET 0.005
#define DEFAULT_PIECE (10 * SECOND)
#define DEFAULT_SPOOL_SIZE ((uint64_t)256 << 20)
#define MOST_FREQUENCY 1000
#define SHORTEST_PIECE (500 * MILLISECOND)
#define LONGEST_PIECE (60 * SECOND)
#define LEAST_SPOOL_SIZE 16384
#define MOST_LABELS 32

static struct agent_options *options_of(void *target)
{
    return &((struct agent_arguments *)target)->options;
}

static bool read_budget(void *target, const char *value)
{
    return flag_parse_percent(value, 0, 100, &options_of(target)->budget) &&
           options_of(target)->budget > 0;
}

static bool label_add(void *target, struct text name, struct text value)
{
    label_set *labels = &options_of(target)->discovery.labels;
    struct error unused;
    return value.size > 0 && labels->count < MOST_LABELS && !text_equals(name, LABEL_SERVICE) &&
           !text_equals(name, LABEL_INSTANCE) && !text_starts_with(name, "__") &&
           labels_put(labels, name, value, &unused);
}

static bool read_label(void *target, const char *value)
{
    struct text rest = text_of(value);
    struct text name = text_first(rest, text_find(rest, "="));
    return text_take_through(&rest, "=") && label_add(target, name, rest);
}

static bool read_zone(void *target, const char *value)
{
    return label_add(target, text_of(LABEL_ZONE), text_of(value));
}

FLAG_VALUE(read_frequency, struct agent_arguments, options.record.frequency, flag_parse_int,
           MOST_FREQUENCY)
FLAG_VALUE(read_piece, struct agent_arguments, options.piece, flag_parse_duration, SHORTEST_PIECE,
           LONGEST_PIECE)
FLAG_VALUE(read_spool_size, struct agent_arguments, options.sender.cap, flag_parse_size,
           LEAST_SPOOL_SIZE, UINT64_MAX)
FLAG_LIST(read_include, struct agent_arguments, options.discovery.includes)
FLAG_LIST(read_exclude, struct agent_arguments, options.discovery.excludes)
FLAG_TEXT(read_cgroup_root, struct agent_arguments, cgroup_root)
FLAG_TEXT(read_host, struct agent_arguments, options.discovery.host)
FLAG_TEXT(read_host_root, struct agent_arguments, options.discovery.files_root)
FLAG_TEXT(read_spool, struct agent_arguments, options.sender.folder)
FLAG_SWITCH(read_list, struct agent_arguments, list)

static const struct flag flags[] = {
    {"cgroup-root", 0, "a cgroup's folder or name, such as /system.slice", read_cgroup_root},
    {"include", 0, "a pattern, such as 'shop*'", read_include},
    {"exclude", 0, "a pattern, such as 'systemd-*'", read_exclude},
    {"zone", 0, "a name, such as eu-west-1a", read_zone},
    {"label", 0, "up to 32 of LABEL=VALUE, such as env=prod, other than service_name and instance",
     read_label},
    {"host", 0, "a name for this host", read_host},
    {"host-root", 0, "the folder that holds the host's run and var", read_host_root},
    {"frequency", 'F', "a whole number from 1 to 1000", read_frequency},
    {"budget", 0, "a percentage of the host's CPUs, such as 0.5%", read_budget},
    {"piece", 0, "a duration from 500ms to 1m, such as 10s", read_piece},
    {"spool", 0, "a folder", read_spool},
    {"spool-size", 0, "a size from 16KiB, such as 256MiB", read_spool_size},
    {"list", 0, NULL, read_list},
};

static bool arguments_check(const struct agent_arguments *arguments, struct error *error)
{
    const struct command_line *line = arguments->line;
    if (!command_line_refuse_operands(line, "Choose services with --include or --cgroup-root.",
                                      error)) {
        return false;
    }
    return arguments->list || (command_line_need_server(line, error) &&
                               (!line->json || error_set(error, "Add --list, or leave it out.",
                                                         "--json has nothing to print")));
}

bool agent_arguments_parse(struct agent_arguments *arguments, struct command_line *line,
                           struct error *error)
{
    *arguments = (struct agent_arguments){
        .options = {.discovery = {.root = HOST_ROOT, .files_root = HOST_ROOT, .top = "/"},
                    .record = {.frequency = DEFAULT_FREQUENCY, .no_jvm_attach = true},
                    .sender = {.cap = DEFAULT_SPOOL_SIZE},
                    .budget = DEFAULT_BUDGET,
                    .piece = DEFAULT_PIECE},
        .line = line,
    };
    command_line_add(line, recorder_flags(&arguments->options.record));
    bool good = command_line_parse(line, FLAG_GROUP(flags, arguments), error) &&
                arguments_check(arguments, error);
    arguments->options.sender.first_pause = MINIMUM(arguments->options.piece / 4, SECOND);
    return good;
}

void agent_arguments_free(struct agent_arguments *arguments)
{
    labels_free(&arguments->options.discovery.labels);
    ARRAY_FREE(arguments->options.discovery.includes);
    ARRAY_FREE(arguments->options.discovery.excludes);
}
