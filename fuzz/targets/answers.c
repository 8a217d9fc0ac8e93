// What a server answers to the remote store. The input is the read's name on a line, and the body.
#include "base/units.h"
#include "network.h"
#include "pieces.h"
#include "promises.h"
#include "store/remote/remote.h"
#include "targets.h"

static int status;
static struct text body;

static bool play_reply(struct http_client *client, const struct http_request *request,
                       struct http_response *response, struct error *error)
{
    (void)client;
    (void)request;
    (void)error;
    *response = network_reply(status, body);
    return true;
}

static struct store *find_store(void)
{
    static struct store *store;
    if (store == NULL) {
        struct error error;
        struct http_client *client = http_client_new("http://localhost", SECOND, 1, &error);
        REQUIRE_WORKS(client != NULL, error);
        store = remote_open(client);
    }
    return store;
}

static struct store_read read_all(struct profile *profile)
{
    return (struct store_read){.range = {0, INT64_MAX}, .warnings = &profile->warnings};
}

static bool stream_samples(const void *context, struct profile *profile,
                           const struct sample_sink *sink, struct error *error)
{
    struct store_read read = read_all(profile);
    return store_stream_samples(find_store(), &read, context, &profile->dictionary, sink, error);
}

static bool ask(struct text name, struct profile *profile, struct error *error)
{
    struct store_read read = read_all(profile);
    bool success = true;
    if (text_equals(name, "samples")) {
        require_sums_agree(stream_samples, &(struct sample_request){0});
    } else if (text_equals(name, "timelines")) {
        success = store_read_timelines(find_store(), &read, profile, error);
    } else if (text_equals(name, "spans")) {
        success = store_read_spans(find_store(), &read, profile, error);
    } else if (text_equals(name, "totals")) {
        total_list list;
        success = store_list_totals(find_store(), &read, "cpu", 0, &list, error);
        ARRAY_FREE(list);
    } else if (text_equals(name, "stretches")) {
        stretch_list list;
        success = store_list_stretches(find_store(), &read, &list, error);
        ARRAY_FREE(list);
    } else {
        series_list list;
        success = store_list_series(find_store(), &read, NULL, &list, error);
        series_list_free(&list);
    }
    return success;
}

void fuzz_store_answer(struct text input)
{
    struct text name = piece_take(&input, "\n");
    status = text_equals(name, "refusal") ? HTTP_BAD_REQUEST : HTTP_OK;
    body = input;
    network_set(play_reply);
    struct profile *profile = profile_new();
    struct error error = {0};
    bool success = ask(name, profile, &error);
    // A refusal's words are the server's.
    if (status == HTTP_OK && require_explained(success, &error)) {
        require_sound_profile(profile);
    }
    profile_free(profile);
}
