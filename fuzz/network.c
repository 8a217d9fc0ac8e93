#include "network.h"

#include <unistd.h>

#include "pieces.h"

static network_sender *answerer;

void network_set(network_sender *sender)
{
    answerer = sender;
}

struct http_response network_reply(int status, struct text body)
{
    struct text copy = piece_copy(body);
    return (struct http_response){
        .status = status, .body = {(char *)copy.start, copy.size, copy.size}, .is_framed = true};
}

bool __wrap_http_client_send(struct http_client *client, const struct http_request *request,
                             struct http_response *response, struct error *error)
{
    return answerer(client, request, response, error);
}

int __wrap_usleep(useconds_t length)
{
    (void)length;
    return 0;
}
