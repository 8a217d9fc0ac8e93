#include "http/listener.h"

#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/text.h"

#define ADDRESS_REMEDY "Give a host and a port, as in 127.0.0.1:PORT, [::1]:PORT or :PORT."

static bool split_address(const char *address, struct text *host, const char **port)
{
    const char *colon = strrchr(address, ':');
    *port = colon == NULL ? address : colon + 1;
    *host = (struct text){address, colon == NULL ? 0 : (size_t)(colon - address)};
    if (host->size == 0) {
        *host = text_of("127.0.0.1");
    } else if (text_ends_with(*host, "]") && text_take(host, "[")) {
        host->size--;
    } else if (text_contains(*host, ":")) {
        return false;
    }
    struct text digits = text_of(*port);
    uint64_t number = 0;
    return text_take_number(&digits, UINT16_MAX, &number) && digits.size == 0;
}

// A name such as localhost may have both kinds, and more clients can reach IPv4.
static const struct addrinfo *choose_address(const struct addrinfo *found)
{
    for (const struct addrinfo *each = found; each != NULL; each = each->ai_next) {
        if (each->ai_family == AF_INET) {
            return each;
        }
    }
    return found;
}

static bool is_loopback(const char *numeric_host)
{
    return text_starts_with(text_of(numeric_host), "127.") || strcmp(numeric_host, "::1") == 0;
}

static bool learn_url(struct listener *listener)
{
    struct sockaddr_storage bound = {0};
    socklen_t size = sizeof bound;
    char host[64];
    char port[8];
    if (getsockname(listener->descriptor, (struct sockaddr *)&bound, &size) != 0 ||
        getnameinfo((struct sockaddr *)&bound, size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
        return false;
    }
    snprintf(listener->url, sizeof listener->url,
             bound.ss_family == AF_INET6 ? "http://[%s]:%s" : "http://%s:%s", host, port);
    listener->is_loopback = is_loopback(host);
    return true;
}

// Returns 0, or an errno.
static int listen_at(struct listener *listener, const struct addrinfo *place)
{
    int descriptor = socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (descriptor < 0) {
        return errno;
    }
    listener->descriptor = descriptor;
    // Without this, the port of the last run stays taken for a minute.
    int enabled = 1;
    if (setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &enabled, sizeof enabled) != 0 ||
        bind(descriptor, place->ai_addr, place->ai_addrlen) != 0 ||
        listen(descriptor, SOMAXCONN) != 0 || !learn_url(listener)) {
        int fault = errno;
        close(descriptor);
        return fault;
    }
    return 0;
}

static const char *remedy_for(int fault)
{
    switch (fault) {
    case EADDRINUSE:
        return "Give another port, or 0 for any free one.";
    case EACCES:
        return "Give a port from 1024 up.";
    default:
        return "Give an address of this machine, such as 127.0.0.1.";
    }
}

bool listener_open(struct listener *listener, const char *address, struct error *error)
{
    struct text host;
    const char *port = NULL;
    if (!split_address(address, &host, &port)) {
        error_set(error, ADDRESS_REMEDY, "'%s' isn't an address to listen on", address);
        return error_mark(error, ERROR_ADDRESS);
    }
    char *name = memory_format("%.*s", (int)host.size, host.start);
    struct addrinfo wanted = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *found = NULL;
    int status = getaddrinfo(name, port, &wanted, &found);
    free(name);
    if (status != 0) {
        return error_set(error, ADDRESS_REMEDY, "can't listen on %s: %s", address,
                         gai_strerror(status));
    }
    int fault = listen_at(listener, choose_address(found));
    freeaddrinfo(found);
    return fault == 0 ||
           error_set(error, remedy_for(fault), "can't listen on %s: %s", address, strerror(fault));
}
