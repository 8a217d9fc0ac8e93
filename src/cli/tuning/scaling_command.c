// corecast scaling: runs a command on more and more cores, and explains the shortfall.
#include <unistd.h>

#include "cli/command.h"
#include "cli/common/console.h"
#include "cli/common/interruptions.h"
#include "host/pseudo_file.h"
#include "probe/machine/machine.h"
#include "probe/scaling/rounds.h"
#include "report/text/figures.h"
#include "report/tuning/scaling.h"

#define DEFAULT_REPEATS 3
#define MOST_REPEATS 100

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
    "largest)\n" MACHINE_HELP JSON_HELP "\n"
    "Example:\n"
    "  corecast scaling --cores 1,2,4 -- xz -T{cores} -k -f data.tar\n";

struct scaling_arguments {
    struct rounds_options rounds;
    const char *saved;
    const struct command_line *line;
};

static bool read_size(void *sizes, const char *item)
{
    double cores = 0;
    if (!flag_parse_cores(item, &cores) || cores != (int32_t)cores) {
        return false;
    }
    ARRAY_PUSH(*(id_list *)sizes, (int32_t)cores);
    ids_sort(sizes);
    return true;
}

static bool sizes_parse(const char *value, id_list *sizes)
{
    return flag_parse_list(value, read_size, sizes);
}

FLAG_VALUE(read_cores, struct scaling_arguments, rounds.cores, sizes_parse)
FLAG_VALUE(read_predict, struct scaling_arguments, rounds.predictions, sizes_parse)
FLAG_VALUE(read_runs, struct scaling_arguments, rounds.repeats, flag_parse_int, MOST_REPEATS)
FLAG_TEXT(read_saved, struct scaling_arguments, saved)

static const struct flag flags[] = {
    {"cores", 0, "whole numbers of cores from 1 to 1024, such as 1,2,4", read_cores},
    {"predict", 0, "whole numbers of cores from 1 to 1024, such as 16,32", read_predict},
    {"runs", 0, "a whole number from 1 to 100", read_runs},
    {"machine", 0, MACHINE_WANTS, read_saved},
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

static bool arguments_parse(struct scaling_arguments *arguments, struct command_line *line,
                            struct error *error)
{
    if (!command_line_parse(line, FLAG_GROUP(flags, arguments), error)) {
        return false;
    }
    if (line->operands.count > 0 || line->program == NULL) {
        return error_set(error, "Put the flags first, then -- and the command.",
                         "the command to run must come after --");
    }
    arguments->rounds.command = line->program;
    return sizes_settle(&arguments->rounds.cores, &arguments->rounds.predictions, error);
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
    interruptions_catch();    // so that the command is ended with us
    signal(SIGCHLD, SIG_DFL); // were it ignored, a failed command would pass for a good one
    struct machine machine;
    struct rounds_options options = arguments->rounds;
    options.machine = arguments->saved != NULL ? &machine : NULL;
    options.interrupted = &interruptions;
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
        if (arguments->line->json) {
            report_scaling_json(stdout, &scaling);
        } else {
            report_scaling_terminal(stdout, &scaling, &arguments->line->terminal);
        }
    }
    good = good && console_flush(error);
    console_warnings(&scaling.warnings);
    scaling_free(&scaling);
    scaling_steps_free(&steps);
    free(slowings);
    return good;
}

static enum status scaling_command_run(struct command_line *line, struct error *error)
{
    struct scaling_arguments arguments = {.line = line, .rounds.repeats = DEFAULT_REPEATS};
    enum status status = STATUS_WRONG_CALL;
    if (arguments_parse(&arguments, line, error)) {
        status = status_of(scaling_ask(&arguments, error));
    }
    ARRAY_FREE(arguments.rounds.cores);
    ARRAY_FREE(arguments.rounds.predictions);
    return status;
}

const struct command scaling_command = {
    .name = "scaling",
    .summary = "Run a command on more cores, and explain what it loses",
    .help = help,
    .takes = TAKES_JSON | TAKES_PROGRAM,
    .run = scaling_command_run,
};
