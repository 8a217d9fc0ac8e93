// Opening and closing.
#include "store/clickhouse/policy.h"
#include "store/clickhouse/schema.h"
#include "store/clickhouse/upkeep/keeper.h"
#include "store/clickhouse/write/admission.h"
#include "store/common/limits.h"

// It asks ClickHouse nothing, so /metrics answers while that is away.
static void clickhouse_list_metrics(struct store *base, store_metric_list *list)
{
    struct clickhouse *store = clickhouse_of(base);
    const struct store_metric metrics[] = {
        {"corecast_store_series", "Series in the store.", (double)store->counts.series},
        {"corecast_store_compactions_total", "Rollups that this server made.",
         (double)store->counts.rollups},
        {"corecast_store_dropped_partitions_total", "Days of a table that this server dropped.",
         (double)store->counts.dropped_days},
        {"corecast_store_failed_upkeep_total", "Rounds of rollups and retention that failed.",
         (double)store->counts.failed_upkeep},
        {"corecast_store_failed_statements_total", "Statements that no node of ClickHouse ran.",
         (double)store->engine.failures},
        {"corecast_store_forecasts_claimed_total", "Forecasts of a fleet that this server took on.",
         (double)store->counts.tasks_claimed},
        {"corecast_store_forecasts_found_total", "Those that it found done.",
         (double)store->counts.tasks_found},
    };
    ARRAY_APPEND(*list, metrics, COUNT_OF(metrics));
    commit_queue_list_metrics(&store->queue, list);
}

static void clickhouse_close(struct store *base)
{
    struct clickhouse *store = clickhouse_of(base);
    keeper_stop(store);
    engine_close(&store->engine);
    free(store->known);
    free(store);
}

static const struct store_backend BACKEND = {
    .write = clickhouse_write,
    .list_series = clickhouse_list_series,
    .stream_samples = clickhouse_stream_samples,
    .list_totals = clickhouse_list_totals,
    .list_stretches = clickhouse_list_stretches,
    .read_timelines = clickhouse_read_timelines,
    .read_spans = clickhouse_read_spans,
    .claim_task = clickhouse_claim_task,
    .finish_task = clickhouse_finish_task,
    .list_metrics = clickhouse_list_metrics,
    .close = clickhouse_close,
};

const char *clickhouse_name(struct store *store)
{
    return clickhouse_of(store)->engine.name;
}

struct store *clickhouse_open(const struct clickhouse_options *options, struct error *error)
{
    struct clickhouse *store = NEW(struct clickhouse, 1);
    *store = (struct clickhouse){
        .store = {&BACKEND},
        .options = *options,
        .queue = COMMIT_QUEUE_EMPTY,
        .known = NEW(_Atomic uint64_t, KNOWN_SLOTS),
        .keeper = WORKER_IDLE,
    };
    // Else its pages would come with the first large group, when the server has no room left.
    explicit_bzero((void *)store->known, KNOWN_SLOTS * sizeof *store->known);
    limits_fill_series(&store->options.series_limit);
    store->options.clock = options->clock != NULL ? options->clock : calendar_now;
    size_t series = 0;
    if (!engine_open(&store->engine, &options->address, error) ||
        !engine_learn(&store->engine, error) || !schema_prepare(&store->engine, error) ||
        !policy_declare(store, error) || !admission_count_series(store, NULL, &series, error) ||
        !(options->has_no_thread || keeper_start(store, error))) {
        clickhouse_close(&store->store);
        return NULL;
    }
    return &store->store;
}
