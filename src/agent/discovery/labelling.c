#include "agent/discovery/labelling.h"

#include "agent/discovery/container.h"
#include "agent/discovery/environment.h"
#include "agent/discovery/names.h"
#include "base/unicode.h"

#define LONGEST_VALUE 256
#define SHORT_ID 12

// A value that a process chose must not get its whole piece refused.
static void label_put(label_set *labels, const char *name, struct text value)
{
    char *valid = unicode_repair(value);
    struct text kept = {valid, strnlen(valid, LONGEST_VALUE)};
    while (!unicode_is_valid(kept)) { // the cut fell inside a character
        kept.size--;
    }
    struct error unused;
    if (kept.size > 0) {
        labels_put(labels, text_of(name), kept, &unused);
    }
    free(valid);
}

static void label_put_known(label_set *labels, const char *name, const char *value)
{
    if (value != NULL) {
        label_put(labels, name, text_of(value));
    }
}

static void label_put_joined(label_set *labels, const char *name, struct text whole,
                             const char *part)
{
    char *value = memory_format("%.*s/%s", (int)whole.size, whole.start, part);
    label_put_known(labels, name, value);
    free(value);
}

static void cgroup_label(const char *host, const struct placement *placement, label_set *labels)
{
    const char *slash = strrchr(placement->cgroup, '/');
    const char *leaf = slash != NULL ? slash + 1 : placement->cgroup;
    if (placement->kind == SERVICE_UNIT) {
        label_put(labels, LABEL_SERVICE, name_of_unit(text_of(leaf)));
        label_put_known(labels, "unit", leaf);
    } else {
        label_put_known(labels, LABEL_SERVICE, leaf);
        label_put_known(labels, "cgroup", placement->cgroup);
    }
    // Outside system.slice, two units may share a name, as those of two users do.
    bool is_unique =
        placement->kind == SERVICE_UNIT && !text_contains(text_of(placement->cgroup), "/user@");
    label_put_joined(labels, LABEL_INSTANCE, text_of(host),
                     is_unique ? leaf : placement->cgroup + 1);
}

// A sidecar has a limit of its own, and must not pass for one more replica of its workload.
static void pod_label(const char *host, const struct container *container, label_set *labels)
{
    struct text workload = name_of_workload(text_of(container->pod), host);
    if (container->has_neighbours && !text_equals(workload, container->name)) {
        label_put_joined(labels, LABEL_SERVICE, workload, container->name);
    } else {
        label_put(labels, LABEL_SERVICE, workload);
    }
    label_put_known(labels, LABEL_INSTANCE, container->pod);
    label_put_known(labels, "pod", container->pod);
    label_put_known(labels, "namespace", container->namespace);
}

// Where no file names it, its program has to.
static bool container_label(const struct discovery *discovery, const struct placement *placement,
                            int32_t leader, const char *host_name, label_set *labels)
{
    struct task_status status = {0};
    process_read_status(discovery->root, leader, &status);
    struct container container;
    container_read(discovery->files_root, placement, &container);
    bool is_named = container.name != NULL;
    const char *program = status.name[0] != '\0' ? status.name : "container";
    if (placement->kind == SERVICE_POD) {
        field_offer(&container.name, program, strlen(program));
        field_offer(&container.pod, host_name, host_name != NULL ? strlen(host_name) : 0);
        container.is_sandbox |= strcmp(program, "pause") == 0;
    }
    field_offer(&container.name, placement->container, SHORT_ID);
    if (placement->kind == SERVICE_POD && container.pod != NULL) {
        pod_label(discovery->host, &container, labels);
    } else {
        label_put_known(labels, LABEL_SERVICE, is_named ? container.name : program);
        label_put_known(labels, LABEL_SERVICE, container.service);
        label_put_joined(labels, LABEL_INSTANCE, text_of(discovery->host),
                         placement->kind == SERVICE_POD ? placement->pod : container.name);
    }
    label_put_known(labels, "container", container.name);
    if (container.image != NULL) {
        label_put(labels, LABEL_VERSION, name_of_image_version(text_of(container.image)));
    }
    bool is_service = !container.is_sandbox;
    container_free(&container);
    return is_service;
}

bool labelling_apply(const struct discovery *discovery, const struct placement *placement,
                     const id_list *pids, label_set *labels)
{
    // The oldest is often only a shell or an init, which starts the service with its settings.
    struct environment environment = {0};
    ARRAY_EACH (pid, *pids) {
        environment_read(discovery->root, *pid, &environment);
    }
    bool is_service = true;
    if (placement->kind >= SERVICE_CONTAINER) {
        is_service =
            container_label(discovery, placement, pids->items[0], environment.host_name, labels);
    } else {
        cgroup_label(discovery->host, placement, labels);
    }
    label_put_known(labels, "host", discovery->host);
    label_put_known(labels, LABEL_SERVICE, environment.service);
    label_put_known(labels, LABEL_INSTANCE, environment.instance);
    label_put_known(labels, LABEL_VERSION, environment.version);
    label_put_known(labels, LABEL_ZONE, environment.zone);
    environment_free(&environment);
    struct error unused;
    ARRAY_EACH (label, discovery->labels) {
        labels_put(labels, text_of(label->name), text_of(label->value), &unused);
    }
    return is_service;
}
