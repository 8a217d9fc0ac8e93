#include "runtime/fit.h"

#include <inttypes.h>

#define JSON_EXACT_LIMIT (UINT64_C(1) << 53)

struct writer {
    const struct runtime_process *process;
    enum setting_form form;
    setting_list *settings;
};

// Takes over the value.
static struct setting *writer_add(const struct writer *writer, const char *name, char *value)
{
    struct setting *setting =
        settings_add(writer->settings, writer->form, text_of(name), text_of(value));
    free(value);
    return setting;
}

// `name` is without its "GC". Takes over the value.
static struct setting *dotnet_add(const struct writer *writer, const char *name, char *value)
{
    const char *prefix = "";
    const char *stem = strcmp(name, "Server") == 0 ? "gc" : "GC";
    if (writer->form == SETTING_RUNTIMECONFIG) {
        stem = "System.GC.";
    } else if (writer->form == SETTING_VARIABLE) {
        prefix = runtime_version_before(writer->process->version, 6, 0, 0) ? "COMPlus_" : "DOTNET_";
    }
    char *spelt = memory_format("%s%s%s", prefix, stem, name);
    struct setting *setting = writer_add(writer, spelt, value);
    free(spelt);
    return setting;
}

static void dotnet_add_switch(const struct writer *writer, const char *name)
{
    dotnet_add(writer, name, memory_format("%s", writer->form == SETTING_VARIABLE ? "1" : "true"));
}

static void dotnet_add_number(const struct writer *writer, const char *name, uint64_t number)
{
    struct runtime_version version = writer->process->version;
    bool is_hex = writer->form == SETTING_VARIABLE ||
                  (writer->form == SETTING_APP_CONFIG && version.major == 4 && version.minor >= 8);
    // A variable needs no 0x, but without it a reader takes 10 for ten.
    char *value = is_hex && number > 9 ? memory_format("0x%" PRIX64, number)
                                       : memory_format("%" PRIu64, number);
    // Tools that hold JSON's numbers as doubles would round a large mask.
    dotnet_add(writer, name, value)->quoted =
        writer->form == SETTING_RUNTIMECONFIG && number >= JSON_EXACT_LIMIT;
}

// "0:60-63,1:0-5"
static char *groups_format(const struct cpus *cpus)
{
    struct memory_stream stream;
    FILE *out = memory_stream_open(&stream);
    const char *separator = "";
    for (int first = cpus_next(cpus, -1); first >= 0;) {
        int last = first;
        while ((last + 1) % GROUP_CPUS != 0 && cpus_has(cpus, last + 1)) {
            last++;
        }
        fprintf(out, "%s%d:%d", separator, first / GROUP_CPUS, first % GROUP_CPUS);
        if (last > first) {
            fprintf(out, "-%d", last % GROUP_CPUS);
        }
        separator = ",";
        first = cpus_next(cpus, last);
    }
    return memory_stream_close(&stream);
}

static bool dotnet_obeys(const struct writer *writer, const struct runtime_fit *fit)
{
    const struct runtime_process *process = writer->process;
    bool is_framework = process->version.major == 4;
    bool framework_can = !fit->adaptive && (fit->cpus == NULL || runtime_fit_has_mask(process));
    if (writer->form == SETTING_APP_CONFIG) {
        return process->os == RUNTIME_WINDOWS && framework_can &&
               (is_framework || process->version.major == 0);
    }
    return writer->form == SETTING_VARIABLE ||
           (writer->form == SETTING_RUNTIMECONFIG && !is_framework);
}

static void dotnet_fit(const struct writer *writer, const struct runtime_fit *fit)
{
    bool is_windows = writer->process->os == RUNTIME_WINDOWS;
    bool has_groups = is_windows && !runtime_fit_has_mask(writer->process);
    dotnet_add_switch(writer, "Server");
    if (fit->adaptive) {
        dotnet_add_number(writer, "DynamicAdaptationMode", 1);
    }
    if (fit->cores > 0) {
        dotnet_add_number(writer, fit->adaptive ? "MaxHeapCount" : "HeapCount", fit->cores);
    }
    if (has_groups) {
        dotnet_add_switch(writer, "CpuGroup");
    }
    if (fit->cpus == NULL) {
        dotnet_add_switch(writer, "NoAffinitize");
    } else if (is_windows && !has_groups) {
        dotnet_add_number(writer, "HeapAffinitizeMask", fit->cpus->words[0]);
    } else {
        // On Linux a mask does nothing, and cancels the ranges too.
        char *ranges = has_groups ? groups_format(fit->cpus) : cpus_format(fit->cpus);
        dotnet_add(writer, "HeapAffinitizeRanges", ranges)->quoted =
            writer->form == SETTING_RUNTIMECONFIG;
    }
}

// "{0}:4,{8}": a place for each CPU.
static char *places_format(const struct cpus *cpus)
{
    struct memory_stream stream;
    FILE *out = memory_stream_open(&stream);
    const char *separator = "";
    for (int first = cpus_next(cpus, -1); first >= 0;) {
        int count = 1;
        while (cpus_has(cpus, first + count)) {
            count++;
        }
        fprintf(out, "%s{%d}", separator, first);
        if (count > 1) {
            fprintf(out, ":%d", count);
        }
        separator = ",";
        first = cpus_next(cpus, first + count);
    }
    return memory_stream_close(&stream);
}

static void variables_fit(const struct writer *writer, const struct runtime_fit *fit)
{
    int cores = MAXIMUM(fit->cores, 1);
    switch (writer->process->kind) {
    case RUNTIME_JVM:
        // Every collector sizes itself from this, as do the compilers and the common pool.
        writer_add(writer, "JAVA_TOOL_OPTIONS",
                   memory_format("-XX:ActiveProcessorCount=%d", cores));
        break;
    case RUNTIME_GO:
        writer_add(writer, "GOMAXPROCS", memory_format("%d", cores));
        break;
    case RUNTIME_NODE:
        // libuv's threads also wait for files and DNS, so fewer than its default would queue those.
        writer_add(writer, "UV_THREADPOOL_SIZE",
                   memory_format("%d", CLAMP(cores, NODE_POOL_THREADS, LIBUV_MOST_THREADS)));
        writer_add(writer, "NODE_OPTIONS",
                   memory_format("--v8-pool-size=%d", MINIMUM(cores, NODE_POOL_THREADS)));
        break;
    case RUNTIME_OPENMP:
        writer_add(writer, "OMP_NUM_THREADS", memory_format("%d", cores));
        if (fit->cpus != NULL) {
            writer_add(writer, "OMP_PLACES", places_format(fit->cpus));
            writer_add(writer, "OMP_PROC_BIND", memory_format("close"));
        }
        break;
    default:
        break;
    }
}

bool runtime_fit(const struct runtime_process *process, const struct runtime_fit *fit,
                 enum setting_form form, setting_list *settings)
{
    struct writer writer = {process, form, settings};
    bool is_dotnet = process->kind == RUNTIME_DOTNET;
    if (is_dotnet ? !dotnet_obeys(&writer, fit) : form != SETTING_VARIABLE) {
        return false;
    }
    if (is_dotnet) {
        dotnet_fit(&writer, fit);
    } else {
        variables_fit(&writer, fit);
    }
    return true;
}

char *runtime_fit_format(const struct runtime_process *process, const struct runtime_fit *fit)
{
    setting_list settings = {0};
    runtime_fit(process, fit, SETTING_VARIABLE, &settings);
    struct memory_stream stream;
    FILE *out = memory_stream_open(&stream);
    // No value needs quotes: a shell expands braces only around a comma.
    ARRAY_EACH (setting, settings) {
        fprintf(out, "%s%s=%s", setting == settings.items ? "" : " ", setting->name,
                setting->value);
    }
    settings_free(&settings);
    return memory_stream_close(&stream);
}

bool runtime_fit_has_mask(const struct runtime_process *process)
{
    return process->machine_cpus <= GROUP_CPUS && cpus_last(&process->allowed) < GROUP_CPUS;
}

const char *runtime_fit_keeping(enum collector collector)
{
    static const char *const settings[] = {
        [COLLECTOR_WORKSTATION] = "DOTNET_gcServer=0",
        [COLLECTOR_SERVER] = "DOTNET_PROCESSOR_COUNT=2",
        [COLLECTOR_SERIAL] = "-XX:+UseSerialGC",
        [COLLECTOR_PARALLEL] = "-XX:+UseParallelGC",
        [COLLECTOR_G1] = "-XX:+UseG1GC",
        [COLLECTOR_Z] = "-XX:+UseZGC",
        [COLLECTOR_SHENANDOAH] = "-XX:+UseShenandoahGC",
    };
    return collector < COUNT_OF(settings) ? settings[collector] : NULL;
}
