// A forecast, for people and for programs. The same forecast always gives the same bytes.
// A failed write shows in ferror(out).
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "forecast/result.h"
#include "report/text/screen.h"

// One JSON document. Its keys are listed in docs/reference/json.md.
json_t *report_forecast_document(const struct forecast *forecast); // a new reference
void report_forecast_json(FILE *out, const struct forecast *forecast);

#define REPORT_MOST_ROWS 40

// The answer on one screen. Warnings are left to the caller.
void report_forecast_terminal(FILE *out, const struct forecast *forecast,
                              const struct terminal *terminal);

// One page that needs no other file and runs no script.
void report_forecast_html(FILE *out, const struct forecast *forecast);

// The JSON document, with that page's parts under "parts", for the web page to make interactive.
void report_forecast_parts(FILE *out, const struct forecast *forecast);
