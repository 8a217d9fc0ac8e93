#include "store/clickhouse/engine/rows.h"

void row_add_columns(byte_list *row, const uint64_t *numbers, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        row_add_number(row, numbers[index]);
    }
}

void row_add_count(byte_list *row, size_t count)
{
    bytes_append_varint(row, count);
}

void row_add_text(byte_list *row, struct text text)
{
    row_add_count(row, text.size);
    bytes_append(row, text.start, text.size);
}

void row_add_numbers(byte_list *row, const void *numbers, size_t count)
{
    row_add_count(row, count);
    row_add_columns(row, numbers, count);
}

void numbers_append(number_list *list, struct numbers numbers)
{
    for (size_t index = 0; index < numbers.count; index++) {
        ARRAY_PUSH(*list, numbers_at(numbers, index));
    }
}

bool answer_next(struct answer *answer)
{
    if (answer->is_in_row && cursor_read_little_endian(&answer->cursor, 1) != ROW_END_BYTE) {
        answer_refuse(answer);
    }
    answer->is_in_row = !answer->cursor.failed && answer->cursor.rest.size > 0;
    return answer->is_in_row;
}

void answer_rewind(struct answer *answer)
{
    answer->cursor.rest = bytes_text(answer->body);
    answer->is_in_row = false;
}

uint64_t answer_id(struct answer *answer)
{
    return cursor_read_little_endian(&answer->cursor, sizeof(uint64_t));
}

int64_t answer_number(struct answer *answer)
{
    return (int64_t)answer_id(answer);
}

int64_t answer_within(struct answer *answer, int64_t least, int64_t most)
{
    int64_t number = answer_number(answer);
    if (number < least || number > most) {
        answer_refuse(answer);
        return least;
    }
    return number;
}

int64_t answer_time(struct answer *answer)
{
    return answer_within(answer, 0, LATEST_TIME);
}

int64_t answer_hour(struct answer *answer)
{
    return answer_within(answer, 0, LATEST_TIME / HOUR);
}

struct interval answer_interval(struct answer *answer)
{
    struct interval interval = {.start = answer_time(answer)};
    interval.end = answer_within(answer, interval.start, LATEST_TIME);
    return interval;
}

// Each item takes a byte at least.
size_t answer_count(struct answer *answer)
{
    uint64_t count = cursor_read_varint(&answer->cursor);
    if (count > answer->cursor.rest.size) {
        answer_refuse(answer);
        return 0;
    }
    return count;
}

struct text answer_text(struct answer *answer)
{
    struct text text = cursor_read_bytes(&answer->cursor, answer_count(answer));
    return text.size > 0 ? text : text_of("");
}

struct numbers answer_numbers(struct answer *answer)
{
    struct text bytes = cursor_read_bytes(&answer->cursor, answer_count(answer) * sizeof(uint64_t));
    return (struct numbers){bytes.start, bytes.size / sizeof(uint64_t)};
}

void answer_refuse(struct answer *answer)
{
    cursor_fail(&answer->cursor);
}

bool answer_check(const struct answer *answer, struct error *error)
{
    return !answer->cursor.failed ||
           error_set(error,
                     "Check any proxy before it, and that nothing else has changed the tables.",
                     "ClickHouse's answer is damaged, or isn't what was asked for") ||
           error_mark(error, ERROR_UNAVAILABLE);
}

bool answer_end(struct answer *answer, bool success, struct error *error)
{
    success = success && answer_check(answer, error);
    ARRAY_FREE(answer->body);
    *answer = (struct answer){0};
    return success;
}
