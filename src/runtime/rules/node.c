// Node's two pools, V8's and libuv's. Neither follows the CPUs unless told to.
#include "runtime/rules/ruling.h"

static void processors_count(struct ruling *ruling)
{
    int allowed = cpus_count(&ruling->process->allowed);
    double quota = ruling->process->quota;
    // libuv reads the quota from 1.49, but drops one that rounds down to 0. A bare "22" stands for
    // its latest release.
    if (ruling_before(ruling, 22, ruling->outcome->version.minor > 0 ? 12 : 0, 0) || quota < 1 ||
        quota >= allowed || ruling->process->os != RUNTIME_LINUX) {
        ruling_ignore_quota(ruling, quota < 1 ? "below one core, Node" : "this Node");
        return;
    }
    ruling->outcome->processors = (int)quota;
    notes_add(&ruling->outcome->reasons,
              "From Node 22.12, os.availableParallelism() is the quota "
              "of %g, rounded down.",
              quota);
}

static bool flags_read(struct ruling *ruling)
{
    struct runtime_outcome *outcome = ruling->outcome;
    struct verdict *size = NULL;
    bool is_single = false;
    ARRAY_EACH (verdict, outcome->verdicts) {
        const struct setting *setting = verdict->setting;
        if (verdict->ignored || setting->form != SETTING_ARGUMENT) {
            continue;
        }
        if (strstr(setting->name, "single") != NULL) {
            is_single = true;
            if (setting->holder != NULL) {
                return ruling_refuse(ruling, verdict, "Put it on the command line.",
                                     "isn't allowed in NODE_OPTIONS, so Node won't start");
            }
        } else if (size != NULL && size->setting->holder == NULL && setting->holder != NULL) {
            verdict_override(verdict, size);
        } else {
            verdict_override(size, verdict);
            size = verdict;
        }
    }
    long pool = size != NULL ? strtol(size->setting->value, NULL, 10) : NODE_POOL_THREADS;
    if (pool < 1) {
        pool = MAXIMUM(1, outcome->processors - 1);
        verdict_remark(size, "one less than the CPUs");
    }
    outcome->background_threads = is_single ? 0 : (int)MINIMUM(pool, INT16_MAX);
    notes_add(&outcome->reasons,
              is_single
                  ? "The main thread does all the collecting."
                  : "V8's pool helps the main thread collect. It has 4 threads whatever the CPUs, "
                    "unless --v8-pool-size is given.");
    return true;
}

bool node_resolve(struct ruling *ruling)
{
    struct runtime_outcome *outcome = ruling->outcome;
    outcome->collector = COLLECTOR_V8;
    processors_count(ruling);
    struct verdict *size = ruling_variable(ruling, "UV_THREADPOOL_SIZE");
    outcome->worker_threads = NODE_POOL_THREADS;
    if (size != NULL) {
        char *end;
        long asked = strtol(size->setting->value, &end, 10);
        // libuv keeps it unsigned.
        outcome->worker_threads =
            asked < 0 ? LIBUV_MOST_THREADS : (int)CLAMP(asked, 1, LIBUV_MOST_THREADS);
        if (*end != '\0' || asked != outcome->worker_threads) {
            ruling_warn(ruling, size, "means %d: it takes a decimal number from 1 to 1024",
                        outcome->worker_threads);
        }
    }
    notes_add(&outcome->reasons,
              "JavaScript runs on one thread. libuv's pool, for files, DNS and "
              "crypto, has 4 whatever the CPUs, unless UV_THREADPOOL_SIZE is set.");
    return flags_read(ruling);
}
