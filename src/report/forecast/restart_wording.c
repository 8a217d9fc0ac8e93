#include "report/forecast/restart_wording.h"

#include "report/text/figures.h"

char *restart_choice_text(const struct forecast *forecast, const struct candidate *size)
{
    const struct runtime_choice *choice = &size->runtime;
    enum runtime_kind kind = forecast->recorded.runtime.kind;
    if (choice->settings.count == 0) {
        return NULL;
    }
    char *threads = choice->gc_threads > 1
                        ? memory_format(", and has %s with %d threads",
                                        collector_title(choice->collector), choice->gc_threads)
                        : memory_format("%s", "");
    char *text = memory_format(
        "Started at %s, %s%s sizes itself for %d CPU%s%s. %s", figure_cores(size->cores).text,
        kind == RUNTIME_JVM ? "the " : "", runtime_title(kind), choice->processors,
        figure_plural(choice->processors), threads,
        forecast->options.restart ? "That is what was replayed."
                                  : "That and its settings wait for a restart: see --restart.");
    free(threads);
    return text;
}
