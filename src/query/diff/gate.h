// The verdict for CI: whether anything grew significantly, and by more than is allowed.
#pragma once

#include "query/diff/yardstick.h"

struct gate_evidence {
    const struct footing *footing;
    const struct cast *cast;
    const struct tallies *tallies;
    const struct findings *findings;
    const struct yardstick *yardstick;
};

// The diff's functions must still be in the cast's order. Warns of what the gate can't see.
void gate_judge(struct diff *diff, const struct gate_evidence *evidence,
                const struct diff_options *options, note_list *warnings);

// Where change can't be told from noise, it still passes if nothing grew by more than is allowed.
// Only for sides that aren't empty, and have no negative values.
void gate_judge_sizes(struct diff *diff, const struct diff_options *options);
