#include "runtime/plan/plan.h"

#include "runtime/plan/remarks.h"

const char *const plan_mode_names[PLAN_MODE_COUNT] = {"pinned", "unpinned", "fewer"};

static bool request_check(const struct plan *plan, struct error *error)
{
    const struct plan_request *request = plan->request;
    int available = cpus_count(&plan->floor->cpus);
    int wanted = 0;
    ARRAY_EACH (size, request->sizes) {
        wanted += *size;
    }
    if (wanted > available) {
        return error_set(error, "Make the sizes smaller, or plan for a larger machine.",
                         "--sizes add up to %d CPUs, and the machine has %d", wanted, available);
    }
    if (request->processes > available) {
        return error_set(error,
                         "Each needs a CPU of its own: run fewer, or plan for a larger machine.",
                         "--processes %d is more processes than CPUs: the machine has %d",
                         request->processes, available);
    }
    bool is_framework = request->kind == RUNTIME_DOTNET && request->version.major == 4;
    if (is_framework && request->mode == PLAN_PINNED && !runtime_fit_has_mask(&plan->process)) {
        return error_set(error, "Give --mode fewer, which needs no mask.",
                         "the .NET Framework pins by GCHeapAffinitizeMask, which can't reach past "
                         "64 CPUs");
    }
    return true;
}

static bool process_add(struct plan *plan, const struct share *share, struct error *error)
{
    const struct plan_request *request = plan->request;
    int size = cpus_count(&share->cpus);
    if (request->heaps > size) {
        return error_set(error, "Give fewer heaps, or larger shares.",
                         "--heaps %d is more than the CPUs of process %zu, which has %d",
                         request->heaps, plan->processes.count + 1, size);
    }
    struct runtime_fit fit = {
        .cpus = request->mode == PLAN_PINNED ? &share->cpus : NULL,
        .adaptive = request->adaptive,
    };
    if (request->mode != PLAN_UNPINNED) {
        fit.cores = request->heaps > 0 ? request->heaps : size;
    }
    ARRAY_PUSH(plan->processes, (struct planned){.share = *share});
    struct planned *planned = &ARRAY_LAST(plan->processes);
    static const enum setting_form forms[] = {SETTING_VARIABLE, SETTING_RUNTIMECONFIG,
                                              SETTING_APP_CONFIG};
    for (size_t index = 0; index < COUNT_OF(forms); index++) {
        setting_list other = {0};
        setting_list *settings = forms[index] == SETTING_VARIABLE ? &planned->variables : &other;
        if (runtime_fit(&plan->process, &fit, forms[index], settings)) {
            ARRAY_PUSH(planned->files, plan_file_of_settings(forms[index], settings));
        }
        settings_free(&other);
    }
    planned->form_count = planned->files.count;
    if (request->os == RUNTIME_LINUX) {
        ARRAY_PUSH(planned->files, plan_file_of_cpuset(&share->cpus));
        ARRAY_PUSH(planned->files, plan_file_of_quota(size));
    }
    if (request->kind == RUNTIME_DOTNET && fit.cpus != NULL &&
        runtime_fit_has_mask(&plan->process)) {
        planned->mask = share->cpus.words[0];
    }
    const struct plan_file *file = &planned->files.items[0];
    return settings_read(&planned->read_back, text_of(file->text), file->name, &plan->warnings,
                         error) &&
           runtime_resolve(&plan->process, &planned->read_back, &planned->outcome, error);
}

// What each process would start if it were left to itself: for .NET, with Server GC turned on.
static bool unplanned_resolve(struct plan *plan, struct error *error)
{
    setting_list settings = {0};
    settings_add(&settings, SETTING_VARIABLE, text_of("COMPlus_gcServer"), text_of("1"));
    bool good = runtime_resolve(&plan->process, &settings, &plan->unplanned, error);
    ARRAY_EACH (verdict, plan->unplanned.verdicts) {
        verdict->setting = NULL;
    }
    settings_free(&settings);
    return good;
}

bool plan_make(struct plan *plan, const struct plan_request *request, const struct floor *floor,
               struct error *error)
{
    *plan = (struct plan){
        .request = request,
        .floor = floor,
        .process = runtime_process_on(request->kind, cpus_last(&floor->cpus) + 1),
    };
    plan->process.allowed = floor->cpus;
    plan->process.version = request->version;
    plan->process.os = request->os;
    if (!request_check(plan, error) || !unplanned_resolve(plan, error)) {
        return false;
    }
    share_list shares = {0};
    if (request->sizes.count > 0) {
        split_by_sizes(floor, &request->sizes, &shares);
    } else {
        split_evenly(floor, request->processes, &shares);
    }
    bool good = true;
    plan->spare = floor->cpus;
    ARRAY_EACH (share, shares) {
        good = good && process_add(plan, share, error);
        plan->spare = cpus_without(&plan->spare, &share->cpus);
    }
    ARRAY_FREE(shares);
    if (good) {
        plan_remark(plan);
    }
    return good;
}

void plan_free(struct plan *plan)
{
    ARRAY_EACH (planned, plan->processes) {
        ARRAY_EACH (file, planned->files) {
            free(file->text);
        }
        ARRAY_FREE(planned->files);
        runtime_outcome_free(&planned->outcome);
        settings_free(&planned->variables);
        settings_free(&planned->read_back);
    }
    ARRAY_FREE(plan->processes);
    runtime_outcome_free(&plan->unplanned);
    notes_free(&plan->notes);
    notes_free(&plan->warnings);
}
