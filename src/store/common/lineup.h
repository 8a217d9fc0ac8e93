// The uploads of a block mostly list the same threads. The segment then has each once, and a
// section after the parts, the lineup, says which of them each upload lists.
#pragma once

#include "formats/corecast/segment.h"

// Returns the rows for the segment's threads, whose items must be freed. `most` is the most threads
// that one part has. Where no thread repeats, no lineup is written.
struct rows lineup_write(struct body *body, const struct timeline *timeline, size_t most);

// Takes the lineup if it comes next. Otherwise the section is all zeroes.
struct section lineup_find(struct cursor *body);

// Replaces the segment's threads with those of each part in turn, if there is a lineup.
enum segment_status lineup_apply(const struct section *lineup, uint64_t allowance,
                                 struct rows *threads);
