// A flame graph, of one profile or of a difference, as a picture, a page or JSON.
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "query/flame.h"

struct flame_report {
    const struct flame *flame;
    const char *title;
    const note_list *warnings;
    // The document of `corecast diff --json`, with every function, if the flame has two sides.
    // Else NULL. It is only read.
    json_t *diff;
};

// Each takes a `const struct flame_report *`, in the form that output_write() asks for.
void report_flame_svg(FILE *out, const void *context);
void report_flame_html(FILE *out, const void *context);

// The graph in columns, as docs/reference/json.md describes it. Returns a new reference.
json_t *report_flame_document(const struct flame *flame, const note_list *warnings);

// The same, written on one line.
void report_flame_json(FILE *out, const struct flame *flame, const note_list *warnings);
