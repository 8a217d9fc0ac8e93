#include <math.h>

#include "report/runtime/audit.h"
#include "report/runtime/json.h"

static json_t *any_cpus_json(const struct cpus *cpus)
{
    return cpus_count(cpus) > 0 ? cpus_json(cpus) : json_null();
}

static json_t *groups_json(const struct live_process *process)
{
    static const char *const duties[DUTY_COUNT] = {
        [DUTY_OTHER] = "other",
        [DUTY_WORKER] = "worker",
        [DUTY_SHARED] = "runtime",
        [DUTY_GC_SERVICE] = "gc_service",
        [DUTY_BACKGROUND_GC] = "background_gc",
        [DUTY_GC] = "gc",
    };
    json_t *groups = json_array();
    ARRAY_EACH (group, process->groups) {
        json_array_append_new(groups, json_pack("{sssiso}", "duty", duties[group->duty], "count",
                                                group->count, "cpus", any_cpus_json(&group->cpus)));
    }
    return groups;
}

static json_t *predicted_json(const struct live_process *process)
{
    const struct runtime_outcome *outcome = &process->predicted;
    if (!process->is_predicted || process->sizes_itself) {
        return json_null();
    }
    return json_pack("{sisisisi}", "processors", outcome->processors, "gc_threads",
                     outcome->gc_threads, "background_gc_threads", outcome->background_threads,
                     "worker_threads", outcome->worker_threads);
}

static json_t *process_json(const struct live_process *process)
{
    json_t *settings = json_array();
    ARRAY_EACH (setting, process->settings) {
        json_array_append_new(settings, document_take_text(setting_format(setting)));
    }
    double quota = process->given.quota;
    json_t *object = json_object();
    document_set(object, "pid", json_integer(process->pid));
    document_set(object, "name", json_text(process->name));
    document_set(object, "runtime", json_text(runtime_name(process->given.kind)));
    document_set(object, "version",
                 json_text(process->version[0] == '\0' ? NULL : process->version));
    document_set(object, "collector", collector_json(process->collector));
    document_set(object, "allowed_cpus", any_cpus_json(&process->given.allowed));
    document_set(object, "quota_cores", document_number_if(quota > 0, quota));
    document_set(
        object, "throttled_share",
        document_number_if(process->periods > 0, (double)process->throttled_periods /
                                                     (double)MAXIMUM(process->periods, 1)));
    document_set(object, "threads", json_integer(live_process_count_threads(process)));
    document_set(object, "gc_threads", json_integer(process->threads[DUTY_GC]));
    document_set(object, "background_gc_threads",
                 json_integer(process->threads[DUTY_BACKGROUND_GC]));
    document_set(object, "worker_threads", json_integer(process->threads[DUTY_WORKER]));
    document_set(object, "gc_cpus", any_cpus_json(&process->gc_cpus));
    document_set(object, "pinned_cpus", any_cpus_json(&process->pinned));
    document_set(object, "affinities", groups_json(process));
    document_set(object, "predicted", predicted_json(process));
    document_set(object, "settings", settings);
    document_set(object, "notes", document_notes(&process->notes));
    return object;
}

static json_t *finding_json(const struct finding *finding)
{
    json_t *fixes = json_array();
    ARRAY_EACH (remedy, finding->remedies) {
        json_array_append_new(fixes, json_pack("{sisososo}", "pid", remedy->process->pid, "set",
                                               json_text(remedy->settings), "remove",
                                               document_notes(&remedy->removals), "caution",
                                               json_text(remedy->caution)));
    }
    return json_pack("{sssssososo}", "kind",
                     finding->kind == FINDING_SHARED_CPUS ? "shared_cpus" : "excess_threads",
                     "basis", finding->is_counted ? "measured" : "predicted", "cpus",
                     any_cpus_json(&finding->cpus), "problem", json_text(finding->problem), "fixes",
                     fixes);
}

void report_audit_json(FILE *out, const struct audit *audit)
{
    static const char *const reasons[] = {
        [SKIP_GONE] = "gone", [SKIP_UNREADABLE] = "unreadable", [SKIP_NO_RUNTIME] = "no_runtime"};
    json_t *processes = json_array();
    ARRAY_EACH (process, audit->processes) {
        json_array_append_new(processes, process_json(process));
    }
    json_t *findings = json_array();
    ARRAY_EACH (finding, audit->findings) {
        json_array_append_new(findings, finding_json(finding));
    }
    json_t *skipped = json_array();
    ARRAY_EACH (each, audit->skipped) {
        json_array_append_new(
            skipped, json_pack("{siss}", "pid", each->pid, "reason", reasons[each->reason]));
    }
    json_t *document = document_new(&audit->warnings);
    document_set(document, "examined", json_integer((json_int_t)audit->examined));
    document_set(document, "processes", processes);
    document_set(document, "findings", findings);
    document_set(document, "skipped", skipped);
    document_write(out, document);
}

static json_t *bounds_json(struct gc_split split, uint64_t samples)
{
    struct gc_bounds bounds = gc_split_bound(split, samples);
    if (isnan(bounds.low)) {
        return json_null();
    }
    return json_pack("{sososo}", "share", document_number(bounds.share), "low",
                     document_number(bounds.low), "high", document_number(bounds.high));
}

static json_t *share_json(const struct gc_process *process)
{
    static const char *const bases[] = {[GC_UNSEEN] = "unseen",
                                        [GC_OF_SAMPLES] = "estimated_from_counts",
                                        [GC_SAMPLED] = "estimated",
                                        [GC_MEASURED] = "measured"};
    json_t *object = json_object();
    document_set(object, "pid", process->pid > 0 ? json_integer(process->pid) : json_null());
    document_set(object, "runtime", json_text(runtime_name(process->sign.kind)));
    document_set(object, "collector", collector_json(process->sign.collector));
    document_set(object, "collector_is_guessed", json_boolean(process->collector_is_guessed));
    document_set(object, "samples", json_integer((json_int_t)process->samples));
    document_set(object, "cpu_seconds",
                 document_number_if(process->is_timed, process->split.total / 1e9));
    document_set(object, "basis", json_text(bases[process->basis]));
    document_set(
        object, "gc_cpu",
        process->basis == GC_UNSEEN
            ? json_null()
            : bounds_json(process->split, process->basis == GC_MEASURED ? 0 : process->samples));
    return object;
}

static json_t *throttling_json(const struct gc_throttling *throttling)
{
    json_t *object = json_object();
    document_set(object, "quota_cores", document_number(throttling->quota));
    document_set(object, "periods", json_integer(throttling->periods));
    document_set(object, "throttled_periods", json_integer(throttling->throttled));
    document_set(object, "basis", json_text(throttling->is_counted ? "measured" : "estimated"));
    document_set(object, "estimated",
                 json_pack("{sososo}", "gc_periods", bounds_json(throttling->periods_hit, 0),
                           "gc_cpu_when_throttled", bounds_json(throttling->in_throttled, 0),
                           "gc_cpu_otherwise", bounds_json(throttling->in_others, 0)));
    return object;
}

void report_gc_json(FILE *out, const struct gc_account *accounts, size_t count,
                    const note_list *warnings)
{
    json_t *profiles = json_array();
    for (const struct gc_account *account = accounts; account < accounts + count; account++) {
        json_t *processes = json_array();
        ARRAY_EACH (process, account->processes) {
            json_array_append_new(processes, share_json(process));
        }
        json_t *throttlings = json_array();
        ARRAY_EACH (throttling, account->throttlings) {
            json_array_append_new(throttlings, throttling_json(throttling));
        }
        json_array_append_new(profiles,
                              json_pack("{sososo}", "file", json_text(account->file), "processes",
                                        processes, "throttling", throttlings));
    }
    json_t *document = document_new(warnings);
    document_set(document, "profiles", profiles);
    document_write(out, document);
}
