#include "store/clickhouse/policy.h"

#include "store/clickhouse/schema.h"
#include "store/common/limits.h"

struct declarations {
    struct policy latest; // 0 where none was ever given
    int64_t written;
};

static bool read_declarations(struct clickhouse *store, const struct progress *progress,
                              struct declarations *found, struct error *error)
{
    sql_text sql = {0};
    sql_add(&sql, "SELECT written, retention, timeline_retention" ROW_END
                  " FROM policies ORDER BY written, retention, timeline_retention");
    struct statement statement = {STATEMENT_GLANCE, .progress = progress};
    struct answer answer;
    bool success = engine_select(&store->engine, &statement, &sql, &answer, error);
    *found = (struct declarations){0};
    while (answer_next(&answer)) {
        found->written = answer_time(&answer);
        int64_t *ages[] = {&found->latest.retention, &found->latest.timeline_retention};
        for (size_t index = 0; index < COUNT_OF(ages); index++) {
            int64_t age = answer_number(&answer);
            *ages[index] = age > 0 ? age : *ages[index];
        }
    }
    return answer_end(&answer, success, error);
}

bool policy_read(struct clickhouse *store, const struct progress *progress, struct policy *policy,
                 struct error *error)
{
    struct declarations found;
    if (!read_declarations(store, progress, &found, error)) {
        return false;
    }
    *policy = found.latest;
    limits_fill_retention(&policy->retention, &policy->timeline_retention);
    store->timeline_retention = policy->timeline_retention;
    return true;
}

static bool is_change(int64_t given, int64_t known)
{
    return given > 0 && given != known;
}

bool policy_declare(struct clickhouse *store, struct error *error)
{
    const struct clickhouse_options *given = &store->options;
    struct declarations found;
    bool success = read_declarations(store, NULL, &found, error);
    byte_list row = {0};
    if (is_change(given->retention, found.latest.retention) ||
        is_change(given->timeline_retention, found.latest.timeline_retention)) {
        int64_t written = MAXIMUM(given->clock(), found.written + 1);
        ROW_ADD_COLUMNS(&row, written, given->retention, given->timeline_retention);
    }
    success = success && schema_insert(&store->engine, "policies", row, error);
    ARRAY_FREE(row);
    struct policy policy;
    return success && policy_read(store, NULL, &policy, error);
}
