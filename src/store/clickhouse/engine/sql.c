#include "store/clickhouse/engine/sql.h"

#include "base/sort.h"

#include "base/sort.h"

// A longer list goes as one array, which ClickHouse parses far more quickly.
#define SHORT_SET 64

void sql_add(sql_text *sql, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = memory_format_list(format, arguments);
    va_end(arguments);
    bytes_append(sql, text, strlen(text));
    free(text);
}

void sql_add_set(sql_text *sql, const char *test, const uint64_t *ids, size_t count)
{
    if (count == 0) {
        sql_add(sql, " AND %d", text_ends_with(text_of(test), "NOT IN"));
        return;
    }
    sql_add(sql, " AND %s (%s", test, count > SHORT_SET ? "SELECT toUInt64(arrayJoin([" : "");
    for (size_t index = 0; index < count; index++) {
        char number[24];
        int size = snprintf(number, sizeof number, ",%" PRIu64, ids[index]);
        bytes_append(sql, number + (index == 0), (size_t)size - (index == 0));
    }
    sql_add(sql, "%s)", count > SHORT_SET ? "]))" : "");
}

static int compare_ids(const void *left, const void *right)
{
    return ORDER(*(const uint64_t *)left, *(const uint64_t *)right);
}

void ids_settle(number_list *ids)
{
    ARRAY_SORT_DISTINCT(*ids, compare_ids);
}

bool ids_have(const number_list *settled, uint64_t id)
{
    return settled->count > 0 &&
           bsearch(&id, settled->items, settled->count, sizeof id, compare_ids) != NULL;
}
