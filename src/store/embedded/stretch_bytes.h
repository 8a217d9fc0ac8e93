// A stretch's numbers as a column of its upload's row. Its CPU time is mostly the last of the row's
// totals, and its period the kernel's default, so each is stored XORed with that.
#pragma once

#include "store/common/stretches.h"
#include "store/embedded/catalog.h"

// `totals` are the row's, as numbers_pack() left them.
void stretch_pack(const int64_t *numbers, struct text totals, byte_list *bytes);
void stretch_unpack(struct catalog *catalog, struct text bytes, struct text totals,
                    int64_t *numbers);
