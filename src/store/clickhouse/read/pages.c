#include "store/clickhouse/read/pages.h"

#define PAGE_WEIGHT ((int64_t)16 << 20)
#define PAGE_ROWS 8192

static int compare_stubs(const void *left, const void *right)
{
    const struct stub *a = left;
    const struct stub *b = right;
    int order = a->member != b->member ? ORDER(a->member, b->member) : ORDER(a->start, b->start);
    return order != 0 ? order : ORDER(a->id, b->id);
}

bool stubs_list(struct reading *reading, sql_text *test, stub_list *stubs)
{
    *stubs = (stub_list){0};
    sql_text sql = {0};
    sql_add(&sql, "SELECT strand, start, id, weight" ROW_END " FROM uploads FINAL");
    bytes_append(&sql, test->items, test->count);
    ARRAY_FREE(*test);
    struct answer answer;
    bool success = reading_select(reading, STATEMENT_READ, &sql, &answer);
    while (answer_next(&answer)) {
        struct stub stub = {.member = reading_take_member(reading, &answer)};
        stub.start = answer_time(&answer);
        stub.id = answer_id(&answer);
        stub.weight = answer_number(&answer);
        ARRAY_PUSH(*stubs, stub);
    }
    ARRAY_SORT(*stubs, compare_stubs);
    return answer_end(&answer, success, reading->error);
}

bool stubs_drop_rolled(struct reading *reading, stub_list *stubs, number_list *rolled_slots)
{
    if (stubs->count == 0) {
        return true;
    }
    struct hour_set hours = {0};
    ARRAY_EACH (stub, *stubs) {
        hour_set_add(&hours, stub->member->service, stub->member->id, stub->start / HOUR);
    }
    ids_settle(&hours.slots);
    sql_text sql = {0};
    sql_add(&sql, "SELECT slot, ids" ROW_END " FROM rollups FINAL");
    hour_set_write(&sql, &hours);
    hour_set_free(&hours);

    struct answer answer;
    bool success = reading_select(reading, STATEMENT_READ_ARRAYS, &sql, &answer);
    number_list rolled = {0};
    while (answer_next(&answer)) {
        uint64_t slot = answer_id(&answer);
        if (rolled_slots != NULL) {
            ARRAY_PUSH(*rolled_slots, slot);
        }
        numbers_append(&rolled, answer_numbers(&answer));
    }
    ids_settle(&rolled);
    size_t kept = 0;
    ARRAY_EACH (stub, *stubs) {
        stubs->items[kept] = *stub;
        kept += !ids_have(&rolled, stub->id);
    }
    stubs->count = kept;
    ARRAY_FREE(rolled);
    return answer_end(&answer, success, reading->error);
}

const struct member *answer_take_facts(const struct reading *reading, struct answer *answer,
                                       struct row_facts *facts)
{
    const struct member *member = reading_take_member(reading, answer);
    *facts = (struct row_facts){.id = answer_id(answer)};
    facts->born = answer_number(answer);
    facts->written = answer_number(answer);
    facts->interval = answer_interval(answer);
    facts->length = answer_time(answer);
    facts->extent = answer_interval(answer);
    facts->flags = answer_id(answer);
    facts->cpus = answer_number(answer);
    facts->requests = answer_within(answer, 0, INT64_MAX);
    facts->millicores = answer_number(answer);
    facts->uploads = answer_within(answer, 0, MEMBER_LIMIT);
    if (member == NULL || answer->cursor.failed) {
        return NULL;
    }
    facts->service = member->service;
    facts->strand = member->id;
    facts->hour = facts->interval.start / HOUR;
    return member;
}

// `count` is how many it must have after the heads, or SIZE_MAX for any number.
static struct numbers take_column(struct answer *answer, size_t heads, size_t count)
{
    struct numbers column = answer_numbers(answer);
    if (column.count < heads || (count != SIZE_MAX && column.count - heads != count)) {
        answer_refuse(answer);
        return (struct numbers){0};
    }
    return (struct numbers){column.bytes + heads * sizeof(uint64_t), column.count - heads};
}

static void check_column(struct answer *answer, struct numbers column, int64_t most)
{
    for (size_t index = 0; index < column.count; index++) {
        if (numbers_at(column, index) > (uint64_t)most) {
            answer_refuse(answer);
        }
    }
}

struct stored_samples answer_take_samples(struct answer *answer, const struct member *member,
                                          size_t heads)
{
    struct stored_samples samples = {.stacks = take_column(answer, heads, SIZE_MAX)};
    samples.count = samples.stacks.count;
    samples.labels = take_column(answer, heads, samples.count);
    samples.counts = take_column(answer, heads, samples.count);
    samples.durations = take_column(answer, heads, samples.count);
    check_column(answer, samples.durations, INT64_MAX);
    if (answer_count(answer) != member->strand->types.count) {
        answer_refuse(answer);
    }
    for (size_t type = 0; type < member->strand->types.count; type++) {
        ARRAY_PUSH(samples.amounts, take_column(answer, heads, samples.count));
    }
    return samples;
}

static void take_times(struct answer *answer, struct stored_upload *upload, size_t heads)
{
    upload->times = take_column(answer, heads, upload->samples.count);
    check_column(answer, upload->times, LATEST_TIME);
    size_t count = answer_count(answer);
    for (size_t index = 0; index < count; index++) {
        struct text link = answer_text(answer);
        if (index >= heads) {
            ARRAY_PUSH(upload->links, link);
        }
    }
    if (upload->links.count != upload->samples.count) {
        answer_refuse(answer);
    }
}

static void write_column(sql_text *sql, const char *column, const char *cut)
{
    if (cut == NULL) {
        sql_add(sql, ", %s", column);
    } else if (strcmp(column, "amounts") == 0) {
        sql_add(sql, ", arrayMap(one -> arrayFilter(%s, one, times), amounts)", cut);
    } else {
        sql_add(sql, ", arrayFilter(%s, %s, times)", cut, column);
    }
}

static sql_text write_page(const struct reading *reading, const struct stub *stubs, size_t count,
                           const struct page_walk *walk)
{
    static const char *const columns[] = {"stacks",  "labels", "counts", "durations",
                                          "amounts", "times",  "links"};
    char *cut = memory_format("(item, moment) -> moment >= %" PRId64 " AND moment < %" PRId64,
                              reading->read.range.start, reading->read.range.end);
    sql_text sql = {0};
    sql_add(&sql, "SELECT " COLUMNS_OF_FACTS);
    size_t wanted = walk->wants_samples ? COUNT_OF(columns) - (walk->wants_times ? 0 : 2) : 0;
    for (size_t index = 0; index < wanted; index++) {
        write_column(&sql, columns[index], walk->cuts_samples ? cut : NULL);
    }
    free(cut);
    sql_add(&sql, ", %s" ROW_END " FROM uploads", walk->segment != NULL ? walk->segment : "''");
    struct selection selection = {0};
    number_list ids = {0};
    for (const struct stub *stub = stubs; stub < stubs + count; stub++) {
        selection_add(&selection, stub->member->service, stub->member->id,
                      (struct interval){stub->start, stub->start + 1});
        ARRAY_PUSH(ids, stub->id);
    }
    selection_write_starts(&sql, &selection);
    selection_free(&selection);
    sql_add_ids(&sql, "id IN", &ids);
    ARRAY_FREE(ids);
    return sql;
}

static void upload_free(struct stored_upload *upload)
{
    ARRAY_FREE(upload->samples.amounts);
    ARRAY_FREE(upload->links);
}

// A repeat may come twice, and takes the same place.
static void take_upload(const struct reading *reading, struct answer *answer,
                        const struct page_walk *walk, const struct stub *stubs, struct page page)
{
    struct stored_upload upload = {0};
    upload.member = answer_take_facts(reading, answer, &upload.facts);
    struct stub key = {upload.member, upload.facts.interval.start, .id = upload.facts.id};
    const struct stub *stub = bsearch(&key, stubs, page.count, sizeof key, compare_stubs);
    if (upload.member == NULL || stub == NULL) {
        answer_refuse(answer);
        return;
    }
    size_t heads = walk->cuts_samples ? 0 : HEAD_ENTRIES;
    if (walk->wants_samples) {
        upload.samples = answer_take_samples(answer, upload.member, heads);
    }
    if (walk->wants_times) {
        take_times(answer, &upload, heads);
    }
    upload.segment = answer_text(answer);
    upload_free(&page.items[stub - stubs]);
    page.items[stub - stubs] = upload;
}

static bool check_page(struct page page, struct error *error)
{
    for (size_t index = 0; index < page.count; index++) {
        if (page.items[index].member == NULL) {
            error_set(error, "Ask again.", "an upload went while it was being read");
            return error_mark(error, ERROR_BUSY);
        }
    }
    return true;
}

static bool walk_page(struct reading *reading, const struct stub *stubs, size_t count,
                      const struct page_walk *walk)
{
    sql_text sql = write_page(reading, stubs, count, walk);
    struct answer answer;
    bool success = reading_select(reading, STATEMENT_READ_ARRAYS, &sql, &answer);
    struct page page = {NEW(struct stored_upload, count), count};
    while (answer_next(&answer)) {
        take_upload(reading, &answer, walk, stubs, page);
    }
    success = success && answer_check(&answer, reading->error) &&
              check_page(page, reading->error) && walk->take(walk->context, page);
    for (size_t index = 0; index < count; index++) {
        upload_free(&page.items[index]);
    }
    free(page.items);
    return answer_end(&answer, success, reading->error);
}

bool pages_walk(struct reading *reading, const stub_list *stubs, const struct page_walk *walk)
{
    bool success = true;
    for (size_t first = 0, end = 0; success && first < stubs->count; first = end) {
        progress_report(reading->read.progress, "reading", (double)first / (double)stubs->count);
        int64_t weight = 0;
        while (end < stubs->count && end - first < PAGE_ROWS && weight < PAGE_WEIGHT) {
            weight += CLAMP(stubs->items[end].weight, 0, PAGE_WEIGHT);
            end++;
        }
        success = walk_page(reading, stubs->items + first, end - first, walk);
    }
    return success;
}

bool stored_upload_open(const struct stored_upload *upload, struct dictionary *dictionary,
                        struct bundle *bundle, struct error *error)
{
    enum segment_status status = bundle_open(bundle, upload->segment, dictionary);
    if (status == SEGMENT_READ) {
        return true;
    }
    char *name = memory_format("the upload to %s at %s", upload->member->lineage->name,
                               units_format_time(upload->facts.interval.start).text);
    if (status == SEGMENT_TOO_NEW) {
        bundle_refuse_newer(name, error);
    } else {
        error_set(error, "Ask for a range without it.", "%s is damaged", name);
    }
    free(name);
    return error_mark(error, ERROR_UNAVAILABLE);
}
