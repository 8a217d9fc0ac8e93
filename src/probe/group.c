#include "probe/group.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/child.h"
#include "record/kernel/clocks.h"

#define POLL_PAUSE (10 * MILLISECOND)

// It has its own session, so that what is sent to our process group doesn't end it too.
static _Noreturn void keep(const struct cgroup *cgroup, int lifeline)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setsid();
    prctl(PR_SET_NAME, "cgroup-keeper");
    char word = 0;
    struct error error;
    if (TEMP_FAILURE_RETRY(read(lifeline, &word, 1)) <= 0) {
        cgroup_remove(cgroup, &error);
    }
    _exit(0);
}

bool group_make(struct group *group, const char *purpose, unsigned needs, struct error *error)
{
    *group = (struct group){0};
    if (!cgroup_make(HOST_ROOT, purpose, needs, &group->cgroup, error)) {
        return false;
    }
    pid_t keeper = child_fork(&group->lifeline, error);
    if (keeper == 0) {
        keep(&group->cgroup, group->lifeline);
    }
    group->keeper = MAXIMUM(keeper, 0);
    return keeper > 0;
}

// It waits to be put in the cgroup first, so that nothing it starts is born outside.
static _Noreturn void become_command(char *const *command, int channel)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setsid();
    for (int number = 1; number < NSIG; number++) {
        signal(number, SIG_DFL);
    }
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    child_run(channel, command);
}

bool group_launch(struct group *group, char *const *command, struct error *error)
{
    int channel = -1;
    pid_t pid = child_fork(&channel, error);
    if (pid < 0) {
        return false;
    }
    if (pid == 0) {
        become_command(command, channel);
    }
    group->leader = pid;
    if (!cgroup_add_process(&group->cgroup, pid, error)) {
        close(channel);
        return false;
    }
    return child_release(channel, command[0], error);
}

static void reap_leader(struct group *group, int options)
{
    if (group->leader > 0 && !group->leader_ended) {
        group->leader_ended =
            TEMP_FAILURE_RETRY(waitpid(group->leader, &group->leader_status, options)) != 0;
    }
}

bool group_poll(struct group *group)
{
    reap_leader(group, WNOHANG);
    return (group->leader > 0 && !group->leader_ended) || cgroup_signal(&group->cgroup, 0) > 0;
}

bool group_has_failed(const struct group *group)
{
    return group->leader_ended && group->leader_status != 0;
}

struct short_text status_describe(int status)
{
    struct short_text end;
    if (WIFSIGNALED(status)) {
        snprintf(end.text, sizeof end.text, "was ended by signal %d (%s)", WTERMSIG(status),
                 strsignal(WTERMSIG(status)));
    } else {
        snprintf(end.text, sizeof end.text, "exited with status %d", WEXITSTATUS(status));
    }
    return end;
}

bool group_end(struct group *group, int64_t patience, struct error *error)
{
    cgroup_signal(&group->cgroup, SIGTERM);
    for (int64_t waited = 0; waited < patience && group_poll(group); waited += POLL_PAUSE) {
        clocks_sleep(POLL_PAUSE);
    }
    // It may have left the cgroup, or never have got in.
    if (group->leader > 0 && !group->leader_ended) {
        kill(group->leader, SIGKILL);
    }
    bool removed = cgroup_remove(&group->cgroup, error);
    reap_leader(group, removed ? 0 : WNOHANG);
    cgroup_free(&group->cgroup);
    if (group->keeper > 0) {
        // A word dismisses it. Closing wouldn't, since a later keeper holds a copy of our end.
        send(group->lifeline, "", 1, MSG_NOSIGNAL);
        close(group->lifeline);
        TEMP_FAILURE_RETRY(waitpid(group->keeper, NULL, 0));
        group->keeper = 0;
    }
    return removed;
}
