// What checking, backing up and exporting share: a walk over every block of one snapshot.
#pragma once

#include "store/embedded/block.h"
#include "store/embedded/inspect.h"

struct survey {
    struct disk disk;
    struct catalog *catalog;
    bool is_alone; // no server may run on the folder until the survey is closed
    const struct progress *progress;
    struct inspection *inspection;
    struct error *error;
};

// The caller has set the last four members. It checks the catalog. Close it whatever the result.
bool survey_open(struct survey *survey, const char *folder);
void survey_close(struct survey *survey);

// Visits the blocks by strand, level and hour. One that is damaged is noted, and has no bytes.
bool survey_walk(struct survey *survey, const char *stage,
                 bool (*visit)(void *context, const struct block *block, struct text bytes),
                 void *context);

// One that is damaged is noted, and has no bytes.
bool survey_fetch(struct survey *survey, const struct block *block, byte_list *bytes);

// As block_open(), and it notes damage that fetching didn't.
enum load survey_open_block(struct survey *survey, const struct block *block,
                            const struct strand *strand, struct text bytes,
                            struct dictionary *dictionary, struct bundle *bundle);

void survey_note(struct survey *survey, const struct block *block, const char *fault);
