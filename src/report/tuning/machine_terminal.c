#include "report/tuning/machine.h"

#include "report/text/figures.h"
#include "report/text/screen.h"
#include "report/text/values.h"

static void add_figure(struct table *table, double figure, const char *unit)
{
    table_add_cell(table, "%s%s", figure > 0 ? figure_number(figure).text : "-",
                   figure > 0 ? unit : "");
}

static void add_size(struct table *table, uint64_t bytes)
{
    table_add_cell(table, "%s", bytes > 0 ? value_figure((double)bytes, "bytes").text : "-");
}

static void write_section(struct screen *screen, const char *title, struct table *table)
{
    screen_end_line(screen);
    screen_paragraph(screen, INK_BOLD, 0, 2, title);
    screen_table(screen, table);
    table_free(table);
}

static void write_peaks(struct screen *screen, const struct machine *machine)
{
    struct table table = {0};
    TABLE_ADD_ROW(&table, ROW_HEADING, "Instructions", "Bits", "Double", "Single", "");
    for (size_t index = 0; index < machine->peak_count; index++) {
        const struct machine_peak *peak = &machine->peaks[index];
        table_add_row(&table, ROW_PLAIN);
        table_add_cell(&table, "%s", peak->name);
        table_add_cell(&table, "%d", peak->bits);
        add_figure(&table, peak->double_gflops, "");
        add_figure(&table, peak->single_gflops, "");
        table_add_cell(&table, "%s", peak->fused ? "fused multiply-add" : "multiply and add");
    }
    write_section(screen, "Peak of one core, measured, in GFLOP/s", &table);
}

static void write_levels(struct screen *screen, const struct machine *machine)
{
    struct table table = {0};
    TABLE_ADD_ROW(&table, ROW_HEADING, "Level", "Stated size", "Effective", "Latency", "Load",
                  "Copy", "Triad", "Ridge", "");
    for (size_t index = 0; index < machine->level_count; index++) {
        const struct machine_level *level = &machine->levels[index];
        table_add_row(&table, ROW_PLAIN);
        table_add_cell(&table, "%s", level->name);
        add_size(&table, level->bytes);
        add_size(&table, level->effective_bytes);
        add_figure(&table, level->latency_ns, " ns");
        for (int access = 0; access < ACCESS_COUNT; access++) {
            add_figure(&table, level->access_gb_s[access], "");
        }
        add_figure(&table, machine_peak_gflops(machine, false) / level->bandwidth_gb_s, "");
        table_add_cell(&table, "%s", level->sharers > 1 ? "shared" : "");
    }
    write_section(screen, "Caches and memory from one core, measured, in GB/s", &table);
    screen_paragraph(screen, INK_FAINT, 0, 3,
                     "The stated size is the kernel's; the effective size is what stayed in the "
                     "level. The ridge is the FLOPs per byte that code needs there to reach the "
                     "peak.");
}

static void add_scaled(struct table *table, int cores, double figure, double alone)
{
    if (cores == 1) {
        add_figure(table, figure, "");
    } else {
        table_add_cell(table, "%s (%.1fx)", figure_number(figure).text, figure / alone);
    }
}

static void write_steps(struct screen *screen, const struct machine *machine)
{
    const struct machine_step *alone = machine->steps;
    struct table table = {0};
    TABLE_ADD_ROW(&table, ROW_HEADING, "Cores", "GFLOP/s");
    for (size_t level = 0; level < machine->level_count; level++) {
        table_add_cell(&table, "%s GB/s", machine->levels[level].name);
    }
    table_add_cell(&table, "%s", "");
    for (const struct machine_step *step = alone; step < alone + machine->step_count; step++) {
        table_add_row(&table, ROW_PLAIN);
        table_add_cell(&table, "%d", step->cores);
        add_scaled(&table, step->cores, step->gflops, alone->gflops);
        for (size_t level = 0; level < machine->level_count; level++) {
            add_scaled(&table, step->cores, step->bandwidth_gb_s[level],
                       alone->bandwidth_gb_s[level]);
        }
        table_add_cell(&table, "%s", "");
    }
    write_section(screen, "Cores together, measured", &table);
}

void report_machine_terminal(FILE *out, const struct machine *machine,
                             const struct terminal *terminal)
{
    struct screen screen = screen_for(out, terminal, PROSE_COLUMNS);
    screen_say(&screen, INK_PLAIN, 0, "%s: %d CPU%s allowed, at a measured %s GHz%s",
               machine->model[0] != '\0' ? machine->model : "Unknown CPU", machine->cpus,
               figure_plural(machine->cpus), figure_number(machine->clock_ghz).text,
               machine->disturbed ? " (disturbed: see the warnings)" : "");
    write_peaks(&screen, machine);
    write_levels(&screen, machine);
    if (machine->step_count > 1) {
        write_steps(&screen, machine);
    }
}
