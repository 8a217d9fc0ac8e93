// Statements are made of literals, checked names and numbers. Users' text travels only in rows.
#pragma once

#include <inttypes.h>

#include "store/clickhouse/engine/rows.h"

// All zeroes is empty. Running it empties it again.
typedef byte_list sql_text;

void sql_add(sql_text *sql, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Adds " AND COLUMN IN ...". `test` is "COLUMN IN" or "COLUMN NOT IN".
void sql_add_set(sql_text *sql, const char *test, const uint64_t *ids, size_t count);

static inline void sql_add_ids(sql_text *sql, const char *test, const number_list *ids)
{
    sql_add_set(sql, test, ids->items, ids->count);
}

// Sorts them, and drops repeats.
void ids_settle(number_list *ids);
bool ids_have(const number_list *settled, uint64_t id);
