#include "probe/machine/conditions.h"

#include <unistd.h>

#include "base/units.h"
#include "host/cpu_ticks.h"
#include "host/mounts.h"
#include "host/pseudo_file.h"

// The value of a line such as "model name\t: AMD EPYC".
static struct text cpu_field(const char *content, const char *key)
{
    struct text field = pseudo_file_field(content != NULL ? content : "", key);
    text_take(&field, ":");
    return text_trim(field);
}

void conditions_name_cpu(const char *root, struct machine *machine)
{
    char *content = pseudo_file_read("%s/proc/cpuinfo", root);
    struct text name = cpu_field(content, "model name");
    struct text maker = cpu_field(content, "CPU implementer");
    struct text part = cpu_field(content, "CPU part");
    if (name.size == 0 && part.size > 0) {
        snprintf(machine->model, sizeof machine->model, "arm64, implementer %.*s, part %.*s",
                 (int)maker.size, maker.start, (int)part.size, part.start);
    } else {
        snprintf(machine->model, sizeof machine->model, "%.*s", (int)name.size, name.start);
    }
    free(content);
}

double conditions_read_quota(const char *root)
{
    struct cgroup cgroup = {0};
    struct cgroup_reading reading;
    struct error ignored;
    bool limited = cgroup_find_by_process(root, getpid(), &cgroup, &ignored) &&
                   cgroup_read(&cgroup, &reading) && reading.quota > 0;
    cgroup_free(&cgroup);
    return limited ? (double)reading.quota / (double)reading.period : 0;
}

uint64_t conditions_read_room(const char *root)
{
    char *memory = pseudo_file_read("%s/proc/meminfo", root);
    int64_t free_kib = pseudo_file_field_number(memory != NULL ? memory : "", "MemAvailable:", -1);
    free(memory);
    mount_list mounts = {0};
    struct error ignored;
    mounts_read(root, &mounts, &ignored);
    int64_t limit = mounts_read_memory_limit(&mounts, root, getpid());
    mounts_free(&mounts);
    return (uint64_t)(free_kib >= 0 ? MINIMUM(free_kib * 1024, limit) : limit) / 2;
}

int64_t conditions_read_other_work(const char *root)
{
    struct cpu_ticks ticks = cpu_ticks_read(root, NULL, 0);
    int64_t own = 0;
    int64_t children = 0;
    process_read_cpu_time(root, getpid(), &own, &children);
    return (int64_t)(ticks.busy - ticks.stolen) * (SECOND / sysconf(_SC_CLK_TCK)) - own;
}
