#include "store/clickhouse/read/selection.h"

#include "store/clickhouse/tables.h"
#include "store/common/strand.h"

void selection_add(struct selection *selection, uint64_t service, uint64_t strand,
                   struct interval starts)
{
    bool is_first = selection->strands.count == 0;
    selection->starts = is_first ? starts : interval_join(selection->starts, starts);
    if (is_first || ARRAY_LAST(selection->strands) != strand) {
        ARRAY_PUSH(selection->services, service);
        ARRAY_PUSH(selection->strands, strand);
    }
}

void selection_free(struct selection *selection)
{
    ARRAY_FREE(selection->services);
    ARRAY_FREE(selection->strands);
}

void selection_write_hours(sql_text *sql, struct selection *selection)
{
    ids_settle(&selection->services);
    ids_settle(&selection->strands);
    struct interval hours = hours_of(selection->starts);
    sql_add(sql, " PREWHERE hour >= %" PRId64 " AND hour < %" PRId64, hours.start, hours.end);
    sql_add_ids(sql, "service IN", &selection->services);
    sql_add_ids(sql, "strand IN", &selection->strands);
}

void selection_write_starts(sql_text *sql, struct selection *selection)
{
    selection_write_hours(sql, selection);
    sql_add(sql, " AND start >= %" PRId64 " AND start < %" PRId64, selection->starts.start,
            selection->starts.end);
}

void hour_set_add(struct hour_set *set, uint64_t service, uint64_t strand, int64_t hour)
{
    selection_add(&set->selection, service, strand,
                  (struct interval){hour * HOUR, (hour + 1) * HOUR});
    ARRAY_PUSH(set->slots, slot_of(strand, hour));
}

void hour_set_write(sql_text *sql, struct hour_set *set)
{
    selection_write_hours(sql, &set->selection);
    sql_add_ids(sql, "slot IN", &set->slots);
}

void hour_set_free(struct hour_set *set)
{
    selection_free(&set->selection);
    ARRAY_FREE(set->slots);
}

struct condition condition_inside(struct interval range)
{
    struct condition condition;
    snprintf(condition.text, sizeof condition.text,
             "(reach_start >= %" PRId64 " AND reach_stop <= %" PRId64 ")", range.start, range.end);
    return condition;
}

struct condition condition_meets(struct interval range)
{
    struct condition condition;
    snprintf(condition.text, sizeof condition.text,
             "(reach_stop > %" PRId64 " AND reach_start < %" PRId64 ")", range.start, range.end);
    return condition;
}
