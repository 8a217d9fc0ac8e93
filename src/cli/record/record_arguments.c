#include "cli/record/record_arguments.h"

#include "base/text.h"
#include "base/units.h"

#define MOST_FREQUENCY 10000
#define LEAST_DURATION (10 * MILLISECOND)
#define MOST_DURATION (SECOND * 60 * 60 * 24 * 365)

static struct record_arguments *arguments_of(void *target)
{
    return target;
}

static struct record_options *options_of(void *target)
{
    return &arguments_of(target)->options;
}

static bool parse_whole(const char *value, uint64_t most, int *whole)
{
    struct text text = text_of(value);
    uint64_t number = 0;
    bool good = text_take_number(&text, most, &number) && text.size == 0 && number > 0;
    *whole = (int)number;
    return good;
}

static void target_choose(void *target, enum target_kind kind)
{
    options_of(target)->target = kind;
    arguments_of(target)->targets++;
}

static bool read_pid(void *target, const char *value)
{
    target_choose(target, TARGET_PROCESS);
    return parse_whole(value, INT32_MAX, &options_of(target)->pid);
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

static bool read_frequency(void *target, const char *value)
{
    return parse_whole(value, MOST_FREQUENCY, &options_of(target)->frequency);
}

static bool read_duration(void *target, const char *value)
{
    int64_t *duration = &options_of(target)->duration;
    return units_parse_duration(value, SECOND, duration) && *duration >= LEAST_DURATION &&
           *duration <= MOST_DURATION;
}

bool record_parse_stacks(const char *value, enum stack_method *method)
{
    static const char *const names[] = {
        [STACKS_AUTO] = "auto",
        [STACKS_DWARF] = "dwarf",
        [STACKS_FRAME_POINTERS] = "fp",
    };
    for (size_t index = 0; index < COUNT_OF(names); index++) {
        if (strcmp(value, names[index]) == 0) {
            *method = (enum stack_method)index;
            return true;
        }
    }
    return false;
}

static bool read_stacks(void *target, const char *value)
{
    return record_parse_stacks(value, &options_of(target)->stacks);
}

static bool read_no_scheduler(void *target, const char *value)
{
    (void)value;
    options_of(target)->no_scheduler = true;
    return true;
}

static bool read_per_thread(void *target, const char *value)
{
    (void)value;
    options_of(target)->per_thread = true;
    return true;
}

static bool read_no_lines(void *target, const char *value)
{
    (void)value;
    options_of(target)->no_lines = true;
    return true;
}

static bool read_no_jvm_attach(void *target, const char *value)
{
    (void)value;
    options_of(target)->no_jvm_attach = true;
    return true;
}

static bool read_debug_directory(void *target, const char *value)
{
    options_of(target)->debug_directory = value;
    return value[0] != '\0';
}

static bool read_otlp(void *target, const char *value)
{
    arguments_of(target)->otlp = value;
    return value[0] != '\0';
}

static bool read_otlp_forward(void *target, const char *value)
{
    arguments_of(target)->otlp_forward = value;
    return value[0] != '\0';
}

static bool read_output(void *target, const char *value)
{
    arguments_of(target)->output = value;
    return value[0] != '\0' && strcmp(value, "-") != 0;
}

FLAG_SWITCH(read_json, struct record_arguments, json)
FLAG_SWITCH(read_help, struct record_arguments, help)

static const struct flag flags[] = {
    {"pid", 'p', "the id of one process, such as 4107", read_pid},
    {"cgroup", 0, "a cgroup's folder, such as /sys/fs/cgroup/system.slice/shop.service",
     read_cgroup},
    {"all", 'a', NULL, read_all},
    {"frequency", 'F', "a whole number from 1 to 10000", read_frequency},
    {"duration", 0, "a time from 10 ms to a year, such as 60, 500ms or 5m", read_duration},
    {"stacks", 0, "auto, dwarf or fp", read_stacks},
    {"no-scheduler", 0, NULL, read_no_scheduler},
    {"per-thread", 0, NULL, read_per_thread},
    {"no-lines", 0, NULL, read_no_lines},
    {"no-jvm-attach", 0, NULL, read_no_jvm_attach},
    {"debug-dir", 0, "a folder of debug files", read_debug_directory},
    {"otlp", 0, "an address to listen on, such as 127.0.0.1:4318", read_otlp},
    {"otlp-forward", 0, "a collector's URL, such as http://localhost:4319", read_otlp_forward},
    {"output", 'o', "a file's name, such as shop.corecast", read_output},
    {"json", 0, NULL, read_json},
    {"help", 'h', NULL, read_help},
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

bool record_arguments_parse(struct record_arguments *arguments, int count, char **words,
                            struct error *error)
{
    *arguments = (struct record_arguments){0};
    bool parsed =
        flags_parse(flags, COUNT_OF(flags), count, words, arguments, &arguments->command, error);
    if (!parsed || arguments->help) {
        return parsed;
    }
    if (arguments->command.count > 0) {
        target_choose(arguments, TARGET_COMMAND);
        ARRAY_PUSH(arguments->command, NULL);
        arguments->options.command = (char *const *)arguments->command.items;
        arguments->options.output_to_stderr = arguments->json;
    }
    return arguments_check(arguments, error);
}

void record_arguments_free(struct record_arguments *arguments)
{
    ARRAY_FREE(arguments->command);
}
