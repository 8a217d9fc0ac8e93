// What `rollups` and `uploads` each have of a strand's hour. A rollup is used only where the two
// agree, or where the uploads have expired. So it matters neither when it was made, nor by whom.
#pragma once

#include "store/clickhouse/read/reading.h"

// Of some rows. All zeroes is none.
struct headcount {
    int64_t uploads;
    uint64_t ids;    // their sum
    int64_t born;    // the first
    int64_t written; // the last
    struct interval interval;
    struct interval extent;
    uint64_t flags;
    struct interval cpus; // the least and the most
    int64_t millicores;
    int64_t magnitude;
};

void headcount_add(struct headcount *sum, const struct headcount *added);

struct hour_census {
    const struct member *member;
    int64_t hour;
    struct headcount rollup;
    struct headcount uploads;
    struct headcount inside; // the uploads that the range holds whole
    int64_t cut;             // how many are partly in it
};

bool census_agrees(const struct hour_census *census);

// Whether the rollup holds uploads that have expired.
bool census_lacks_detail(const struct hour_census *census);

typedef void census_visitor(void *context, const struct hour_census *census);

// Calls `visit` for each of these hours in which a member has anything.
bool census_count(struct reading *reading, const member_list *members, struct interval hours,
                  census_visitor *visit, void *context);

// The same for the hours that may reach into the reading's range.
bool census_count_range(struct reading *reading, const member_list *members, census_visitor *visit,
                        void *context);

// Notes a loss wherever uploads with this flag have expired.
bool census_note_losses(struct reading *reading, const member_list *members, uint64_t flag,
                        enum loss_kind kind);
