#include "store/copy/receipt.h"

#define NO_HOUR ((struct receipt_hour){.oldest_upload = INT64_MAX})
#define SUMS "arrayMap(amount -> arraySum(amount), amounts)"

static struct receipt_hour *add_hour(struct receipt *receipt, uint64_t slot)
{
    uint32_t place = intern_add(&receipt->slots, &slot, sizeof slot);
    if (place == receipt->hours.count) {
        ARRAY_PUSH(receipt->hours, NO_HOUR);
    }
    return &receipt->hours.items[place];
}

static struct receipt_upload *add_upload(struct receipt *receipt, uint64_t id)
{
    uint32_t place = intern_add(&receipt->ids, &id, sizeof id);
    if (place == receipt->uploads.count) {
        ARRAY_PUSH(receipt->uploads, (struct receipt_upload){0});
    }
    return &receipt->uploads.items[place];
}

static void take_upload(struct receipt *receipt, struct answer *answer, bool is_thorough)
{
    struct receipt_hour *hour = add_hour(receipt, answer_id(answer));
    int64_t born = answer_number(answer);
    hour->oldest_upload = MINIMUM(hour->oldest_upload, born);
    struct receipt_upload *upload = add_upload(receipt, answer_id(answer));
    upload->is_row = true;
    upload->length = answer_number(answer);
    upload->stretch = answer_numbers(answer);
    if (is_thorough) {
        upload->totals = answer_numbers(answer);
        upload->sums = answer_numbers(answer);
    }
}

static void take_rollup(struct receipt *receipt, struct answer *answer, bool is_thorough)
{
    struct receipt_hour *hour = add_hour(receipt, answer_id(answer));
    hour->born = answer_number(answer);
    hour->ids = answer_numbers(answer);
    hour->lengths = answer_numbers(answer);
    if (is_thorough) {
        size_t types = answer_count(answer);
        for (size_t type = 0; type < MINIMUM(types, (size_t)TABLE_TYPE_LIMIT); type++) {
            ARRAY_PUSH(hour->totals, answer_numbers(answer));
        }
        hour->sums = answer_numbers(answer);
    }
    for (size_t place = 0; place < hour->ids.count; place++) {
        struct receipt_upload *upload = add_upload(receipt, numbers_at(hour->ids, place));
        upload->is_rolled = true;
        upload->place = place;
    }
}

static bool load_table(struct receipt *receipt, struct reading *reading, struct hour_set *hours,
                       bool is_rollup, bool is_thorough)
{
    sql_text sql = {0};
    sql_add(&sql, "SELECT slot, born, %s%s" ROW_END " FROM %s FINAL",
            is_rollup ? "ids, lengths" : "id, span_length, stretch",
            is_thorough ? ", totals, " SUMS : "", is_rollup ? "rollups" : "uploads");
    hour_set_write(&sql, hours);
    struct answer *answer = &receipt->answers[is_rollup];
    enum statement_kind kind = is_rollup || is_thorough ? STATEMENT_READ_ARRAYS : STATEMENT_READ;
    bool success = reading_select(reading, kind, &sql, answer);
    while (answer_next(answer)) {
        (is_rollup ? take_rollup : take_upload)(receipt, answer, is_thorough);
    }
    return success && answer_check(answer, reading->error);
}

bool receipt_load(struct receipt *receipt, struct reading *reading, const struct export_lot *lot,
                  bool is_thorough)
{
    receipt_free(receipt);
    struct hour_set hours = {0};
    ARRAY_EACH (hour, lot->hours) {
        hour_set_add(&hours, service_of(hour->series), strand_of(hour), hour->hour);
    }
    // In this order, an upload that expires meanwhile is found in its rollup.
    bool success = load_table(receipt, reading, &hours, false, is_thorough) &&
                   load_table(receipt, reading, &hours, true, is_thorough);
    hour_set_free(&hours);
    return success;
}

void receipt_free(struct receipt *receipt)
{
    for (size_t index = 0; index < COUNT_OF(receipt->answers); index++) {
        ARRAY_FREE(receipt->answers[index].body);
    }
    ARRAY_EACH (hour, receipt->hours) {
        ARRAY_FREE(hour->totals);
    }
    intern_free(&receipt->slots);
    ARRAY_FREE(receipt->hours);
    intern_free(&receipt->ids);
    ARRAY_FREE(receipt->uploads);
    *receipt = (struct receipt){0};
}

struct receipt_hour receipt_find_hour(const struct receipt *receipt, const struct export_hour *hour)
{
    uint64_t slot = slot_of(strand_of(hour), hour->hour);
    uint32_t place = intern_find(&receipt->slots, &slot, sizeof slot);
    return place != NO_ID ? receipt->hours.items[place] : NO_HOUR;
}

struct receipt_upload receipt_find_upload(const struct receipt *receipt, uint64_t id)
{
    uint32_t place = intern_find(&receipt->ids, &id, sizeof id);
    return place != NO_ID ? receipt->uploads.items[place] : (struct receipt_upload){0};
}
