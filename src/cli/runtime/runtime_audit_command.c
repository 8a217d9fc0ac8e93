// corecast runtime audit: checks live processes' threads, or finds the GC's share of profiles.
#include "base/units.h"
#include "cli/common/console.h"
#include "cli/common/inputs.h"
#include "cli/common/operands.h"
#include "cli/common/spool.h"
#include "cli/runtime/runtime_command.h"
#include "forecast/gc_timing.h"
#include "probe/audit/census.h"
#include "report/runtime/audit.h"

#define LEAST_QUOTA 0.01
#define MOST_QUOTA 4096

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
    "  --recorded-quota CORES   the quota that was in force, for a profile that doesn't say\n"
    "  --json                   print one JSON document instead of text\n"
    "\n"
    "Example:\n"
    "  sudo corecast runtime audit\n";

struct audit_arguments {
    word_list operands;
    id_list pids;
    double quota;
    bool json;
    bool help;
};

FLAG_SWITCH(read_json, struct audit_arguments, json)
FLAG_SWITCH(read_help, struct audit_arguments, help)

static bool read_quota(void *target, const char *value)
{
    double *quota = &((struct audit_arguments *)target)->quota;
    return units_parse_cores(value, quota) && *quota >= LEAST_QUOTA && *quota <= MOST_QUOTA;
}

static const struct flag flags[] = {
    {"recorded-quota", 0, "cores from 0.01 to 4096, such as 1.5 or 1500m", read_quota},
    {"json", 0, NULL, read_json},
    {"help", 'h', NULL, read_help},
};

static bool is_live(const struct audit_arguments *arguments)
{
    return arguments->pids.count == arguments->operands.count;
}

static bool call_check(const char *command, struct audit_arguments *arguments, struct error *error)
{
    ARRAY_EACH (operand, arguments->operands) {
        struct text digits = text_of(*operand);
        uint64_t pid = 0;
        if (digits.size == 0 || strspn(*operand, "0123456789") < digits.size) {
            continue;
        }
        if (!text_take_number(&digits, INT32_MAX, &pid) || pid == 0) {
            return error_set(error, "Find a process's id with `ps` or `pgrep`.",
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
    return operands_check(command, &arguments->operands, error);
}

static bool audit_live(const struct audit_arguments *arguments, struct error *error)
{
    struct audit audit = {0};
    census_take(&arguments->pids, &audit);
    audit_judge(&audit);
    if (arguments->json) {
        report_audit_json(stdout, &audit);
    } else {
        struct terminal terminal = {console_columns(stdout), console_has_colour(stdout)};
        report_audit_terminal(stdout, &audit, &terminal);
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
    size_t count = arguments->operands.count;
    struct gc_account *accounts = NEW(struct gc_account, count);
    note_list warnings = {0};
    bool good = true;
    for (size_t index = 0; good && index < count; index++) {
        accounts[index].file = arguments->operands.items[index];
        good = account_read(&accounts[index], arguments->quota, &warnings, error);
    }
    if (good && arguments->json) {
        report_gc_json(stdout, accounts, count, &warnings);
    } else if (good) {
        struct terminal terminal = {console_columns(stdout), console_has_colour(stdout)};
        report_gc_terminal(stdout, accounts, count, &terminal);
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

static enum status audit_command_run(int count, char **words)
{
    struct error error;
    struct audit_arguments arguments = {0};
    enum status status = STATUS_SUCCESS;
    if (!flags_parse(flags, COUNT_OF(flags), count, words, &arguments, &arguments.operands,
                     &error) ||
        (!arguments.help && !call_check(words[0], &arguments, &error))) {
        status = STATUS_WRONG_CALL;
    } else if (arguments.help) {
        fputs(help, stdout);
    } else if (!(is_live(&arguments) ? audit_live : audit_profiles)(&arguments, &error)) {
        status = STATUS_FAILED;
    }
    if (status != STATUS_SUCCESS) {
        console_error(&error);
    }
    ARRAY_FREE(arguments.operands);
    ARRAY_FREE(arguments.pids);
    return status;
}

const struct command runtime_audit_command = {
    .name = "audit",
    .summary = "Check live processes' GC and worker threads, or a profile's GC share",
    .help = help,
    .run = audit_command_run,
};
