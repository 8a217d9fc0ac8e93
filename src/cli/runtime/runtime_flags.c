#include "cli/runtime/runtime_flags.h"

#include <string.h>

static bool read_os(void *target, const char *value)
{
    struct runtime_flags *flags = target;
    flags->has_os = true;
    flags->os = strcmp(value, "windows") == 0 ? RUNTIME_WINDOWS : RUNTIME_LINUX;
    return flags->os == RUNTIME_WINDOWS || strcmp(value, "linux") == 0;
}

static bool read_runtime(void *target, const char *value)
{
    struct runtime_flags *flags = target;
    flags->kind = runtime_find(value);
    return flags->kind != RUNTIME_UNKNOWN;
}

FLAG_VALUE(read_version, struct runtime_flags, version, runtime_version_parse)
FLAG_VALUE(read_cpus, struct runtime_flags, cpus, flag_parse_int, CPUS_LIMIT)

struct flag_group runtime_flags_group(struct runtime_flags *flags)
{
    static const struct flag rows[] = {
        {"runtime", 0, "dotnet, jvm, go, node or openmp", read_runtime},
        {"runtime-version", 0, "a version, such as 4.8, 8.0 or 17", read_version},
        {"os", 0, "linux or windows", read_os},
        {"cpus", 0, WANTS_CPUS, read_cpus},
    };
    return FLAG_GROUP(rows, flags);
}
