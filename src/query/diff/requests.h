// How many requests a set of spans says were served.
#pragma once

#include "base/error.h"
#include "base/rank.h"
#include "profile/profile.h"

// The starts of one service's SERVER and CONSUMER spans, ascending. `service` may be NULL if only
// one has any. Free the list whatever the result.
bool served_list(integer_list *starts, const struct profile *spans, const char *service,
                 struct error *error);

// How many of them started in the interval.
uint64_t served_within(const integer_list *starts, struct interval interval);
