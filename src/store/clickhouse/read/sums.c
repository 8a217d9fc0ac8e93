#include "store/clickhouse/read/sums.h"

enum sum_column {
    COLUMN_STRAND,
    COLUMN_STACK,
    COLUMN_LABELS,
    COLUMN_COUNT,
    COLUMN_DURATION,
    COLUMN_VALUES,
};

static size_t count_types(const struct summing *summing)
{
    const struct cohort *cohort = summing->cohort;
    return cohort->type == SIZE_MAX ? cohort->members.items[0]->strand->types.count : 1;
}

static size_t count_columns(const struct summing *summing)
{
    return COLUMN_VALUES + count_types(summing);
}

// A source's host may become a label.
static bool keeps_strands(const struct summing *summing)
{
    return summing->request->keeps_labels || summing->request->keeps_times;
}

void summing_expect(struct summing *summing, const struct member *member,
                    const struct headcount *count, bool is_rollup)
{
    const struct reading *reading = summing->reading;
    if (summing->by_member == NULL) {
        summing->by_member = NEW(struct headcount, reading->members.count);
    }
    headcount_add(&summing->expected[is_rollup], count);
    headcount_add(&summing->by_member[member - reading->members.items], count);
}

static void write_sums(sql_text *sql, const struct summing *summing, struct cover *cover,
                       bool is_rollup, bool is_final)
{
    bool has_labels = request_needs_labels(summing->request);
    bool has_strands = keeps_strands(summing);
    size_t first_type = summing->cohort->type == SIZE_MAX ? 0 : summing->cohort->type;
    sql_add(sql, "SELECT %s, stack, %s, sum(seen), sum(duration)",
            has_strands ? "strand" : "toUInt64(0)", has_labels ? "label_set" : "toInt64(0)");
    for (size_t type = 0; type < count_types(summing); type++) {
        sql_add(sql, ", sum(amount%zu)", type);
    }
    sql_add(sql,
            ROW_END
            " FROM %s%s ARRAY JOIN stacks AS stack, counts AS seen, durations AS duration%s",
            is_rollup ? "rollups" : "uploads", is_final ? " FINAL" : "",
            has_labels ? ", labels AS label_set" : "");
    for (size_t type = 0; type < count_types(summing); type++) {
        sql_add(sql, ", amounts[%zu] AS amount%zu", first_type + type + 1, type);
    }
    if (is_rollup) {
        cover_write_rolled(sql, cover);
    } else {
        hour_set_write(sql, &cover->raw);
        sql_add(sql, " AND %s%s", condition_inside(summing->reading->read.range).text,
                summing->weight_test);
    }
    if (!is_final) {
        sql_add(sql, " AND written <= %" PRId64, summing->expected[is_rollup].written);
    }
    sql_add(sql, " GROUP BY %sstack%s", has_strands ? "strand, " : "",
            has_labels ? ", label_set" : "");
}

static void take_sum(struct summing *summing, struct answer *answer)
{
    const struct member *member = NULL;
    if (keeps_strands(summing)) {
        member = reading_take_member(summing->reading, answer);
    } else {
        answer_within(answer, 0, 0);
    }
    ARRAY_PUSH(summing->rows, member != NULL ? member->id : 0);
    for (size_t column = COLUMN_STACK; column < count_columns(summing); column++) {
        int64_t least = column == COLUMN_DURATION ? 0 : INT64_MIN;
        ARRAY_PUSH(summing->rows, (uint64_t)answer_within(answer, least, INT64_MAX));
    }
}

// Adds to `rows`, and tells from their heads which rows were summed.
static bool fetch_sums(struct summing *summing, struct cover *cover, bool is_rollup, bool is_final,
                       struct headcount *summed)
{
    sql_text sql = {0};
    write_sums(&sql, summing, cover, is_rollup, is_final);
    struct answer answer;
    bool success = reading_select(summing->reading, STATEMENT_READ_ARRAYS, &sql, &answer);
    size_t columns = count_columns(summing);
    *summed = (struct headcount){0};
    while (answer_next(&answer)) {
        take_sum(summing, &answer);
        const uint64_t *row = &summing->rows.items[summing->rows.count - columns];
        if (row[COLUMN_STACK] == HEAD_UPLOADS) {
            summed->uploads += MINIMUM((int64_t)row[COLUMN_DURATION], INT64_MAX - summed->uploads);
            summed->ids += row[COLUMN_COUNT];
        }
    }
    return answer_end(&answer, success, summing->reading->error);
}

// FINAL drops repeats, but is slow. So the rows are first summed without it, and that stands if
// they prove to be just those that were counted.
static bool fetch_table(struct summing *summing, struct cover *cover, bool is_rollup)
{
    const struct headcount *expected = &summing->expected[is_rollup];
    bool is_weighed = summing->weight_test[0] != '\0';
    size_t before = summing->rows.count;
    struct headcount summed = {0};
    bool is_sound = expected->uploads == 0;
    for (int is_final = is_weighed; !is_sound && is_final <= 1; is_final++) {
        summing->rows.count = before;
        if (!fetch_sums(summing, cover, is_rollup, is_final, &summed)) {
            return false;
        }
        bool may_differ =
            is_final && !is_rollup && (is_weighed || summed.uploads > expected->uploads);
        is_sound =
            may_differ || (summed.uploads == expected->uploads && summed.ids == expected->ids);
    }
    return is_sound || reading_refuse_change(summing->reading);
}

bool summing_fetch(struct summing *summing, struct cover *cover)
{
    if (summing->expected[false].magnitude + summing->expected[true].magnitude > MAGNITUDE_LIMIT) {
        return error_set(summing->reading->error, "Select fewer series, or a shorter range.",
                         "the values add up to more than 63 bits can hold");
    }
    return fetch_table(summing, cover, true) && fetch_table(summing, cover, false);
}

static int compare_rows(const void *left, const void *right)
{
    const uint64_t *a = left;
    const uint64_t *b = right;
    enum sum_column column = COLUMN_STRAND;
    while (column < COLUMN_LABELS && a[column] == b[column]) {
        column++;
    }
    return ORDER(a[column], b[column]);
}

// `strand` is the one that the source is of, or 0 for the whole cohort.
static struct sample_source describe_source(const struct summing *summing, struct pour *pour,
                                            uint64_t strand)
{
    const struct reading *reading = summing->reading;
    struct headcount count = {0};
    bool has_one_host = true;
    const member_list *members = &summing->cohort->members;
    const struct member *only = reading_find_member(reading, strand);
    pour->lineage = members->items[0]->lineage;
    pour->strand = members->items[0]->strand;
    for (size_t index = 0; index < (only != NULL ? 1 : members->count); index++) {
        const struct member *member = only != NULL ? only : members->items[index];
        const struct headcount *own = &summing->by_member[member - reading->members.items];
        if (own->uploads > 0 && count.uploads == 0) {
            pour->lineage = member->lineage;
            pour->strand = member->strand;
        }
        has_one_host &= own->uploads == 0 || strcmp(member->strand->host, pour->strand->host) == 0;
        headcount_add(&count, own);
    }
    struct sample_source source = pour_describe(pour);
    source.host = has_one_host ? source.host : 0;
    source.watched = count.interval;
    source.cpus = count.cpus.start == count.cpus.end ? (int)count.cpus.start : 0;
    source.millicores = count.uploads == 1 ? (int32_t)count.millicores : 0;
    source.is_recording = count.flags & PART_IS_RECORDING;
    return source;
}

// The heads are sorted first.
static bool pour_rows(const struct summing *summing, const struct lexicon *lexicon,
                      struct pour *pour, const uint64_t *row, const uint64_t *end)
{
    size_t columns = count_columns(summing);
    struct sample_source source = describe_source(summing, pour, row[COLUMN_STRAND]);
    bool knows_requests = true;
    for (; row < end && row[COLUMN_STACK] < HEAD_KINDS; row += columns) {
        if (row[COLUMN_STACK] != HEAD_UPLOADS) {
            source.length += MINIMUM((int64_t)row[COLUMN_DURATION], INT64_MAX - source.length);
            knows_requests &= row[COLUMN_STACK] == HEAD_LENGTH;
            source.requests = knows_requests ? source.requests + row[COLUMN_COUNT] : 0;
        }
    }
    const struct sample_sink *sink = pour->sink;
    if (!sink->begin(sink->context, &source, summing->reading->error)) {
        return false;
    }
    for (; row < end; row += columns) {
        struct labelled_sample sample = {.values = (const int64_t *)row + COLUMN_VALUES,
                                         .count = row[COLUMN_COUNT],
                                         .duration = (int64_t)row[COLUMN_DURATION]};
        lexicon_describe(lexicon, row[COLUMN_STACK], row[COLUMN_LABELS], &sample);
        sample.timed = false;
        sink->add(sink->context, &sample);
    }
    return sink->end(sink->context, &source, summing->reading->error);
}

bool summing_pour(struct summing *summing, struct lexicon *lexicon, struct pour *pour)
{
    if (summing->rows.count == 0) {
        return true;
    }
    size_t columns = count_columns(summing);
    uint64_t *first = summing->rows.items;
    const uint64_t *last = first + summing->rows.count;
    qsort(first, summing->rows.count / columns, columns * sizeof *first, compare_rows);
    for (const uint64_t *row = first; row < last; row += columns) {
        if (row[COLUMN_STACK] >= HEAD_KINDS) {
            lexicon_want(lexicon, row[COLUMN_STACK]);
            lexicon_want(lexicon, row[COLUMN_LABELS]);
        }
    }
    struct headcount all = summing->expected[false];
    headcount_add(&all, &summing->expected[true]);
    // An upload that came after the count may be born a day before one that ends in the future.
    bool success = lexicon_fetch(
        lexicon, MINIMUM(all.born, summing->reading->store->options.clock() / DAY - 1));
    for (const uint64_t *row = first, *end = row; success && row < last; row = end) {
        while (end < last && end[COLUMN_STRAND] == row[COLUMN_STRAND]) {
            end += columns;
        }
        success = pour_rows(summing, lexicon, pour, row, end);
    }
    return success;
}

void summing_free(struct summing *summing)
{
    free(summing->by_member);
    ARRAY_FREE(summing->rows);
}
