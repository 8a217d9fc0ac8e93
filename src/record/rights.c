#include "record/rights.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/units.h"
#include "host/pseudo_file.h"
#include "record/kernel/events.h"

#define FIRST_PID_NAMESPACE 0xEFFFFFFCU // its inode, PROC_PID_INIT_INO
#define HIGHEST_PARANOIA 2              // that Linux itself knows
#define KALLSYMS_LINES_TRIED 2000       // the first ones are offsets, which start at 0

static const struct right descriptions[RIGHT_COUNT] = {
    [RIGHT_SAMPLING] = {.key = "sampling",
                        .title = "CPU samples",
                        .loss = "Nothing can be recorded."},
    [RIGHT_KERNEL_STACKS] = {.key = "kernel_stacks",
                             .title = "Kernel stacks",
                             .loss = "Time in the kernel gets no samples, so the profile leaves it "
                                     "out. The forecast still has it from context switches."},
    [RIGHT_SWITCHES] = {.key = "switches",
                        .title = "Context switches",
                        .loss = "The forecast must estimate each request's CPU time from samples, "
                                "and its intervals are wider."},
    [RIGHT_WAKES] = {.key = "wakes",
                     .title = "Wake-ups",
                     .loss = "The forecast can't see which thread waits for which, so it may "
                             "misjudge locks, pools and fan-out."},
    [RIGHT_WHOLE_CPUS] = {.key = "whole_cpus",
                          .title = "Whole CPUs",
                          .loss = "--cgroup and -a don't work. Threads are followed one by one, "
                                  "which slows forks and never samples a short-lived thread."},
    [RIGHT_KERNEL_SYMBOLS] = {.key = "kernel_symbols",
                              .title = "Kernel symbols",
                              .loss = "Kernel frames have no names. The forecast loses nothing."},
};

static void right_deny(struct right *right, const char *cause, const char *remedy)
{
    right->granted = false;
    snprintf(right->cause, sizeof right->cause, "%s", cause);
    snprintf(right->remedy, sizeof right->remedy, "%s", remedy);
}

void right_judge(struct rights *rights, enum right_kind kind, int reason, int level)
{
    struct right *right = &rights->items[kind];
    bool refused = reason == EACCES || reason == EPERM;
    if (reason == 0) {
        right->granted = true;
    } else if (!rights->paranoid_known && !refused) {
        right_deny(right, "this kernel has no perf events",
                   "Use a kernel built with CONFIG_PERF_EVENTS. Sandboxes such as gVisor have "
                   "none.");
    } else if (reason == EACCES && rights->paranoid > level) {
        // Linux takes any level above 2 for 2. Debian's and Ubuntu's patch refuses every event
        // there, unless the caller has CAP_SYS_ADMIN.
        bool is_barred =
            rights->paranoid > HIGHEST_PARANOIA && !rights->items[RIGHT_SAMPLING].granted;
        snprintf(right->cause, sizeof right->cause, "kernel.perf_event_paranoid is %d",
                 rights->paranoid);
        snprintf(right->remedy, sizeof right->remedy,
                 "Run as root or with %s, or run 'sudo sysctl kernel.perf_event_paranoid=%d'.%s",
                 is_barred ? "CAP_SYS_ADMIN" : "CAP_PERFMON", level,
                 is_barred ? " Debian's and Ubuntu's kernels accept CAP_PERFMON only at 2 or less."
                           : "");
    } else if (refused || reason == ENOSYS) {
        right_deny(right, "a seccomp filter or a security module refuses perf_event_open",
                   "Grant CAP_PERFMON: 'docker run --cap-add PERFMON', or "
                   "securityContext.capabilities.add in Kubernetes.");
    } else {
        snprintf(right->cause, sizeof right->cause, "perf_event_open fails: %s", strerror(reason));
        snprintf(right->remedy, sizeof right->remedy, "%s",
                 reason == EMFILE ? "Raise 'ulimit -n'." : "Use Linux 4.17 or later.");
    }
}

static void wakes_probe(struct rights *rights, struct event_plan *plan)
{
    struct right *right = &rights->items[RIGHT_WAKES];
    struct stat namespace;
    if (stat("/proc/self/ns/pid", &namespace) == 0 && namespace.st_ino != FIRST_PID_NAMESPACE) {
        right_deny(right, "wake-ups name threads by the host's ids, and this is a PID namespace",
                   "Record from the host, or share its ids: 'docker run --pid host', or hostPID "
                   "in Kubernetes.");
    } else if (wake_layout_find(&plan->wake_layout)) {
        struct event_scope self = {SCOPE_THREAD, 0};
        int reason = event_try(plan, PURPOSE_WAKING, self);
        // A tracepoint's fields are refused with EPERM, where other events get EACCES.
        right_judge(rights, RIGHT_WAKES, reason == EPERM ? EACCES : reason, -1);
    } else if (errno == EACCES) {
        right_deny(right, "this user can't read /sys/kernel/tracing",
                   "Run as root, or with CAP_PERFMON and CAP_DAC_READ_SEARCH.");
    } else {
        right_deny(right, "/sys/kernel/tracing has no sched:sched_waking",
                   "Run 'sudo mount -t tracefs tracefs /sys/kernel/tracing', or mount the host's "
                   "into the container.");
    }
}

// To those who may not know them, the kernel gives every address as 0.
static bool kernel_addresses_are_shown(FILE *file)
{
    char line[1024];
    for (int count = 0; count < KALLSYMS_LINES_TRIED && fgets(line, sizeof line, file); count++) {
        if (strtoull(line, NULL, 16) != 0) {
            return true;
        }
    }
    return false;
}

static void kernel_symbols_probe(struct right *right)
{
    FILE *file = fopen("/proc/kallsyms", "re");
    if (file == NULL) {
        right_deny(right, "/proc/kallsyms can't be read",
                   "Use a kernel built with CONFIG_KALLSYMS, outside a container that hides it.");
        return;
    }
    right->granted = kernel_addresses_are_shown(file);
    fclose(file);

    int64_t restriction = 0;
    pseudo_file_read_number("/proc/sys/kernel", "kptr_restrict", &restriction);
    if (!right->granted && restriction >= 2) {
        right_deny(right, "kernel.kptr_restrict is 2",
                   "Run 'sudo sysctl kernel.kptr_restrict=1', and record as root or with "
                   "CAP_SYSLOG.");
    } else if (!right->granted) {
        right_deny(right, "/proc/kallsyms hides its addresses from this user",
                   "Run as root or with CAP_SYSLOG, or run 'sudo sysctl kernel.kptr_restrict=0 "
                   "kernel.perf_event_paranoid=1'.");
    }
}

void rights_probe(struct rights *rights)
{
    *rights = (struct rights){0};
    memcpy(rights->items, descriptions, sizeof descriptions);
    char *paranoid = pseudo_file_read("/proc/sys/kernel/perf_event_paranoid");
    if (paranoid != NULL) {
        rights->paranoid_known = true;
        rights->paranoid = (int)strtol(paranoid, NULL, 10);
        free(paranoid);
    }

    struct event_scope self = {SCOPE_THREAD, 0};
    struct event_scope cpu = {SCOPE_CPU, 0};
    struct event_plan plan = {.period = SECOND, .switches = true};
    right_judge(rights, RIGHT_SAMPLING, event_try(&plan, PURPOSE_SAMPLING, self), 2);
    right_judge(rights, RIGHT_SWITCHES, event_try(&plan, PURPOSE_TRACKING, self), 2);
    right_judge(rights, RIGHT_WHOLE_CPUS, event_try(&plan, PURPOSE_SAMPLING, cpu), 0);
    plan.kernel = true;
    right_judge(rights, RIGHT_KERNEL_STACKS, event_try(&plan, PURPOSE_SAMPLING, self), 1);
    wakes_probe(rights, &plan);
    kernel_symbols_probe(&rights->items[RIGHT_KERNEL_SYMBOLS]);
}
