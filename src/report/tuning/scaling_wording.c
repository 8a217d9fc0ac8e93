// What is behind each loss, in sentences.
#include "report/text/figures.h"
#include "report/tuning/scaling.h"

#define NOTABLE_SHARE 0.1 // of a loss
#define UNEVEN_RATIO 1.2
#define MANY_BLOCKS_A_SECOND 100

static bool account_is_notable(const struct scaling_run *run, enum account account)
{
    double total = 0;
    for (enum account other = 0; other < ACCOUNT_COUNT; other++) {
        total += cause_of(other) == cause_of(account) ? MAXIMUM(run->growth[other], 0) : 0;
    }
    return run->growth[account] > NOTABLE_SHARE * total;
}

static void culprits_write(FILE *out, const char *lead, const portion_list *culprits)
{
    ARRAY_EACH (culprit, *culprits) {
        fprintf(out, "%s%s (%s)", culprit == culprits->items ? lead : ", ", culprit->name,
                figure_seconds(culprit->seconds).text);
    }
}

static void threads_write(FILE *out, const struct ledger *ledger)
{
    fprintf(out, " One thread worked alone for %s of the run.",
            figure_share(ledger->alone_seconds / ledger->seconds).text);
    if (ledger->workers < (size_t)ledger->cores) {
        fprintf(out, " Only %zu thread%s did real work: does the command take {cores}?",
                ledger->workers, figure_plural(ledger->workers));
    } else if (ledger->busiest_seconds > UNEVEN_RATIO * ledger->lightest_seconds) {
        fprintf(out, " Of %zu working threads, the busiest did %s and the lightest %s.",
                ledger->workers, figure_seconds(ledger->busiest_seconds).text,
                figure_seconds(ledger->lightest_seconds).text);
    }
    if ((double)ledger->blocks > MANY_BLOCKS_A_SECOND * MAXIMUM(ledger_quiet_seconds(ledger), 1)) {
        fprintf(out, " Threads blocked %s times, as on locks, barriers or pipes.",
                figure_count((double)ledger->blocks).text);
    }
}

char *scaling_loss_describe(const struct scaling_run *run, const struct scaling_loss *loss)
{
    // What comes before an account's growth, and after it.
    static const char *const sentences[ACCOUNT_COUNT][2] = {
        [ACCOUNT_WORK] = {"Its own code took", " longer"},
        [ACCOUNT_KERNEL] = {"The kernel took", " longer"},
        [ACCOUNT_SPIN] = {"Threads spun for", ", waiting for others"},
        [ACCOUNT_IDLE] = {"Cores had nothing to run for", ""},
        [ACCOUNT_TAKEN] = {"Other processes kept its threads waiting for", ""},
        [ACCOUNT_STOLEN] = {"The hypervisor took", ""},
        [ACCOUNT_KNOCK_ON] = {"Cores waited an estimated", " for the threads so delayed"},
        [ACCOUNT_ASLEEP] = {"Cores stood for", " with every thread asleep, as on I/O or a timer"},
        [ACCOUNT_QUEUED] = {"Threads were ready for", " beside an idle core"},
        [ACCOUNT_UNSEEN] = {"Lost records hide", ""},
    };
    struct memory_stream stream;
    FILE *out = memory_stream_open(&stream);
    const char *space = "";
    for (enum account account = 0; loss->share > 0 && account < ACCOUNT_COUNT; account++) {
        bool is_unsteady = account == ACCOUNT_WORK && run->work_is_unsteady;
        enum cause cause = is_unsteady ? CAUSE_UNEXPLAINED : cause_of(account);
        if (cause != loss->cause || !account_is_notable(run, account)) {
            continue;
        }
        fprintf(out, "%s%s %s%s", space, sentences[account][0],
                figure_seconds(run->growth[account]).text, sentences[account][1]);
        if (run->ledger->portions[account].count > 0) {
            culprits_write(out, cause == CAUSE_KERNEL ? ", entered from " : ": ", &loss->culprits);
        } else if (account == ACCOUNT_TAKEN) {
            fputs(", unseen by this user or from this container", out);
        }
        fputs(is_unsteady ? ", but varies as much between runs." : ".", out);
        space = " ";
    }
    if (loss->share > 0 && loss->cause == CAUSE_IMBALANCE) {
        threads_write(out, run->ledger);
    }
    return memory_stream_close(&stream);
}
