// What stays the same in the names of a service's instances.
#pragma once

#include "base/text.h"

// "shop" for the pods "shop-7d9f8c6b5d-x9k2l", "shop-x9k2l", "shop-0" and "shop-29012345-x9k2l".
// The kubelet ends a static pod's name with its host's.
struct text name_of_workload(struct text pod, const char *host);

// "shop" for "shop.service" and "shop@2.service", and "session" for "session-31.scope".
struct text name_of_unit(struct text unit);

// Its tag, or else the start of its digest. Empty when it has neither.
struct text name_of_image_version(struct text image);
