// No mutation gets past a segment's checksums and zstd. So an input holds its segments open: each
// is a mark, a byte of flags, and the plain body up to the next mark.
#pragma once

#include "formats/corecast/envelope.h"

// Each leaves what comes before the first segment as it is. Release the result with ARRAY_FREE().
byte_list seal_segments(struct text open);
byte_list unseal_segments(struct text sealed); // up to the first that is damaged
