#include "store/clickhouse/read/cover.h"

static void add_hour(struct hour_set *set, const struct hour_census *census)
{
    hour_set_add(set, census->member->service, census->member->id, census->hour);
}

void cover_add_rollup(struct cover *cover, const struct hour_census *census)
{
    add_hour(&cover->rolled, census);
    if (census->uploads.uploads > 0 && !census_agrees(census)) {
        add_hour(&cover->mixed, census);
    }
}

void cover_add_uploads(struct cover *cover, const struct hour_census *census, bool are_needed)
{
    ARRAY_PUSH(cover->unrolled, slot_of(census->member->id, census->hour));
    if (are_needed) {
        add_hour(&cover->raw, census);
    }
}

void cover_write_rolled(sql_text *sql, struct cover *cover)
{
    if (cover->rolled.slots.count <= cover->unrolled.count) {
        hour_set_write(sql, &cover->rolled);
    } else {
        selection_write_hours(sql, &cover->rolled.selection);
        sql_add_ids(sql, "slot NOT IN", &cover->unrolled);
    }
}

bool cover_list_latecomers(struct cover *cover, struct reading *reading, stub_list *stubs)
{
    *stubs = (stub_list){0};
    if (cover->mixed.slots.count == 0) {
        return true;
    }
    sql_text test = {0};
    hour_set_write(&test, &cover->mixed);
    return stubs_list(reading, &test, stubs) && stubs_drop_rolled(reading, stubs, NULL);
}

void cover_free(struct cover *cover)
{
    hour_set_free(&cover->rolled);
    ARRAY_FREE(cover->unrolled);
    hour_set_free(&cover->raw);
    hour_set_free(&cover->mixed);
}
