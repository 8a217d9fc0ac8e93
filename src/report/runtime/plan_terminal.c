// The split as a table, then what to set. What is meant to be copied is never wrapped.
#include <inttypes.h>

#include "report/runtime/plan.h"
#include "report/text/figures.h"
#include "report/text/screen.h"

#define MOST_ROWS 8

// What is counted for each runtime.
static const char *const counted[RUNTIME_KIND_COUNT] = {
    [RUNTIME_DOTNET] = "heaps",        [RUNTIME_JVM] = "GC threads",
    [RUNTIME_GO] = "threads for Go",   [RUNTIME_NODE] = "pool threads",
    [RUNTIME_OPENMP] = "team threads",
};

static int outcome_count(enum runtime_kind kind, const struct runtime_outcome *outcome)
{
    switch (kind) {
    case RUNTIME_DOTNET:
        return outcome->heaps;
    case RUNTIME_JVM:
        return outcome->gc_threads;
    case RUNTIME_NODE:
        return outcome->worker_threads + outcome->background_threads;
    default:
        return outcome->worker_threads;
    }
}

static void headline_write(struct screen *screen, const struct plan *plan)
{
    enum runtime_kind kind = plan->request->kind;
    int planned_count = 0;
    ARRAY_EACH (planned, plan->processes) {
        planned_count += outcome_count(kind, &planned->outcome);
    }
    int processes = (int)plan->processes.count;
    int cpus = cpus_count(&plan->floor->cpus);
    int nodes = cpus_count(&plan->floor->nodes);
    screen_say(screen, INK_BOLD, 0,
               "%s on %d CPU%s, for %d process%s. Total %s: %d, against %d "
               "with no plan.",
               runtime_title(kind), cpus, figure_plural(cpus), processes,
               processes == 1 ? "" : "es", counted[kind], planned_count,
               processes * outcome_count(kind, &plan->unplanned));
    char *spare = cpus_format(&plan->spare);
    screen_say(screen, INK_FAINT, 0, "Planned as %s in %d NUMA node%s.%s%s%s",
               figure_cores((double)plan->floor->cores.count).text, nodes, figure_plural(nodes),
               spare[0] != '\0' ? " Left over: " : "", spare, spare[0] != '\0' ? "." : "");
    free(spare);
}

static void cpus_cell_add(struct table *table, const struct cpus *cpus)
{
    char *list = cpus_format(cpus);
    table_add_cell(table, "%s", list);
    free(list);
}

static void shares_write(struct screen *screen, const struct plan *plan)
{
    enum runtime_kind kind = plan->request->kind;
    bool has_masks = plan->request->os == RUNTIME_WINDOWS && plan->processes.items[0].mask != 0;
    struct table table = {0};
    TABLE_ADD_ROW(&table, ROW_HEADING, "Process", "CPUs", "nodes", counted[kind],
                  has_masks ? "mask" : NULL, "");
    ARRAY_EACH (planned, plan->processes) {
        const struct runtime_outcome *outcome = &planned->outcome;
        table_add_row(&table, ROW_PLAIN);
        table_add_cell(&table, "%td", planned - plan->processes.items + 1);
        cpus_cell_add(&table, &planned->share.cpus);
        cpus_cell_add(&table, &planned->share.nodes);
        table_add_cell(&table, "%d", outcome_count(kind, outcome));
        if (has_masks) {
            table_add_cell(&table, "%" PRIu64, planned->mask);
        }
        if (kind == RUNTIME_DOTNET || kind == RUNTIME_JVM) {
            table_add_cell(&table, "%s, %s", collector_title(outcome->collector),
                           outcome->pinned ? "pinned" : "not pinned");
        } else {
            table_add_cell(&table, "%s", "");
        }
    }
    screen_table(screen, &table);
    table_free(&table);
}

static void settings_write(struct screen *screen, const struct plan *plan)
{
    screen_end_line(screen);
    screen_say(screen, INK_BOLD, 0, "Environment variables");
    ARRAY_EACH (planned, plan->processes) {
        fprintf(screen->out, "%4td ", planned - plan->processes.items + 1);
        ARRAY_EACH (setting, planned->variables) {
            fprintf(screen->out, " %s=%s", setting->name, setting->value);
        }
        screen_end_line(screen);
    }
    const struct planned *first = plan->processes.items;
    for (size_t index = 1; index < first->form_count; index++) {
        screen_end_line(screen);
        screen_say(screen, INK_BOLD, 0, "Or in %s, for process 1 (-o DIR writes each one's)",
                   first->files.items[index].name);
        fputs(first->files.items[index].text, screen->out);
    }
}

static void limits_write(struct screen *screen, const struct plan *plan)
{
    bool is_linux = plan->request->os == RUNTIME_LINUX;
    screen_end_line(screen);
    screen_say(screen, INK_BOLD, 0, "To bound every thread, add its CPUs or a quota");
    ARRAY_EACH (planned, plan->processes) {
        char *list = cpus_format(&planned->share.cpus);
        fprintf(screen->out, "%4td  ", planned - plan->processes.items + 1);
        if (is_linux) {
            fprintf(screen->out, "taskset -c %s  or  docker run --cpuset-cpus %s  or  ", list,
                    list);
        } else if (runtime_fit_has_mask(&plan->process)) {
            fprintf(screen->out, "start /affinity %" PRIX64 "  or  ", planned->share.cpus.words[0]);
        }
        fprintf(screen->out, "docker run --cpus %d", cpus_count(&planned->share.cpus));
        screen_end_line(screen);
        free(list);
    }
}

void report_plan_terminal(FILE *out, const struct plan *plan, const struct terminal *terminal)
{
    struct screen screen = screen_for(out, terminal, PROSE_COLUMNS);
    headline_write(&screen, plan);
    screen_end_line(&screen);
    shares_write(&screen, plan);
    settings_write(&screen, plan);
    limits_write(&screen, plan);
    screen_end_line(&screen);
    ARRAY_EACH (note, plan->notes) {
        screen_paragraph(&screen, INK_PLAIN, 0, MOST_ROWS, *note);
    }
}
