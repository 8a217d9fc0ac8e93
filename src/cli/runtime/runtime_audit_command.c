// corecast runtime audit: checks live processes' threads, or finds the GC's share of profiles.
#include "cli/common/console.h"
#include "cli/common/inputs.h"
#include "cli/common/spool.h"
#include "cli/runtime/runtime_command.h"
#include "forecast/gc_timing.h"
#include "probe/audit/census.h"
#include "report/runtime/audit.h"

static const char help[] =
    "Check the GC and worker threads of live processes, or find the GC's share of a profile.\n"
    "\n"
    "Usage: corecast runtime audit [PID...] [--json]\n"
    "       corecast runtime audit PROFILE... [--recorded-quota CORES] [--json]\n"
    "\n"
    "Without a PID, every process is looked at. For each of .NET, the JVM, Go, Node or OpenMP it\n"
    "gives the version, limit, threads and affinities. It reports GC threads that are pinned to\n"
    "the same CPUs, and thread counts far above the quota, each with the fix. It only reads.\n"
    "\n"
    "A profile is anything that 'top' reads. From a recording under a quota, it also gives the\n"
    "GC's share of the throttled periods. Write a file whose name is a number as ./NAME.\n"
    "\n"
    "  --recorded-quota CORES   the quota that was in force, for a profile that doesn't "
    "say\n" JSON_HELP "\n"
    "Example:\n"
    "  sudo corecast runtime audit\n";

struct audit_arguments {
    id_list pids;
    double quota;
    const struct command_line *line;
};

FLAG_VALUE(read_quota, struct audit_arguments, quota, flag_parse_cores)

static const struct flag flags[] = {
    {"recorded-quota", 0, WANTS_CORES, read_quota},
};

static bool is_live(const struct audit_arguments *arguments)
{
    return arguments->pids.count == arguments->line->operands.count;
}

static bool call_check(struct audit_arguments *arguments, struct error *error)
{
    ARRAY_EACH (operand, arguments->line->operands) {
        struct text digits = text_of(*operand);
        uint64_t pid = 0;
        if (digits.size == 0 || strspn(*operand, "0123456789") < digits.size) {
            continue;
        }
        if (!text_take_number(&digits, INT32_MAX, &pid) || pid == 0) {
            return error_set(error, "Find a process's id with ps or pgrep.",
                             "%s is not a process id", *operand);
        }
        ARRAY_PUSH(arguments->pids, (int32_t)pid);
    }
    if (is_live(arguments)) {
        return arguments->quota == 0 ||
               error_set(error, "Leave it out: a live process's quota is read from its cgroup.",
                         "--recorded-quota is for a profile");
    }
    if (arguments->pids.count > 0) {
        return error_set(error, "Audit them apart. Write a file whose name is a number as ./NAME.",
                         "both process ids and files are given");
    }
    return command_line_need_files(arguments->line, error);
}

static bool audit_live(const struct audit_arguments *arguments, struct error *error)
{
    struct audit audit = {0};
    census_take(&arguments->pids, &audit);
    audit_judge(&audit);
    if (arguments->line->json) {
        report_audit_json(stdout, &audit);
    } else {
        report_audit_terminal(stdout, &audit, &arguments->line->terminal);
    }
    bool good = console_flush(error);
    console_warnings(&audit.warnings);
    audit_free(&audit);
    return good;
}

// Samples are streamed, and the file is read again only if it has timelines to add.
static bool account_read(struct gc_account *account, double quota, note_list *warnings,
                         struct error *error)
{
    struct spool spool;
    struct profile *profile = profile_new();
    struct gc_tally *tally = gc_tally_new(&profile->dictionary);
    struct sample_sink sink = gc_tally_sink(tally);
    bool good = spool_open(&spool, account->file, error);
    spool_rewind(&spool);
    const char *path = spool.path;
    word_list paths = {&path, 1, 1};
    good = good && inputs_stream(profile, &paths, &sink, error) &&
           gc_tally_finish(tally, account, &profile->warnings, error);
    if (good && account->processes.count > 0 && (account->is_recording || quota > 0)) {
        spool_rewind(&spool);
        good = inputs_read(profile, &paths, NULL, error);
        if (good) {
            gc_timing_add(account, profile, quota, &profile->warnings);
        }
    }
    ARRAY_EACH (warning, profile->warnings) {
        notes_add(warnings, "%s", *warning);
    }
    gc_tally_free(tally);
    profile_free(profile);
    spool_close(&spool);
    return good;
}

static bool audit_profiles(const struct audit_arguments *arguments, struct error *error)
{
    size_t count = arguments->line->operands.count;
    struct gc_account *accounts = NEW(struct gc_account, count);
    note_list warnings = {0};
    bool good = true;
    for (size_t index = 0; good && index < count; index++) {
        accounts[index].file = arguments->line->operands.items[index];
        good = account_read(&accounts[index], arguments->quota, &warnings, error);
    }
    if (good && arguments->line->json) {
        report_gc_json(stdout, accounts, count, &warnings);
    } else if (good) {
        report_gc_terminal(stdout, accounts, count, &arguments->line->terminal);
    }
    good = good && console_flush(error);
    console_warnings(&warnings);
    notes_free(&warnings);
    for (size_t index = 0; index < count; index++) {
        gc_account_free(&accounts[index]);
    }
    free(accounts);
    return good;
}

static enum status audit_command_run(struct command_line *line, struct error *error)
{
    struct audit_arguments arguments = {.line = line};
    enum status status = STATUS_WRONG_CALL;
    if (command_line_parse(line, FLAG_GROUP(flags, &arguments), error) &&
        call_check(&arguments, error)) {
        status = status_of((is_live(&arguments) ? audit_live : audit_profiles)(&arguments, error));
    }
    ARRAY_FREE(arguments.pids);
    return status;
}

const struct command runtime_audit_command = {
    .name = "runtime audit",
    .help = help,
    .takes = TAKES_JSON,
    .run = audit_command_run,
};
