// The forecast's one JSON form.
#pragma once

#include <jansson.h>

#include "forecast/result.h"

json_t *forecast_json(const struct forecast *forecast);
