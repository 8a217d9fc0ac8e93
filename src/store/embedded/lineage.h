#pragma once

#include "store/common/strand.h"
#include "store/embedded/catalog.h"

// False if there is no such series. Free it whatever the result.
bool lineage_load(struct lineage *lineage, struct catalog *catalog, int64_t id);
