// What `corecast record` prints when it is done.
#pragma once

#include <stdio.h>

#include "record/record.h"

struct record_outcome {
    const char *path;
    int64_t bytes;
    struct record_summary summary; // its warnings are left empty
    bool has_spans;                // they were listened for
    uint64_t spans;
    note_list warnings;
};

void record_outcome_write_text(FILE *out, const struct record_outcome *outcome);
void record_outcome_write_json(FILE *out, const struct record_outcome *outcome);
