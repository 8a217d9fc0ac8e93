#include "cli/record/record_arguments.h"

#include "cli/record/recorder_flags.h"

#define MOST_FREQUENCY 10000
#define LEAST_DURATION (10 * MILLISECOND)
#define MOST_DURATION (365 * DAY)

static struct record_arguments *arguments_of(void *target)
{
    return target;
}

static struct record_options *options_of(void *target)
{
    return &arguments_of(target)->options;
}

static void target_choose(void *target, enum target_kind kind)
{
    options_of(target)->target = kind;
    arguments_of(target)->targets++;
}

static bool read_pid(void *target, const char *value)
{
    target_choose(target, TARGET_PROCESS);
    return flag_parse_int(value, INT32_MAX, &options_of(target)->pid);
}

static bool read_cgroup(void *target, const char *value)
{
    target_choose(target, TARGET_CGROUP);
    options_of(target)->cgroup = value;
    return value[0] != '\0';
}

static bool read_all(void *target, const char *value)
{
    (void)value;
    target_choose(target, TARGET_MACHINE);
    return true;
}

FLAG_VALUE(read_frequency, struct record_arguments, options.frequency, flag_parse_int,
           MOST_FREQUENCY)
FLAG_VALUE(read_duration, struct record_arguments, options.duration, flag_parse_duration,
           LEAST_DURATION, MOST_DURATION)
FLAG_SWITCH(read_per_thread, struct record_arguments, options.per_thread)
FLAG_TEXT(read_otlp, struct record_arguments, otlp)
FLAG_TEXT(read_otlp_forward, struct record_arguments, otlp_forward)
FLAG_VALUE(read_output, struct record_arguments, output, flag_parse_output)

static const struct flag flags[] = {
    {"pid", 'p', "the id of one process, such as 4107", read_pid},
    {"cgroup", 0, "a cgroup's folder, such as /sys/fs/cgroup/system.slice/shop.service",
     read_cgroup},
    {"all", 'a', NULL, read_all},
    {"frequency", 'F', "a whole number from 1 to 10000", read_frequency},
    {"duration", 0, "a duration from 10ms to 365d, such as 60s or 5m", read_duration},
    {"per-thread", 0, NULL, read_per_thread},
    {"otlp", 0, "an address to listen on, such as 127.0.0.1:4318", read_otlp},
    {"otlp-forward", 0, "a collector's URL, such as http://localhost:4319", read_otlp_forward},
    {"output", 'o', "a file's name, such as shop.corecast", read_output},
};

static bool arguments_check(const struct record_arguments *arguments, struct error *error)
{
    static const char one_target[] = "Give one of -p PID, --cgroup PATH, -a and -- COMMAND.";
    enum target_kind kind = arguments->options.target;
    if (arguments->targets == 0) {
        return error_set(error, one_target, "there is nothing to record");
    }
    if (arguments->targets > 1) {
        return error_set(error, one_target, "there is more than one thing to record");
    }
    if (arguments->output == NULL) {
        return error_set(error, "Add -o FILE, such as -o shop.corecast, before any '--'.",
                         "there is no file to record to");
    }
    if (arguments->otlp_forward != NULL && arguments->otlp == NULL) {
        return error_set(error, "Add --otlp ADDRESS, such as --otlp 127.0.0.1:4318.",
                         "--otlp-forward has no spans to pass on");
    }
    if (arguments->options.per_thread && (kind == TARGET_CGROUP || kind == TARGET_MACHINE)) {
        return error_set(error, "Leave it out, or record a process or a command.",
                         "--per-thread can't follow a cgroup or the machine");
    }
    return true;
}

bool record_arguments_parse(struct record_arguments *arguments, struct command_line *line,
                            struct error *error)
{
    *arguments = (struct record_arguments){.line = line};
    command_line_add(line, recorder_flags(&arguments->options));
    if (!command_line_parse(line, FLAG_GROUP(flags, arguments), error)) {
        return false;
    }
    // As with perf, a command that has no flags needs no "--".
    if (line->operands.count > 0) {
        target_choose(arguments, TARGET_COMMAND);
        ARRAY_PUSH(line->operands, NULL);
        arguments->options.command = (char *const *)line->operands.items;
        arguments->options.output_to_stderr = line->json;
    }
    return arguments_check(arguments, error);
}
