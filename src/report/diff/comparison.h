// A diff of two selections of a store.
#pragma once

#include "range/compare/compare.h"
#include "report/diff/diff.h"

// The diff's document, with what each side selected. Returns a new reference.
json_t *report_comparison_document(const struct comparison *comparison,
                                   const struct diff_view *view);

// The selection, and how the sides differ. Release it with free().
char *report_comparison_title(const struct comparison *comparison);
