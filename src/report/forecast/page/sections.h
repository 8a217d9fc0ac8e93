// The parts of the forecast's report. One with nothing to show writes nothing.
#pragma once

#include <stdio.h>

#include "report/forecast/view.h"

// Endpoints beyond this many get a row in the table, but no chart.
#define MOST_ENDPOINT_CHARTS 11

// answer_sections.c: the answer in words, and what it rests on.
void section_headline(FILE *out, const struct view *view);
void section_tiles(FILE *out, const struct view *view); // of the featured size
void section_facts(FILE *out, const struct view *view);
void section_warnings(FILE *out, const struct view *view);
void section_windows(FILE *out, const struct view *view);
void section_change(FILE *out, const struct view *view); // to the featured size
void section_evidence(FILE *out, const struct view *view);

// size_sections.c: what each size would do.
void section_latency(FILE *out, const struct view *view);
void section_endpoints(FILE *out, const struct view *view); // at the featured size
void section_sizes(FILE *out, const struct view *view);

// recording_sections.c: what was recorded.
void section_usage(FILE *out, const struct view *view);
void section_concurrency(FILE *out, const struct view *view);
void section_stacks(FILE *out, const struct view *view);
