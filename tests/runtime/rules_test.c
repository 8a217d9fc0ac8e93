// What holds of the rules and their readers for any settings.
#include "../base/fixture.h"
#include "base/random.h"
#include "runtime/rules.h"

#define PICK(random, items) (items)[random_below(random, COUNT_OF(items))]

static const char *const names[] = {
    "DOTNET_gcServer",
    "COMPlus_gcServer",
    "DOTNET_GCServer",
    "DOTNET_gcConcurrent",
    "DOTNET_GCHeapCount",
    "COMPlus_GCHeapCount",
    "DOTNET_GCMaxHeapCount",
    "DOTNET_GCHeapAffinitizeMask",
    "DOTNET_GCHeapAffinitizeRanges",
    "DOTNET_GCNoAffinitize",
    "DOTNET_GCHeapHardLimit",
    "DOTNET_GCHeapHardLimitPercent",
    "DOTNET_GCCpuGroup",
    "DOTNET_GCDynamicAdaptationMode",
    "DOTNET_PROCESSOR_COUNT",
    "-XX:ParallelGCThreads",
    "-XX:ConcGCThreads",
    "-XX:ActiveProcessorCount",
    "-XX:+UseZGC X",
    "-XX:+UseParallelGC X",
    "GOMAXPROCS",
    "UV_THREADPOOL_SIZE",
    "--v8-pool-size",
    "OMP_NUM_THREADS",
    "OMP_THREAD_LIMIT",
};
static const char *const values[] = {
    "0",     "1", "1",   "2",     "6",    "10", "0x90",    "true",
    "false", "",  "3-9", "0:3-9", "1,70", "-1", "4000000", "99999999999999999999",
};

static void process_draw(struct random *random, struct runtime_process *process)
{
    static const enum runtime_kind kinds[] = {RUNTIME_DOTNET, RUNTIME_DOTNET, RUNTIME_DOTNET,
                                              RUNTIME_JVM,    RUNTIME_GO,     RUNTIME_NODE,
                                              RUNTIME_OPENMP};
    enum runtime_kind kind = PICK(random, kinds);
    int cpus = 1 + (int)random_below(random, 130);
    int first = (int)random_below(random, (size_t)cpus) / 2;
    *process = runtime_process_on(kind, cpus);
    process->allowed = cpus_range(first, cpus - first);
    process->os = random_below(random, 2) == 0 ? RUNTIME_LINUX : RUNTIME_WINDOWS;
    process->quota = random_below(random, 2) == 0 ? 0 : 8 * random_unit(random);
}

static void outcome_check(const struct runtime_process *process,
                          const struct runtime_outcome *outcome)
{
    struct cpus usable = cpus_common(&outcome->gc_cpus, &process->allowed);
    assert_true(cpus_count(&usable) > 0 && cpus_equal(&usable, &outcome->gc_cpus));
    assert_true(outcome->processors > 0 && outcome->heaps <= outcome->processors);
    assert_true(!outcome->pinned || cpus_count(&usable) == outcome->gc_threads);
}

static void assert_same_without_the_ignored(const struct runtime_process *process,
                                            const setting_list *settings,
                                            const struct runtime_outcome *outcome)
{
    setting_list kept = {0};
    ARRAY_EACH (setting, *settings) {
        if (setting->form == SETTING_TARGET) {
            ARRAY_PUSH(kept, *setting);
        }
    }
    ARRAY_EACH (verdict, outcome->verdicts) {
        if (!verdict->ignored) {
            ARRAY_PUSH(kept, *verdict->setting);
        }
    }
    struct runtime_outcome other;
    struct error error;
    assert_true(runtime_resolve(process, &kept, &other, &error));
    assert_int_equal(other.collector, outcome->collector);
    assert_int_equal(other.gc_threads, outcome->gc_threads);
    assert_int_equal(other.background_threads, outcome->background_threads);
    assert_int_equal(other.worker_threads, outcome->worker_threads);
    assert_int_equal(other.adaptive, outcome->adaptive);
    assert_int_equal(other.pinned, outcome->pinned);
    assert_true(cpus_equal(&other.gc_cpus, &outcome->gc_cpus));
    runtime_outcome_free(&other);
    ARRAY_FREE(kept);
}

// Returns whether the runtime starts.
static bool text_try(struct random *random, struct text text)
{
    setting_list settings = {0};
    note_list warnings = {0};
    struct runtime_outcome outcome = {0};
    struct runtime_process process;
    struct error error = {0};
    process_draw(random, &process);
    bool starts = settings_read(&settings, text, "config", &warnings, &error) &&
                  runtime_resolve(&process, &settings, &outcome, &error);
    if (starts) {
        outcome_check(&process, &outcome);
        assert_same_without_the_ignored(&process, &settings, &outcome);
    } else {
        assert_contains(error.cause, "config");
    }
    runtime_outcome_free(&outcome);
    notes_free(&warnings);
    settings_free(&settings);
    return starts;
}

static void settings_that_do_nothing_can_all_be_removed(void **state)
{
    (void)state;
    struct random random = {1};
    int started = 0;
    for (int round = 0; round < 1500; round++) {
        struct memory_stream stream;
        fputs("DOTNET_gcServer=1\n", memory_stream_open(&stream));
        for (size_t count = random_below(&random, 10); count > 0; count--) {
            fprintf(stream.out, "%s=", PICK(&random, names));
            fprintf(stream.out, "%s\n", PICK(&random, values));
        }
        char *text = memory_stream_close(&stream);
        started += text_try(&random, text_of(text));
        free(text);
    }
    assert_in_range(started, 1000, 1499);
}

static void damaged_files_are_read_or_refused(void **state)
{
    (void)state;
    static const char *const files[] = {
        "<?xml version=\"1.0\"?><configuration><runtime>\n<gcServer enabled=\u201ctrue\u201d/>"
        "<GCHeapCount enabled=\"12\"/></runtime></configuration>",
        "{/* a */\"runtimeOptions\": {\"configProperties\": {\"System.GC.Server\": true, // b\n"
        "\"System.GC.HeapAffinitizeMask\": 18446744073709551615}}, \"Env\": [\"GOGC=1\"]}",
        "FROM a AS b\nENV A=\"-Xmx1g\" \\\n GOMAXPROCS=${N:-2}\nCMD [\"sh\", \"-c\", \"java $A -cp "
        "a "
        "B\"]\n- name: GOGC\n  value: '1'\nset B=%A%; node --v8-pool-size 2",
    };
    struct random random = {2};
    int started = 0;
    for (int round = 0; round < 1500; round++) {
        char *text = memory_format("%s", PICK(&random, files));
        size_t size = strlen(text);
        for (size_t count = random_below(&random, 4); count > 0; count--) {
            char byte = PICK(&random, "\"'\\\n $%{}[]<>/*#=,;:-\xff");
            text[random_below(&random, size)] = byte;
        }
        size = round % 4 == 0 ? random_below(&random, size) : size;
        started += text_try(&random, (struct text){text, size});
        free(text);
    }
    assert_in_range(started, 300, 1200);
}

static void lists_of_cpus_read_back(void **state)
{
    (void)state;
    struct random random = {3};
    for (size_t count = 1; count < 200; count++) {
        struct cpus cpus = {0};
        for (size_t index = 0; index < count; index++) {
            cpus_add(&cpus, (int)random_below(&random, count % 2 == 0 ? CPUS_LIMIT : 130));
        }
        char *text = cpus_format(&cpus);
        struct cpus read;
        assert_true(cpus_parse(text_of(text), &read) && cpus_equal(&read, &cpus));
        free(text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(settings_that_do_nothing_can_all_be_removed),
        cmocka_unit_test(damaged_files_are_read_or_refused),
        cmocka_unit_test(lists_of_cpus_read_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
