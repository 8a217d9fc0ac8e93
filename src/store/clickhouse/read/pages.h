// Reads uploads one by one. They are listed first, and then fetched in pages of a bounded size.
#pragma once

#include "store/clickhouse/read/reading.h"

struct stub {
    const struct member *member;
    int64_t start;
    uint64_t id;
    int64_t weight;
};
typedef ARRAY(struct stub) stub_list;

// Lists those that pass a PREWHERE, which it takes: each once, by member and start. Free the list
// whatever the result.
bool stubs_list(struct reading *reading, sql_text *test, stub_list *stubs);

// Drops those that the rollups of their hours hold. Those rollups' slots are added to
// `rolled_slots`, which may be NULL.
bool stubs_drop_rolled(struct reading *reading, stub_list *stubs, number_list *rolled_slots);

// A row's samples or sums, without the heads.
struct stored_samples {
    size_t count;
    struct numbers stacks;
    struct numbers labels;
    struct numbers counts;
    struct numbers durations;
    ARRAY(struct numbers) amounts;
};

#define COLUMNS_OF_FACTS                                                                           \
    "strand, id, born, written, start, stop, span_length, reach_start, reach_stop, flags, cpus,"   \
    " requests, millicores, members"
#define COLUMNS_OF_SAMPLES "stacks, labels, counts, durations, amounts"

// These take the columns above. The member is NULL if the answer is refused. Free the amounts.
const struct member *answer_take_facts(const struct reading *reading, struct answer *answer,
                                       struct row_facts *facts);
struct stored_samples answer_take_samples(struct answer *answer, const struct member *member,
                                          size_t heads);

struct stored_upload {
    const struct member *member;
    struct row_facts facts;
    struct stored_samples samples;
    struct numbers times;
    ARRAY(struct text) links;
    struct text segment;
};

struct page {
    struct stored_upload *items; // in the stubs' order
    size_t count;
};

struct page_walk {
    bool wants_samples;
    bool wants_times;    // and links
    bool cuts_samples;   // to the reading's range
    const char *segment; // "schedule", "spans" or NULL
    bool (*take)(void *context, struct page page);
    void *context;
};

bool pages_walk(struct reading *reading, const stub_list *stubs, const struct page_walk *walk);

// For an upload's timeline or spans. Free the bundle whatever the result.
bool stored_upload_open(const struct stored_upload *upload, struct dictionary *dictionary,
                        struct bundle *bundle, struct error *error);
