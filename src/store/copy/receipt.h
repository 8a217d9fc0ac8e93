// What ClickHouse has in a lot's hours, by the uploads' ids. So what servers add meanwhile is told
// apart from what was copied.
#pragma once

#include "store/clickhouse/read/reading.h"
#include "store/clickhouse/write/entry.h"
#include "store/embedded/survey/export.h"

// `totals` and `sums` are by type, and empty unless the receipt is thorough.
struct receipt_hour {
    int64_t oldest_upload; // the day that it was born, or INT64_MAX

    // Of its rollup, if it has one.
    int64_t born;
    struct numbers ids;
    struct numbers lengths;
    ARRAY(struct numbers) totals;
    struct numbers sums; // of the samples themselves
};

struct receipt_upload {
    bool is_row;
    int64_t length;
    struct numbers stretch;
    struct numbers totals;
    struct numbers sums;

    bool is_rolled;
    size_t place; // in its rollup's lists
};

// All zeroes is empty.
struct receipt {
    struct answer answers[2];
    struct intern_table slots;
    ARRAY(struct receipt_hour) hours;
    struct intern_table ids;
    ARRAY(struct receipt_upload) uploads;
};

// It replaces what the receipt had. A thorough one has ClickHouse read every sample.
bool receipt_load(struct receipt *receipt, struct reading *reading, const struct export_lot *lot,
                  bool is_thorough);
void receipt_free(struct receipt *receipt);

// What ClickHouse lacks is found as empty.
struct receipt_hour receipt_find_hour(const struct receipt *receipt,
                                      const struct export_hour *hour);
struct receipt_upload receipt_find_upload(const struct receipt *receipt, uint64_t id);

static inline uint64_t service_of(const struct export_series *series)
{
    return service_hash(labels_get(&series->lineage.labels, LABEL_SERVICE));
}

static inline uint64_t strand_of(const struct export_hour *hour)
{
    return strand_id(hour->series->lineage.hash, hour->strand->shape);
}

static inline uint64_t id_of(const struct export_hour *hour, const struct export_upload *upload)
{
    return upload_id(strand_of(hour), upload->interval.start, upload->key);
}
