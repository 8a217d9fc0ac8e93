#include "report/forecast/changes.h"

#include <math.h>
#include <stdio.h>

#include "base/units.h"
#include "report/text/figures.h"

#define PERIOD_MICROSECONDS 100000
#define WRITE(field, ...) snprintf(field, sizeof(field), __VA_ARGS__)

// Rounded up, so that no command grants less than was forecast.
static long millicores(double cores)
{
    return lround(ceil(cores * 1000 - 1e-6));
}

// The first `count` CPUs: "0", or "0-3".
static struct short_text cpu_list(double count)
{
    return count > 1 ? figure_format("0-%ld", lround(count) - 1) : figure_format("0");
}

static struct change kubernetes_change(const struct candidate *size)
{
    bool cpuset = size->limit_kind == LIMIT_CPUSET;
    struct change change = {.key = "kubernetes", .platform = "Kubernetes"};
    // The kubelet pins a container only when its request equals its limit.
    double request = cpuset ? size->cores : size->request_cores;
    WRITE(change.apply, "kubectl set resources deploy/NAME --requests=cpu=%ldm --limits=cpu=%ldm",
          millicores(request), millicores(size->cores));
    // This brings back today's request too, and takes the limit away if there was none.
    WRITE(change.rollback, "kubectl rollout undo deploy/NAME");
    change.note = cpuset
                      ? "The kubelet must run the static CPU manager, and the pod must be "
                        "Guaranteed: memory requests equal to limits too. This replaces the "
                        "pods. If they have sidecars, name the container with -c."
                      : "This replaces the pods, so a runtime that sizes its threads from the "
                        "limit does so anew: --restart forecasts that. If they have sidecars, name "
                        "the container with -c.";
    return change;
}

static struct change systemd_change(const struct forecast *forecast, const struct candidate *size)
{
    struct change change = {.key = "systemd", .platform = "systemd"};
    const char *command = "systemctl set-property UNIT";
    double limit = size->cores;
    if (size->limit_kind == LIMIT_CPUSET) {
        WRITE(change.apply, "%s AllowedCPUs=%s", command, cpu_list(limit).text);
        WRITE(change.rollback, "%s AllowedCPUs=", command);
        change.note = "Needs cgroup v2. Any CPUs will do, if other work leaves them free.";
        return change;
    }
    WRITE(change.apply, "%s CPUQuota=%g%%", command, millicores(limit) / 10.0);
    if (forecast->recorded.limited) {
        WRITE(change.rollback, "%s CPUQuota=%g%%", command,
              millicores(forecast->recorded.cores) / 10.0);
    } else {
        WRITE(change.rollback, "%s CPUQuota=", command);
    }
    change.note = "Takes effect at once, and lasts. Add --runtime to try it until the next boot.";
    return change;
}

static struct change docker_change(const struct forecast *forecast, const struct candidate *size)
{
    struct change change = {.key = "docker", .platform = "Docker"};
    const struct recorded *recorded = &forecast->recorded;
    double limit = size->cores;
    if (size->limit_kind == LIMIT_CPUSET) {
        WRITE(change.apply, "docker update --cpuset-cpus=%s CONTAINER", cpu_list(limit).text);
        WRITE(change.rollback, "docker update --cpuset-cpus=%s CONTAINER",
              cpu_list(recorded->cpus).text);
        change.note = "Docker can't unset a cpuset, so the rollback names all recorded CPUs.";
    } else if (recorded->limited) {
        WRITE(change.apply, "docker update --cpus=%s CONTAINER",
              figure_size(millicores(limit) / 1000.0).text);
        WRITE(change.rollback, "docker update --cpus=%s CONTAINER",
              figure_size(recorded->cores).text);
        change.note = "If today's limit was set with --cpu-quota, Docker wants that flag again.";
    } else {
        WRITE(change.apply, "docker update --cpu-quota=%ld CONTAINER",
              millicores(limit) * (PERIOD_MICROSECONDS / 1000));
        WRITE(change.rollback, "docker update --cpu-quota=-1 CONTAINER");
        change.note = "Microseconds per 100 ms. A limit set with --cpus could not be taken away "
                      "again.";
    }
    return change;
}

// It may already load an agent, such as the one that exports the spans.
static bool holds_flags(const struct setting *setting)
{
    return setting->value[0] == '-';
}

char *changes_variables(const struct candidate *size, const char *before)
{
    struct memory_stream stream;
    FILE *out = memory_stream_open(&stream);
    ARRAY_EACH (setting, size->runtime.settings) {
        fprintf(out, holds_flags(setting) ? "%s%s\"%s=OLD_FLAGS %s\"" : "%s%s%s=%s",
                setting == size->runtime.settings.items ? "" : " ", before, setting->name,
                setting->value);
    }
    return memory_stream_close(&stream);
}

static char *variables_unset(const struct candidate *size)
{
    struct memory_stream stream;
    FILE *out = memory_stream_open(&stream);
    ARRAY_EACH (setting, size->runtime.settings) {
        fprintf(out, holds_flags(setting) ? " \"%s=OLD_FLAGS\"" : " %s-", setting->name);
    }
    return memory_stream_close(&stream);
}

static void add_settings(struct change changes[CHANGE_COUNT], const struct candidate *size)
{
    const char *drop_in = "/etc/systemd/system/UNIT.d/cores.conf";
    const char *reload = "systemctl daemon-reload && systemctl restart UNIT";
    char *variables = changes_variables(size, "");
    char *flags = changes_variables(size, "-e ");
    char *unset = variables_unset(size);
    WRITE(changes[0].configure, "kubectl set env deploy/NAME %s", variables);
    WRITE(changes[0].unconfigure, "kubectl set env deploy/NAME%s", unset);
    WRITE(changes[1].configure,
          "printf '[Service]\\nEnvironment=%s\\n' | install -Dm644 /dev/stdin %s && %s", variables,
          drop_in, reload);
    WRITE(changes[1].unconfigure, "rm %s && %s", drop_in, reload);
    // Docker can't change a container's variables.
    WRITE(changes[2].configure, "docker run OPTIONS %s IMAGE", flags);
    WRITE(changes[2].unconfigure, "docker run OPTIONS IMAGE");
    free(variables);
    free(flags);
    free(unset);
}

void changes_make(struct change changes[CHANGE_COUNT], const struct forecast *forecast,
                  const struct candidate *size)
{
    changes[0] = kubernetes_change(size);
    changes[1] = systemd_change(forecast, size);
    changes[2] = docker_change(forecast, size);
    if (size->runtime.settings.count > 0) {
        add_settings(changes, size);
    }
}
