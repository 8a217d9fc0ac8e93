#include "http/client.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <stdatomic.h>
#include <strings.h>
#include <zlib.h>

#include "base/library.h"
#include "base/units.h"

#define CONNECT_TIMEOUT_MS 10000L
#define GZIP_WINDOW_BITS (16 + MAX_WBITS)
#define UNPACK_STEP ((size_t)64 << 10)

struct curl {
    __typeof__(curl_easy_init) *easy_init;
    __typeof__(curl_easy_setopt) *easy_setopt;
    __typeof__(curl_easy_perform) *easy_perform;
    __typeof__(curl_easy_getinfo) *easy_getinfo;
    __typeof__(curl_easy_strerror) *easy_strerror;
    __typeof__(curl_easy_cleanup) *easy_cleanup;
    __typeof__(curl_easy_escape) *easy_escape;
    __typeof__(curl_slist_append) *slist_append;
    __typeof__(curl_slist_free_all) *slist_free_all;
    __typeof__(curl_url) *url;
    __typeof__(curl_url_set) *url_set;
    __typeof__(curl_url_get) *url_get;
    __typeof__(curl_url_cleanup) *url_cleanup;
    __typeof__(curl_free) *free;
};

// The reply under way. Its gzip is undone here, as libcurl doesn't notice one that is cut off.
struct arrival {
    struct http_response *response;
    bool is_packed;
    bool is_complete; // the gzip has come to an end, and its checksum agrees
    z_stream gzip;
};

struct http_client {
    struct curl library;
    CURL *handle;
    char *url; // without a slash at its end
    char *name;
    char *authorization; // a header's line, or NULL
    const struct progress *progress;
    http_guard *guard;
    void *guard_context;
    size_t reply_limit;
    struct arrival arrival;
    atomic_bool cancelled;
    char fault[CURL_ERROR_SIZE];
};

static bool load_library(struct curl *library, struct error *error)
{
    const struct library_function functions[] = {
        LIBRARY_FUNCTION(library, curl_, easy_init),
        LIBRARY_FUNCTION(library, curl_, easy_setopt),
        LIBRARY_FUNCTION(library, curl_, easy_perform),
        LIBRARY_FUNCTION(library, curl_, easy_getinfo),
        LIBRARY_FUNCTION(library, curl_, easy_strerror),
        LIBRARY_FUNCTION(library, curl_, easy_cleanup),
        LIBRARY_FUNCTION(library, curl_, easy_escape),
        LIBRARY_FUNCTION(library, curl_, slist_append),
        LIBRARY_FUNCTION(library, curl_, slist_free_all),
        LIBRARY_FUNCTION(library, curl_, url),
        LIBRARY_FUNCTION(library, curl_, url_set),
        LIBRARY_FUNCTION(library, curl_, url_get),
        LIBRARY_FUNCTION(library, curl_, url_cleanup),
        LIBRARY_FUNCTION(library, curl_, free),
    };
    return library_load("libcurl.so.4", "libcurl4", functions, COUNT_OF(functions), error);
}

static bool is_loopback(const char *host)
{
    struct in_addr address;
    if (inet_pton(AF_INET, host, &address) == 1) {
        return ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    }
    return strcasecmp(host, "localhost") == 0 || strcmp(host, "[::1]") == 0;
}

static bool check_url(const struct curl *library, const char *url, bool *is_local,
                      struct error *error)
{
    struct text text = text_of(url);
    CURLU *parts = library->url();
    char *host = NULL;
    bool is_valid = (text_take(&text, "http://") || text_take(&text, "https://")) &&
                    !text_starts_with(text, "/") && strpbrk(url, "?#") == NULL &&
                    library->url_set(parts, CURLUPART_URL, url, 0) == CURLUE_OK &&
                    library->url_get(parts, CURLUPART_HOST, &host, 0) == CURLUE_OK;
    *is_local = is_valid && is_loopback(host);
    library->free(host);
    library->url_cleanup(parts);
    const char *login_end = strrchr(url, '@');
    // A query may hold a password too.
    size_t query_start = strcspn(url, "?");
    const char *shown = login_end == NULL ? url : login_end;
    int size = (int)MAXIMUM(url + query_start + 1 - shown, 0);
    return is_valid ||
           error_set(error, "Give one that starts with http:// or https://, and has no query.",
                     "'%.*s' isn't the URL of an HTTP server", size, shown) ||
           error_mark(error, ERROR_ADDRESS);
}

static bool header_is(struct text line, const char *name, const char *value)
{
    size_t size = strlen(name);
    return line.size >= size && strncasecmp(line.start, name, size) == 0 &&
           (value == NULL || text_contains(line, value));
}

static size_t on_header(const char *bytes, size_t size, size_t count, void *context)
{
    struct arrival *arrival = context;
    struct text line = {bytes, size * count};
    arrival->is_packed |= header_is(line, "Content-Encoding:", "gzip");
    arrival->response->is_framed |= arrival->is_packed || header_is(line, "HTTP/2", NULL) ||
                                    header_is(line, "Content-Length:", NULL) ||
                                    header_is(line, "Transfer-Encoding:", "chunked");
    return line.size;
}

static bool unpack(struct arrival *arrival, struct text bytes, size_t limit)
{
    byte_list *body = &arrival->response->body;
    z_stream *gzip = &arrival->gzip;
    int status = gzip->state != NULL ? Z_OK : inflateInit2(gzip, GZIP_WINDOW_BITS);
    gzip->next_in = (Bytef *)bytes.start;
    gzip->avail_in = (uInt)bytes.size;
    // The checksum comes last, so no output is left waiting once all has been taken.
    while (status == Z_OK && gzip->avail_in > 0 && body->count <= limit) {
        ARRAY_RESERVE(*body, body->count + UNPACK_STEP);
        gzip->next_out = (Bytef *)body->items + body->count;
        gzip->avail_out = UNPACK_STEP;
        status = inflate(gzip, Z_NO_FLUSH);
        body->count += UNPACK_STEP - gzip->avail_out;
        arrival->is_complete = status == Z_STREAM_END;
        status = arrival->is_complete ? inflateReset(gzip) : status;
    }
    return status == Z_OK;
}

static size_t on_reply(const char *bytes, size_t size, size_t count, void *context)
{
    struct http_client *client = context;
    struct arrival *arrival = &client->arrival;
    struct text more = {bytes, size * count};
    if (!arrival->is_packed) {
        bytes_append_text(&arrival->response->body, more);
    } else if (!unpack(arrival, more, client->reply_limit)) {
        return 0;
    }
    return arrival->response->body.count <= client->reply_limit ? more.size : 0;
}

static int on_progress(void *context, curl_off_t to_receive, curl_off_t received,
                       curl_off_t to_send, curl_off_t sent)
{
    (void)to_receive;
    (void)to_send;
    struct http_client *client = context;
    return atomic_load(&client->cancelled) || progress_is_cancelled(client->progress) ||
           (client->guard != NULL && !client->guard(client->guard_context, received + sent));
}

static bool open_handle(struct http_client *client, int64_t timeout, bool is_local,
                        struct error *error)
{
    const struct curl *library = &client->library;
    CURL *handle = library->easy_init();
    if (handle == NULL) {
        return error_set(error, "Check the installation of libcurl.", "can't start libcurl");
    }
    client->handle = handle;
    library->easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    library->easy_setopt(handle, CURLOPT_TIMEOUT_MS, (long)(timeout / MILLISECOND));
    library->easy_setopt(handle, CURLOPT_CONNECTTIMEOUT_MS, CONNECT_TIMEOUT_MS);
    library->easy_setopt(handle, CURLOPT_TCP_KEEPALIVE, 1L);
    library->easy_setopt(handle, CURLOPT_ACCEPT_ENCODING, "gzip");
    library->easy_setopt(handle, CURLOPT_HTTP_CONTENT_DECODING, 0L);
    library->easy_setopt(handle, CURLOPT_ERRORBUFFER, client->fault);
    library->easy_setopt(handle, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    library->easy_setopt(handle, CURLOPT_HEADERFUNCTION, on_header);
    library->easy_setopt(handle, CURLOPT_HEADERDATA, &client->arrival);
    library->easy_setopt(handle, CURLOPT_WRITEFUNCTION, on_reply);
    library->easy_setopt(handle, CURLOPT_WRITEDATA, client);
    library->easy_setopt(handle, CURLOPT_XFERINFOFUNCTION, on_progress);
    library->easy_setopt(handle, CURLOPT_XFERINFODATA, client);
    library->easy_setopt(handle, CURLOPT_NOPROGRESS, 0L);
    if (is_local) {
        library->easy_setopt(handle, CURLOPT_PROXY, "");
    }
    return true;
}

struct http_client *http_client_new(const char *url, int64_t timeout, size_t reply_limit,
                                    struct error *error)
{
    struct http_client *client = NEW(struct http_client, 1);
    bool is_local = false;
    if (!load_library(&client->library, error) ||
        !check_url(&client->library, url, &is_local, error) ||
        !open_handle(client, timeout, is_local, error)) {
        free(client);
        return NULL;
    }
    int size = (int)strlen(url) - text_ends_with(text_of(url), "/");
    client->url = memory_format("%.*s", size, url);
    const char *login_end = strrchr(client->url, '@');
    int scheme_size = (int)(strstr(url, "//") + 2 - url);
    client->name = memory_format("%.*s%s", scheme_size, url,
                                 login_end != NULL ? login_end + 1 : client->url + scheme_size);
    client->reply_limit = reply_limit;
    return client;
}

void http_client_free(struct http_client *client)
{
    if (client != NULL) {
        client->library.easy_cleanup(client->handle);
        free(client->url);
        free(client->name);
        free(client->authorization);
        free(client);
    }
}

void http_client_set_token(struct http_client *client, const char *token)
{
    free(client->authorization);
    client->authorization =
        memory_format("Authorization: Bearer %.*s", (int)strcspn(token, "\r\n"), token);
}

void http_client_set_ca_file(struct http_client *client, const char *path)
{
    client->library.easy_setopt(client->handle, CURLOPT_CAINFO, path);
    client->library.easy_setopt(client->handle, CURLOPT_CAPATH, NULL);
}

void http_client_watch(struct http_client *client, const struct progress *progress)
{
    client->progress = progress;
}

void http_client_guard(struct http_client *client, http_guard *guard, void *context)
{
    client->guard = guard;
    client->guard_context = context;
}

const char *http_client_name(const struct http_client *client)
{
    return client->name;
}

bool http_client_has_login(const struct http_client *client)
{
    return client->authorization != NULL || strcmp(client->url, client->name) != 0;
}

static struct curl_slist *list_headers(const struct http_client *client,
                                       const struct http_request *request)
{
    const struct curl *library = &client->library;
    // Asking before a large body costs a second with servers that don't answer the question.
    struct curl_slist *lines = library->slist_append(NULL, "Expect:");
    if (client->authorization != NULL) {
        library->slist_append(lines, client->authorization);
    }
    ARRAY_EACH (header, request->headers) {
        char *line = memory_format("%s: %s", header->name, header->value);
        if (strpbrk(line, "\r\n") == NULL) {
            library->slist_append(lines, line);
        }
        free(line);
    }
    return lines;
}

static void write_escaped(FILE *out, const struct http_client *client, char sign, const char *text)
{
    char *escaped = client->library.easy_escape(client->handle, text, 0);
    fprintf(out, "%c%s", sign, escaped);
    client->library.free(escaped);
}

static char *format_url(const struct http_client *client, const struct http_request *request)
{
    struct memory_stream stream;
    FILE *out = memory_stream_open(&stream);
    fprintf(out, "%s%s", client->url, request->path);
    ARRAY_EACH (parameter, request->parameters) {
        char sign = parameter == request->parameters.items ? '?' : '&';
        write_escaped(out, client, sign, parameter->name);
        write_escaped(out, client, '=', parameter->value);
    }
    return memory_stream_close(&stream);
}

static void set_request(const struct http_client *client, const struct http_request *request)
{
    const struct curl *library = &client->library;
    char *url = format_url(client, request);
    library->easy_setopt(client->handle, CURLOPT_URL, url);
    free(url);
    library->easy_setopt(client->handle, CURLOPT_CUSTOMREQUEST, request->method);
    if (strcmp(request->method, "GET") == 0) {
        library->easy_setopt(client->handle, CURLOPT_HTTPGET, 1L);
        return;
    }
    // Given no bytes at all, libcurl would read the body from stdin.
    struct text body = request->body.size > 0 ? request->body : text_of("");
    library->easy_setopt(client->handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)body.size);
    library->easy_setopt(client->handle, CURLOPT_POSTFIELDS, body.start);
}

static const char *find_remedy(CURLcode result)
{
    switch (result) {
    case CURLE_PEER_FAILED_VERIFICATION:
        return "Check that its certificate names this host. If it is a private one, give "
               "--ca-file.";
    case CURLE_SSL_CACERT_BADFILE:
        return "Give --ca-file a file of certificates in PEM.";
    case CURLE_SSL_CONNECT_ERROR:
        return "Check that the server speaks TLS. If it doesn't, its URL starts with http://.";
    case CURLE_GOT_NOTHING:
    case CURLE_RECV_ERROR:
    case CURLE_UNSUPPORTED_PROTOCOL:
        return "Check that the server is up. If it speaks TLS, its URL starts with https://.";
    default:
        return "Check the URL, and that the server is up.";
    }
}

static bool explain_failure(const struct http_client *client, CURLcode result, struct error *error)
{
    if (client->arrival.response->body.count > client->reply_limit) {
        error_set(error, "Ask for less.", "the reply is over the limit of %zu bytes",
                  client->reply_limit);
        return error_mark(error, ERROR_TOO_LARGE);
    }
    if (result == CURLE_OK || result == CURLE_WRITE_ERROR) {
        error_set(error, "Check the server, and any proxy before it.",
                  "the reply's gzip is cut off or damaged");
        return error_mark(error, ERROR_UNAVAILABLE);
    }
    if (result == CURLE_ABORTED_BY_CALLBACK) {
        error_set(error, find_remedy(result), "no reply had come by the end");
        return error_mark(error, ERROR_CANCELLED);
    }
    error_set(error, find_remedy(result), "%s",
              client->fault[0] != '\0' ? client->fault : client->library.easy_strerror(result));
    return error_mark(error, ERROR_UNAVAILABLE);
}

bool http_client_send(struct http_client *client, const struct http_request *request,
                      struct http_response *response, struct error *error)
{
    const struct curl *library = &client->library;
    *response = (struct http_response){0};
    struct arrival *arrival = &client->arrival;
    *arrival = (struct arrival){.response = response};
    set_request(client, request);
    struct curl_slist *headers = list_headers(client, request);
    library->easy_setopt(client->handle, CURLOPT_HTTPHEADER, headers);
    CURLcode result = library->easy_perform(client->handle);
    library->easy_setopt(client->handle, CURLOPT_HTTPHEADER, NULL);
    library->slist_free_all(headers);
    inflateEnd(&arrival->gzip);

    if (result != CURLE_OK || (arrival->is_packed && !arrival->is_complete)) {
        return explain_failure(client, result, error);
    }
    curl_off_t seconds = 0;
    library->easy_getinfo(client->handle, CURLINFO_RETRY_AFTER, &seconds);
    response->retry_after = CLAMP(seconds, 0, INT32_MAX) * SECOND;
    long status = 0;
    library->easy_getinfo(client->handle, CURLINFO_RESPONSE_CODE, &status);
    response->status = (int)status;
    return true;
}

void http_client_cancel(struct http_client *client)
{
    atomic_store(&client->cancelled, true);
}
