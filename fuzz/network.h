// The linker replaces http_client_send() and usleep(), so a target never sends anything, nor sleeps
// before it tries again.
#pragma once

#include "base/text.h"
#include "http/client.h"

typedef __typeof__(http_client_send) network_sender;

// What answers from now on.
void network_set(network_sender *sender);

// A whole reply, with a copy of the body.
struct http_response network_reply(int status, struct text body);
