#include "record/target.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "host/pseudo_file.h"

static bool process_find(struct target *target, int32_t id, struct error *error)
{
    static const char remedy[] =
        "Give the id of a running process, as 'pgrep NAME' shows it on this machine.";
    struct task_status status;
    if (!process_read_status(HOST_ROOT, id, &status)) {
        return error_set(error, remedy, "there is no process %d", id);
    }
    target->pid = status.pid;

    // A main thread that has ended before the others is a zombie too.
    id_list tids = {0};
    process_list_threads(HOST_ROOT, status.pid, &tids);
    bool ended = status.state == 'Z' && tids.count <= 1;
    ARRAY_FREE(tids);
    return !ended || error_set(error, remedy, "process %d has already ended", id);
}

static bool target_find(struct target *target, const struct record_options *options,
                        struct error *error)
{
    switch (options->target) {
    case TARGET_COMMAND:
        if (!launch_prepare(&target->launch, options->command, options->output_to_stderr, error)) {
            return false;
        }
        target->pid = target->launch.pid;
        return options->affinity == NULL ||
               sched_setaffinity(target->pid, sizeof(cpu_set_t), options->affinity) == 0 ||
               error_set(error, "Check that those CPUs are online, and in this cgroup's cpuset.",
                         "can't choose the command's CPUs: %s", strerror(errno));
    case TARGET_PROCESS:
        return process_find(target, options->pid, error);
    case TARGET_CGROUP:
        return cgroup_find_by_path(HOST_ROOT, options->cgroup, &target->cgroup, error);
    case TARGET_MACHINE:
        break;
    }
    return true;
}

bool target_open(struct target *target, const struct record_options *options, struct error *error)
{
    *target = (struct target){.kind = options->target, .exit_notice = -1};
    if (!target_find(target, options, error)) {
        return false;
    }
    if (target->pid != 0) {
        target->exit_notice = (int)syscall(SYS_pidfd_open, target->pid, 0);
    }
    return true;
}

void target_close(struct target *target)
{
    if (target->exit_notice >= 0) {
        close(target->exit_notice);
    }
    launch_end(&target->launch);
    cgroup_free(&target->cgroup);
    free(target->membership);
}

bool target_list_processes(const struct target *target, id_list *pids)
{
    if (target->kind == TARGET_CGROUP) {
        return cgroup_list_processes(&target->cgroup, pids);
    }
    if (target->kind == TARGET_MACHINE) {
        process_list_all(HOST_ROOT, pids);
    } else {
        process_list_descendants(HOST_ROOT, target->pid, pids);
        ARRAY_PUSH(*pids, target->pid);
    }
    return true;
}

// A process may be moved, as a container's is just after it starts.
static void cgroup_follow(struct target *target)
{
    char *membership = pseudo_file_read("/proc/%d/cgroup", target->pid);
    bool moved = membership != NULL &&
                 (target->membership == NULL || strcmp(membership, target->membership) != 0);
    // On its way out, a process is shown in the top cgroups.
    if (!moved || process_is_exiting(HOST_ROOT, target->pid)) {
        free(membership);
        return;
    }
    free(target->membership);
    target->membership = membership;
    struct cgroup found = {0};
    struct error unused;
    if (cgroup_find_by_process(HOST_ROOT, target->pid, &found, &unused)) {
        cgroup_free(&target->cgroup);
        target->cgroup = found;
    } else {
        cgroup_free(&found);
    }
}

bool target_read_limit(struct target *target, struct cpu_reading *reading)
{
    if (target->pid != 0) {
        cgroup_follow(target);
    }
    return target->kind != TARGET_MACHINE && target_read_cgroup(&target->cgroup, reading);
}

bool target_read_cgroup(const struct cgroup *cgroup, struct cpu_reading *reading)
{
    struct cgroup_reading found;
    if (!cgroup_read(cgroup, &found)) {
        return false;
    }
    *reading = (struct cpu_reading){
        .quota = found.quota,
        .period = found.period,
        .cpus = found.cpus,
        .usage = found.usage,
        .periods = found.periods,
        .throttled_periods = found.throttled_periods,
        .throttled_time = found.throttled_time,
    };
    return true;
}

// Servers such as nginx pin each worker to one CPU, so the CPUs of all its processes are pooled.
int target_count_cpus(const struct target *target)
{
    id_list ids = {0};
    if (target->pid != 0) {
        target_list_processes(target, &ids);
    } else if (target->kind == TARGET_MACHINE || !cgroup_list_cpus(&target->cgroup, &ids)) {
        process_list_online_cpus(HOST_ROOT, &ids);
    }
    int count = target->pid != 0 ? process_count_cpus(&ids) : (int)ids.count;
    ARRAY_FREE(ids);
    return count;
}

// A child's time passes to the parent that waits for it, so the sum over a family only grows.
static int64_t family_read_cpu_time(const struct target *target)
{
    id_list pids = {0};
    target_list_processes(target, &pids);
    int64_t total = 0;
    ARRAY_EACH (pid, pids) {
        int64_t own = 0;
        int64_t children = 0;
        if (process_read_cpu_time(HOST_ROOT, *pid, &own, &children)) {
            total += own + children;
        } else if (*pid == target->pid) {
            total = -1;
            break;
        }
    }
    ARRAY_FREE(pids);
    return total;
}

int64_t target_read_cpu_time(const struct target *target)
{
    if (target->pid != 0) {
        // In the /proc of another PID namespace, the same ids are strangers'.
        return process_ids_are_ours(HOST_ROOT) ? family_read_cpu_time(target) : -1;
    }
    struct cgroup_reading reading;
    bool known = target->kind == TARGET_CGROUP && cgroup_read(&target->cgroup, &reading);
    return known ? reading.usage : -1;
}
