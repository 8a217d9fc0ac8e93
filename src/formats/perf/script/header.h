// The comment lines that `perf script --header` starts with.
#pragma once

#include "formats/perf/records.h"

// Takes what follows the "#". Lines that say nothing of use are passed over. False for a reference
// time that can't be read, since going on would shift every record.
bool perf_header_add_line(struct perf_header *header, struct dictionary *dictionary,
                          struct text line);
