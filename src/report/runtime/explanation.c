#include "report/runtime/explanation.h"

#include "report/runtime/json.h"
#include "report/text/figures.h"
#include "report/text/screen.h"

#define LABEL_WIDTH 24
#define MOST_ROWS 8

static const char *const worker_labels[RUNTIME_KIND_COUNT] = {
    [RUNTIME_DOTNET] = "Thread pool, at least",
    [RUNTIME_JVM] = "Common pool",
    [RUNTIME_GO] = "GOMAXPROCS",
    [RUNTIME_NODE] = "libuv's pool",
    [RUNTIME_OPENMP] = "Threads in a team",
};

static json_t *verdicts_document(const struct runtime_outcome *outcome)
{
    json_t *list = json_array();
    ARRAY_EACH (verdict, outcome->verdicts) {
        const struct setting *setting = verdict->setting;
        json_t *item = json_object();
        document_set(item, "name", json_text(setting->name));
        document_set(item, "value", json_text(setting->value));
        document_set(item, "file", json_text(setting->file));
        document_set(item, "line", json_integer(setting->line));
        document_set(item, "ignored", json_boolean(verdict->ignored));
        document_set(item, "reason", json_text(verdict->reason));
        json_array_append_new(list, item);
    }
    return list;
}

json_t *report_explanation_document(const struct runtime_process *process,
                                    const struct runtime_outcome *outcome,
                                    const note_list *warnings)
{
    bool is_dotnet = process->kind == RUNTIME_DOTNET;
    json_t *document = document_new(warnings);
    document_set(document, "runtime", json_string(runtime_name(process->kind)));
    document_set(document, "os", os_json(process->os));
    document_set(document, "collector", json_string(collector_name(outcome->collector)));
    document_set(document, "server_gc", json_boolean(outcome->collector == COLLECTOR_SERVER));
    document_set(document, "heap_count", is_dotnet ? json_integer(outcome->heaps) : json_null());
    document_set(document, "affinitized", json_boolean(outcome->pinned));
    document_set(document, "adaptive", json_boolean(outcome->adaptive));
    document_set(document, "processors", json_integer(outcome->processors));
    document_set(document, "gc_threads", json_integer(outcome->gc_threads));
    document_set(document, "background_gc_threads", json_integer(outcome->background_threads));
    document_set(document, "worker_threads", json_integer(outcome->worker_threads));
    document_set(document, "gc_cpus", cpus_json(&outcome->gc_cpus));
    document_set(document, "allowed_cpus", cpus_json(&process->allowed));
    document_set(document, "reasons", document_notes(&outcome->reasons));
    document_set(document, "settings", verdicts_document(outcome));
    return document;
}

// Takes over the text.
static void row_write(struct screen *screen, enum ink ink, size_t width, const char *label,
                      char *text)
{
    screen_write(screen, ink, width, label);
    screen_paragraph(screen, INK_PLAIN, width, MOST_ROWS, text);
    free(text);
}

static void figures_write(struct screen *screen, const struct runtime_process *process,
                          const struct runtime_outcome *outcome)
{
    char *gc_cpus = cpus_format(&outcome->gc_cpus);
    char *allowed = cpus_format(&process->allowed);
    if (outcome->heaps > 0) {
        row_write(screen, INK_FAINT, LABEL_WIDTH, "Heaps",
                  memory_format("%s%d", outcome->adaptive ? "up to " : "", outcome->heaps));
    }
    if (outcome->gc_threads > 0) {
        row_write(screen, INK_FAINT, LABEL_WIDTH, "GC threads",
                  memory_format("%d, %s of CPUs %s", outcome->gc_threads,
                                outcome->pinned ? "one pinned to each" : "on any", gc_cpus));
    }
    if (outcome->background_threads > 0) {
        row_write(screen, INK_FAINT, LABEL_WIDTH, "Background GC threads",
                  memory_format("%d, on any of CPUs %s", outcome->background_threads, allowed));
    }
    row_write(screen, INK_FAINT, LABEL_WIDTH, worker_labels[process->kind],
              memory_format("%d", outcome->worker_threads));
    free(gc_cpus);
    free(allowed);
}

static void verdicts_write(struct screen *screen, const struct runtime_outcome *outcome)
{
    ARRAY_EACH (verdict, outcome->verdicts) {
        char *text = setting_format(verdict->setting);
        // Why one does nothing is among the warnings.
        bool has_remark = !verdict->ignored && verdict->reason != NULL;
        row_write(screen, verdict->ignored ? INK_ACCENT : INK_FAINT, strlen("does nothing  "),
                  verdict->ignored ? "does nothing" : "in force",
                  memory_format(has_remark ? "%s (%s)" : "%s%s", text,
                                has_remark ? verdict->reason : ""));
        free(text);
    }
}

void report_explanation_terminal(FILE *out, const struct runtime_process *process,
                                 const struct runtime_outcome *outcome,
                                 const struct terminal *terminal)
{
    struct screen screen = screen_for(out, terminal, PROSE_COLUMNS);
    screen_say(&screen, INK_BOLD, 0, "%s on %s counts %d CPU%s, and uses %s.",
               runtime_title(process->kind), process->os == RUNTIME_WINDOWS ? "Windows" : "Linux",
               outcome->processors, figure_plural((size_t)outcome->processors),
               collector_title(outcome->collector));
    screen_end_line(&screen);
    figures_write(&screen, process, outcome);
    screen_end_line(&screen);
    ARRAY_EACH (reason, outcome->reasons) {
        row_write(&screen, INK_FAINT, strlen("- "), "-", memory_format("%s", *reason));
    }
    screen_end_line(&screen);
    verdicts_write(&screen, outcome);
    if (outcome->verdicts.count > 0) {
        screen_end_line(&screen);
    }
    screen_paragraph(
        &screen, INK_FAINT, 0, MOST_ROWS,
        process->os == RUNTIME_WINDOWS
            ? "Not measured: the rules for Windows come from documentation and source alone."
            : "Worked out from the runtime's rules. To see a live process, run 'corecast runtime "
              "audit'.");
}
