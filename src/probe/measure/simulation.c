#include "probe/measure/simulation.h"

#include <fcntl.h>
#include <math.h>
#include <string.h>

#include "host/file.h"
#include "probe/measure/arithmetic.h"
#include "probe/measure/valgrind.h"
#include "symbols/binary/elf_file.h"

#if defined(__aarch64__)
#define ARITHMETIC_OF arithmetic_of_arm64
#else
#define ARITHMETIC_OF arithmetic_of_x86
#endif

#define MOST_SIZE_CHANGE 0.02

// Which rows are the kernel's.
struct scope {
    const struct kernel_place *place;
    const struct intern_table *names;
    bool *callees; // by name: the functions that mostly work for it
    size_t callee_count;
    bool is_everything; // it wasn't found
};

static bool scope_has(const struct scope *scope, const struct cost_row *row)
{
    return scope->is_everything ||
           (row->function < scope->callee_count && scope->callees[row->function]) ||
           kernel_has_function(scope->place, intern_text(scope->names, row->function)) ||
           kernel_has_line(scope->place, intern_text(scope->names, row->file), row->line);
}

// Cachegrind knows no callers, so a function goes whole to the kernel or to the set-up.
static bool scope_grow(struct scope *scope, const cost_list *rows)
{
    double *balances = NEW(double, scope->callee_count);
    ARRAY_EACH (row, *rows) {
        if (row->callee != NO_ID && row->callee != row->function) {
            balances[row->callee] +=
                (scope_has(scope, row) ? 1 : -1) * row->costs[COST_INSTRUCTIONS];
        }
    }
    bool grew = false;
    for (size_t name = 0; name < scope->callee_count; name++) {
        if (balances[name] > 0 && !scope->callees[name]) {
            scope->callees[name] = true;
            grew = true;
        }
    }
    free(balances);
    return grew;
}

static double scope_sum(const struct scope *scope, const cost_list *rows, enum cost_kind kind)
{
    double sum = 0;
    ARRAY_EACH (row, *rows) {
        sum += row->callee == NO_ID && scope_has(scope, row) ? row->costs[kind] : 0;
    }
    return sum;
}

static void scope_find(struct scope *scope, const cost_list *rows)
{
    scope->callee_count = scope->names->entries.count;
    scope->callees = NEW(bool, scope->callee_count);
    while (scope_grow(scope, rows)) {
        // Each round goes one call deeper.
    }
    scope->is_everything = scope_sum(scope, rows, COST_INSTRUCTIONS) == 0;
}

static double calls_count(const struct scope *scope, const cost_list *rows)
{
    double calls = 0;
    ARRAY_EACH (row, *rows) {
        if (row->callee != NO_ID && !scope_has(scope, row)) {
            // OpenMP's threads call a part of the function, not the function.
            const char *name = intern_text(scope->names, row->callee);
            bool is_entry = kernel_has_function(scope->place, name) && !strstr(name, "omp_");
            calls += is_entry ? (double)row->calls : 0;
        }
    }
    return calls;
}

// Decodes each instruction that ran. Rows come object by object.
static void flops_count(const struct scope *scope, const cost_list *rows,
                        struct measurement *measurement)
{
    uint32_t object = NO_ID;
    struct elf_file file = {0};
    int descriptor = -1;
    ARRAY_EACH (row, *rows) {
        if (row->callee != NO_ID || !scope_has(scope, row)) {
            continue;
        }
        if (row->object != object) {
            object = row->object;
            elf_file_close(&file);
            file_close(&descriptor);
            descriptor = open(intern_text(scope->names, object), O_RDONLY | O_CLOEXEC);
            elf_file_open(&file, descriptor);
        }
        uint8_t code[ARITHMETIC_CODE_BYTES] = {0};
        if (file.elf != NULL && elf_file_read(&file, row->address, code, sizeof code) > 0) {
            struct arithmetic arithmetic = ARITHMETIC_OF(code);
            double flops = arithmetic.flops * row->costs[COST_INSTRUCTIONS];
            measurement->flops_by_width[arithmetic.width] += flops;
            measurement->flops.value += flops;
        }
    }
    elf_file_close(&file);
    file_close(&descriptor);
    measurement->flops.provenance = PROVENANCE_SIMULATED;
}

static void reading_fill(struct reading *reading, double value)
{
    if (reading->provenance == PROVENANCE_UNKNOWN) {
        *reading = (struct reading){PROVENANCE_SIMULATED, value};
    }
}

static void sizes_check(const struct cache_geometry *caches, note_list *warnings)
{
    for (size_t level = 0; level < caches->level_count; level++) {
        double wanted = (double)caches->levels[level].bytes;
        double fitted = (double)valgrind_fit_cache(caches->levels[level]).bytes;
        if (fabs(fitted / wanted - 1) > MOST_SIZE_CHANGE) {
            notes_add(warnings,
                      "L%zu is simulated with %.0f KiB, not %.0f KiB: cachegrind takes only a "
                      "power of two of sets.",
                      level + 1, fitted / 1024, wanted / 1024);
        }
    }
}

static bool misses_simulate(const struct measure_options *options, struct valgrind *valgrind,
                            const struct scope *scope, struct measurement *measurement,
                            struct error *error)
{
    size_t count = options->caches.level_count;
    bool done = true;
    // From the outside in, since a run for any level gives L1's misses too.
    for (size_t level = count; done && level-- > 0;) {
        if (measurement->misses[level].provenance != PROVENANCE_UNKNOWN) {
            continue;
        }
        progress_report(options->progress, "Simulating the caches",
                        (double)(count - 1 - level) / (double)MAXIMUM(count - 1, 1));
        cost_list rows = {0};
        done = valgrind_simulate(valgrind, &options->caches, level, &rows, error);
        if (done) {
            reading_fill(&measurement->misses[0], scope_sum(scope, &rows, COST_FIRST_MISSES));
            reading_fill(&measurement->misses[level], scope_sum(scope, &rows, COST_LAST_MISSES));
        }
        ARRAY_FREE(rows);
    }
    return done;
}

bool simulation_run(const struct measure_options *options, struct measurement *measurement,
                    note_list *warnings, struct error *error)
{
    struct valgrind valgrind = {.command = options->command, .folder = options->folder};
    struct scope scope = {.place = &options->place, .names = &valgrind.names};
    cost_list rows = {0};
    progress_report(options->progress, "Counting instructions", -1);
    bool done = valgrind_count(&valgrind, &rows, error);
    if (done) {
        scope_find(&scope, &rows);
        measurement->counts_are_apart = !scope.is_everything;
        measurement->calls = calls_count(&scope, &rows);
        reading_fill(&measurement->instructions, scope_sum(&scope, &rows, COST_INSTRUCTIONS));
        flops_count(&scope, &rows, measurement);
        sizes_check(&options->caches, warnings);
        done = misses_simulate(options, &valgrind, &scope, measurement, error);
    }
    ARRAY_FREE(rows);
    free(scope.callees);
    intern_free(&valgrind.names);
    return done;
}
