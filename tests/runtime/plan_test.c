// Plans for made-up machines of up to 1,024 CPUs: shares never overlap, and each file that a plan
// writes, read back and put to the rules, gives the plan.
#include "../base/fixture.h"
#include "base/random.h"
#include "runtime/plan/plan.h"

#define MOST_CPUS 1024

struct shape {
    int nodes;
    int cores;   // of each node
    int threads; // of each core
    bool apart;  // a core's threads are numbered a machine apart, as on x86, and not side by side
    bool ragged; // some CPUs are offline, and some cores have one thread
};

static struct random chance;

static int draw(int low, int high)
{
    return low + (int)random_below(&chance, (size_t)high - (size_t)low + 1);
}

static struct floor floor_of(struct shape shape)
{
    struct floor floor = {0};
    int cores = shape.nodes * shape.cores;
    for (int core = 0; core < cores; core++) {
        int threads = shape.ragged && core > 0 ? draw(0, shape.threads) : shape.threads;
        for (int thread = 0; thread < threads; thread++) {
            int cpu = shape.apart ? thread * cores + core : core * shape.threads + thread;
            floor_add(&floor, cpu, core / shape.cores, thread == 0);
        }
    }
    return floor;
}

static struct shape shape_draw(bool ragged)
{
    struct shape shape = {.nodes = draw(1, 8), .threads = 1 << draw(0, 2), .ragged = ragged};
    int most = MOST_CPUS >> draw(0, 5);
    shape.cores = draw(1, most / shape.nodes / shape.threads);
    shape.apart = draw(0, 1);
    return shape;
}

static size_list sizes_draw(int cpus, int most)
{
    size_list sizes = {0};
    for (int count = draw(1, most); count > 0 && cpus > 0; count--) {
        int largest = cpus >> draw(0, 3);
        ARRAY_PUSH(sizes, draw(1, MAXIMUM(largest, 1)));
        cpus -= ARRAY_LAST(sizes);
    }
    return sizes;
}

static void assert_cpus(const struct cpus *cpus, const char *list)
{
    char *text = cpus_format(cpus);
    assert_string_equal(text, list);
    free(text);
}

// Also that each share says truly which nodes it is on, and whether it shares a core.
static int assert_apart(const struct floor *floor, const share_list *shares)
{
    int owner[MOST_CPUS] = {0};
    int total = 0;
    for (size_t index = 0; index < shares->count; index++) {
        assert_int_not_equal(cpus_count(&shares->items[index].cpus), 0);
        CPUS_EACH (cpu, &shares->items[index].cpus) {
            assert_true(cpus_has(&floor->cpus, cpu));
            assert_int_equal(owner[cpu], 0);
            owner[cpu] = (int)index + 1;
            total++;
        }
    }
    struct share *seen = NEW(struct share, shares->count + 1);
    ARRAY_EACH (core, floor->cores) {
        CPUS_EACH (cpu, &core->cpus) {
            cpus_add(&seen[owner[cpu]].nodes, core->node);
            CPUS_EACH (sibling, &core->cpus) {
                seen[owner[cpu]].shares_core |= owner[sibling] != 0 && owner[sibling] != owner[cpu];
            }
        }
    }
    for (size_t index = 0; index < shares->count; index++) {
        assert_true(cpus_equal(&seen[index + 1].nodes, &shares->items[index].nodes));
        assert_int_equal(seen[index + 1].shares_core, shares->items[index].shares_core);
    }
    free(seen);
    return total;
}

static void shares_never_overlap_and_have_their_sizes(void **state)
{
    (void)state;
    for (int round = 0; round < 200; round++) {
        struct floor floor = floor_of(shape_draw(round % 2));
        int cpus = cpus_count(&floor.cpus);
        share_list shares = {0};
        int processes = draw(1, round % 10 == 1 ? cpus : MINIMUM(cpus, 20));
        split_evenly(&floor, processes, &shares);
        assert_int_equal(shares.count, processes);
        assert_int_equal(assert_apart(&floor, &shares), cpus);

        size_list sizes = sizes_draw(cpus, 20);
        shares.count = 0;
        split_by_sizes(&floor, &sizes, &shares);
        assert_apart(&floor, &shares);
        for (size_t index = 0; index < sizes.count; index++) {
            assert_int_equal(cpus_count(&shares.items[index].cpus), sizes.items[index]);
        }
        ARRAY_FREE(sizes);
        ARRAY_FREE(shares);
        ARRAY_FREE(floor.cores);
    }
}

static void even_shares_keep_to_nodes_and_cores(void **state)
{
    (void)state;
    for (int round = 0; round < 200; round++) {
        struct shape shape = shape_draw(false);
        struct floor floor = floor_of(shape);
        int each = draw(1, MINIMUM(shape.cores, 12));
        share_list shares = {0};
        split_evenly(&floor, each * shape.nodes, &shares);
        ARRAY_EACH (share, shares) {
            assert_int_equal(cpus_count(&share->nodes), 1);
            assert_false(share->shares_core || share->straddles);
            assert_in_range(cpus_count(&share->cpus), shape.cores / each * shape.threads,
                            (shape.cores + each - 1) / each * shape.threads);
        }
        ARRAY_FREE(shares);
        ARRAY_FREE(floor.cores);
    }
}

static void sizes_are_packed_into_nodes(void **state)
{
    (void)state;
    struct floor floor =
        floor_of((struct shape){.nodes = 2, .cores = 10, .threads = 2, .apart = 1});
    static const struct {
        int sizes[5];
        const char *cpus[5];
    } cases[] = {
        {{10, 6}, {"0-4,20-24", "10-12,30-32"}},
        {{6, 10, 8, 10, 6},
         {"10-12,30-32", "0-4,20-24", "13-16,33-36", "5-9,25-29", "17-19,37-39"}},
        {{3, 3, 3}, {"0,2,20", "10-11,30", "1,3,21"}}, // the other thread of a core is left idle
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        size_list sizes = {0};
        while (sizes.count < 5 && cases[index].sizes[sizes.count] > 0) {
            ARRAY_PUSH(sizes, cases[index].sizes[sizes.count]);
        }
        share_list shares = {0};
        split_by_sizes(&floor, &sizes, &shares);
        for (size_t process = 0; process < sizes.count; process++) {
            assert_cpus(&shares.items[process].cpus, cases[index].cpus[process]);
        }
        ARRAY_FREE(shares);
        ARRAY_FREE(sizes);
    }
    ARRAY_FREE(floor.cores);
}

// What is expected comes from the request and the share, not from the plan's own outcome.
static void assert_outcome(const struct plan *plan, const struct cpus *share,
                           const struct runtime_outcome *outcome)
{
    const struct plan_request *request = plan->request;
    int size = cpus_count(share);
    ARRAY_EACH (verdict, outcome->verdicts) {
        if (verdict->ignored) {
            fail_msg("%s does nothing: %s", verdict->setting->name, verdict->reason);
        }
    }
    if (request->kind == RUNTIME_DOTNET) {
        int heaps = request->heaps > 0 ? request->heaps : size;
        assert_int_equal(outcome->collector, COLLECTOR_SERVER);
        assert_int_equal(outcome->heaps,
                         request->mode == PLAN_UNPINNED ? cpus_count(&plan->floor->cpus) : heaps);
        assert_int_equal(outcome->pinned, request->mode == PLAN_PINNED);
        assert_true(outcome->adaptive || !request->adaptive);
        struct cpus expected = outcome->pinned ? cpus_lowest(share, heaps) : plan->floor->cpus;
        assert_true(cpus_equal(&outcome->gc_cpus, &expected));
    } else if (request->kind == RUNTIME_JVM) {
        assert_int_equal(outcome->processors, size);
    } else if (request->kind == RUNTIME_NODE) {
        assert_int_equal(outcome->worker_threads, MAXIMUM(size, 4));
        assert_int_equal(outcome->background_threads, MINIMUM(size, 4));
    } else {
        assert_int_equal(outcome->worker_threads, size);
    }
}

static void assert_explained(const struct plan *plan, const struct planned *planned)
{
    assert_outcome(plan, &planned->share.cpus, &planned->outcome);
    for (size_t form = 0; form < planned->form_count; form++) {
        const struct plan_file *file = &planned->files.items[form];
        setting_list settings = {0};
        note_list warnings = {0};
        struct runtime_outcome outcome = {0};
        struct error error;
        if (!settings_read(&settings, text_of(file->text), file->name, &warnings, &error) ||
            !runtime_resolve(&plan->process, &settings, &outcome, &error)) {
            fail_msg("%s\n%s", error.cause, file->text);
        }
        assert_int_equal(warnings.count, 0);
        assert_outcome(plan, &planned->share.cpus, &outcome);
        runtime_outcome_free(&outcome);
        notes_free(&warnings);
        settings_free(&settings);
    }
}

static struct plan_request request_draw(int cpus)
{
    static const struct runtime_version versions[] = {{0},        {3, 1, 0}, {8, 0, 0},
                                                      {10, 0, 0}, {4, 7, 2}, {4, 8, 0}};
    struct plan_request request = {.kind = draw(0, 2) ? RUNTIME_DOTNET
                                                      : draw(RUNTIME_JVM, RUNTIME_OPENMP)};
    if (draw(0, 1)) {
        request.sizes = sizes_draw(cpus, 5);
    } else {
        request.processes = draw(1, MINIMUM(cpus, 5));
    }
    if (request.kind == RUNTIME_DOTNET) {
        request.os = draw(RUNTIME_LINUX, RUNTIME_WINDOWS);
        request.version = versions[draw(0, request.os == RUNTIME_WINDOWS && cpus <= 64 ? 5 : 3)];
        request.mode = draw(0, 1) ? PLAN_PINNED : draw(PLAN_UNPINNED, PLAN_FEWER);
        request.heaps = request.mode != PLAN_UNPINNED && draw(0, 5) == 0;
        request.adaptive = !runtime_version_before(request.version, 8, 0, 0) && draw(0, 3) == 0;
    }
    return request;
}

static void each_form_explains_as_the_plan(void **state)
{
    (void)state;
    int by_forms[4] = {0};
    for (int round = 0; round < 500; round++) {
        struct shape largest = {.nodes = 8, .cores = 64, .threads = 2, .apart = true};
        struct floor floor = floor_of(round % 50 == 0 ? largest : shape_draw(false));
        int cpus = cpus_count(&floor.cpus);
        struct plan_request request = request_draw(cpus);
        struct plan plan = {0};
        struct error error;
        if (cpus > 1 && !plan_make(&plan, &request, &floor, &error)) {
            fail_msg("%s", error.cause);
        }
        ARRAY_EACH (planned, plan.processes) {
            assert_explained(&plan, planned);
            by_forms[planned->form_count]++;
        }
        plan_free(&plan);
        ARRAY_FREE(request.sizes);
        ARRAY_FREE(floor.cores);
    }
    assert_true(by_forms[1] > 0 && by_forms[2] > 0 && by_forms[3] > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shares_never_overlap_and_have_their_sizes),
        cmocka_unit_test(even_shares_keep_to_nodes_and_cores),
        cmocka_unit_test(sizes_are_packed_into_nodes),
        cmocka_unit_test(each_form_explains_as_the_plan),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
