#include "cli/record/recorder_flags.h"

static bool read_stacks(void *target, const char *value)
{
    static const char *const names[] = {
        [STACKS_AUTO] = "auto", [STACKS_DWARF] = "dwarf", [STACKS_FRAME_POINTERS] = "fp"};
    int method = flag_find_choice(value, names, COUNT_OF(names));
    ((struct record_options *)target)->stacks = MAXIMUM(method, 0);
    return method >= 0;
}

static bool read_jvm_attach(void *target, const char *value)
{
    (void)value;
    ((struct record_options *)target)->no_jvm_attach = false;
    return true;
}

FLAG_SWITCH(read_no_jvm_attach, struct record_options, no_jvm_attach)
FLAG_SWITCH(read_no_scheduler, struct record_options, no_scheduler)
FLAG_SWITCH(read_no_lines, struct record_options, no_lines)
FLAG_TEXT(read_debug_directory, struct record_options, debug_directory)

struct flag_group recorder_flags(struct record_options *options)
{
    static const struct flag flags[] = {
        {"stacks", 0, "auto, dwarf or fp", read_stacks},
        {"no-scheduler", 0, NULL, read_no_scheduler},
        {"no-lines", 0, NULL, read_no_lines},
        {"jvm-attach", 0, NULL, read_jvm_attach},
        {"no-jvm-attach", 0, NULL, read_no_jvm_attach},
        {"debug-dir", 0, "a folder of debug files", read_debug_directory},
    };
    return FLAG_GROUP(flags, options);
}
