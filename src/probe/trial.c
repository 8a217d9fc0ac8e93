#include "probe/trial.h"

#include <math.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "probe/group.h"
#include "record/kernel/clocks.h"

#define PERIOD (100 * MILLISECOND)
#define READY_PAUSE (25 * MILLISECOND)
// Servers commonly listen first, and start their workers afterwards.
#define PAUSE_AFTER_LISTENING (250 * MILLISECOND)
// A service's death makes the load fail, and the load's end may be the first to be seen.
#define PAUSE_AFTER_FAILURE (100 * MILLISECOND)
#define SERVICE_PATIENCE (5 * SECOND)
#define BRIEF_PATIENCE (500 * MILLISECOND)

struct trial {
    struct trial_options options;
    struct group service;
    struct group load; // never limited: its cgroup only keeps track of its processes
};

struct trial *trial_new(const struct trial_options *options, struct error *error)
{
    struct trial *trial = NEW(struct trial, 1);
    trial->options = *options;
    // Orphans then come to us and are reaped, which a container's first process may not do.
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    unsigned needs = CGROUP_NEEDS(CGROUP_QUOTA);
    unsigned cpuset = options->cpuset ? CGROUP_NEEDS(CGROUP_CPUSET) : 0;
    if (!group_make(&trial->service, "verify", needs | cpuset, error) ||
        !group_make(&trial->load, "load", needs, error)) {
        trial_free(trial);
        return NULL;
    }
    return trial;
}

static bool limit_apply(const struct trial *trial, struct error *error)
{
    const struct cgroup *cgroup = &trial->service.cgroup;
    double cores = trial->options.cores;
    if (trial->options.cpuset) {
        return cgroup_set_cpus(cgroup, lround(cores), error);
    }
    return cgroup_set_quota(cgroup, llround(cores * PERIOD), PERIOD, error);
}

// Stops at one of our own children, whose group reaps it.
static void orphans_reap(const struct trial *trial)
{
    for (;;) {
        siginfo_t child = {0};
        waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT);
        if (child.si_pid == 0 || child.si_pid == trial->service.leader ||
            child.si_pid == trial->load.leader) {
            return;
        }
        waitpid(child.si_pid, NULL, 0);
    }
}

// A service that puts itself in the background exits with 0, and lives on in its cgroup.
static bool trial_check(struct trial *trial, const char *when, struct error *error)
{
    if (*trial->options.interrupted != 0) {
        return error_set(error, "Run it again, and let the load finish.",
                         "interrupted, so there is no verdict");
    }
    bool running = group_poll(&trial->service);
    orphans_reap(trial);
    if (!running || group_has_failed(&trial->service)) {
        return error_set(error, "See its messages above. It must keep running until it is stopped.",
                         "the service %s %s", status_describe(trial->service.leader_status).text,
                         when);
    }
    return true;
}

static bool service_is_listening(const struct trial *trial)
{
    id_list pids = {0};
    cgroup_list_processes(&trial->service.cgroup, &pids);
    bool listening = false;
    ARRAY_EACH (pid, pids) {
        listening = listening || process_is_listening(HOST_ROOT, *pid);
    }
    ARRAY_FREE(pids);
    return listening;
}

bool trial_start_service(struct trial *trial, note_list *warnings, struct error *error)
{
    const struct trial_options *options = &trial->options;
    const char *const when = "before the load began";
    cgroup_warn_of_abandoned(HOST_ROOT, &trial->service.cgroup, warnings);
    cgroup_warn_of_abandoned(HOST_ROOT, &trial->load.cgroup, warnings);
    if ((options->limit_launch && !limit_apply(trial, error)) ||
        !group_launch(&trial->service, options->service, error)) {
        return false;
    }
    bool listening = false;
    for (int64_t waited = 0; waited < options->settle && !listening; waited += READY_PAUSE) {
        clocks_sleep(READY_PAUSE);
        if (!trial_check(trial, when, error)) {
            return false;
        }
        listening = service_is_listening(trial);
    }
    if (listening) {
        clocks_sleep(PAUSE_AFTER_LISTENING);
    } else {
        notes_add(warnings,
                  "The service wasn't listening on a TCP port after %g s, and was taken to be "
                  "ready. If it needs longer, raise --settle.",
                  (double)options->settle / SECOND);
    }
    return trial_check(trial, when, error) && limit_apply(trial, error);
}

static bool load_follow(struct trial *trial, struct recorder *recorder, struct error *error)
{
    const char *const when = "under the load";
    char *const command[] = {"/bin/sh", "-c", (char *)trial->options.load, NULL};
    if (!group_launch(&trial->load, command, error)) {
        return false;
    }
    while (!trial->load.leader_ended) {
        enum recorder_state state = recorder_step(recorder, error);
        if (state == RECORDER_FAILED || !trial_check(trial, when, error)) {
            return false;
        }
        if (state == RECORDER_DONE) {
            clocks_sleep(READY_PAUSE);
        }
        group_poll(&trial->load);
    }
    if (group_has_failed(&trial->load)) {
        clocks_sleep(PAUSE_AFTER_FAILURE);
        return trial_check(trial, when, error) &&
               error_set(error, "See its messages above. It must exit with 0 once it is done.",
                         "the load %s", status_describe(trial->load.leader_status).text);
    }
    return trial_check(trial, when, error);
}

bool trial_run_load(struct trial *trial, struct error *error)
{
    const struct record_options options = {
        .target = TARGET_CGROUP,
        .cgroup = trial->service.cgroup.members,
        .take_piece = trial->options.take_piece,
        .context = trial->options.context,
    };
    struct recorder *recorder = recorder_start(&options, error);
    if (recorder == NULL) {
        return false;
    }
    bool good = load_follow(trial, recorder, error);
    struct error later;
    good = recorder_finish(recorder, good ? error : &later) && good;
    recorder_free(recorder);
    return good;
}

bool trial_end(struct trial *trial, struct error *error)
{
    int64_t patience = *trial->options.interrupted != 0 ? BRIEF_PATIENCE : SERVICE_PATIENCE;
    bool load_ended = group_end(&trial->load, BRIEF_PATIENCE, error);
    bool service_ended = group_end(&trial->service, patience, error);
    orphans_reap(trial);
    return load_ended && service_ended;
}

void trial_free(struct trial *trial)
{
    if (trial == NULL) {
        return;
    }
    struct error ignored;
    trial_end(trial, &ignored);
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    free(trial);
}
