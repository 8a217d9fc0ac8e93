// Audits of made-up machines, whose processes start their threads as the rules say.
#include "../base/fixture.h"
#include "base/random.h"
#include "runtime/audit.h"

// `variables` is a line for a shell.
static void start(struct audit *audit, struct runtime_process given, const char *variables)
{
    struct live_process process = {.pid = (int32_t)audit->processes.count + 1, .given = given};
    for (struct text rest = text_of(variables); rest.size > 0;) {
        settings_add_variable(&process.settings, text_take_word(&rest));
    }
    struct runtime_outcome outcome;
    struct error error;
    assert_true(runtime_resolve(&given, &process.settings, &outcome, &error));
    process.collector = outcome.collector;
    live_process_add_thread(&process, DUTY_OTHER, &given.allowed);
    for (int thread = 0, cpu = -1; thread < outcome.gc_threads; thread++) {
        cpu = cpus_next(&outcome.gc_cpus, cpu);
        struct cpus cpus = outcome.pinned ? cpus_range(cpu, 1) : given.allowed;
        live_process_add_thread(&process, DUTY_GC, &cpus);
    }
    runtime_outcome_free(&outcome);
    ARRAY_PUSH(audit->processes, process);
}

static void four_servers_on_forty_cpus_get_ten_each(void **state)
{
    (void)state;
    struct audit audit = {0};
    for (int index = 0; index < 4; index++) {
        start(&audit, runtime_process_on(RUNTIME_DOTNET, 40),
              "DOTNET_gcServer=1 DOTNET_GCDynamicAdaptationMode=0");
    }
    audit_judge(&audit);
    assert_int_equal(audit.findings.count, 1);
    assert_int_equal(cpus_count(&audit.findings.items[0].cpus), 40);
    assert_string_equal(audit.findings.items[0].remedies.items[3].settings,
                        "DOTNET_gcServer=1 DOTNET_GCHeapCount=0xA "
                        "DOTNET_GCHeapAffinitizeRanges=30-39");
    audit_free(&audit);
}

static void a_floor_of_two_threads_is_no_fault(void **state)
{
    (void)state;
    struct runtime_process given = runtime_process_on(RUNTIME_GO, 64);
    given.quota = 0.5;
    struct audit audit = {0};
    start(&audit, given, "");
    given.version = (struct runtime_version){1, 24, 0};
    start(&audit, given, "");
    start(&audit, given, "");
    ARRAY_LAST(audit.processes).sizes_itself = true;
    audit_judge(&audit);
    assert_int_equal(audit.findings.count, 1);
    assert_int_equal(audit.findings.items[0].remedies.items[0].process->pid, 2);
    assert_string_equal(audit.findings.items[0].remedies.items[0].settings, "GOMAXPROCS=2");
    audit_free(&audit);
}

static struct audit audit_under(enum runtime_kind kind, double quota, const char *variables)
{
    struct runtime_process given = runtime_process_on(kind, 64);
    given.quota = quota;
    struct audit audit = {0};
    start(&audit, given, variables);
    audit_judge(&audit);
    return audit;
}

static const struct remedy *only_remedy(const struct audit *audit)
{
    assert_int_equal(audit->findings.count, 1);
    return audit->findings.items[0].remedies.items;
}

static void a_pool_that_was_raised_for_blocking_is_not_starved(void **state)
{
    (void)state;
    struct audit audit =
        audit_under(RUNTIME_DOTNET, 2, "DOTNET_ThreadPool_ForceMinWorkerThreads=64");
    assert_int_equal(audit.findings.count, 0);
    audit_free(&audit);

    audit = audit_under(RUNTIME_DOTNET, 2,
                        "DOTNET_ThreadPool_ForceMinWorkerThreads=64 DOTNET_gcServer=1 "
                        "DOTNET_PROCESSOR_COUNT=32");
    assert_int_equal(only_remedy(&audit)->removals.count, 0);
    audit_free(&audit);

    audit = audit_under(RUNTIME_NODE, 2, "UV_THREADPOOL_SIZE=64");
    assert_contains(only_remedy(&audit)->caution, "files and DNS");
    audit_free(&audit);
}

static void a_remedy_that_crosses_a_cliff_says_what_avoids_it(void **state)
{
    (void)state;
    struct audit audit =
        audit_under(RUNTIME_JVM, 1, "JAVA_TOOL_OPTIONS=-XX:ActiveProcessorCount=16");
    assert_contains(only_remedy(&audit)->caution, "-XX:+UseG1GC avoids that");
    audit_free(&audit);
}

static void start_any(struct audit *audit, struct random *chance, int cpus, char **variables)
{
    static const enum runtime_kind kinds[] = {RUNTIME_DOTNET, RUNTIME_DOTNET, RUNTIME_JVM,
                                              RUNTIME_GO, RUNTIME_NODE};
    struct runtime_process given = runtime_process_on(kinds[random_below(chance, 5)], cpus);
    int first = (int)random_below(chance, 2) * (int)random_below(chance, cpus);
    given.allowed = cpus_range(first, 1 + (int)random_below(chance, cpus - first));
    given.quota = random_below(chance, 3) == 0 ? 0.5 * (double)(1 + random_below(chance, 8)) : 0;
    size_t count = 1 + random_below(chance, cpus);
    *variables = memory_format("DOTNET_gcServer=1 DOTNET_PROCESSOR_COUNT=%zu GOMAXPROCS=%zu "
                               "JAVA_TOOL_OPTIONS=-XX:ActiveProcessorCount=%zu",
                               count, count, count);
    start(audit, given, *variables);
}

// A process with two findings takes the first one's remedy.
static void restart(struct audit *next, const struct audit *audit, size_t index, char **variables)
{
    const struct live_process *process = &audit->processes.items[index];
    const struct remedy *found = NULL;
    ARRAY_EACH (finding, audit->findings) {
        ARRAY_EACH (remedy, finding->remedies) {
            found = found == NULL && remedy->process == process ? remedy : found;
        }
    }
    if (found != NULL) {
        ARRAY_EACH (removal, found->removals) {
            char *place = strstr(*variables, *removal);
            assert_non_null(place);
            memset(place, ' ', strlen(*removal));
        }
        char *joined = memory_format("%s %s", *variables, found->settings);
        free(*variables);
        *variables = joined;
    }
    start(next, process->given, *variables);
}

static void the_remedies_leave_nothing_to_find(void **state)
{
    (void)state;
    size_t found[2] = {0};
    for (uint64_t seed = 0; seed < 300; seed++) {
        struct random chance = {seed};
        int cpus = 2 + (int)random_below(&chance, seed % 10 == 0 ? 1023 : 63);
        size_t count = 1 + random_below(&chance, 12);
        char *variables[12];
        struct audit audit = {0};
        for (size_t index = 0; index < count; index++) {
            start_any(&audit, &chance, cpus, &variables[index]);
        }
        audit_judge(&audit);
        ARRAY_EACH (finding, audit.findings) {
            found[finding->kind]++;
        }
        struct audit next = {0};
        for (size_t index = 0; index < count; index++) {
            restart(&next, &audit, index, &variables[index]);
            free(variables[index]);
        }
        audit_judge(&next);
        if (next.findings.count > 0) {
            fail_msg("seed %d: %s", (int)seed, next.findings.items[0].problem);
        }
        audit_free(&audit);
        audit_free(&next);
    }
    assert_true(found[FINDING_SHARED_CPUS] > 50 && found[FINDING_EXCESS_THREADS] > 50);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(four_servers_on_forty_cpus_get_ten_each),
        cmocka_unit_test(a_floor_of_two_threads_is_no_fault),
        cmocka_unit_test(a_pool_that_was_raised_for_blocking_is_not_starved),
        cmocka_unit_test(a_remedy_that_crosses_a_cliff_says_what_avoids_it),
        cmocka_unit_test(the_remedies_leave_nothing_to_find),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
