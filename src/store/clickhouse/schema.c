#include "store/clickhouse/schema.h"

#include <assert.h>
#include <unistd.h>

#include "base/units.h"
#include "store/clickhouse/tables.h"

#define SCHEMA_VERSION 1
#define FIRST_CURRENT_VERSION 22 // it has codecs, and can sync its files
#define ATTEMPTS 5
#define PAUSE (200 * MILLISECOND)

struct table {
    const char *name;
    const char *columns; // an @ stands where a current ClickHouse gets a codec
    const char *version; // of rows with one key, the highest stays; NULL keeps them all
    const char *partition;
    const char *order;
    const char *sharding; // rows with one key must meet
    int granularity;
};

static const struct table TABLES[] = {
    // One row is one whole upload, so it is stored whole or not at all, and a repeat replaces it.
    // An untimed sample has the upload's start. `callers` has the traces of the spans that may be
    // a request's parent. `weight` is the row's size.
    {"uploads",
     COLUMNS_OF_BOTH ", times Array(Int64)@, links Array(String)@, totals Array(Int64),"
                     " stretch Array(Int64), schedule String, spans String, callers Array(UInt64),"
                     " weight Int64",
     "", "born", "service, strand, hour, start, id", "strand", 64},

    // A strand's hour, summed by stack, and the uploads that it holds. It is born with the first.
    {"rollups",
     COLUMNS_OF_BOTH ", ids Array(UInt64), starts Array(Int64)@, lengths Array(Int64)@,"
                     " totals Array(Array(Int64))@",
     "members", "born", "service, strand, hour", "strand", 16},

    // Stacks, frames and sets of labels: see spelling.h. Each is written on each day that uses it.
    {"words", "service UInt64, id UInt64, born Int64, spelling String@", "", "born", "service, id",
     "id", 512},

    // A row for each day, and more as a strand shows more. They are read together.
    {"strands",
     "service UInt64, series UInt64, strand UInt64, born Int64, seen Int64, early Int64,"
     " late Int64, flags UInt64, labels String, shape String, facet_names Array(String),"
     " facet_values Array(String)",
     NULL, "born", "series, strand", "series", 512},

    // Work that the servers share out: see claims.c.
    {"claims",
     "task UInt64, task_high UInt64, born Int64, owner UInt64, deadline Int64, state Int64,"
     " result String",
     NULL, "born", "task", "task", 512},

    // Where the uploads lay that retention has removed.
    {"losses", "service UInt64, reach_start Int64, reach_stop Int64", NULL, "tuple()", "service",
     "service", 8192},

    // What a server was last told of retention; 0 where it wasn't.
    {"policies", "written Int64, retention Int64, timeline_retention Int64", NULL, "tuple()",
     "written", "written", 8192},
};

// A row says that all of a version's tables were made, and for which shards. Each shard has one.
static const struct table VERSIONS = {
    "versions", "version Int64, cluster_name String, weights String, place UInt64",
    NULL,       "tuple()",
    "version",  "place",
    8192};

static void add_name(sql_text *sql, const struct engine *engine, const char *table, bool is_local)
{
    const char *cluster = engine->address.cluster;
    sql_add(sql, "`%s`", engine->address.database);
    if (table != NULL) {
        sql_add(sql, ".%s%s", table, is_local && cluster != NULL ? "_local" : "");
    }
    if (cluster != NULL) {
        sql_add(sql, " ON CLUSTER `%s`", cluster);
    }
}

static void add_columns(sql_text *sql, const struct engine *engine, const struct table *table,
                        bool is_local)
{
    sql_add(sql, "CREATE TABLE IF NOT EXISTS ");
    add_name(sql, engine, table->name, is_local);
    sql_add(sql, " (");
    for (const char *letter = table->columns; *letter != '\0'; letter++) {
        if (*letter != '@') {
            ARRAY_PUSH(*sql, *letter);
        } else if (is_local && engine->version >= FIRST_CURRENT_VERSION) {
            sql_add(sql, " CODEC(ZSTD(1))");
        }
    }
    sql_add(sql, ") ENGINE = ");
}

static void add_storage(sql_text *sql, const struct engine *engine, const struct table *table)
{
    const char *version = table->version != NULL ? table->version : "";
    const char *family = table->version != NULL ? "Replacing" : "";
    if (engine->address.cluster != NULL) {
        sql_add(sql, "Replicated%sMergeTree('/clickhouse/tables/{shard}/%s/%s', '{replica}'%s%s)",
                family, engine->address.database, table->name, version[0] != '\0' ? ", " : "",
                version);
    } else {
        sql_add(sql, "%sMergeTree(%s)", family, version);
    }
    // Rows are large, so even a few of them are merged a column at a time.
    sql_add(sql,
            " PARTITION BY %s ORDER BY (%s) SETTINGS index_granularity = %d,"
            " vertical_merge_algorithm_min_rows_to_activate = 4096",
            table->partition, table->order, table->granularity);
    if (engine->version >= FIRST_CURRENT_VERSION) {
        sql_add(sql, ", fsync_after_insert = 1, fsync_part_directory = 1,"
                     " min_rows_to_fsync_after_merge = 1");
    }
}

static const struct table *find_table(const char *name)
{
    for (const struct table *table = TABLES; table < TABLES + COUNT_OF(TABLES); table++) {
        if (strcmp(table->name, name) == 0) {
            return table;
        }
    }
    assert(strcmp(VERSIONS.name, name) == 0);
    return &VERSIONS;
}

// The columns are named, or one that a later version has added would shift every row.
bool schema_insert(struct engine *engine, const char *table, byte_list rows, struct error *error)
{
    if (rows.count == 0) {
        return true;
    }
    sql_text sql = {0};
    sql_add(&sql, "INSERT INTO %s (", table);
    for (struct text columns = text_of(find_table(table)->columns); columns.size > 0;) {
        struct text column = text_take_part(&columns, ", ");
        bytes_append_text(&sql, text_take_word(&column));
        sql_add(&sql, "%s", columns.size > 0 ? "," : ")");
    }
    return engine_insert(engine, &sql, rows, error);
}

static bool define(struct engine *engine, sql_text *sql, const struct progress *progress,
                   struct error *error)
{
    struct statement statement = {STATEMENT_DEFINE, .progress = progress};
    return engine_execute(engine, &statement, sql, error);
}

static bool create_table(struct engine *engine, const struct table *table, struct error *error)
{
    sql_text sql = {0};
    add_columns(&sql, engine, table, true);
    add_storage(&sql, engine, table);
    bool success = define(engine, &sql, NULL, error);
    if (success && engine->address.cluster != NULL) {
        add_columns(&sql, engine, table, false);
        sql_add(&sql, "Distributed('%s', '%s', '%s_local', %s)", engine->address.cluster,
                engine->address.database, table->name, table->sharding);
        success = define(engine, &sql, NULL, error);
    }
    return success;
}

// Shards that shared a path would each hold everything, and every total would be multiplied. It
// also fails with ERROR_INPUT where a replica lacks the tables.
static bool check_macros(struct engine *engine, struct error *error)
{
    sql_text sql = {0};
    sql_add(&sql,
            "SELECT toInt64(count() = uniqExact(zookeeper_path) AND min(total_replicas) >= %" PRId64
            ")" ROW_END " FROM cluster('%s', system, replicas)"
            " WHERE database = '%s' AND table = 'uploads_local'",
            engine->replicas, engine->address.cluster, engine->address.database);
    struct answer answer;
    bool success =
        engine_select(engine, &(struct statement){.kind = STATEMENT_GLANCE}, &sql, &answer, error);
    bool is_sound = false;
    while (answer_next(&answer)) {
        is_sound = answer_number(&answer);
    }
    return answer_end(&answer, success, error) &&
           (is_sound ||
            error_set(error,
                      "Give the replicas of a shard one {shard} macro, and each shard its own. "
                      "Then drop the tables of the nodes that were wrong; with SYNC, if ClickHouse "
                      "has that.",
                      "the macros of the cluster '%s' don't agree with its shards",
                      engine->address.cluster));
}

static const char *cluster_name(const struct engine *engine)
{
    return engine->address.cluster != NULL ? engine->address.cluster : "";
}

static const char *shard_weights(const struct engine *engine)
{
    return engine->weights != NULL ? engine->weights : "";
}

// Rows go to shards by their key, so on other shards a retry would no longer meet the first try.
static bool check_shards(const struct engine *engine, struct text weights, struct error *error)
{
    return text_equals(weights, shard_weights(engine)) ||
           error_set(error,
                     "Put the shards back as they were, or give another --clickhouse-database.",
                     "%s, was made for shards with the weights %.*s, and they now have %s",
                     engine->name, (int)weights.size, weights.start, shard_weights(engine));
}

static bool check_version(const struct engine *engine, int64_t version, struct text cluster,
                          struct error *error)
{
    if (version > SCHEMA_VERSION) {
        return error_set(error, "Run a newer corecast, or give another --clickhouse-database.",
                         "%s, has tables of version %" PRId64 ", and this corecast knows up to %d",
                         engine->name, version, SCHEMA_VERSION);
    }
    return text_equals(cluster, cluster_name(engine)) ||
           error_set(error,
                     "Give --clickhouse-cluster as it was, or another --clickhouse-database.",
                     "%s, was made for %s%.*s", engine->name,
                     cluster.size > 0 ? "the cluster " : "a single server", (int)cluster.size,
                     cluster.start);
}

// The version is 0 where there are no tables yet.
static bool find_version(struct engine *engine, const struct progress *progress, int64_t *version,
                         struct error *error)
{
    sql_text sql = {0};
    sql_add(&sql, "SELECT version, cluster_name, weights" ROW_END " FROM versions");
    struct statement statement = {STATEMENT_GLANCE, .progress = progress};
    struct answer answer;
    bool success = engine_select(engine, &statement, &sql, &answer, error) ||
                   statement.fault == FAULT_UNKNOWN_DATABASE ||
                   statement.fault == FAULT_UNKNOWN_TABLE;
    *version = 0;
    while (success && answer_next(&answer)) {
        int64_t found = answer_number(&answer);
        success = check_version(engine, found, answer_text(&answer), error) &&
                  check_shards(engine, answer_text(&answer), error);
        *version = MAXIMUM(*version, found);
    }
    return answer_end(&answer, success, error);
}

static bool write_version(struct engine *engine, struct error *error)
{
    byte_list rows = {0};
    for (int64_t place = 0; place < MAXIMUM(engine->weight, 1); place++) {
        row_add_number(&rows, SCHEMA_VERSION);
        row_add_text(&rows, text_of(cluster_name(engine)));
        row_add_text(&rows, text_of(shard_weights(engine)));
        row_add_number(&rows, (uint64_t)place);
    }
    bool success = schema_insert(engine, VERSIONS.name, rows, error);
    ARRAY_FREE(rows);
    return success;
}

// Each step may be repeated, and the version is written last. A node that is new hides the others'
// version until it has that table, and must get no other before the version has been checked.
static bool migrate(struct engine *engine, struct error *error)
{
    sql_text sql = {0};
    sql_add(&sql, "CREATE DATABASE IF NOT EXISTS ");
    add_name(&sql, engine, NULL, false);
    int64_t version = 0;
    bool success = define(engine, &sql, NULL, error) && create_table(engine, &VERSIONS, error) &&
                   find_version(engine, NULL, &version, error);
    for (size_t index = 0; success && index < COUNT_OF(TABLES); index++) {
        success = create_table(engine, &TABLES[index], error);
    }
    return success && (engine->address.cluster == NULL || check_macros(engine, error)) &&
           (version == SCHEMA_VERSION || write_version(engine, error));
}

// A server may start while ZooKeeper is away, and that can't be told.
static bool has_new_replica(struct engine *engine)
{
    struct error error;
    return engine->address.cluster != NULL && !check_macros(engine, &error) &&
           error.kind == ERROR_INPUT;
}

bool schema_prepare(struct engine *engine, struct error *error)
{
    // Two servers that make one table at once may both fail, and then find it made.
    for (int attempt = 1;; attempt++) {
        int64_t version = 0;
        if (find_version(engine, NULL, &version, error) &&
            ((version == SCHEMA_VERSION && !has_new_replica(engine)) || migrate(engine, error))) {
            engine->failures = 0;
            return true;
        }
        if (attempt == ATTEMPTS || error->kind != ERROR_UNAVAILABLE) {
            return false;
        }
        usleep(attempt * PAUSE / MICROSECOND);
    }
}

bool schema_check(struct engine *engine, const struct progress *progress, struct error *error)
{
    int64_t version = 0;
    return find_version(engine, progress, &version, error);
}

bool schema_drop_day(struct engine *engine, const char *table, int64_t day,
                     const struct progress *progress, struct error *error)
{
    sql_text sql = {0};
    sql_add(&sql, "ALTER TABLE ");
    add_name(&sql, engine, table, true);
    sql_add(&sql, " DROP PARTITION %" PRId64, day);
    return define(engine, &sql, progress, error);
}
