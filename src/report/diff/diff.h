// A diff, for people and for programs. Every form names the mode. Functions come in the diff's own
// order.
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "query/diff/diff.h"
#include "report/text/screen.h"

enum differences {
    DIFFERENCES_USUAL,    // relative, with absolute beside them unless the mode is relative
    DIFFERENCES_RELATIVE, // of percentages
    DIFFERENCES_ABSOLUTE, // of values
    DIFFERENCES_BOTH,
};

struct diff_view {
    const struct diff *diff;
    size_t most_rows;
    enum differences differences; // JSON and CSV always have both
    const note_list *warnings;    // JSON and Markdown hold them, as they are read elsewhere
};

// Returns a new reference.
json_t *report_diff_document(const struct diff_view *view);

void report_diff_terminal(FILE *out, const struct diff_view *view, const struct terminal *terminal);
void report_diff_markdown(FILE *out, const struct diff_view *view);
void report_diff_csv(FILE *out, const struct diff_view *view);
