// Stretches, and the timelines behind them.
#include "store/clickhouse/read/census.h"
#include "store/clickhouse/read/lexicon.h"
#include "store/common/stretches.h"
#include "store/common/timeline_builder.h"

static bool list_stretches(struct reading *reading, const member_list *members, stretch_list *list)
{
    struct interval range = reading->read.range;
    sql_text sql = {0};
    sql_add(&sql, "SELECT strand, start, stop, stretch" ROW_END " FROM uploads FINAL");
    members_write_flagged(&sql, members, range, ROW_HAS_STRETCH);
    sql_add(&sql, " AND start < %" PRId64 " AND (stop > %" PRId64 " OR start >= %" PRId64 ")",
            range.end, range.start, range.start);
    struct answer answer;
    bool success = reading_select(reading, STATEMENT_READ, &sql, &answer);
    while (answer_next(&answer)) {
        const struct member *member = reading_take_member(reading, &answer);
        struct interval interval = answer_interval(&answer);
        struct numbers stored = answer_numbers(&answer);
        int64_t numbers[STRETCH_NUMBERS] = {0};
        for (size_t index = 0; index < MINIMUM(stored.count, COUNT_OF(numbers)); index++) {
            numbers[index] = (int64_t)numbers_at(stored, index);
        }
        if (numbers[STRETCH_CPU] < 0 || numbers[STRETCH_PERIODS] < 0 ||
            numbers[STRETCH_THROTTLED_PERIODS] < 0) {
            answer_refuse(&answer);
        } else if (member != NULL) {
            ARRAY_PUSH(*list, stretch_of(member->lineage->hash, interval, numbers));
        }
    }
    stretches_sort(list);
    return answer_end(&answer, success, reading->error);
}

bool clickhouse_list_stretches(struct store *store, const struct store_read *read,
                               stretch_list *list, struct error *error)
{
    struct reading reading;
    bool success = reading_begin(&reading, store, read, error);
    member_list members = reading_list_members(&reading, ROW_HAS_STRETCH);
    success = success && (members.count == 0 || list_stretches(&reading, &members, list)) &&
              census_note_losses(&reading, &members, ROW_HAS_STRETCH, LOSS_TIMELINES);
    ARRAY_FREE(members);
    return reading_end(&reading, success);
}

struct timelines_read {
    struct reading reading;
    struct lexicon lexicon;
    struct timeline_builder builder;
};

static void end_series(struct timelines_read *read)
{
    if (read->builder.lineage != NULL) {
        timeline_builder_end_series(&read->builder, read->reading.read.warnings);
    }
}

static bool add_upload(struct timelines_read *read, const struct stored_upload *upload)
{
    struct timeline_builder *builder = &read->builder;
    struct error *error = read->reading.error;
    if (builder->lineage != upload->member->lineage) {
        end_series(read);
    }
    builder->lineage = upload->member->lineage;
    builder->strand = upload->member->strand;
    struct spelled_upload spelled;
    struct portion portion = spelled_upload_open(&spelled, &read->lexicon, upload);
    struct bundle bundle = {0};
    bool success = upload->segment.size == 0 ||
                   stored_upload_open(upload, &builder->profile->dictionary, &bundle, error);
    if (success && bundle.parts.count > 0) {
        timeline_builder_add_schedules(builder, &bundle);
        spelled.part.key = bundle.parts.items[0].key;
    }
    success = success && timeline_builder_add_profile(builder, &portion, error);
    timeline_builder_drop_borrowers(builder);
    bundle_free(&bundle);
    return success;
}

static bool add_page(void *context, struct page page)
{
    struct timelines_read *read = context;
    bool success = lexicon_fetch_page(&read->lexicon, page);
    for (size_t index = 0; success && index < page.count; index++) {
        success = add_upload(read, &page.items[index]);
    }
    return success;
}

bool clickhouse_read_timelines(struct store *store, const struct store_read *read,
                               struct profile *profile, struct error *error)
{
    struct timelines_read timelines = {
        .lexicon = {.reading = &timelines.reading, .dictionary = &profile->dictionary},
        .builder = {.profile = profile, .range = interval_storable(read->range)},
    };
    struct reading *reading = &timelines.reading;
    bool success = reading_begin(reading, store, read, error);
    member_list members = reading_list_members(reading, ROW_HAS_STRETCH);
    stub_list stubs = {0};
    if (success && members.count > 0) {
        sql_text test = {0};
        members_write_flagged(&test, &members, reading->read.range, ROW_HAS_STRETCH);
        struct page_walk walk = {.wants_samples = true,
                                 .wants_times = true,
                                 .segment = "schedule",
                                 .take = add_page,
                                 .context = &timelines};
        success = stubs_list(reading, &test, &stubs) && pages_walk(reading, &stubs, &walk) &&
                  census_note_losses(reading, &members, ROW_HAS_STRETCH, LOSS_TIMELINES);
    }
    end_series(&timelines);
    ARRAY_FREE(stubs);
    ARRAY_FREE(members);
    lexicon_free(&timelines.lexicon);
    return reading_end(reading, success);
}
