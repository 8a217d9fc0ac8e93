// Writes the rows of `strands` and `losses`, which both servers and a copy make.
#pragma once

#include "store/clickhouse/engine/rows.h"

struct strand_news {
    uint64_t service;
    uint64_t series;
    uint64_t strand;
    int64_t born;
    int64_t seen;  // orders a series' strands
    int64_t early; // how far its uploads reach before their start, and to after it
    int64_t late;
    uint64_t flags;
    struct text labels; // these three are words
    struct text shape;
    struct text facets;
};

void row_add_strand(byte_list *rows, const struct strand_news *news);
void row_add_loss(byte_list *rows, uint64_t service, struct interval gone);
