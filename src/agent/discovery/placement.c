#include "agent/discovery/placement.h"

#include "host/mounts.h"
#include "host/pseudo_file.h"

#define STATIC_POD_ID_SIZE 32

const char *service_kind_name(enum service_kind kind)
{
    static const char *const names[] = {
        [SERVICE_CGROUP] = "cgroup",
        [SERVICE_UNIT] = "unit",
        [SERVICE_CONTAINER] = "container",
        [SERVICE_POD] = "pod",
    };
    return names[kind];
}

static size_t count_hex(struct text text, const char *also)
{
    size_t count = 0;
    while (count < text.size && (character_hex_value(text.start[count]) >= 0 ||
                                 strchr(also, text.start[count]) != NULL)) {
        count++;
    }
    return count;
}

// "ID" with the cgroupfs driver, "docker-ID.scope" with systemd's, and "SLICE:cri-containerd:ID"
// where a kubelet and its runtime disagree about the driver.
static bool container_find(struct text part, char *id)
{
    part.size -= text_ends_with(part, ".scope") ? strlen(".scope") : 0;
    if (part.size < CONTAINER_ID_SIZE) {
        return false;
    }
    struct text prefix = text_first(part, part.size - CONTAINER_ID_SIZE);
    struct text digits = text_after(part, prefix.size);
    bool is_apart = prefix.size == 0 || text_ends_with(prefix, "-") || text_ends_with(prefix, ":");
    if (!is_apart || count_hex(digits, "") != CONTAINER_ID_SIZE) {
        return false;
    }
    *(char *)mempcpy(id, digits.start, digits.size) = '\0';
    return true;
}

// "podID", or "kubepods-burstable-podID.slice" with underscores for the id's dashes.
static void pod_find(struct text part, char *id)
{
    while (text_take_through(&part, "pod")) {
        size_t size = count_hex(part, "-_");
        if (size != POD_ID_LIMIT && size != STATIC_POD_ID_SIZE) {
            continue;
        }
        for (size_t index = 0; index < size; index++) {
            id[index] = part.start[index] == '_' ? '-' : part.start[index];
        }
        id[size] = '\0';
    }
}

// The innermost container counts, or else the innermost unit, but only from `from` on. Returns how
// much of the name is the service's.
static size_t parts_classify(const char *name, size_t from, struct placement *placement)
{
    size_t end = strlen(name);
    for (struct text rest = text_of(name); rest.size > 0;) {
        struct text part = pseudo_file_take(&rest, "/");
        size_t part_end = (size_t)(part.start - name) + part.size;
        pod_find(part, placement->pod);
        if (part_end < from) {
            continue;
        }
        if (container_find(part, placement->container)) {
            placement->kind = placement->pod[0] != '\0' ? SERVICE_POD : SERVICE_CONTAINER;
            end = part_end;
        } else if (placement->kind <= SERVICE_UNIT &&
                   (text_ends_with(part, ".service") || text_ends_with(part, ".scope"))) {
            placement->kind = SERVICE_UNIT;
            end = part_end;
        }
    }
    return end;
}

bool placement_of_cgroup(struct text name, const char *top, struct placement *placement)
{
    *placement = (struct placement){0};
    if (name.size == 0 || text_ends_with(name, "/") || text_contains(name, "/crio-conmon-") ||
        text_contains(name, "/libpod-conmon-")) {
        return false;
    }
    char *whole = memory_format("%.*s", (int)name.size, name.start);
    if (path_below(whole, top) == NULL) {
        free(whole);
        return false;
    }
    whole[parts_classify(whole, strlen(top), placement)] = '\0';
    placement->cgroup = whole;
    return true;
}

static size_t name_depth(struct text name)
{
    size_t depth = 0;
    while (text_take_through(&name, "/")) {
        depth += name.size > 0;
    }
    return depth;
}

// On v1, systemd leaves a unit out of the cpu tree unless it has a limit or is accounted.
static struct text name_choose(const char *membership)
{
    struct text best = {"", 0};
    for (struct text rest = text_of(membership); rest.size > 0;) {
        struct text line = pseudo_file_take(&rest, "\n");
        pseudo_file_take(&line, ":");
        struct text controllers = pseudo_file_take(&line, ":");
        bool is_cpu = pseudo_file_lists(controllers, ",", "cpu");
        bool counts = is_cpu || controllers.size == 0 || text_equals(controllers, "name=systemd");
        if (counts && name_depth(line) + is_cpu > name_depth(best)) {
            best = line;
        }
    }
    return best;
}

bool placement_of_process(const char *root, int32_t pid, const char *top,
                          struct placement *placement)
{
    char *membership = pseudo_file_read("%s/proc/%d/cgroup", root, pid);
    bool placed =
        placement_of_cgroup(name_choose(membership != NULL ? membership : ""), top, placement);
    free(membership);
    return placed;
}

void placement_free(struct placement *placement)
{
    free(placement->cgroup);
    *placement = (struct placement){0};
}
