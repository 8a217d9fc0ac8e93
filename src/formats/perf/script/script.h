// Reads the text that `perf script` prints, and streams its records into a sink. The reader itself
// keeps only the distinct names and stacks.
#pragma once

#include "formats/perf/records.h"

bool perf_script_detect(struct text head);

// Whether it is such text, and was printed without times.
bool perf_script_detect_untimed(struct text head);

perf_reader perf_script_read;
