// What a recording holds, for people and for programs.
#pragma once

#include <jansson.h>

#include "query/info.h"
#include "report/text/screen.h"

json_t *report_info_document(const struct info *info); // a new reference

// Warnings are left to the caller.
void report_info_terminal(FILE *out, const struct info *info, const struct terminal *terminal);
