// A runtime's facts, as every JSON document gives them. Each function returns a new reference.
#pragma once

#include "report/document.h"
#include "runtime/rules.h"

json_t *cpus_json(const struct cpus *cpus);       // "0-9,12"
json_t *collector_json(enum collector collector); // null for none
json_t *os_json(enum runtime_os os);
json_t *settings_json(const setting_list *settings); // an object, by their names
