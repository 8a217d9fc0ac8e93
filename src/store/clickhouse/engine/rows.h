// ClickHouse's RowBinary. Every number in our tables and answers has 64 bits.
#pragma once

#include <endian.h>

#include "base/cursor.h"
#include "store/common/times.h"
#include "store/common/words.h"

// Each row of an answer ends in this column. An error that comes after a status of 200 is text,
// which never holds this byte, so it can't pass for a row.
#define ROW_END ", toUInt8(255)"
#define ROW_END_BYTE 0xff

typedef ARRAY(uint64_t) number_list;

static inline void row_add_number(byte_list *row, uint64_t number)
{
    number = htole64(number);
    ARRAY_RESERVE(*row, row->count + sizeof number);
    memcpy(row->items + row->count, &number, sizeof number);
    row->count += sizeof number;
}

// Numbers that are each a column of their own.
void row_add_columns(byte_list *row, const uint64_t *numbers, size_t count);
#define ROW_ADD_COLUMNS(row, ...)                                                                  \
    row_add_columns(row, (const uint64_t[]){__VA_ARGS__},                                          \
                    sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))

void row_add_count(byte_list *row, size_t count); // what starts an array
void row_add_text(byte_list *row, struct text text);
void row_add_numbers(byte_list *row, const void *numbers, size_t count);

// An array of numbers within an answer.
struct numbers {
    const char *bytes;
    size_t count;
};

static inline uint64_t numbers_at(struct numbers numbers, size_t index)
{
    uint64_t number = 0;
    memcpy(&number, numbers.bytes + index * sizeof number, sizeof number);
    return le64toh(number);
}

void numbers_append(number_list *list, struct numbers numbers);

// All zeroes is an answer with no rows. What is taken from one lives until it ends.
struct answer {
    byte_list body;
    struct cursor cursor;
    bool is_in_row;
};

bool answer_next(struct answer *answer);
void answer_rewind(struct answer *answer);

int64_t answer_number(struct answer *answer);
uint64_t answer_id(struct answer *answer);
size_t answer_count(struct answer *answer);
struct text answer_text(struct answer *answer);
struct numbers answer_numbers(struct answer *answer);

// For whatever is reckoned with. Each refuses the answer if it is out of bounds, and still gives a
// value within them.
int64_t answer_within(struct answer *answer, int64_t least, int64_t most);
int64_t answer_time(struct answer *answer); // one that can be stored, or a length
int64_t answer_hour(struct answer *answer);
struct interval answer_interval(struct answer *answer); // of such times, in order

// For a row that makes no sense. There are then no more.
void answer_refuse(struct answer *answer);

// Fails if the rows so far weren't what was asked for.
bool answer_check(const struct answer *answer, struct error *error);

// Frees the answer. Returns whether `success` holds and the rows were sound.
bool answer_end(struct answer *answer, bool success, struct error *error);
