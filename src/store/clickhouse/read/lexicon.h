// Brings words from ClickHouse into a reader's dictionary. See spelling.h.
#pragma once

#include "store/clickhouse/read/pages.h"
#include "store/common/pour.h"
#include "store/common/requests.h"

struct word {
    uint64_t id;
    char kind; // 0 until it is fetched
    uint8_t traits;
    uint32_t own;   // a frame's or a stack's id in the dictionary
    uint32_t event; // of a stack: the place of a set of labels, or NO_ID
    uint32_t first; // of a set: its labels
    uint32_t count;
};

// The caller sets the first three.
struct lexicon {
    struct reading *reading;
    struct dictionary *dictionary;
    const key_list *kept_keys; // other labels are dropped; NULL keeps all

    struct intern_table places;
    ARRAY(struct word) words;
    size_t fetched; // those after are wanted
    ARRAY(struct label) labels;
};

void lexicon_want(struct lexicon *lexicon, uint64_t id); // 0 is none

// Fetches what is wanted, of rows that were born no earlier than this.
bool lexicon_fetch(struct lexicon *lexicon, int64_t born);

// Fetches all that a page's samples refer to. Their times must have been read.
bool lexicon_fetch_page(struct lexicon *lexicon, struct page page);

// Fills in the stack, labels and traits, from words that were fetched.
void lexicon_describe(const struct lexicon *lexicon, uint64_t stack, uint64_t labels,
                      struct labelled_sample *sample);

// An upload's samples, for as long as this doesn't move.
struct spelled_upload {
    const struct lexicon *lexicon;
    const struct stored_upload *upload;
    struct part part;
};
struct portion spelled_upload_open(struct spelled_upload *spelled, const struct lexicon *lexicon,
                                   const struct stored_upload *upload);

void lexicon_free(struct lexicon *lexicon);
