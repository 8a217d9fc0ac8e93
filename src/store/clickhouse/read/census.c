#include "store/clickhouse/read/census.h"

#define HOURS_AT_ONCE 100000 // of all members together, which bounds the answers
#define USUAL_HOURS 1000     // that a strand has at most, with the usual retention

#define HEADCOUNT                                                                                  \
    "sum(members), sum(id), min(born), max(written), min(start), max(stop), min(reach_start),"     \
    " max(reach_stop), groupBitOr(flags), min(cpus), max(cpus), max(millicores), sum(magnitude)"

enum placing {
    PLACED_OUTSIDE,
    PLACED_ACROSS,
    PLACED_INSIDE,
};

struct counting {
    struct reading *reading;
    struct selection selection;
    struct intern_table places;
    ARRAY(struct hour_census) hours;
};

void headcount_add(struct headcount *sum, const struct headcount *added)
{
    if (sum->uploads == 0 || added->uploads == 0) {
        *sum = added->uploads == 0 ? *sum : *added;
        return;
    }
    sum->uploads += added->uploads;
    sum->ids += added->ids;
    sum->born = MINIMUM(sum->born, added->born);
    sum->written = MAXIMUM(sum->written, added->written);
    sum->interval = interval_join(sum->interval, added->interval);
    sum->extent = interval_join(sum->extent, added->extent);
    sum->flags |= added->flags;
    sum->cpus = interval_join(sum->cpus, added->cpus);
    sum->magnitude = MINIMUM(sum->magnitude + added->magnitude, MAGNITUDE_LIMIT + 1);
}

bool census_agrees(const struct hour_census *census)
{
    return census->rollup.uploads == census->uploads.uploads &&
           census->rollup.ids == census->uploads.ids;
}

// Days are dropped from the oldest on, and a rollup is born with its first upload.
bool census_lacks_detail(const struct hour_census *census)
{
    return census->rollup.uploads > 0 && !census_agrees(census) &&
           (census->uploads.uploads == 0 || census->uploads.born > census->rollup.born);
}

static struct headcount take_headcount(struct answer *answer)
{
    struct headcount count = {.uploads = answer_within(answer, 0, MEMBER_LIMIT)};
    count.ids = answer_id(answer);
    count.born = answer_number(answer);
    count.written = answer_number(answer);
    count.interval = answer_interval(answer);
    count.extent = answer_interval(answer);
    count.flags = answer_id(answer);
    count.cpus.start = answer_number(answer);
    count.cpus.end = answer_number(answer);
    count.millicores = answer_number(answer);
    uint64_t magnitude = answer_id(answer);
    count.magnitude = (int64_t)MINIMUM(magnitude, (uint64_t)MAGNITUDE_LIMIT + 1);
    return count;
}

static void take_row(struct counting *counting, struct answer *answer, bool is_rollup)
{
    struct hour_census found = {.member = reading_take_member(counting->reading, answer)};
    found.hour = answer_hour(answer);
    int64_t placing = answer_number(answer);
    struct headcount count = take_headcount(answer);
    if (found.member == NULL) {
        return;
    }
    uint64_t slot = slot_of(found.member->id, found.hour);
    uint32_t place = intern_add(&counting->places, &slot, sizeof slot);
    if (place == counting->hours.count) {
        ARRAY_PUSH(counting->hours, found);
    }
    struct hour_census *census = &counting->hours.items[place];
    headcount_add(is_rollup ? &census->rollup : &census->uploads, &count);
    if (!is_rollup && placing == PLACED_INSIDE) {
        census->inside = count;
    }
    census->cut += !is_rollup && placing == PLACED_ACROSS ? count.uploads : 0;
}

static bool count_table(struct counting *counting, bool is_rollup)
{
    struct reading *reading = counting->reading;
    sql_text sql = {0};
    sql_add(&sql,
            "SELECT strand, hour, toInt64(%s + %s) AS placing, " HEADCOUNT ROW_END " FROM %s FINAL",
            condition_meets(reading->read.range).text, condition_inside(reading->read.range).text,
            is_rollup ? "rollups" : "uploads");
    selection_write_hours(&sql, &counting->selection);
    sql_add(&sql, " GROUP BY strand, hour, placing");
    struct answer answer;
    bool success = reading_select(reading, STATEMENT_READ, &sql, &answer);
    while (answer_next(&answer)) {
        take_row(counting, &answer, is_rollup);
    }
    return answer_end(&answer, success, reading->error);
}

bool census_count(struct reading *reading, const member_list *members, struct interval hours,
                  census_visitor *visit, void *context)
{
    size_t together = HOURS_AT_ONCE / (size_t)CLAMP(hours.end - hours.start, 1, USUAL_HOURS);
    bool success = true;
    for (size_t first = 0; success && first < members->count; first += together) {
        struct counting counting = {.reading = reading};
        for (size_t index = first; index < MINIMUM(first + together, members->count); index++) {
            selection_add(&counting.selection, members->items[index]->service,
                          members->items[index]->id,
                          (struct interval){hours.start * HOUR, hours.end * HOUR});
        }
        // In this order, no rollup holds an upload that came too late to be counted.
        success = count_table(&counting, true) && count_table(&counting, false);
        for (size_t index = 0; success && index < counting.hours.count; index++) {
            visit(context, &counting.hours.items[index]);
        }
        selection_free(&counting.selection);
        intern_free(&counting.places);
        ARRAY_FREE(counting.hours);
    }
    return success;
}

bool census_count_range(struct reading *reading, const member_list *members, census_visitor *visit,
                        void *context)
{
    struct selection selection = members_select(members, reading->read.range);
    selection_free(&selection);
    return census_count(reading, members, hours_of(selection.starts), visit, context);
}

struct loss_search {
    struct reading *reading;
    uint64_t flag;
    enum loss_kind kind;
};

static void note_loss(void *context, const struct hour_census *census)
{
    const struct loss_search *search = context;
    if (census_lacks_detail(census) && (census->rollup.flags & search->flag) &&
        interval_meets(search->reading->read.range, census->rollup.extent)) {
        expiries_note(&search->reading->expiries, census->rollup.extent, search->kind);
    }
}

bool census_note_losses(struct reading *reading, const member_list *members, uint64_t flag,
                        enum loss_kind kind)
{
    struct loss_search search = {reading, flag, kind};
    return census_count_range(reading, members, note_loss, &search);
}
