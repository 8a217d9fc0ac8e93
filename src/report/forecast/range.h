// What a forecast over a range says of that range.
#pragma once

#include <jansson.h>

#include "base/units.h"
#include "forecast/advice/confidence.h"
#include "report/text/table.h"

const char *confidence_name(enum confidence_level level); // NULL for none

json_t *confidence_json(const struct confidence *confidence);

// Adds the usage's keys to an object.
void range_usage_set(json_t *object, const struct range_usage *usage);

// Null for a forecast from files.
json_t *range_json(const struct forecast *forecast);

// Sentences, or NULL for a forecast from files. Release them with free().
char *range_text(const struct forecast *forecast);
char *range_peak_text(const struct forecast *forecast);
char *range_confidence_text(const struct forecast *forecast);

// The windows that were replayed. It is empty for a forecast from files.
struct table range_windows_table(const struct forecast *forecast, size_t most);
