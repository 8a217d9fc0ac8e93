#include "report/document.h"
#include "report/tuning/scaling.h"

static json_t *loss_json(const struct scaling_run *run, const struct scaling_loss *loss)
{
    json_t *culprits = json_array();
    ARRAY_EACH (culprit, loss->culprits) {
        json_array_append_new(culprits,
                              json_pack("{soso}", "name", json_text(culprit->name), "core_seconds",
                                        document_number(culprit->seconds)));
    }
    json_t *object = json_object();
    document_set(object, "cause", json_text(cause_key(loss->cause)));
    document_set(object, "share", document_number(loss->share));
    document_set(object, "detail", document_take_text(scaling_loss_describe(run, loss)));
    document_set(object, loss->cause == CAUSE_NOISE ? "processes" : "functions", culprits);
    return object;
}

static json_t *run_json(const struct scaling_run *run)
{
    static const char *const keys[ACCOUNT_COUNT] = {
        [ACCOUNT_WORK] = "work",         [ACCOUNT_KERNEL] = "kernel", [ACCOUNT_SPIN] = "spin",
        [ACCOUNT_IDLE] = "idle",         [ACCOUNT_TAKEN] = "taken",   [ACCOUNT_STOLEN] = "stolen",
        [ACCOUNT_KNOCK_ON] = "knock_on", [ACCOUNT_ASLEEP] = "asleep", [ACCOUNT_QUEUED] = "queued",
        [ACCOUNT_UNSEEN] = "unseen",
    };
    json_t *accounts = json_object();
    for (enum account account = 0; account < ACCOUNT_COUNT; account++) {
        document_set(accounts, keys[account], document_number(run->ledger->accounts[account]));
    }
    json_t *losses = json_array();
    for (size_t index = 0; index < CAUSE_COUNT; index++) {
        json_array_append_new(losses, loss_json(run, &run->losses[index]));
    }
    json_t *object = json_object();
    document_set(object, "cores", json_integer(run->ledger->cores));
    document_set(object, "seconds", document_number(run->ledger->seconds));
    document_set(object, "fastest_seconds", document_number(run->fastest_seconds));
    document_set(object, "slowest_seconds", document_number(run->slowest_seconds));
    document_set(object, "speedup", document_number(run->speedup));
    document_set(object, "expected_speedup", document_number(run->expected_speedup));
    document_set(object, "quiet_speedup", document_number(run->quiet_speedup));
    document_set(object, "platform", document_number(run->platform));
    document_set(object, "shortfall", document_number(run->shortfall));
    document_set(object, "gain", document_number(run->gain));
    document_set(object, "losses", losses);
    document_set(object, "core_seconds", accounts);
    return object;
}

void report_scaling_json(FILE *out, const struct scaling *scaling)
{
    json_t *runs = json_array();
    ARRAY_EACH (run, scaling->runs) {
        json_array_append_new(runs, run_json(run));
    }
    json_t *estimates = json_array();
    ARRAY_EACH (estimate, scaling->estimates) {
        json_t *object = json_object();
        document_set(object, "cores", json_integer(estimate->cores));
        document_set(object, "speedup", document_number(estimate->speedup));
        document_set(object, "speedup_low", document_number(estimate->low));
        document_set(object, "speedup_high", document_number(estimate->high));
        json_array_append_new(estimates, object);
    }
    json_t *document = document_new(&scaling->warnings);
    document_set(document, "rounds", json_integer((json_int_t)scaling->repeats));
    document_set(document, "reference_seconds", document_number(scaling->reference_seconds));
    document_set(document, "runs", runs);
    document_set(document, "estimates", estimates);
    document_write(out, document);
}
