// What every read starts from: its series, with their strands. Labels and types are matched here,
// so statements name only ids.
#pragma once

#include "store/clickhouse/read/selection.h"
#include "store/clickhouse/state.h"
#include "store/common/expiries.h"
#include "store/common/strand.h"

struct member {
    uint64_t id; // the strand's
    uint64_t service;
    const struct lineage *lineage;
    const struct strand *strand;
    bool is_set_aside; // while others are read, whose types may be unlike its own
};
typedef ARRAY(const struct member *) member_list;

struct reading {
    struct clickhouse *store;
    struct store_read read; // its range is cut to the times that can be stored
    struct error *error;
    ARRAY(struct lineage) lineages; // sorted by their labels
    ARRAY(struct member) members;   // in the same order
    struct intern_table places;     // of the members, by their ids
    struct expiries expiries;
};

// Loads the strands whose rows pass the test, which it takes. It is " AND ...", or empty. End the
// reading whatever the result, and pass that as `success`.
bool reading_begin_where(struct reading *reading, struct store *store,
                         const struct store_read *read, sql_text *test, struct error *error);
// The same for the read's series. It notes where their uploads have expired.
bool reading_begin(struct reading *reading, struct store *store, const struct store_read *read,
                   struct error *error);
bool reading_end(struct reading *reading, bool success);

bool reading_select(struct reading *reading, enum statement_kind kind, sql_text *sql,
                    struct answer *answer);

// Fails with ERROR_BUSY, as rows have gone or been replaced since they were counted.
bool reading_refuse_change(struct reading *reading);

// NULL if the strand is no member.
const struct member *reading_find_member(const struct reading *reading, uint64_t strand);

// Their hashes, sorted. Free the list.
number_list reading_list_services(const struct reading *reading);

// Takes a strand's id. If it is no member's, or that is set aside, the answer is refused and it
// gives NULL.
const struct member *reading_take_member(const struct reading *reading, struct answer *answer);

// Those whose series have ROW_HAS_STRETCH, or ROW_HAS_SPANS. Free the list.
member_list reading_list_members(const struct reading *reading, uint64_t flag);

// The uploads of these members that may reach into the range. Free it.
struct selection members_select(const member_list *members, struct interval range);

// Adds a PREWHERE for those of them that do, and that have the flag.
void members_write_flagged(sql_text *sql, const member_list *members, struct interval range,
                           uint64_t flag);
