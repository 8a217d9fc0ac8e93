#include "host/cpu_ticks.h"

#include "host/pseudo_file.h"

// The first columns of a CPU's line. The rest are counted in these too.
enum column {
    USER,
    NICE,
    SYSTEM,
    IDLE,
    IO_WAIT,
    INTERRUPT,
    SOFT_INTERRUPT,
    STEAL,
};

static void add_line(struct cpu_ticks *ticks, struct text line)
{
    uint64_t number = 0;
    for (int column = USER; column <= STEAL && text_take_number(&line, INT64_MAX, &number);
         column++) {
        ticks->busy += column != IDLE && column != IO_WAIT ? number : 0;
        ticks->stolen += column == STEAL ? number : 0;
        line = text_trim_start(line);
    }
}

struct cpu_ticks cpu_ticks_read(const char *root, const int32_t *cpus, size_t count)
{
    struct cpu_ticks ticks = {0};
    char *statistics = pseudo_file_read("%s/proc/stat", root);
    if (statistics == NULL) {
        return ticks;
    }
    if (count == 0) {
        add_line(&ticks, pseudo_file_field(statistics, "cpu "));
    }
    for (size_t index = 0; index < count; index++) {
        char *key = memory_format("cpu%d ", cpus[index]);
        add_line(&ticks, pseudo_file_field(statistics, key));
        free(key);
    }
    free(statistics);
    return ticks;
}
