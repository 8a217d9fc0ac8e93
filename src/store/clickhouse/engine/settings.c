// Each statement carries the settings that its answer rests on, whatever the user's profile says.
// An unknown setting is an error, so only those that the server has are sent.
#include "store/clickhouse/engine/engine.h"

#define WEIGHT_LIMIT 1000000 // of all shards together, as `versions` has a row for each

enum use {
    READS = 1 << STATEMENT_GLANCE | 1 << STATEMENT_READ | 1 << STATEMENT_READ_ARRAYS,
    ARRAYS = 1 << STATEMENT_READ_ARRAYS,
    WRITES = 1 << STATEMENT_WRITE,
    DEFINITIONS = 1 << STATEMENT_DEFINE,
    ALL = READS | WRITES,
    BARE = 1 << STATEMENT_BARE, // only for a setting that every version has
};

struct setting {
    struct http_header pair;
    enum use use;
    int64_t least_replicas;
};

static const struct setting SETTINGS[] = {
    // gzip has an end and a checksum, so no proxy can pass off a part of an answer as the whole.
    // At this level it packs nothing, and costs little.
    {{"enable_http_compression", "1"}, BARE | READS, 1},
    {{"http_zlib_compression_level", "0"}, BARE | READS, 1},

    // Each of these could otherwise give a part of the answer, or an old one, with no error.
    {{"skip_unavailable_shards", "0"}, ALL, 1},
    {{"read_overflow_mode", "throw"}, BARE | ALL, 1},
    {{"read_overflow_mode_leaf", "throw"}, ALL, 1},
    {{"group_by_overflow_mode", "throw"}, BARE | ALL, 1},
    {{"sort_overflow_mode", "throw"}, ALL, 1},
    {{"result_overflow_mode", "throw"}, BARE | ALL, 1},
    {{"timeout_overflow_mode", "throw"}, ALL, 1},
    {{"timeout_overflow_mode_leaf", "throw"}, ALL, 1},
    {{"set_overflow_mode", "throw"}, ALL, 1},
    {{"distinct_overflow_mode", "throw"}, ALL, 1},
    {{"distributed_group_by_no_merge", "0"}, READS, 1},
    {{"limit", "0"}, READS, 1},
    {{"offset", "0"}, READS, 1},
    {{"use_query_cache", "0"}, READS, 1},
    // A repeat may be in another day's partition.
    {{"do_not_merge_across_partitions_select_final", "0"}, ALL, 1},

    {{"max_query_size", "268435456"}, READS, 1}, // for lists of ids
    {{"max_execution_time", "290"}, READS, 1},
    {{"max_block_size", "256"}, ARRAYS, 1},

    {{"distributed_ddl_task_timeout", "30"}, DEFINITIONS, 1},
    {{"max_partition_size_to_drop", "0"}, DEFINITIONS, 1},

    // Success means that the rows are in the tables, and not in a queue.
    {{"insert_distributed_sync", "1"}, WRITES, 1},
    {{"async_insert", "0"}, WRITES, 1},
    // A block that was dropped as a repeat wouldn't wait for its quorum.
    {{"insert_deduplicate", "0"}, WRITES, 1},
    {{"deduplicate_insert", "disable"}, WRITES, 1},
    {{"max_partitions_per_insert_block", "0"}, WRITES, 1},

    // The quorum is every replica, so that any of them can answer. A majority won't do, even with
    // select_sequential_consistency: that passes a replica with the last part, but not all before.
    {{"insert_quorum", NULL}, WRITES, 2},
    {{"insert_quorum_timeout", "5000"}, WRITES, 2},
    {{"select_sequential_consistency", "0"}, READS, 2},
};

static bool ask(struct engine *engine, sql_text *sql, struct answer *answer, struct error *error)
{
    return engine_select(engine, &(struct statement){.kind = STATEMENT_BARE}, sql, answer, error);
}

static bool learn_version(struct engine *engine, struct error *error)
{
    sql_text sql = {0};
    sql_add(&sql, "SELECT toInt64(splitByChar('.', version())[1])" ROW_END);
    struct answer answer;
    bool success = ask(engine, &sql, &answer, error);
    while (answer_next(&answer)) {
        engine->version = answer_number(&answer);
    }
    if (engine->version == 0) {
        answer_refuse(&answer);
    }
    return answer_end(&answer, success, error);
}

static bool learn_replicas(struct engine *engine, struct error *error)
{
    const char *cluster = engine->address.cluster;
    sql_text sql = {0};
    sql_add(&sql,
            "SELECT count(), toInt64(max(shard_weight))" ROW_END
            " FROM system.clusters WHERE cluster = '%s' GROUP BY shard_num ORDER BY shard_num",
            cluster);
    struct answer answer;
    bool success = ask(engine, &sql, &answer, error);
    bool is_even = true;
    struct memory_stream weights;
    FILE *out = memory_stream_open(&weights);
    while (answer_next(&answer)) {
        int64_t replicas = answer_within(&answer, 1, UINT32_MAX);
        int64_t weight = answer_within(&answer, 0, UINT32_MAX);
        fprintf(out, "%s%" PRId64, engine->replicas > 0 ? "," : "", weight);
        engine->weight += weight;
        is_even &= engine->replicas == 0 || engine->replicas == replicas;
        engine->replicas = replicas;
    }
    engine->weights = memory_stream_close(&weights);
    snprintf(engine->quorum.text, sizeof engine->quorum.text, "%" PRId64, engine->replicas);
    return answer_end(&answer, success, error) &&
           (engine->replicas > 0 || error_set(error, "Give a name from its system.clusters.",
                                              "ClickHouse knows no cluster '%s'", cluster)) &&
           (engine->weight <= WEIGHT_LIMIT ||
            error_set(error, "Give them smaller weights, in the same proportion.",
                      "the weights of the shards of '%s' add up to more than %d", cluster,
                      WEIGHT_LIMIT)) &&
           (is_even || error_set(error, "Give each shard as many, so that one quorum fits all.",
                                 "the shards of '%s' have unlike numbers of replicas", cluster));
}

static void add_setting(struct engine *engine, const struct setting *setting, enum use use)
{
    struct http_header pair = setting->pair;
    pair.value = pair.value != NULL ? pair.value : engine->quorum.text;
    for (enum statement_kind kind = 0; kind < STATEMENT_KINDS; kind++) {
        if (((setting->use & use) >> kind & 1) &&
            MAXIMUM(engine->replicas, 1) >= setting->least_replicas) {
            ARRAY_PUSH(engine->settings[kind], pair);
        }
    }
}

bool engine_learn(struct engine *engine, struct error *error)
{
    for (size_t index = 0; index < COUNT_OF(SETTINGS); index++) {
        add_setting(engine, &SETTINGS[index], BARE);
    }
    if (!learn_version(engine, error) ||
        (engine->address.cluster != NULL && !learn_replicas(engine, error))) {
        return false;
    }
    add_setting(engine, &(struct setting){{"database", engine->address.database}, ALL, 1}, ALL);
    sql_text sql = {0};
    sql_add(&sql, "SELECT name, value" ROW_END " FROM system.settings WHERE name IN ('readonly'");
    for (size_t index = 0; index < COUNT_OF(SETTINGS); index++) {
        sql_add(&sql, ", '%s'", SETTINGS[index].pair.name);
    }
    sql_add(&sql, ")");
    struct answer answer;
    bool success = ask(engine, &sql, &answer, error);
    bool may_write = true;
    while (answer_next(&answer)) {
        struct text name = answer_text(&answer);
        bool is_off = text_equals(answer_text(&answer), "0");
        may_write &= is_off || !text_equals(name, "readonly");
        for (size_t index = 0; index < COUNT_OF(SETTINGS); index++) {
            if (text_equals(name, SETTINGS[index].pair.name)) {
                add_setting(engine, &SETTINGS[index], ALL | DEFINITIONS);
            }
        }
    }
    return answer_end(&answer, success, error) &&
           (may_write || error_set(error, "Give a user whose profile has readonly = 0.",
                                   "the user of %s, is read-only", engine->name));
}
