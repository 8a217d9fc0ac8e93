// From the path that a request asked for to the endpoint that groups it with others.
#pragma once

#include "base/bytes.h"
#include "base/text.h"

// "GET" and "/orders/123?full=1" give "GET /orders/:id". The target may be a URL, or a request line
// with its own method. Any other name is kept whole. The result lives in the buffer.
struct text endpoint_name(byte_list *buffer, struct text method, struct text target);

// Whether it starts like "GET /orders", "OPTIONS *" or "GET http://shop/".
bool endpoint_is_request_line(struct text text);
