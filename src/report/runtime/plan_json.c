#include <inttypes.h>

#include "report/runtime/json.h"
#include "report/runtime/plan.h"

static json_t *outcome_json(const struct plan *plan, const struct runtime_outcome *outcome)
{
    bool has_heaps = plan->request->kind == RUNTIME_DOTNET;
    json_t *object = json_object();
    document_set(object, "heap_count", has_heaps ? json_integer(outcome->heaps) : json_null());
    document_set(object, "collector", json_text(collector_name(outcome->collector)));
    document_set(object, "affinitized", json_boolean(outcome->pinned));
    document_set(object, "gc_threads", json_integer(outcome->gc_threads));
    document_set(object, "background_gc_threads", json_integer(outcome->background_threads));
    document_set(object, "worker_threads", json_integer(outcome->worker_threads));
    return object;
}

static json_t *process_json(const struct plan *plan, const struct planned *planned)
{
    json_t *files = json_object();
    ARRAY_EACH (file, planned->files) {
        document_set(files, file->name, json_text(file->text));
    }
    json_t *object = json_object();
    document_set(object, "cpus", cpus_json(&planned->share.cpus));
    document_set(object, "cpu_count", json_integer(cpus_count(&planned->share.cpus)));
    document_set(object, "numa_nodes", cpus_json(&planned->share.nodes));
    document_set(object, "shares_core", json_boolean(planned->share.shares_core));
    document_set(object, "mask",
                 planned->mask != 0 ? json_sprintf("%" PRIu64, planned->mask) : json_null());
    json_object_update_new(object, outcome_json(plan, &planned->outcome));
    document_set(object, "environment", settings_json(&planned->variables));
    document_set(object, "files", files);
    return object;
}

void report_plan_json(FILE *out, const struct plan *plan)
{
    const struct plan_request *request = plan->request;
    json_t *machine = json_object();
    document_set(machine, "cpus", cpus_json(&plan->floor->cpus));
    document_set(machine, "cores", json_integer((json_int_t)plan->floor->cores.count));
    document_set(machine, "numa_nodes", cpus_json(&plan->floor->nodes));
    json_t *processes = json_array();
    ARRAY_EACH (planned, plan->processes) {
        json_array_append_new(processes, process_json(plan, planned));
    }
    json_t *document = document_new(&plan->warnings);
    document_set(document, "runtime", json_text(runtime_name(request->kind)));
    document_set(document, "os", os_json(request->os));
    document_set(
        document, "mode",
        json_text(request->kind == RUNTIME_DOTNET ? plan_mode_names[request->mode] : NULL));
    document_set(document, "machine", machine);
    document_set(document, "unplanned", outcome_json(plan, &plan->unplanned));
    document_set(document, "processes", processes);
    document_set(document, "spare_cpus", cpus_json(&plan->spare));
    document_set(document, "notes", document_notes(&plan->notes));
    document_write(out, document);
}
