// What a conversion wrote.
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "base/error.h"

struct converted_type {
    const char *name;
    const char *unit;
    int64_t total;
};

struct conversion {
    const char *format;
    const char *output;
    uint64_t bytes;
    ARRAY(struct converted_type) types;
    note_list losses; // each completes "Left out: ..."
};

void report_conversion_json(FILE *out, const struct conversion *conversion,
                            const note_list *warnings);

// A sentence on the losses, or NULL if there are none. Release it with free().
char *report_conversion_losses(const struct conversion *conversion);
