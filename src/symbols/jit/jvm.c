// The JVM listens on /tmp/.java_pidPID once it has had SIGQUIT while /tmp/.attach_pidPID exists.
// A request is a version, a command and three arguments, each ending in a NUL.
#include "symbols/jit/jvm.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/units.h"
#include "host/file.h"
#include "host/pseudo_file.h"

static struct short_text name_trigger(const struct jit_source *source)
{
    struct short_text name;
    snprintf(name.text, sizeof name.text, ".attach_pid%d", source->pid);
    return name;
}

// SIGQUIT would kill a JVM that has no handler for it: one that is starting, or runs with -Xrs.
static bool handles_quit(int32_t pid)
{
    char *status = pseudo_file_read("/proc/%d/status", pid);
    struct text mask = pseudo_file_field(status != NULL ? status : "", "SigCgt:");
    bool handles = mask.size > 0 && (strtoull(mask.start, NULL, 16) >> (SIGQUIT - 1) & 1);
    free(status);
    return handles;
}

bool jvm_has_flag(int32_t pid, const char *flag)
{
    const char *const names[] = {"cmdline", "environ"};
    bool found = false;
    for (size_t index = 0; index < COUNT_OF(names) && !found; index++) {
        char *path = memory_format("/proc/%d/%s", pid, names[index]);
        struct text words = file_read_regular(path, PROCESS_WORDS_LIMIT);
        found = words.size > 0 && text_contains(words, flag);
        file_content_free(words);
        free(path);
    }
    return found;
}

static void start_listener(struct jvm *jvm, int32_t pid, const struct jit_source *source)
{
    // Such a JVM would answer the signal by printing its threads.
    if (jvm_has_flag(pid, "-XX:+DisableAttachMechanism")) {
        jvm->refused = true;
        return;
    }
    if (!handles_quit(pid)) {
        return;
    }
    int trigger = openat(source->directory, name_trigger(source).text,
                         O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    jvm->signalled = trigger >= 0;
    jvm->refused = trigger < 0 || kill(pid, SIGQUIT) != 0;
    file_close(&trigger);
}

// A connection to the process's own socket, or -1.
static int connect_to_listener(int32_t pid, const struct jit_source *source)
{
    char name[32];
    snprintf(name, sizeof name, ".java_pid%d", source->pid);
    int handle = openat(source->directory, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    int connection = -1;
    if (handle >= 0 && fstat(handle, &status) == 0 && S_ISSOCK(status.st_mode) &&
        status.st_uid == source->user) {
        connection = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    }
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d", handle);
    struct ucred peer = {0};
    socklen_t size = sizeof peer;
    if (connection >= 0 &&
        (connect(connection, (struct sockaddr *)&address, sizeof address) != 0 ||
         getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 || peer.pid != pid)) {
        file_close(&connection);
    }
    file_close(&handle);
    return connection;
}

static void send_request(struct jvm *jvm, int32_t pid, const struct jit_source *source,
                         int64_t *patience)
{
    int connection = connect_to_listener(pid, source);
    if (connection < 0 && !jvm->signalled) {
        start_listener(jvm, pid, source);
        for (; connection < 0 && jvm->signalled && !jvm->refused && *patience > 0;
             *patience -= MILLISECOND) {
            poll(NULL, 0, 1);
            connection = connect_to_listener(pid, source);
        }
    }
    if (connection < 0) {
        return;
    }
    const char request[] = "1\0jcmd\0Compiler.perfmap\0\0";
    jvm->waiting = send(connection, request, sizeof request, MSG_NOSIGNAL) == sizeof request;
    jvm->connection = connection;
    if (!jvm->waiting) {
        close(connection);
    }
}

bool jvm_ask(struct jvm *jvm, int32_t pid, const struct jit_source *source, int64_t patience)
{
    if (!jvm->waiting && !jvm->refused) {
        send_request(jvm, pid, source, &patience);
    }
    struct pollfd answer = {.fd = jvm->connection, .events = POLLIN};
    if (!jvm->waiting || poll(&answer, 1, (int)(MAXIMUM(patience, 0) / MILLISECOND)) <= 0) {
        return false;
    }
    // The answer starts with a status, which isn't 0 from a JVM that lacks the command.
    char status = '\0';
    jvm->refused = recv(jvm->connection, &status, 1, 0) != 1 || status != '0';
    jvm_free(jvm, source);
    return !jvm->refused;
}

void jvm_free(struct jvm *jvm, const struct jit_source *source)
{
    if (jvm->waiting) {
        close(jvm->connection);
    }
    if (jvm->signalled) {
        unlinkat(source->directory, name_trigger(source).text, 0);
    }
    jvm->waiting = false;
}
