// From the candidates to a decision.
#pragma once

#include "forecast/instances.h"

#define HOURS_PER_MONTH 730

// `checks` has each candidate's closest call or worst miss.
void advice_give(struct forecast *forecast, const struct instance_set *instances,
                 const struct goal_check *checks);
void advice_free(struct advice *advice);
