#include "probe/audit/census.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "host/file.h"
#include "host/pseudo_file.h"
#include "probe/audit/launch.h"
#include "probe/audit/limits.h"
#include "probe/audit/releases.h"

#define MOST_NAMED 5

struct census {
    struct audit *audit;
    bool takes_all;
    struct cpus online;
    struct releases releases;
    struct limits limits;
    struct subject subject;
    id_list tids;
};

// A thread that exits meanwhile is left out. Returns the runtime that their names show.
static enum runtime_kind read_threads(struct census *census, struct live_process *process)
{
    struct sign all = {0};
    process_list_threads(HOST_ROOT, process->pid, &census->tids);
    ARRAY_EACH (tid, census->tids) {
        char path[40];
        snprintf(path, sizeof path, "task/%d/status", *tid);
        struct text status = subject_read(&census->subject, path);
        struct text field = pseudo_file_field(status.start, "Name:");
        char name[sizeof process->name];
        snprintf(name, sizeof name, "%.*s", (int)field.size, field.start);
        struct cpus cpus;
        if (!text_take_through(&status, "\nCpus_allowed_list:") ||
            !cpus_parse(text_trim(pseudo_file_take(&status, "\n")), &cpus)) {
            continue;
        }
        // An affinity may name CPUs that the machine could have, but hasn't.
        cpus = cpus_common(&cpus, &census->online);
        struct sign sign = sign_of_thread(name);
        all = signs_join(all, sign);
        live_process_add_thread(process, sign.duty, &cpus);
        cpus_add_all(&process->given.allowed, &cpus);
        if (*tid == process->pid) {
            memcpy(process->name, name, sizeof name);
        }
    }
    process->collector = all.collector;
    return all.kind;
}

// The runtime among its mapped files, and that file's path, to release with free().
static enum runtime_kind find_library(struct subject *subject, char **library)
{
    enum runtime_kind kind = RUNTIME_UNKNOWN;
    struct text maps = subject_read(subject, "maps");
    while (maps.size > 0 && (kind == RUNTIME_UNKNOWN || kind == RUNTIME_OPENMP)) {
        struct text line = pseudo_file_take(&maps, "\n");
        if (!text_take_through(&line, " r-xp ")) {
            continue;
        }
        line = text_after(line, text_find(line, "/"));
        char *path = memory_format("%.*s", (int)line.size, line.start);
        enum runtime_kind found = sign_of_module(path);
        // Node's program comes before a libnode, which is where its version is.
        bool is_launcher = found == RUNTIME_NODE && text_contains(maps, "/libnode.so") &&
                           !text_contains(line, "/libnode.so");
        if (found != RUNTIME_UNKNOWN && !is_launcher) {
            kind = found;
            free(*library);
            *library = path;
        } else {
            free(path);
        }
    }
    return kind;
}

static void take_release(struct live_process *process, const struct release *release)
{
    memcpy(process->version, release->version, sizeof process->version);
    runtime_version_parse(release->version, &process->given.version);
    if (release->ignores_quota) {
        process->given.version = (struct runtime_version){1, 24, 0};
    }
    process->sizes_itself = release->sizes_itself;
    if (release->sizes_itself) {
        notes_add(&process->notes, "It is built with automaxprocs, which sets GOMAXPROCS from the "
                                   "quota as it starts, so its threads are not judged.");
    }
}

// False, with errno, if its program can't be read.
static bool identify(struct census *census, struct live_process *process)
{
    struct release release;
    if (!releases_read_go(&census->releases, &census->subject, &release)) {
        return false;
    }
    char *library = NULL;
    enum runtime_kind kind = release.is_go ? RUNTIME_GO : find_library(&census->subject, &library);
    // A .NET program of one file, or one compiled ahead of time, shows only in its threads' names.
    if (read_threads(census, process) == RUNTIME_DOTNET &&
        (kind == RUNTIME_UNKNOWN || kind == RUNTIME_OPENMP)) {
        kind = RUNTIME_DOTNET;
        release = releases_read_version(&census->releases, &census->subject, kind, NULL);
    } else if (library != NULL && kind != RUNTIME_OPENMP) {
        release = releases_read_version(&census->releases, &census->subject, kind, library);
    }
    free(library);
    process->given.kind = kind;
    take_release(process, &release);
    return true;
}

static void read_limits(struct census *census, struct live_process *process)
{
    struct process_limits limits = limits_read(&census->limits, &census->subject);
    process->given.machine_cpus = cpus_count(&census->online);
    process->given.memory_bytes = limits.memory_bytes;
    if (limits.cpu.quota > 0) {
        process->given.quota = (double)limits.cpu.quota / (double)limits.cpu.period;
        process->periods = limits.cpu.periods;
        process->throttled_periods = limits.cpu.throttled_periods;
    }
    if (!limits.is_known) {
        notes_add(&process->notes, "Its cgroup can't be seen from here, so it may have a quota "
                                   "that isn't shown. Run corecast on the host.");
    }
}

// The folder of its threads has a link for each, and two more.
static int count_threads(const struct subject *subject)
{
    struct stat status;
    return fstatat(subject->folder, "task", &status, 0) == 0 ? (int)status.st_nlink - 2 : 0;
}

static void skip(struct census *census, enum skip_reason reason)
{
    if (reason != SKIP_NO_RUNTIME || !census->takes_all) {
        ARRAY_PUSH(census->audit->skipped, (struct skipped_process){census->subject.pid, reason});
    }
}

static void examine(struct census *census)
{
    struct subject *subject = &census->subject;
    // With one thread it has neither GC threads nor a team. That spares most of a host.
    if (census->takes_all && count_threads(subject) == 1) {
        return;
    }
    struct live_process process = {.pid = subject->pid};
    bool is_read = identify(census, &process) &&
                   (process.given.kind == RUNTIME_UNKNOWN || launch_read(subject, &process));
    bool is_refused = !is_read && (errno == EACCES || errno == EPERM);
    bool has_runtime = is_read && process.given.kind != RUNTIME_UNKNOWN;
    if (has_runtime) {
        read_limits(census, &process);
    }
    // Only what was read while it lived is whole. A process loses its program as it exits.
    char link;
    bool lives = readlinkat(subject->folder, "exe", &link, 1) > 0;
    if (has_runtime && lives && cpus_count(&process.given.allowed) > 0) {
        ARRAY_PUSH(census->audit->processes, process);
        return;
    }
    live_process_free(&process);
    if (!lives && process_is_exiting(HOST_ROOT, subject->pid)) {
        skip(census, SKIP_GONE);
    } else {
        skip(census, is_refused || has_runtime ? SKIP_UNREADABLE : SKIP_NO_RUNTIME);
    }
}

static void warn_of_skipped(struct audit *audit, enum skip_reason reason, const char *why)
{
    struct memory_stream stream;
    FILE *out = memory_stream_open(&stream);
    size_t count = 0;
    ARRAY_EACH (skipped, audit->skipped) {
        if (skipped->reason == reason && ++count <= MOST_NAMED) {
            fprintf(out, "%s%d", count > 1 ? ", " : "", skipped->pid);
        }
    }
    if (count > MOST_NAMED) {
        fprintf(out, " and %zu more", count - MOST_NAMED);
    }
    char *pids = memory_stream_close(&stream);
    if (count > 0) {
        notes_add(&audit->warnings, "Skipped process%s %s: %s.", count > 1 ? "es" : "", pids, why);
    }
    free(pids);
}

// A thread's id stands for its process.
static id_list list_named(const id_list *named)
{
    id_list pids = {0};
    ARRAY_EACH (id, *named) {
        struct task_status status;
        ARRAY_PUSH(pids, process_read_status(HOST_ROOT, *id, &status) ? status.pid : *id);
    }
    ids_sort(&pids);
    return pids;
}

static struct cpus list_online(void)
{
    char *list = pseudo_file_read("/sys/devices/system/cpu/online");
    struct cpus online;
    if (list == NULL || !cpus_parse(text_trim(text_of(list)), &online)) {
        online = cpus_range(0, (int)sysconf(_SC_NPROCESSORS_CONF));
    }
    free(list);
    return online;
}

void census_take(const id_list *pids, struct audit *audit)
{
    struct census census = {audit, pids->count == 0, list_online(), .limits = limits_open()};
    id_list listed = list_named(pids);
    if (census.takes_all) {
        process_list_all(HOST_ROOT, &listed);
    }
    ARRAY_EACH (pid, listed) {
        char path[24];
        snprintf(path, sizeof path, "/proc/%d", *pid);
        census.subject.pid = *pid;
        census.subject.folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (census.subject.folder < 0) {
            skip(&census, errno == ENOENT || errno == ESRCH ? SKIP_GONE : SKIP_UNREADABLE);
            continue;
        }
        examine(&census);
        file_close(&census.subject.folder);
    }
    audit->examined = listed.count;
    warn_of_skipped(audit, SKIP_GONE, "exited, or never there");
    warn_of_skipped(audit, SKIP_UNREADABLE,
                    "permission to read was denied. Run as root, or as the owner");
    warn_of_skipped(audit, SKIP_NO_RUNTIME, "no sign of .NET, the JVM, Go, Node or OpenMP");
    ARRAY_FREE(listed);
    ARRAY_FREE(census.tids);
    file_content_free(census.subject.content);
    releases_free(&census.releases);
    limits_close(&census.limits);
}
