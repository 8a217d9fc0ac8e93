#include "cli/record/agent_arguments.h"

#include "base/units.h"
#include "cli/record/record_arguments.h"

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

static bool read_frequency(void *target, const char *value)
{
    struct text text = text_of(value);
    uint64_t number = 0;
    bool good = text_take_number(&text, MOST_FREQUENCY, &number) && text.size == 0 && number > 0;
    options_of(target)->record.frequency = (int)number;
    return good;
}

// The sign is required, since 0.5 could as well mean half.
static bool read_budget(void *target, const char *value)
{
    char *number = memory_format("%.*s", (int)strlen(value) - 1, value);
    double percent = 0;
    bool good = text_ends_with(text_of(value), "%") && units_parse_number(number, &percent) &&
                percent > 0 && percent <= 100;
    free(number);
    options_of(target)->budget = percent / 100;
    return good;
}

static bool read_piece(void *target, const char *value)
{
    int64_t *piece = &options_of(target)->piece;
    return units_parse_duration(value, SECOND, piece) && *piece >= SHORTEST_PIECE &&
           *piece <= LONGEST_PIECE;
}

static bool read_spool_size(void *target, const char *value)
{
    uint64_t *cap = &options_of(target)->sender.cap;
    return units_parse_bytes(value, cap) && *cap >= LEAST_SPOOL_SIZE;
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

static bool read_include(void *target, const char *value)
{
    ARRAY_PUSH(options_of(target)->discovery.includes, value);
    return value[0] != '\0';
}

static bool read_exclude(void *target, const char *value)
{
    ARRAY_PUSH(options_of(target)->discovery.excludes, value);
    return value[0] != '\0';
}

static bool read_stacks(void *target, const char *value)
{
    return record_parse_stacks(value, &options_of(target)->record.stacks);
}

CONNECTION_READERS(struct agent_arguments, connection)
FLAG_TEXT(read_cgroup_root, struct agent_arguments, cgroup_root)
FLAG_TEXT(read_host, struct agent_arguments, options.discovery.host)
FLAG_TEXT(read_host_root, struct agent_arguments, options.discovery.files_root)
FLAG_TEXT(read_spool, struct agent_arguments, options.sender.folder)
FLAG_TEXT(read_debug_directory, struct agent_arguments, options.record.debug_directory)
FLAG_SWITCH(read_no_scheduler, struct agent_arguments, options.record.no_scheduler)
FLAG_SWITCH(read_no_lines, struct agent_arguments, options.record.no_lines)
FLAG_SWITCH(read_jvm_attach, struct agent_arguments, jvm_attach)
FLAG_SWITCH(read_list, struct agent_arguments, list)
FLAG_SWITCH(read_json, struct agent_arguments, json)
FLAG_SWITCH(read_help, struct agent_arguments, help)

static const struct flag flags[] = {
    CONNECTION_FLAGS,
    {"cgroup-root", 0, "a cgroup's folder or name, such as /system.slice", read_cgroup_root},
    {"include", 0, "a pattern, such as 'shop*'", read_include},
    {"exclude", 0, "a pattern, such as 'systemd-*'", read_exclude},
    {"zone", 0, "a name, such as eu-west-1a", read_zone},
    {"label", 0, "up to 32 of NAME=VALUE, such as env=prod, other than service_name and instance",
     read_label},
    {"host", 0, "a name for this host", read_host},
    {"host-root", 0, "the folder that holds the host's run and var", read_host_root},
    {"frequency", 'F', "a whole number from 1 to 1000", read_frequency},
    {"budget", 0, "a share of the host's CPUs, such as 0.5%", read_budget},
    {"piece", 0, "a time from 500 ms to a minute, such as 10s", read_piece},
    {"stacks", 0, "auto, dwarf or fp", read_stacks},
    {"no-scheduler", 0, NULL, read_no_scheduler},
    {"no-lines", 0, NULL, read_no_lines},
    {"jvm-attach", 0, NULL, read_jvm_attach},
    {"debug-dir", 0, "a folder of debug files", read_debug_directory},
    {"spool", 0, "a folder", read_spool},
    {"spool-size", 0, "a size of 16 KiB or more, such as 256MB", read_spool_size},
    {"list", 0, NULL, read_list},
    {"json", 0, NULL, read_json},
    {"help", 'h', NULL, read_help},
};

static bool arguments_check(const struct agent_arguments *arguments, const word_list *operands,
                            struct error *error)
{
    if (operands->count > 0) {
        return error_set(error, "Choose services with --include or --cgroup-root.",
                         "the agent has no use for '%s'", operands->items[0]);
    }
    if (!arguments->list && arguments->connection.server == NULL) {
        return error_set(error, "Add --server URL, or --list to see the services only.",
                         "there is no server to send to");
    }
    return arguments->list || !arguments->json ||
           error_set(error, "Add --list, or leave it out.", "--json has nothing to print");
}

bool agent_arguments_parse(struct agent_arguments *arguments, int count, char **words,
                           struct error *error)
{
    *arguments = (struct agent_arguments){
        .options = {.discovery = {.root = HOST_ROOT, .files_root = HOST_ROOT, .top = "/"},
                    .record = {.frequency = DEFAULT_FREQUENCY},
                    .sender = {.cap = DEFAULT_SPOOL_SIZE},
                    .budget = DEFAULT_BUDGET,
                    .piece = DEFAULT_PIECE},
    };
    word_list operands = {0};
    bool good = flags_parse(flags, COUNT_OF(flags), count, words, arguments, &operands, error) &&
                (arguments->help || arguments_check(arguments, &operands, error));
    ARRAY_FREE(operands);
    arguments->options.record.no_jvm_attach = !arguments->jvm_attach;
    arguments->options.sender.first_pause = MINIMUM(arguments->options.piece / 4, SECOND);
    return good;
}

void agent_arguments_free(struct agent_arguments *arguments)
{
    labels_free(&arguments->options.discovery.labels);
    ARRAY_FREE(arguments->options.discovery.includes);
    ARRAY_FREE(arguments->options.discovery.excludes);
}
