#include "store/clickhouse/upkeep/hour_sum.h"

#include "store/common/requests.h"

#define KEPT_FLAGS                                                                                 \
    (PART_IS_RECORDING | ROW_HAS_SAMPLES | ROW_HAS_STRETCH | ROW_HAS_SPANS | ROW_LACKS_LABELS)
#define SUMMED_LIMIT (2 + TABLE_TYPE_LIMIT) // a count, a duration, and the values

struct hour_sum hour_sum_new(size_t types)
{
    return (struct hour_sum){.sums = sample_columns_new(types, 0),
                             .totals = {NEW(number_list, types), types, types}};
}

static number_list *find_column(const struct sample_columns *columns, size_t place)
{
    const number_list *first[] = {&columns->counts, &columns->durations};
    return (number_list *)(place < 2 ? first[place] : &columns->amounts.items[place - 2]);
}

// False, with nothing changed, if a sum would overflow.
static bool add_to_row(struct sample_columns *sums, size_t row, const uint64_t *added)
{
    size_t count = 2 + sums->amounts.count;
    for (size_t place = 0; place < count; place++) {
        int64_t unused = 0;
        if (__builtin_add_overflow((int64_t)find_column(sums, place)->items[row],
                                   (int64_t)added[place], &unused)) {
            return false;
        }
    }
    for (size_t place = 0; place < count; place++) {
        find_column(sums, place)->items[row] += added[place];
    }
    return true;
}

static void add_row(struct hour_sum *sum, uint64_t stack, uint64_t labels, const uint64_t *added)
{
    struct sample_columns *sums = &sum->sums;
    const uint64_t key[] = {stack, sum->facts.flags & ROW_LACKS_LABELS ? 0 : labels};
    uint32_t id = intern_add(&sum->keys, key, sizeof key);
    if (id >= sum->rows.count) {
        ARRAY_PUSH(sum->rows, 0);
        intern_add(&sum->stacks, &stack, sizeof stack);
    } else if (add_to_row(sums, sum->rows.items[id], added)) {
        return;
    }
    sum->rows.items[id] = sums->stacks.count;
    ARRAY_PUSH(sums->stacks, stack);
    ARRAY_PUSH(sums->labels, key[1]);
    for (size_t place = 0; place < 2 + sums->amounts.count; place++) {
        number_list *column = find_column(sums, place);
        ARRAY_PUSH(*column, added[place]);
    }
}

static void drop_labels(struct hour_sum *sum)
{
    struct sample_columns before = sum->sums;
    sum->facts.flags |= ROW_LACKS_LABELS;
    sum->sums = sample_columns_new(before.amounts.count, 0);
    intern_free(&sum->keys);
    sum->rows.count = 0;
    uint64_t added[SUMMED_LIMIT] = {0};
    for (size_t row = 0; row < before.stacks.count; row++) {
        for (size_t place = 0; place < 2 + before.amounts.count; place++) {
            added[place] = find_column(&before, place)->items[row];
        }
        add_row(sum, before.stacks.items[row], 0, added);
    }
    sample_columns_free(&before);
}

// What isn't known of one upload isn't known of the hour.
static void add_facts(struct row_facts *sum, const struct row_facts *added)
{
    if (sum->uploads == 0) {
        *sum = *added;
        sum->flags &= KEPT_FLAGS;
        return;
    }
    sum->id += added->id;
    sum->born = MINIMUM(sum->born, added->born);
    sum->written = MAXIMUM(sum->written, added->written);
    sum->interval = interval_join(sum->interval, added->interval);
    sum->length += MINIMUM(added->length, LATEST_TIME - sum->length);
    sum->extent = interval_join(sum->extent, added->extent);
    sum->flags |= added->flags & KEPT_FLAGS;
    sum->cpus = sum->cpus == added->cpus ? sum->cpus : 0;
    if (sum->requests == 0 || added->requests == 0 ||
        __builtin_add_overflow(sum->requests, added->requests, &sum->requests)) {
        sum->requests = 0;
    }
    sum->millicores = 0;
    sum->uploads += added->uploads;
}

void hour_sum_add(struct hour_sum *sum, const struct row_facts *facts,
                  const struct stored_samples *samples)
{
    add_facts(&sum->facts, facts);
    uint64_t added[SUMMED_LIMIT] = {0};
    for (size_t row = 0; row < samples->count; row++) {
        added[0] = numbers_at(samples->counts, row);
        added[1] = numbers_at(samples->durations, row);
        for (size_t type = 0; type < samples->amounts.count; type++) {
            added[2 + type] = numbers_at(samples->amounts.items[type], row);
        }
        add_row(sum, numbers_at(samples->stacks, row), numbers_at(samples->labels, row), added);
    }
    if (!(sum->facts.flags & ROW_LACKS_LABELS) &&
        !sums_afford_labels(sum->sums.stacks.count, sum->stacks.entries.count)) {
        drop_labels(sum);
    }
}

void hour_sum_add_upload(struct hour_sum *sum, const struct stored_upload *upload)
{
    hour_sum_add(sum, &upload->facts, &upload->samples);
    ARRAY_PUSH(sum->ids, upload->facts.id);
    ARRAY_PUSH(sum->starts, (uint64_t)upload->facts.interval.start);
    ARRAY_PUSH(sum->lengths, (uint64_t)upload->facts.length);
    for (size_t type = 0; type < sum->totals.count; type++) {
        uint64_t total = 0;
        for (size_t row = 0; row < upload->samples.count; row++) {
            total += numbers_at(upload->samples.amounts.items[type], row);
        }
        ARRAY_PUSH(sum->totals.items[type], total);
    }
}

static void take_list(number_list *list, struct answer *answer, int64_t uploads)
{
    struct numbers numbers = answer_numbers(answer);
    numbers_append(list, numbers);
    if ((int64_t)numbers.count != uploads) {
        answer_refuse(answer);
    }
}

// What is taken is written back, so it must be of that hour, and whole.
static void take_rollup(struct hour_sum *sum, struct reading *reading, struct answer *answer,
                        const struct row_facts *wanted)
{
    struct row_facts facts;
    const struct member *member = answer_take_facts(reading, answer, &facts);
    if (member == NULL || facts.strand != wanted->strand || facts.hour != wanted->hour) {
        answer_refuse(answer);
        return;
    }
    struct stored_samples samples = answer_take_samples(answer, member, HEAD_ENTRIES);
    take_list(&sum->ids, answer, facts.uploads);
    take_list(&sum->starts, answer, facts.uploads);
    take_list(&sum->lengths, answer, facts.uploads);
    if (answer_count(answer) != sum->totals.count) {
        answer_refuse(answer);
    }
    ARRAY_EACH (totals, sum->totals) {
        take_list(totals, answer, facts.uploads);
    }
    if (!answer->cursor.failed) {
        hour_sum_add(sum, &facts, &samples);
    }
    ARRAY_FREE(samples.amounts);
}

bool hour_sum_fetch(struct hour_sum *sum, struct reading *reading, const struct row_facts *facts)
{
    sql_text sql = {0};
    sql_add(&sql,
            "SELECT " COLUMNS_OF_FACTS ", " COLUMNS_OF_SAMPLES
            ", ids, starts, lengths, totals" ROW_END " FROM rollups PREWHERE service = %" PRIu64
            " AND strand = %" PRIu64 " AND hour = %" PRId64 " ORDER BY members DESC LIMIT 1",
            facts->service, facts->strand, facts->hour);
    struct answer answer;
    bool success = reading_select(reading, STATEMENT_READ_ARRAYS, &sql, &answer);
    if (answer_next(&answer)) {
        take_rollup(sum, reading, &answer, facts);
    }
    if (answer_next(&answer)) {
        answer_refuse(&answer);
    }
    return answer_end(&answer, success, reading->error);
}

void hour_sum_write(byte_list *rows, const struct hour_sum *sum)
{
    sample_columns_write(rows, &sum->facts, &sum->sums);
    row_add_numbers(rows, sum->ids.items, sum->ids.count);
    row_add_numbers(rows, sum->starts.items, sum->starts.count);
    row_add_numbers(rows, sum->lengths.items, sum->lengths.count);
    row_add_count(rows, sum->totals.count);
    ARRAY_EACH (totals, sum->totals) {
        row_add_numbers(rows, totals->items, totals->count);
    }
}

void hour_sum_free(struct hour_sum *sum)
{
    sample_columns_free(&sum->sums);
    intern_free(&sum->keys);
    ARRAY_FREE(sum->rows);
    intern_free(&sum->stacks);
    ARRAY_FREE(sum->ids);
    ARRAY_FREE(sum->starts);
    ARRAY_FREE(sum->lengths);
    ARRAY_EACH (totals, sum->totals) {
        ARRAY_FREE(*totals);
    }
    ARRAY_FREE(sum->totals);
    *sum = (struct hour_sum){0};
}
