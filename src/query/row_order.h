// A store hands over samples in no order. This gives them one that rests on their contents alone,
// and not on a dictionary's ids.
#pragma once

#include "profile/sample_table.h"

// By time, then by stack from its root, then by the rest. The table can take no more samples.
void rows_sort(struct sample_table *table);
