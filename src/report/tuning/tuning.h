// A kernel's measurements beside its expectations, for people and for programs.
#pragma once

#include <jansson.h>

#include "expect/tuning/version.h"
#include "report/text/screen.h"

struct tuning {
    const struct gaps *gaps;
    const version_list *versions; // earlier ones, and then this one unless it is other work
    const note_list *warnings;
};

// Adds its keys, which docs/reference/json.md lists, to the expectation's document.
void report_tuning_json(json_t *document, const struct tuning *tuning);

// Warnings are left to the caller.
void report_tuning_terminal(struct screen *screen, const struct tuning *tuning);

// One page that needs no other file and runs no script.
void report_tuning_html(FILE *out, const struct tuning *tuning);

// Adds the versions of a document that was written earlier.
bool report_read_versions(const char *path, version_list *versions, struct error *error);
