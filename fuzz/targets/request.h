// Calls a route with no server around it. A request is written as lines: the path, the
// Content-Type, each parameter as NAME=VALUE, an empty line, and then the body. In a multipart
// body, each part follows a line of "--part NAME".
#pragma once

#include "server/route.h"

// `groups` ends with NULL. Returns whether there is such a route, and it took the request.
bool request_run(struct text written, const struct route_group *const *groups, struct store *store);
