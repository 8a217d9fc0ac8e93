// corecast scaling: runs a command on more and more cores, and explains the shortfall.
#include <unistd.h>

#include "cli/command.h"
#include "cli/common/console.h"
#include "host/pseudo_file.h"
#include "options/flags.h"
#include "probe/machine/machine.h"
#include "probe/scaling/rounds.h"
#include "report/text/figures.h"
#include "report/tuning/scaling.h"

#define DEFAULT_REPEATS 3
#define MOST_REPEATS 100
#define MOST_CORES 1024

static const char help[] =
    "Run a command on more and more cores, and say why it falls short of the expected speed-up.\n"
    "\n"
    "Usage: corecast scaling [FLAG...] -- COMMAND...\n"
    "\n"
    "The command must do the same job each time. It is held to that many CPUs, and {cores}\n"
    "in its words becomes their number. Its output goes to stderr. The shortfall is split\n"
    "into imbalance, noise from other processes, kernel time and added work.\n"
    "\n"
    "  --cores N,...            the sizes to run (default: 1, 2, 4 and so on, and all).\n"
    "                           Speed-ups are against the smallest; one alone is run with 1\n"
    "  --runs N                 runs of each size, of which the median counts (default: 3)\n"
    "  --predict N,...          larger sizes to estimate (default: 2 and 4 times the "
    "largest)\n" MACHINE_HELP "  --json                   print one JSON document instead of text\n"
    "\n"
    "Example:\n"
    "  corecast scaling --cores 1,2,4 -- xz -T{cores} -k -f data.tar\n";

struct scaling_arguments {
    struct rounds_options rounds;
    const char *saved;
    bool json;
    bool help;
};

static bool sizes_read(id_list *sizes, const char *value)
{
    struct text rest = text_of(value);
    do {
        uint64_t cores = 0;
        if (!text_take_number(&rest, MOST_CORES, &cores) || cores == 0) {
            return false;
        }
        ARRAY_PUSH(*sizes, (int32_t)cores);
    } while (text_take(&rest, ", ") || text_take(&rest, ","));
    ids_sort(sizes);
    return rest.size == 0;
}

static bool read_cores(void *target, const char *value)
{
    return sizes_read(&((struct scaling_arguments *)target)->rounds.cores, value);
}

static bool read_predict(void *target, const char *value)
{
    return sizes_read(&((struct scaling_arguments *)target)->rounds.predictions, value);
}

static bool read_runs(void *target, const char *value)
{
    struct text rest = text_of(value);
    uint64_t repeats = 0;
    bool is_number = text_take_number(&rest, MOST_REPEATS, &repeats) && rest.size == 0;
    ((struct scaling_arguments *)target)->rounds.repeats = (int)repeats;
    return is_number && repeats > 0;
}

FLAG_TEXT(read_saved, struct scaling_arguments, saved)
FLAG_SWITCH(read_json, struct scaling_arguments, json)
FLAG_SWITCH(read_help, struct scaling_arguments, help)

static const struct flag flags[] = {
    {"cores", 0, "whole numbers of cores from 1 to 1024, such as 1,2,4", read_cores},
    {"predict", 0, "whole numbers of cores from 1 to 1024, such as 16,32", read_predict},
    {"runs", 0, "a whole number from 1 to 100", read_runs},
    {"machine", 0, MACHINE_WANTS, read_saved},
    {"json", 0, NULL, read_json},
    {"help", 'h', NULL, read_help},
};

static bool sizes_settle(id_list *cores, id_list *predictions, struct error *error)
{
    int32_t self = getpid();
    int available = process_count_cpus(&(id_list){.items = &self, .count = 1});
    if (cores->count == 0) {
        for (int32_t size = 1; size < available; size *= 2) {
            ARRAY_PUSH(*cores, size);
        }
        ARRAY_PUSH(*cores, MAXIMUM(available, 1));
    } else if (cores->count == 1) {
        ARRAY_PUSH(*cores, 1);
    }
    ids_sort(cores);
    int32_t largest = ARRAY_LAST(*cores);
    if (largest > available) {
        return error_set(error, "Give --cores no more than that, and larger sizes to --predict.",
                         "can't run on %d cores: this process may use %d", largest, available);
    }
    if (largest == 1) {
        return error_set(error, "Run it where it may use two CPUs or more, as with --cores 1,2.",
                         "one core alone has nothing to be compared with");
    }
    if (predictions->count == 0) {
        ARRAY_PUSH(*predictions, 2 * largest);
        ARRAY_PUSH(*predictions, 4 * largest);
    }
    return predictions->items[0] > largest ||
           error_set(error, "Give that size to --cores instead.",
                     "--predict is for more than the %d cores that are run, not for %d", largest,
                     predictions->items[0]);
}

static bool arguments_parse(struct scaling_arguments *arguments, int count, char **words,
                            struct error *error)
{
    int own = flags_count_own(count, words);
    word_list operands = {0};
    bool parsed = flags_parse(flags, COUNT_OF(flags), own, words, arguments, &operands, error);
    bool has_command = operands.count == 0 && own + 1 < count;
    ARRAY_FREE(operands);
    if (!parsed || arguments->help) {
        return parsed;
    }
    if (!has_command) {
        return error_set(error, "Put the flags first, then -- and the command.",
                         "the command to run must come after --");
    }
    arguments->rounds.command = words + own + 1;
    return sizes_settle(&arguments->rounds.cores, &arguments->rounds.predictions, error);
}

static volatile sig_atomic_t interrupted;

static void interruption_note(int number)
{
    interrupted = number;
}

static void run_announce(int cores, int round, int repeats)
{
    char *text = memory_format("on %s, round %d of %d", figure_cores(cores).text, round, repeats);
    console_note("running:", text);
    free(text);
}

static bool roofs_load(const struct scaling_arguments *arguments, struct machine *machine,
                       note_list *warnings, struct error *error)
{
    if (!machine_load(arguments->saved, machine, warnings, error)) {
        return false;
    }
    int known = machine->steps[machine->step_count - 1].cores;
    int largest = ARRAY_LAST(arguments->rounds.cores);
    return known >= largest ||
           error_set(error, "Save the roofs again on these CPUs, or leave out --machine.",
                     "%s has roofs for %s, not for %d", arguments->saved, figure_cores(known).text,
                     largest);
}

static bool scaling_ask(const struct scaling_arguments *arguments, struct error *error)
{
    // The command is then ended with us.
    signal(SIGINT, interruption_note);
    signal(SIGTERM, interruption_note);
    signal(SIGCHLD, SIG_DFL); // were it ignored, a failed command would pass for a good one
    struct machine machine;
    struct rounds_options options = arguments->rounds;
    options.machine = arguments->saved != NULL ? &machine : NULL;
    options.interrupted = &interrupted;
    options.announce = run_announce;

    scaling_step_list steps = {0};
    struct scaling scaling = {0};
    double *slowings = NEW(double, options.predictions.count);
    bool good =
        (arguments->saved == NULL || roofs_load(arguments, &machine, &scaling.warnings, error)) &&
        rounds_run(&options, &steps, slowings, &scaling.warnings, error) &&
        scaling_explain(&scaling, &steps, error);
    if (good) {
        for (size_t index = 0; index < options.predictions.count; index++) {
            scaling_estimate(&scaling, options.predictions.items[index], slowings[index]);
        }
        console_warnings(&scaling.warnings);
        struct terminal terminal = {console_columns(stdout), console_has_colour(stdout)};
        if (arguments->json) {
            report_scaling_json(stdout, &scaling);
        } else {
            report_scaling_terminal(stdout, &scaling, &terminal);
        }
    }
    scaling_free(&scaling);
    scaling_steps_free(&steps);
    free(slowings);
    return good && console_flush(error);
}

static enum status scaling_command_run(int count, char **words)
{
    struct error error;
    struct scaling_arguments arguments = {.rounds.repeats = DEFAULT_REPEATS};
    enum status status = STATUS_SUCCESS;
    if (!arguments_parse(&arguments, count, words, &error)) {
        status = STATUS_WRONG_CALL;
    } else if (arguments.help) {
        fputs(help, stdout);
    } else if (!scaling_ask(&arguments, &error)) {
        status = STATUS_FAILED;
    }
    if (status != STATUS_SUCCESS) {
        console_error(&error);
    }
    ARRAY_FREE(arguments.rounds.cores);
    ARRAY_FREE(arguments.rounds.predictions);
    return status;
}

const struct command scaling_command = {
    .name = "scaling",
    .summary = "Run a command on more cores, and explain what it loses",
    .help = help,
    .run = scaling_command_run,
};
