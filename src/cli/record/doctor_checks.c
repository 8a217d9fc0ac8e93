#include "cli/record/doctor_checks.h"

#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/units.h"
#include "host/mounts.h"
#include "host/own_cgroup.h"
#include "http/client.h"
#include "http/server.h"
#include "record/rights.h"

static void recording_check(struct checkup *checkup)
{
    struct rights rights;
    rights_probe(&rights);
    checkup->paranoid_known = rights.paranoid_known;
    checkup->paranoid = rights.paranoid;
    checkup->can_record = rights.items[RIGHT_SAMPLING].granted;
    checkup->can_record_cgroups = rights.items[RIGHT_WHOLE_CPUS].granted;
    for (size_t index = 0; index < RIGHT_COUNT; index++) {
        const struct right *right = &rights.items[index];
        struct check check = {.group = "record",
                              .key = right->key,
                              .title = right->title,
                              .loss = right->loss,
                              .granted = right->granted};
        error_set(&check.fault, right->remedy, "%s", right->cause);
        ARRAY_PUSH(checkup->checks, check);
    }
}

static void request_refuse(void *context, const struct http_request *request,
                           enum http_status intake, struct http_reply *reply)
{
    (void)context;
    (void)request;
    (void)intake;
    reply->status = HTTP_NOT_FOUND;
}

static bool server_try(struct error *error)
{
    struct http_server_options options = {.address = ":0", .handle = request_refuse};
    struct http_server *server = http_server_start(&options, error);
    bool started = server != NULL;
    http_server_stop(server);
    return started;
}

// Nothing is sent.
static bool client_try(struct error *error)
{
    struct http_client *client = http_client_new("http://localhost", SECOND, 0, error);
    bool made = client != NULL;
    http_client_free(client);
    return made;
}

// The cgroup stays empty.
static bool limit_try(enum cgroup_job job, struct error *error)
{
    struct cgroup cgroup;
    if (!cgroup_make(HOST_ROOT, "doctor", CGROUP_NEEDS(job), &cgroup, error)) {
        return false;
    }
    bool limited = job == CGROUP_QUOTA
                       ? cgroup_set_quota(&cgroup, MILLISECOND, 100 * MILLISECOND, error)
                       : cgroup_set_cpus(&cgroup, 1, error);
    bool removed = cgroup_remove(&cgroup, error);
    cgroup_free(&cgroup);
    return limited && removed;
}

static bool quota_try(struct error *error)
{
    return limit_try(CGROUP_QUOTA, error);
}

static bool cpuset_try(struct error *error)
{
    return limit_try(CGROUP_CPUSET, error);
}

static bool check_add(struct checkup *checkup, struct check check,
                      bool (*attempt)(struct error *error))
{
    check.granted = attempt(&check.fault);
    ARRAY_PUSH(checkup->checks, check);
    return check.granted;
}

static void spans_check(struct checkup *checkup)
{
    struct check receiving = {
        .group = "spans",
        .key = "receiving",
        .title = "Receiving OTLP",
        .loss = "--otlp doesn't work, so a forecast has latencies only with a file of --spans.",
    };
    struct check forwarding = {
        .group = "spans",
        .key = "forwarding",
        .title = "Forwarding OTLP",
        .loss = "--otlp-forward doesn't work. The forecast loses nothing.",
    };
    check_add(checkup, receiving, server_try);
    check_add(checkup, forwarding, client_try);
}

static void verifying_check(struct checkup *checkup)
{
    struct check quota = {
        .group = "verify",
        .key = "quota",
        .title = "A CPU quota",
        .loss = "verify can't run a service itself. It can still compare a forecast with a "
                "recording made after a rollout.",
    };
    struct check cpuset = {
        .group = "verify",
        .key = "cpuset",
        .title = "A cpuset",
        .loss = "verify can't run a service for a forecast made with --limit-kind cpuset.",
    };
    checkup->can_verify = check_add(checkup, quota, quota_try) && checkup->can_record_cgroups;
    check_add(checkup, cpuset, cpuset_try);
}

static void machine_describe(struct checkup *checkup)
{
    struct utsname names = {0};
    uname(&names);
    snprintf(checkup->kernel, sizeof checkup->kernel, "%s", names.release);
    checkup->user = geteuid();
    struct cgroup cgroup = {0};
    struct error ignored;
    if (cgroup_find_by_process(HOST_ROOT, getpid(), &cgroup, &ignored)) {
        checkup->cgroup_version = cgroup.places[CGROUP_QUOTA].version;
    }
    cgroup_free(&cgroup);
    mount_list mounts = {0};
    if (checkup->cgroup_version == 1 && mounts_read(HOST_ROOT, &mounts, &ignored)) {
        ARRAY_EACH (mount, mounts) {
            checkup->cgroup_hybrid |= mount->version == 2;
        }
        mounts_free(&mounts);
    }
}

struct checkup checkup_run(void)
{
    struct checkup checkup = {0};
    machine_describe(&checkup);
    recording_check(&checkup);
    spans_check(&checkup);
    verifying_check(&checkup);
    return checkup;
}
