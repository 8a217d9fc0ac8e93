#include "record/launch.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/units.h"
#include "host/process.h"
#include "record/kernel/clocks.h"

#define GRACE (5 * SECOND)
#define GRACE_STEP (10 * MILLISECOND)
#define STATUS_NOT_RUN 127

// The parent may have threads, so this takes no lock and allocates nothing.
static _Noreturn void child_run(int channel, char *const *command, bool output_to_stderr)
{
    // An ignored signal would stay ignored in the command.
    signal(SIGXFSZ, SIG_DFL);
    signal(SIGPIPE, SIG_DFL);
    char go = 0;
    if (TEMP_FAILURE_RETRY(read(channel, &go, 1)) == 1) {
        if (output_to_stderr) {
            dup2(STDERR_FILENO, STDOUT_FILENO);
        }
        execvp(command[0], command);
        int reason = errno;
        send(channel, &reason, sizeof reason, MSG_NOSIGNAL);
    }
    _exit(STATUS_NOT_RUN);
}

static bool launch_refuse(int reason, struct error *error)
{
    return error_set(error, "Check the limits on processes and open files, with 'ulimit -u -n'.",
                     "can't start a process: %s", strerror(reason));
}

bool launch_prepare(struct launch *launch, char *const *command, bool output_to_stderr,
                    struct error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        return launch_refuse(errno, error);
    }
    pid_t pid = fork();
    if (pid == 0) {
        close(ends[0]);
        child_run(ends[1], command, output_to_stderr);
    }
    int reason = errno;
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return launch_refuse(reason, error);
    }
    *launch = (struct launch){.pid = pid, .channel = ends[0], .program = command[0]};
    return true;
}

bool launch_release(struct launch *launch, struct error *error)
{
    // An exec that works closes the child's end without a word.
    int reason = 0;
    send(launch->channel, "!", 1, MSG_NOSIGNAL);
    ssize_t size = TEMP_FAILURE_RETRY(read(launch->channel, &reason, sizeof reason));
    close(launch->channel);
    launch->channel = -1;
    if (size > 0) {
        return error_set(error, "Check the program's name, and that it is executable.",
                         "can't run '%s': %s", launch->program, strerror(reason));
    }
    return true;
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
