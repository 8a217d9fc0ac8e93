// A new rollup is the old one, if there is one, and the uploads that it lacks. It lists them all,
// and replaces any that lists fewer. So none is counted twice, whoever makes it, and however often.
#include "store/clickhouse/read/census.h"
#include "store/clickhouse/schema.h"
#include "store/clickhouse/upkeep/hour_sum.h"
#include "store/clickhouse/upkeep/keeper.h"

#define GRACE (300 * SECOND) // after an hour's end, for its last uploads
#define MEMBERS_AT_ONCE 256
#define UPLOADS_AT_ONCE 50000
#define INSERT_SIZE ((size_t)16 << 20)

struct rolling {
    struct keeping *keeping;
    struct reading reading;
    struct interval days;
    member_list members; // those of this step
    ARRAY(struct hour_census) stale;

    number_list rolled;  // the stale slots that have a rollup already
    struct hour_sum sum; // of the hour that the uploads have come to
    number_list held;    // the uploads that its old rollup had
    size_t added;        // and how many more it has now
    byte_list rows;
    int64_t row_count;
};

static bool flush_rows(struct rolling *rolling)
{
    struct clickhouse *store = rolling->keeping->store;
    bool success = schema_insert(&store->engine, "rollups", rolling->rows, rolling->keeping->error);
    store->counts.rollups += success ? rolling->row_count : 0;
    rolling->rows.count = 0;
    rolling->row_count = 0;
    return success;
}

static bool end_hour(struct rolling *rolling)
{
    if (rolling->added > 0) {
        hour_sum_write(&rolling->rows, &rolling->sum);
        rolling->row_count++;
    }
    hour_sum_free(&rolling->sum);
    rolling->held.count = 0;
    rolling->added = 0;
    return rolling->rows.count < INSERT_SIZE || flush_rows(rolling);
}

static bool begin_hour(struct rolling *rolling, const struct stored_upload *upload)
{
    const struct row_facts *facts = &upload->facts;
    rolling->sum = hour_sum_new(upload->member->strand->types.count);
    if (!ids_have(&rolling->rolled, slot_of(facts->strand, facts->hour))) {
        return true;
    }
    bool success = hour_sum_fetch(&rolling->sum, &rolling->reading, facts);
    ARRAY_APPEND(rolling->held, rolling->sum.ids.items, rolling->sum.ids.count);
    ids_settle(&rolling->held);
    return success;
}

static bool add_page(void *context, struct page page)
{
    struct rolling *rolling = context;
    const struct row_facts *present = &rolling->sum.facts;
    for (const struct stored_upload *upload = page.items; upload < page.items + page.count;
         upload++) {
        bool is_next = present->uploads == 0 || present->strand != upload->facts.strand ||
                       present->hour != upload->facts.hour;
        if (is_next && !(end_hour(rolling) && begin_hour(rolling, upload))) {
            return false;
        }
        if (!ids_have(&rolling->held, upload->facts.id)) {
            hour_sum_add_upload(&rolling->sum, upload);
            rolling->added++;
        }
    }
    return true;
}

// The old rollups are looked for after the uploads are listed. Since the census, another server may
// have made one and dropped its uploads, and a new one that left it out could replace it.
static bool roll_hours(struct rolling *rolling, struct hour_set *hours)
{
    struct reading *reading = &rolling->reading;
    sql_text test = {0};
    hour_set_write(&test, hours);
    stub_list stubs;
    struct page_walk walk = {.wants_samples = true, .take = add_page, .context = rolling};
    rolling->rolled.count = 0;
    bool success =
        stubs_list(reading, &test, &stubs) && stubs_drop_rolled(reading, &stubs, &rolling->rolled);
    ids_settle(&rolling->rolled);
    success =
        success && pages_walk(reading, &stubs, &walk) && end_hour(rolling) && flush_rows(rolling);
    ARRAY_FREE(stubs);
    return success;
}

static void note_stale(void *context, const struct hour_census *census)
{
    struct rolling *rolling = context;
    if (census->uploads.uploads > 0 && !census_agrees(census)) {
        ARRAY_PUSH(rolling->stale, *census);
    }
}

static bool roll_stale(struct rolling *rolling)
{
    bool success = true;
    for (size_t next = 0; success && next < rolling->stale.count;) {
        struct hour_set hours = {0};
        for (int64_t uploads = 0; next < rolling->stale.count && uploads < UPLOADS_AT_ONCE;
             next++) {
            const struct hour_census *census = &rolling->stale.items[next];
            hour_set_add(&hours, census->member->service, census->member->id, census->hour);
            uploads += census->uploads.uploads;
        }
        success = roll_hours(rolling, &hours);
        hour_set_free(&hours);
    }
    return success;
}

static bool find_hours(struct rolling *rolling, struct interval *hours)
{
    int64_t over = rolling->keeping->store->options.clock() - GRACE;
    struct selection selection = members_select(&rolling->members, (struct interval){0, over});
    selection.starts = (struct interval){0, over / HOUR * HOUR};
    sql_text sql = {0};
    sql_add(&sql, "SELECT min(hour), max(hour), count()" ROW_END " FROM uploads");
    selection_write_hours(&sql, &selection);
    selection_free(&selection);
    sql_add(&sql, " WHERE born >= %" PRId64 " AND born < %" PRId64, rolling->days.start,
            rolling->days.end);
    struct answer answer;
    bool success = reading_select(&rolling->reading, STATEMENT_READ, &sql, &answer);
    while (answer_next(&answer)) {
        hours->start = answer_hour(&answer);
        hours->end = answer_hour(&answer);
        hours->end = answer_number(&answer) > 0 ? hours->end + 1 : hours->start;
    }
    return answer_end(&answer, success, rolling->keeping->error);
}

static bool roll_members(void *context)
{
    struct rolling *rolling = context;
    struct interval hours = {0};
    rolling->stale.count = 0;
    return find_hours(rolling, &hours) &&
           (hours.start == hours.end ||
            census_count(&rolling->reading, &rolling->members, hours, note_stale, rolling)) &&
           roll_stale(rolling);
}

// Steps end at strands whose ids say so, and so servers agree on them though strands come and go.
static bool ends_step(const struct member *member, size_t count)
{
    return member->id % (MEMBERS_AT_ONCE / 2) == 0 || count == 2 * MEMBERS_AT_ONCE;
}

bool keeping_roll_up(struct keeping *keeping, struct interval days, bool is_shared)
{
    struct rolling rolling = {.keeping = keeping, .days = days};
    struct reading *reading = &rolling.reading;
    struct store_read read = {.range = {0, LATEST_TIME}, .progress = &keeping->progress};
    sql_text test = {0};
    sql_add(&test, " AND born >= %" PRId64 " AND born < %" PRId64, days.start, days.end);
    bool success =
        reading_begin_where(reading, &keeping->store->store, &read, &test, keeping->error);
    ARRAY_EACH (member, reading->members) {
        ARRAY_PUSH(rolling.members, member);
        if (success &&
            (ends_step(member, rolling.members.count) || member == &ARRAY_LAST(reading->members))) {
            success = is_shared ? keeping_share(keeping, member->id, roll_members, &rolling)
                                : roll_members(&rolling);
            rolling.members.count = 0;
        }
    }
    ARRAY_FREE(rolling.members);
    ARRAY_FREE(rolling.stale);
    ARRAY_FREE(rolling.rolled);
    hour_sum_free(&rolling.sum);
    ARRAY_FREE(rolling.held);
    ARRAY_FREE(rolling.rows);
    return reading_end(reading, success);
}
