// What `corecast store` prints. Each piece of damage, and each difference, is a warning.
#pragma once

#include "store/copy/copy.h"

void store_outcome_show_inspection(const struct inspection *inspection, bool is_backup,
                                   bool as_json);
void store_outcome_show_copy(const struct copy_report *report, bool as_json);
