// corecast expect: the best that a C loop nest could do in each cache, and how far it is from that.
#include <ctype.h>
#include <math.h>
#include <sched.h>

#include "base/text.h"
#include "cli/command.h"
#include "cli/common/console.h"
#include "cli/tuning/expect_measure.h"
#include "host/topology.h"
#include "probe/source/source.h"
#include "report/document.h"
#include "report/tuning/expectation.h"
#include "report/tuning/tuning.h"

#define USUAL_LINE_BYTES 64
#define LEAST_CACHE_BYTES 1024
#define MOST_WAYS 1024

static const char help[] =
    "Work out the FLOPs of a C loop nest, its hot stream, and the misses and operational\n"
    "intensity to expect in each cache. With a command, measure it beside them, and name the\n"
    "largest gap and the next step.\n"
    "\n"
    "Usage: corecast expect KERNEL.c [-D NAME=VALUE]... [FLAG...] [-- COMMAND...]\n"
    "\n"
    "  -D, --define NAME=VALUE  a size: a macro, or the value of a parameter or a variable\n"
    "  -I, --include DIR        where the file's headers are\n"
    "  --function NAME          the function to read (default: the one with the heaviest nest)\n"
    "  --line N                 the nest that holds this line\n"
    "  --cache 48K,1M,32M       the caches from L1 outwards, each with its ways if known, as in\n"
    "                           48K:12 (default: this machine's)\n" JSON_HELP "\n"
    "With a command:\n"
    "  -o, --output FILE        write an HTML report with the roofline\n"
    "  --beside FILE            add the versions of an earlier --json result; may be repeated\n"
    "  --name NAME              this version's name (default: the program's)\n"
    "  --runs N                 timed runs, of which the fastest counts (default: 3)\n"
    "  --calls N                how often the command calls the kernel, if that can't be counted\n"
    "  --no-simulation          don't run valgrind\n"
    "  --machine FILE           roofs from 'corecast machine --json', instead of measuring them\n"
    "\n"
    "Example:\n"
    "  corecast expect matmul.c -D N=4096\n"
    "  corecast expect matmul.c -D N=512 -o tuning.html -- ./matmul\n";

struct expect_arguments {
    struct measure_arguments measure;
    word_list defines;
    word_list include_folders;
    const char *function;
    int nest_line;
    struct expect_cache caches[MOST_CACHES];
    size_t cache_count;
    const struct command_line *line;
};

static bool read_define(void *target, const char *value)
{
    ARRAY_PUSH(((struct expect_arguments *)target)->defines, value);
    const char *equals = strchr(value, '=');
    return (isalpha((unsigned char)value[0]) || value[0] == '_') &&
           (equals == NULL || equals[-1] != ' ');
}

// Caches come in powers of two, so K, KB and KiB all mean 1,024.
static bool cache_take(struct text *text, struct expect_cache *cache)
{
    char *end = NULL;
    double bytes = strtod(text->start, &end);
    *text = text_trim_start(text_of(end));
    const char *units = "KMG";
    const char *unit = text->size > 0 ? strchr(units, toupper((unsigned char)*text->start)) : NULL;
    if (unit != NULL) {
        bytes = ldexp(bytes, 10 * (int)(unit - units + 1));
        *text = text_after(*text, 1);
    }
    *text = text_after(*text, strspn(text->start, "iBb"));
    uint64_t ways = 0;
    if (!(bytes >= LEAST_CACHE_BYTES && bytes < 0x1p50) ||
        (text_take(text, ":") && (!text_take_number(text, MOST_WAYS, &ways) || ways == 0))) {
        return false;
    }
    *cache = (struct expect_cache){(uint64_t)bytes, USUAL_LINE_BYTES, (int)ways};
    return cache->bytes >= ways * USUAL_LINE_BYTES;
}

static bool read_cache(void *target, const char *value)
{
    struct expect_arguments *arguments = target;
    struct text text = text_of(value);
    arguments->cache_count = 0;
    do {
        struct expect_cache *cache = &arguments->caches[arguments->cache_count];
        if (arguments->cache_count++ == MOST_CACHES || !cache_take(&text, cache) ||
            (cache > arguments->caches && cache->bytes <= cache[-1].bytes)) {
            return false;
        }
    } while (text_take(&text, ","));
    return text.size == 0;
}

FLAG_LIST(read_include, struct expect_arguments, include_folders)
FLAG_VALUE(read_line, struct expect_arguments, nest_line, flag_parse_int, INT32_MAX)
FLAG_TEXT(read_function, struct expect_arguments, function)

static const struct flag flags[] = {
    {"define", 'D', "a name and its value, such as N=4096", read_define},
    {"include", 'I', "a folder of headers", read_include},
    {"function", 0, "a function's name", read_function},
    {"line", 0, "a line's number", read_line},
    {"cache", 0, "up to four rising sizes from 1K, such as 48K,1M,32M, or with ways, 48K:12,1M:16",
     read_cache},
};

static bool arguments_parse(struct expect_arguments *arguments, struct command_line *line,
                            struct error *error)
{
    command_line_add(line, measure_flags(&arguments->measure));
    if (!command_line_parse(line, FLAG_GROUP(flags, arguments), error)) {
        return false;
    }
    arguments->measure.command = line->program;
    if (line->operands.count != 1) {
        return error_set(error, "Name one C file, and put a command to measure after --.",
                         line->operands.count == 0 ? "there is no kernel to read"
                                                   : "there is more than one file");
    }
    return measure_arguments_check(&arguments->measure, line->operands.items[0], error);
}

// Sizes that are all this machine's take its lines and ways too.
static bool caches_complete(struct expect_arguments *arguments, struct error *error)
{
    struct cache_geometry own = {0};
    topology_read_caches(HOST_ROOT, MAXIMUM(sched_getcpu(), 0), &own);
    bool are_own = arguments->cache_count <= own.level_count;
    for (size_t level = 0; are_own && level < arguments->cache_count; level++) {
        are_own = arguments->caches[level].bytes == own.levels[level].bytes;
    }
    if (arguments->cache_count == 0) {
        arguments->cache_count = MINIMUM(own.level_count, MOST_CACHES);
    }
    for (size_t level = 0; are_own && level < arguments->cache_count; level++) {
        const struct cache_shape *shape = &own.levels[level];
        if (arguments->caches[level].ways == 0) {
            arguments->caches[level] =
                (struct expect_cache){shape->bytes, shape->line_bytes, shape->ways};
        }
    }
    return arguments->cache_count > 0 ||
           error_set(error, "Give their sizes, as in --cache 48K,1M,32M.",
                     "the kernel doesn't say which caches this machine has");
}

// `tuning` is NULL when nothing was measured.
static void expectation_show(const struct expectation *expectation, const struct tuning *tuning,
                             const note_list *warnings, const struct command_line *line)
{
    if (line->json) {
        json_t *document = report_expectation_document(expectation, warnings);
        if (tuning != NULL) {
            report_tuning_json(document, tuning);
        }
        document_write(stdout, document);
        return;
    }
    struct screen screen = screen_for(stdout, &line->terminal, PROSE_COLUMNS);
    report_expectation_terminal(&screen, expectation, tuning == NULL);
    if (tuning != NULL) {
        screen_end_line(&screen);
        report_tuning_terminal(&screen, tuning);
    }
}

static bool nest_report(const struct expect_arguments *arguments, const struct nest *nest,
                        note_list *warnings, struct error *error)
{
    struct expectation expectation;
    expectation_find(&expectation, nest, arguments->caches, arguments->cache_count, warnings);
    struct gaps gaps;
    version_list versions = {0};
    const struct tuning tuning = {&gaps, &versions, warnings};
    bool measures = arguments->measure.command != NULL;
    bool good = !measures || expect_measure(&arguments->measure, &expectation, &gaps, &versions,
                                            warnings, error);
    if (good) {
        expectation_show(&expectation, measures ? &tuning : NULL, warnings, arguments->line);
    }
    ARRAY_FREE(versions);
    expectation_free(&expectation);
    return good && console_flush(error);
}

static bool expect_make(struct expect_arguments *arguments, struct error *error)
{
    const struct source_options options = {
        .path = arguments->line->operands.items[0],
        .defines = arguments->defines.items,
        .define_count = arguments->defines.count,
        .include_folders = arguments->include_folders.items,
        .include_folder_count = arguments->include_folders.count,
        .function = arguments->function,
        .line = arguments->nest_line,
    };
    struct nest nest = {0};
    note_list warnings = {0};
    bool good = caches_complete(arguments, error) &&
                source_read_nest(&options, &nest, &warnings, error) &&
                nest_report(arguments, &nest, &warnings, error);
    console_warnings(&warnings);
    if (good && arguments->measure.output != NULL) {
        console_note("wrote:", arguments->measure.output);
    }
    notes_free(&warnings);
    nest_free(&nest);
    return good;
}

static enum status expect_command_run(struct command_line *line, struct error *error)
{
    struct expect_arguments arguments = {.line = line};
    enum status status = STATUS_WRONG_CALL;
    if (arguments_parse(&arguments, line, error)) {
        status = status_of(expect_make(&arguments, error));
    }
    ARRAY_FREE(arguments.defines);
    ARRAY_FREE(arguments.include_folders);
    ARRAY_FREE(arguments.measure.beside);
    return status;
}

const struct command expect_command = {
    .name = "expect",
    .summary = "Show a C loop nest's misses and speed beside the best they could be",
    .help = help,
    .takes = TAKES_JSON | TAKES_PROGRAM,
    .run = expect_command_run,
};
