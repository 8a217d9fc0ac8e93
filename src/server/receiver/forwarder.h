// Passes requests on to another server, in order, from a bounded queue and a thread of its own.
#pragma once

#include "http/message.h"

struct forwarder;

// Requests' paths are added to `url`. NULL on failure.
struct forwarder *forwarder_start(const char *url, struct error *error);

// Copies the request, with the headers that aren't about its connection. It never waits: a request
// that doesn't fit in the queue is counted as lost.
void forwarder_add(struct forwarder *forwarder, const struct http_request *request);

// Whether this forwarder has passed the request on before, so that its URL leads back here.
bool forwarder_has_sent(const struct forwarder *forwarder, const struct http_request *request);

// Gives the queue a few seconds to empty, and warns of the requests that didn't arrive.
void forwarder_finish(struct forwarder *forwarder, note_list *warnings);

void forwarder_free(struct forwarder *forwarder); // accepts NULL
