// What corecast agent --list prints.
#pragma once

#include "agent/discovery/discovery.h"

void agent_listing_show(const struct discovery *discovery, bool as_json);
