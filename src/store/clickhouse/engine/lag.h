// Which replicas may answer. A write needs them all, so one that lags usually lacks only what was
// never acknowledged. But one that is new, or has lost a part, lacks more until it has been filled.
#pragma once

#include "store/clickhouse/engine/engine.h"

// Adds the settings by which ClickHouse chooses a replica for a read.
void lag_add_settings(const struct statement *statement, http_header_list *parameters);

// Whether the statement failed for want of a replica that is up to date, and one that lags will do.
bool lag_is_harmless(struct engine *engine, const struct statement *failed);
