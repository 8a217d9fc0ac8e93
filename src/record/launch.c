#include "record/launch.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/units.h"
#include "host/child.h"
#include "host/process.h"
#include "record/kernel/clocks.h"

#define GRACE (5 * SECOND)
#define GRACE_STEP (10 * MILLISECOND)

bool launch_prepare(struct launch *launch, char *const *command, bool output_to_stderr,
                    struct error *error)
{
    int channel = -1;
    pid_t pid = child_fork(&channel, error);
    if (pid == 0) {
        // An ignored signal would stay ignored in the command.
        signal(SIGXFSZ, SIG_DFL);
        signal(SIGPIPE, SIG_DFL);
        if (output_to_stderr) {
            dup2(STDERR_FILENO, STDOUT_FILENO);
        }
        child_run(channel, command);
    }
    *launch = (struct launch){.pid = MAXIMUM(pid, 0), .channel = channel, .program = command[0]};
    return pid > 0;
}

bool launch_release(struct launch *launch, struct error *error)
{
    int channel = launch->channel;
    launch->channel = -1;
    return child_release(channel, launch->program, error);
}

bool launch_has_ended(const struct launch *launch, int *status)
{
    siginfo_t info = {0};
    if (waitid(P_PID, (id_t)launch->pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0) {
        *status = 0; // SIGCHLD is ignored, so the kernel has reaped it
        return true;
    }
    *status = info.si_code == CLD_EXITED ? W_EXITCODE(info.si_status, 0) : info.si_status;
    return info.si_pid != 0;
}

void launch_add_relative(struct launch *launch, int32_t pid)
{
    ARRAY_EACH (known, launch->relatives) {
        if (known->pid == pid) {
            return;
        }
    }
    struct relative relative = {.pid = pid};
    if (pid != launch->pid && process_read_start(HOST_ROOT, pid, &relative.start)) {
        ARRAY_PUSH(launch->relatives, relative);
    }
}

static bool relative_exists(const struct relative *relative)
{
    uint64_t start = 0;
    return process_read_start(HOST_ROOT, relative->pid, &start) && start == relative->start;
}

static void family_signal(struct launch *launch, int number)
{
    id_list pids = {0};
    process_list_descendants(HOST_ROOT, launch->pid, &pids);
    ARRAY_EACH (pid, pids) {
        launch_add_relative(launch, *pid);
    }
    ARRAY_FREE(pids);
    kill(launch->pid, number);
    ARRAY_EACH (relative, launch->relatives) {
        if (relative_exists(relative)) {
            kill(relative->pid, number);
        }
    }
}

// A shell ends at once, and leaves its children to finish, or to ignore the signal.
static bool family_has_ended(const struct launch *launch)
{
    ARRAY_EACH (relative, launch->relatives) {
        struct task_status status;
        if (relative_exists(relative) && process_read_status(HOST_ROOT, relative->pid, &status) &&
            status.state != 'Z') {
            return false;
        }
    }
    int unused = 0;
    return launch_has_ended(launch, &unused);
}

void launch_end(struct launch *launch)
{
    if (launch->pid == 0) {
        return;
    }
    int status = 0;
    if (launch->channel >= 0) {
        close(launch->channel);
    } else if (!launch_has_ended(launch, &status)) {
        family_signal(launch, SIGTERM);
        for (int64_t waited = 0; !family_has_ended(launch); waited += GRACE_STEP) {
            if (waited >= GRACE) {
                family_signal(launch, SIGKILL);
                break;
            }
            clocks_sleep(GRACE_STEP);
        }
    }
    TEMP_FAILURE_RETRY(waitpid(launch->pid, &status, 0));
    ARRAY_FREE(launch->relatives);
    *launch = (struct launch){0};
}
