// Which rows answer a read, so that each upload counts once: a rollup for some hours, and the
// uploads themselves for the rest.
#pragma once

#include "store/clickhouse/read/census.h"
#include "store/clickhouse/read/pages.h"

// All zeroes is empty.
struct cover {
    struct hour_set rolled;
    number_list unrolled;  // the slots of all other hours
    struct hour_set raw;   // those of them whose uploads are read
    struct hour_set mixed; // rolled hours where some uploads have expired, and others haven't
};

void cover_add_rollup(struct cover *cover, const struct hour_census *census);
void cover_add_uploads(struct cover *cover, const struct hour_census *census, bool are_needed);

void cover_write_rolled(sql_text *sql, struct cover *cover); // as a PREWHERE

// The uploads of the mixed hours that their rollups lack. Free the list whatever the result.
bool cover_list_latecomers(struct cover *cover, struct reading *reading, stub_list *stubs);

void cover_free(struct cover *cover);
