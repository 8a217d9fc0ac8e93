#include "agent/discovery/container.h"

#include <glob.h>
#include <jansson.h>

#include "agent/discovery/environment.h"
#include "host/file.h"
#include "host/pseudo_file.h"

#define DOCUMENT_LIMIT ((size_t)4 << 20)

// Each is followed by a container's id, and then by the rest.
static const struct {
    const char *before;
    const char *after;
} bundles[] = {
    {"/run/containerd/io.containerd.runtime.v2.task/*/", "/config.json"},
    {"/run/k3s/containerd/io.containerd.runtime.v2.task/*/", "/config.json"},
    {"/run/containers/storage/*-containers/", "/userdata/config.json"},
};

static glob_t paths_find(const char *root, const char *before, const char *id, const char *after)
{
    glob_t found = {0};
    char *pattern = memory_format("%s%s%s%s", root, before, id, after);
    glob(pattern, 0, NULL, &found);
    free(pattern);
    return found;
}

static json_t *document_read(const char *path)
{
    struct text content = file_read_regular(path, DOCUMENT_LIMIT);
    json_t *document = content.start == NULL
                           ? NULL
                           : json_loadb(content.start, content.size, JSON_DECODE_INT_AS_REAL, NULL);
    file_content_free(content);
    return document;
}

// The first that matches, or NULL.
static json_t *document_find(const char *root, const char *before, const char *id,
                             const char *after)
{
    glob_t found = paths_find(root, before, id, after);
    json_t *document = found.gl_pathc > 0 ? document_read(found.gl_pathv[0]) : NULL;
    globfree(&found);
    return document;
}

static const char *member_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text != NULL ? text : "";
}

static void text_offer(char **field, const char *text)
{
    field_offer(field, text, strlen(text));
}

// Docker's labels and an OCI bundle's annotations.
static void annotations_take(const json_t *notes, struct container *container)
{
    text_offer(&container->name, member_text(notes, "io.kubernetes.container.name"));
    text_offer(&container->name, member_text(notes, "io.kubernetes.cri.container-name"));
    text_offer(&container->name, member_text(notes, "nerdctl/name"));
    text_offer(&container->pod, member_text(notes, "io.kubernetes.pod.name"));
    text_offer(&container->pod, member_text(notes, "io.kubernetes.cri.sandbox-name"));
    text_offer(&container->namespace, member_text(notes, "io.kubernetes.pod.namespace"));
    text_offer(&container->namespace, member_text(notes, "io.kubernetes.cri.sandbox-namespace"));
    text_offer(&container->image, member_text(notes, "io.kubernetes.cri.image-name"));
    text_offer(&container->image, member_text(notes, "io.kubernetes.cri-o.ImageName"));
    text_offer(&container->service, member_text(notes, "com.docker.swarm.service.name"));
    text_offer(&container->service, member_text(notes, "com.docker.compose.service"));
    container->is_sandbox |=
        strcmp(member_text(notes, "io.kubernetes.cri.container-type"), "sandbox") == 0 ||
        strcmp(member_text(notes, "io.kubernetes.container.name"), "POD") == 0;
}

static void docker_read(const char *root, const char *id, struct container *container)
{
    json_t *document = document_find(root, "/var/lib/docker/containers/", id, "/config.v2.json");
    const json_t *config = json_object_get(document, "Config");
    annotations_take(json_object_get(config, "Labels"), container);
    const char *name = member_text(document, "Name");
    text_offer(&container->name, name + (name[0] == '/'));
    text_offer(&container->image, member_text(config, "Image"));
    json_decref(document);
}

// An entry's metadata is JSON within a string.
static void podman_take(const json_t *list, const char *id, struct container *container)
{
    for (size_t index = 0; index < json_array_size(list); index++) {
        const json_t *entry = json_array_get(list, index);
        if (strcmp(member_text(entry, "id"), id) != 0) {
            continue;
        }
        const char *name = json_string_value(json_array_get(json_object_get(entry, "names"), 0));
        json_t *metadata = json_loads(member_text(entry, "metadata"), 0, NULL);
        text_offer(&container->name, name != NULL ? name : "");
        text_offer(&container->image, member_text(metadata, "image-name"));
        json_decref(metadata);
    }
}

// Containers that are removed when they end have a list of their own.
static void podman_read(const char *root, const char *id, struct container *container)
{
    glob_t lists =
        paths_find(root, "/var/lib/containers/storage/*-containers/*containers.json", "", "");
    for (size_t index = 0; index < lists.gl_pathc; index++) {
        json_t *list = document_read(lists.gl_pathv[index]);
        podman_take(list, id, container);
        json_decref(list);
    }
    globfree(&lists);
}

static struct text path_last(const char *path)
{
    return text_of(strrchr(path, '/') + 1);
}

static void part_offer(char **field, struct text *name)
{
    struct text part = pseudo_file_take(name, "_");
    field_offer(field, part.start, part.size);
}

// The kubelet makes POD_NAMESPACE_CONTAINER-ID.log in one folder, and NAMESPACE_POD_ID/CONTAINER in
// another. None of those names can hold an underscore.
static void logs_read(const char *root, const struct placement *placement,
                      struct container *container)
{
    glob_t links = paths_find(root, "/var/log/containers/*_*_*-", placement->container, ".log");
    if (links.gl_pathc > 0) {
        struct text name = path_last(links.gl_pathv[0]);
        name.size -= strlen("-") + CONTAINER_ID_SIZE + strlen(".log");
        part_offer(&container->pod, &name);
        part_offer(&container->namespace, &name);
        part_offer(&container->name, &name);
    }
    globfree(&links);

    glob_t folders = paths_find(root, "/var/log/pods/*_*_", placement->pod, "/*");
    container->has_neighbours = folders.gl_pathc > 1;
    if (folders.gl_pathc > 0) {
        char *slash = strrchr(folders.gl_pathv[0], '/');
        *slash = '\0';
        struct text name = path_last(folders.gl_pathv[0]);
        part_offer(&container->namespace, &name);
        part_offer(&container->pod, &name);
        text_offer(&container->name, container->has_neighbours ? "" : slash + 1);
    }
    globfree(&folders);
}

void container_read(const char *root, const struct placement *placement,
                    struct container *container)
{
    *container = (struct container){0};
    docker_read(root, placement->container, container);
    for (size_t index = 0; index < COUNT_OF(bundles); index++) {
        json_t *bundle =
            document_find(root, bundles[index].before, placement->container, bundles[index].after);
        annotations_take(json_object_get(bundle, "annotations"), container);
        json_decref(bundle);
    }
    if (placement->kind == SERVICE_POD) {
        logs_read(root, placement, container);
    } else if (container->name == NULL) {
        podman_read(root, placement->container, container);
    }
}

void container_free(struct container *container)
{
    free(container->name);
    free(container->service);
    free(container->image);
    free(container->pod);
    free(container->namespace);
    *container = (struct container){0};
}
