// The words and cells that the forms of a diff share. Release each `char *` with free().
#pragma once

#include "base/units.h"
#include "report/diff/diff.h"
#include "report/text/table.h"

// How many offences the terminal and Markdown name.
#define MOST_OFFENCES_SHOWN 5

// "second", "request" or NULL.
const char *diff_per(const struct diff *diff);
const char *diff_part_name(enum diff_part part);

// "total: 4.67 s vs. 6.91 s (-2.24 s), 46.6% vs 69% (-22.4%)", a line end, and the same for self.
char *diff_summary(const struct diff *diff, const struct diff_function *function);

// Whole sentences. The gate's is NULL without a gate.
char *diff_gate_sentence(const struct diff *diff);
char *diff_verdict_sentence(const struct diff *diff);
char *diff_mode_sentence(const struct diff *diff);
char *diff_legend_sentence(const struct diff_view *view);

// What follows "Total" and the type's name, which is the only part that needs escaping.
char *diff_totals_ending(const struct diff *diff);

// "total +52%" or "self is new".
struct short_text diff_offence_phrase(const struct offence *offence);

// The name comes last, so that it may be of any length. A significant difference ends in " *".
struct table diff_table(const struct diff_view *view);
