#include "host/child.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define STATUS_NOT_RUN 127

static pid_t refuse(int reason, struct error *error)
{
    error_set(error, "Check the limits on processes and open files, with 'ulimit -u -n'.",
              "can't start a process: %s", strerror(reason));
    return -1;
}

pid_t child_fork(int *channel, struct error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        return refuse(errno, error);
    }
    pid_t pid = fork();
    int reason = errno;
    close(ends[pid != 0]);
    if (pid < 0) {
        close(ends[0]);
        return refuse(reason, error);
    }
    *channel = ends[pid == 0];
    return pid;
}

void child_run(int channel, char *const *command)
{
    char word = 0;
    if (TEMP_FAILURE_RETRY(read(channel, &word, 1)) == 1) {
        execvp(command[0], command);
        int reason = errno;
        send(channel, &reason, sizeof reason, MSG_NOSIGNAL);
    }
    _exit(STATUS_NOT_RUN);
}

bool child_release(int channel, const char *program, struct error *error)
{
    // An exec that works closes the child's end without a word.
    int reason = 0;
    send(channel, "", 1, MSG_NOSIGNAL);
    ssize_t size = TEMP_FAILURE_RETRY(read(channel, &reason, sizeof reason));
    close(channel);
    return size <= 0 ||
           error_set(error, "Check the program's name and path, and that it is executable.",
                     "can't run %s: %s", program, strerror(reason));
}
