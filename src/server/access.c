#include "server/access.h"

#include <arpa/inet.h>
#include <strings.h>

#define TOKEN_SIZE_LIMIT 4096

static bool is_token(struct text line)
{
    for (size_t index = 0; index < line.size; index++) {
        if ((uint8_t)line.start[index] <= ' ' || (uint8_t)line.start[index] > '~') {
            return false;
        }
    }
    return line.size <= TOKEN_SIZE_LIMIT;
}

bool access_add_tokens(note_list *tokens, struct text lines, const char *origin,
                       struct error *error)
{
    const char *remedy = "Put one token on each line, in at most 4096 bytes of ASCII without "
                         "spaces, such as 'openssl rand -hex 24' makes.";
    bool has_any = false;
    text_take(&lines, BYTE_ORDER_MARK);
    for (size_t number = 1; lines.size > 0; number++) {
        struct text line = text_trim(text_take_part(&lines, "\n"));
        if (!is_token(line)) {
            return error_set(error, remedy, "%s: line %zu isn't a token", origin, number);
        }
        if (line.size > 0) {
            notes_add(tokens, "%.*s", (int)line.size, line.start);
            has_any = true;
        }
    }
    return has_any || error_set(error, remedy, "%s holds no token", origin);
}

// Its time depends on the lengths alone, so it tells nothing of how close a guess came.
static bool is_among(const note_list *tokens, struct text given)
{
    bool found = false;
    ARRAY_EACH (each, *tokens) {
        struct text token = text_of(*each);
        volatile size_t difference = token.size ^ given.size;
        for (size_t index = 0; index < given.size; index++) {
            difference |= (uint8_t)(token.start[index % token.size] ^ given.start[index]);
        }
        found |= difference == 0;
    }
    return found;
}

static struct text find_token(const struct http_request *request)
{
    struct text rest = text_of(http_request_header(request, "Authorization"));
    struct text scheme = text_take_word(&rest);
    if (scheme.size == strlen("Bearer") && strncasecmp(scheme.start, "Bearer", scheme.size) == 0) {
        return text_trim(rest);
    }
    return text_of(request->password != NULL ? request->password : "");
}

static enum http_status check_token(const struct access_rules *rules, enum access needed,
                                    const struct http_request *request, struct error *error)
{
    bool writes = needed == ACCESS_WRITE;
    const note_list *tokens = writes ? &rules->write_tokens : &rules->read_tokens;
    const note_list *others = writes ? &rules->read_tokens : &rules->write_tokens;
    struct text given = find_token(request);
    if (needed == ACCESS_OPEN || tokens->count == 0 || is_among(tokens, given)) {
        return HTTP_OK;
    }
    const char *remedy = writes ? "Send a write token, as a Bearer token or as Basic's password."
                                : "Send a read token, as a Bearer token or as Basic's password.";
    if (is_among(others, given)) {
        error_set(error, remedy, "the token is only for %s", writes ? "reading" : "writing");
        return HTTP_FORBIDDEN;
    }
    error_set(error, remedy, given.size == 0 ? "the request has no token" : "the token is unknown");
    return HTTP_UNAUTHORIZED;
}

// Takes "NAME" or "[IPV6]", with or without a port. Leaves "" for one that is too long.
static void find_host(const char *authority, char *host, size_t room)
{
    bool has_brackets = authority[0] == '[';
    size_t size = strcspn(authority + has_brackets, has_brackets ? "]" : ":");
    snprintf(host, room, "%.*s", size < room ? (int)size : 0, authority + has_brackets);
}

static bool is_listed(const struct access_rules *rules, const char *authority)
{
    char host[256];
    find_host(authority, host, sizeof host);
    ARRAY_EACH (name, rules->hosts) {
        if (strcasecmp(*name, host) == 0) {
            return true;
        }
    }
    return false;
}

// Another site can point its own name at this machine, and its page then counts as ours. It can't
// do that with an address, or with localhost.
static bool is_own_host(const struct access_rules *rules, const char *authority)
{
    char host[256];
    struct in6_addr address;
    find_host(authority, host, sizeof host);
    return rules->takes_any_host || authority[0] == '\0' || strcasecmp(host, "localhost") == 0 ||
           inet_pton(authority[0] == '[' ? AF_INET6 : AF_INET, host, &address) == 1 ||
           is_listed(rules, authority);
}

// Only browsers send these headers, and a page can't change them.
static bool is_own_page(const struct access_rules *rules, const struct http_request *request)
{
    const char *site = http_request_header(request, "Sec-Fetch-Site");
    if (site[0] != '\0' && strcmp(site, "same-origin") != 0 && strcmp(site, "none") != 0) {
        return false;
    }
    struct text origin = text_of(http_request_header(request, "Origin"));
    if (origin.size == 0) {
        return true;
    }
    // A reverse proxy may have replaced Host.
    return (text_take(&origin, "http://") || text_take(&origin, "https://")) &&
           (strcasecmp(origin.start, http_request_header(request, "Host")) == 0 ||
            is_listed(rules, origin.start));
}

enum http_status access_check(const struct access_rules *rules, enum access needed,
                              const struct http_request *request, struct error *error)
{
    const char *host = http_request_header(request, "Host");
    if (!is_own_host(rules, host)) {
        error_set(error, "Use its address or localhost, or start it with --allow-host NAME.",
                  "the server doesn't go by the name '%.80s'", host);
        return HTTP_FORBIDDEN;
    }
    bool follows_link = needed == ACCESS_OPEN && strcmp(request->method, "GET") == 0 &&
                        strcmp(http_request_header(request, "Sec-Fetch-Mode"), "navigate") == 0;
    if (!follows_link && !is_own_page(rules, request)) {
        error_set(error,
                  "Use the server's own page. Behind a reverse proxy, start it with --allow-host "
                  "NAME.",
                  "the request comes from another site's page");
        return HTTP_FORBIDDEN;
    }
    return check_token(rules, needed, request, error);
}

// A browser answers Basic with a dialog of its own, which a page's script doesn't want.
const char *access_challenge(const struct http_request *request)
{
    return strcmp(http_request_header(request, "Sec-Fetch-Dest"), "empty") == 0
               ? "Bearer realm=\"corecast\""
               : "Basic realm=\"corecast\", Bearer realm=\"corecast\"";
}

static void redact(const note_list *tokens, char *text)
{
    ARRAY_EACH (token, *tokens) {
        size_t size = strlen(*token);
        for (char *found = strstr(text, *token); found != NULL;
             found = strstr(found + size, *token)) {
            memset(found, '*', size);
        }
    }
}

void access_redact(const struct access_rules *rules, char *text)
{
    redact(&rules->read_tokens, text);
    redact(&rules->write_tokens, text);
}

void access_rules_free(struct access_rules *rules)
{
    notes_free(&rules->read_tokens);
    notes_free(&rules->write_tokens);
    ARRAY_FREE(rules->hosts);
}
