// Makes whole timelines of the many short ones that a series was uploaded as.
#pragma once

#include "profile/profile.h"

typedef __typeof__(((struct profile *)0)->timelines) timeline_list;

// Every analysis relies on the order, and no checksum vouches for it. Where it holds, this takes
// one pass.
void timeline_put_in_order(struct timeline *timeline);

// Keeps what is within the range. False if that is no time at all.
bool timeline_clip(struct timeline *timeline, struct interval range);

// Takes over the pieces, joins them as profile_add_timeline() would but not in quadratic time, and
// adds the results to the profile, apart from those that it has. Returns how many pieces were left
// out, as they cover time that another has.
size_t timelines_splice(struct profile *profile, timeline_list *pieces);
