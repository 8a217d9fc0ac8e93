// Holds what ClickHouse has against the folder, a series at a time.
#pragma once

#include "store/copy/copy.h"
#include "store/copy/receipt.h"

// Its sums wrap around.
struct balance {
    uint64_t expected;
    uint64_t found;
    bool differs; // in any addition, so that two faults can't cancel out
};

static inline void balance_add(struct balance *balance, uint64_t expected, uint64_t found)
{
    balance->expected += expected;
    balance->found += found;
    balance->differs |= expected != found;
}

// The caller sets the first.
struct comparison {
    struct copy_report *report;
    char *series;
    struct intern_table measures;
    ARRAY(struct balance) balances;
};

// Ends the series before, unless it is the same.
void comparison_begin(struct comparison *comparison, const struct export_series *series);
// Puts the series' differences into the report.
void comparison_end(struct comparison *comparison);

void comparison_add(struct comparison *comparison, const char *measure, struct balance added);

// All but its spans. The receipt must be thorough.
void comparison_add_hour(struct comparison *comparison, const struct export_hour *hour,
                         const struct receipt *receipt);
