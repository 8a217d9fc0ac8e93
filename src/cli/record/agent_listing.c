#include "cli/record/agent_listing.h"

#include <unistd.h>

#include "cli/common/console.h"
#include "report/document.h"
#include "report/text/escape.h"
#include "report/text/figures.h"

// 0 for no quota.
static double quota_cores(const struct description *description)
{
    struct cgroup_reading reading;
    bool has_quota = cgroup_read(&description->cgroup, &reading) && reading.quota > 0;
    return has_quota ? (double)reading.quota / (double)reading.period : 0;
}

static json_t *service_json(const struct found_service *found)
{
    json_t *labels = json_object();
    ARRAY_EACH (label, found->description.labels) {
        document_set(labels, label->name, json_text(label->value));
    }
    double limit = quota_cores(&found->description);
    json_t *service = json_object();
    document_set(service, "labels", labels);
    document_set(service, "kind", json_text(service_kind_name(found->placement.kind)));
    document_set(service, "cgroup", json_text(found->placement.cgroup));
    document_set(service, "pid", json_integer(found->description.leader));
    document_set(service, "processes", json_integer((json_int_t)found->description.processes));
    document_set(service, "quota_cores", document_number_if(limit > 0, limit));
    return service;
}

static void listing_write_json(const found_list *list, const note_list *warnings)
{
    json_t *services = json_array();
    ARRAY_EACH (found, *list) {
        json_array_append_new(services, service_json(found));
    }
    json_t *document = document_new(warnings);
    document_set(document, "services", services);
    document_write(stdout, document);
}

static void service_write_text(const struct found_service *found)
{
    const struct description *description = &found->description;
    double limit = quota_cores(description);
    char *name = escape_controls(labels_get(&description->labels, LABEL_SERVICE));
    char *labels = labels_format(&description->labels);
    char *visible = escape_controls(labels);
    printf("%s: %s, %zu process%s, %s%s\n  %s\n", name, service_kind_name(found->placement.kind),
           description->processes, description->processes == 1 ? "" : "es",
           limit > 0 ? "limited to " : "no quota", limit > 0 ? figure_cores(limit).text : "",
           visible);
    free(visible);
    free(labels);
    free(name);
}

void agent_listing_show(const struct discovery *discovery, bool as_json)
{
    found_list list = discovery_list(discovery);
    note_list warnings = {0};
    if (list.count == 0) {
        notes_add(&warnings, "No service was found. Each needs a cgroup of its own, such as a "
                             "systemd unit or a container has, that the flags don't leave out.");
    } else if (geteuid() != 0) {
        notes_add(&warnings, "Only root can read every environment and container's files, so an "
                             "agent that runs as root may find other labels.");
    }
    console_warnings(&warnings);
    if (as_json) {
        listing_write_json(&list, &warnings);
    }
    for (size_t index = 0; !as_json && index < list.count; index++) {
        service_write_text(&list.items[index]);
    }
    notes_free(&warnings);
    found_list_free(&list);
}
