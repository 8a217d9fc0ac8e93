#include "report/profiles/info.h"

#include "base/units.h"
#include "report/document.h"

static json_t *seconds_json(int64_t duration)
{
    return document_number_if(duration >= 0, (double)duration / SECOND);
}

static json_t *name_json(const char *name)
{
    return json_text(name[0] != '\0' ? name : NULL);
}

static json_t *positive_json(int64_t value)
{
    return value > 0 ? json_integer(value) : json_null();
}

static void set_extent(json_t *object, struct interval extent, bool wall_clock)
{
    document_set(object, "start", wall_clock ? document_time(extent.start) : json_null());
    document_set(object, "end", wall_clock ? document_time(extent.end) : json_null());
    document_set(object, "start_ns", json_integer(extent.start));
    document_set(object, "end_ns", json_integer(extent.end));
}

static json_t *processes_json(const struct info_instance *instance)
{
    json_t *list = json_array();
    ARRAY_EACH (process, instance->processes) {
        json_t *object = json_object();
        document_set(object, "pid", positive_json(process->pid));
        document_set(object, "name", name_json(process->name));
        document_set(object, "threads", json_integer(process->threads));
        document_set(object, "samples", json_integer(process->samples));
        document_set(object, "cpu_seconds", seconds_json(process->cpu_time));
        json_array_append_new(list, object);
    }
    return list;
}

static json_t *events_json(const struct info_instance *instance)
{
    static const char *const names[INFO_EVENT_KINDS] = {
        [EVENT_SWITCH_IN] = "switch_in",
        [EVENT_BLOCK] = "block",
        [EVENT_PREEMPT] = "preempt",
        [EVENT_WAKE] = "wake",
        [EVENT_FORK] = "fork",
        [EVENT_EXIT] = "exit",
        [EVENT_INTERRUPT_WAKE] = "interrupt_wake",
    };
    json_t *object = json_object();
    document_set(object, "total", json_integer(instance->timeline->events.count));
    for (size_t kind = 0; kind < INFO_EVENT_KINDS; kind++) {
        document_set(object, names[kind], json_integer(instance->events[kind]));
    }
    return object;
}

static json_t *cgroup_json(const struct info_cgroup *cgroup)
{
    bool has_quota = cgroup->quota > 0 && cgroup->period > 0;
    json_t *object = json_object();
    document_set(
        object, "quota_cores",
        document_number_if(has_quota, (double)cgroup->quota / (double)MAXIMUM(cgroup->period, 1)));
    document_set(object, "period_ms",
                 document_number_if(has_quota, (double)cgroup->period / MILLISECOND));
    document_set(object, "cpus", positive_json(cgroup->cpus));
    document_set(object, "limit_changed", json_boolean(cgroup->limit_changed));
    document_set(object, "cpu_seconds", seconds_json(cgroup->usage));
    document_set(object, "periods", json_integer(cgroup->periods));
    document_set(object, "throttled_periods", json_integer(cgroup->throttled_periods));
    document_set(
        object, "throttled_share",
        document_number((double)cgroup->throttled_periods / (double)MAXIMUM(cgroup->periods, 1)));
    document_set(object, "throttled_seconds", seconds_json(cgroup->throttled_time));
    document_set(object, "counter_resets", json_integer(cgroup->resets));
    return object;
}

static json_t *frames_json(const struct info_instance *instance)
{
    json_t *modules = json_array();
    ARRAY_EACH (module, instance->modules) {
        json_t *row = json_object();
        document_set(row, "name", name_json(module->name));
        document_set(row, "unknown", json_integer(module->unknown_frames));
        json_array_append_new(modules, row);
    }
    json_t *object = json_object();
    document_set(object, "total", json_integer(instance->frames));
    document_set(object, "unknown", json_integer(instance->unknown_frames));
    document_set(
        object, "unknown_share",
        document_number((double)instance->unknown_frames / (double)MAXIMUM(instance->frames, 1)));
    document_set(object, "modules", modules);
    return object;
}

static json_t *instance_json(const struct info_instance *instance)
{
    const struct timeline *timeline = instance->timeline;
    json_t *object = json_object();
    document_set(object, "source", json_text(instance->source));
    document_set(object, "host", name_json(instance->host));
    set_extent(object, instance->extent, timeline->wall_clock);
    document_set(object, "seconds", seconds_json(instance->watched));
    document_set(object, "stretches", json_integer(timeline->recorded.count));
    document_set(object, "cpus", positive_json(timeline->cpus));
    document_set(object, "threads", json_integer(timeline->threads.count));
    document_set(object, "samples", json_integer(timeline->samples.count));
    document_set(object, "cpu_seconds", seconds_json(instance->cpu_time));
    document_set(object, "scheduler_events", events_json(instance));
    document_set(object, "lost_records", json_integer(instance->lost));
    document_set(object, "cgroup",
                 timeline->readings.count > 0 ? cgroup_json(&instance->cgroup) : json_null());
    document_set(object, "frames", frames_json(instance));
    document_set(object, "processes", processes_json(instance));
    return object;
}

static json_t *spans_json(const struct info *info)
{
    json_t *services = json_array();
    ARRAY_EACH (service, info->services) {
        json_t *row = json_object();
        document_set(row, "name", name_json(service->name));
        document_set(row, "spans", json_integer(service->spans));
        document_set(row, "requests", json_integer(service->requests));
        json_array_append_new(services, row);
    }
    json_t *object = json_object();
    document_set(object, "total", json_integer(info->spans));
    set_extent(object, info->span_extent, true);
    document_set(object, "services", services);
    return object;
}

static json_t *summary_json(const struct source_summary *summary,
                            const struct dictionary *dictionary)
{
    json_t *types = json_array();
    ARRAY_EACH (type, summary->types) {
        const char *name = dictionary_string(dictionary, type->name);
        json_t *row = json_object();
        document_set(row, "name", json_text(name));
        document_set(row, "unit", json_text(dictionary_string(dictionary, type->unit)));
        document_set(row, "total", json_integer(type->total));
        document_set(row, "default",
                     json_boolean(type == summary->types.items + summary->default_type));
        document_set(row, "snapshot", json_boolean(value_type_is_snapshot(name)));
        json_array_append_new(types, row);
    }
    json_t *labels = json_array();
    ARRAY_EACH (key, summary->labels) {
        json_array_append_new(labels, json_text(dictionary_string(dictionary, *key)));
    }
    json_t *object = json_object();
    document_set(object, "source", json_text(dictionary_string(dictionary, summary->name)));
    document_set(object, "format", json_text(summary->format));
    document_set(object, "start",
                 summary->wall_clock ? document_time(summary->watched.start) : json_null());
    document_set(object, "seconds", seconds_json(summary->length > 0 ? summary->length : -1));
    document_set(object, "records", json_integer(summary->rows));
    document_set(object, "timed_records", json_integer(summary->timed_rows));
    document_set(object, "can_forecast", json_boolean(summary_fault(summary) == NULL));
    document_set(object, "types", types);
    document_set(object, "labels", labels);
    return object;
}

json_t *report_info_document(const struct info *info)
{
    json_t *instances = json_array();
    ARRAY_EACH (instance, info->instances) {
        json_array_append_new(instances, instance_json(instance));
    }
    json_t *profiles = json_array();
    ARRAY_EACH (summary, info->profile->summaries) {
        json_array_append_new(profiles, summary_json(summary, &info->profile->dictionary));
    }
    json_t *document = document_new(info->warnings);
    document_set(document, "profiles", profiles);
    document_set(document, "instances", instances);
    document_set(document, "spans", info->spans > 0 ? spans_json(info) : json_null());
    return document;
}
