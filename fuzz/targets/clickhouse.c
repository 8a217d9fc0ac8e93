#include "clickhouse.h"

#include "../../tests/store/specimen.h"
#include "network.h"
#include "pieces.h"
#include "promises.h"
#include "targets.h"

#define URL "http://localhost"
// It cuts the first upload of specimen_make_hours(), and holds the others whole.
#define RANGE ((struct interval){SPECIMEN_EPOCH + AN_HOUR / 12, SPECIMEN_EPOCH + 3 * AN_HOUR})

static struct text replies;

// Once they have run out, every answer is empty.
static bool play_reply(struct http_client *client, const struct http_request *request,
                       struct http_response *response, struct error *error)
{
    (void)client;
    (void)request;
    struct text reply = piece_take(&replies, REPLY_MARK);
    int kind = reply.size > 0 ? reply.start[0] : REPLY_OK;
    *response = network_reply(kind == REPLY_REFUSAL ? HTTP_BAD_REQUEST : HTTP_OK,
                              text_after(reply, reply.size > 0));
    response->is_framed = kind != REPLY_UNFRAMED;
    return kind != REPLY_SILENCE || error_set(error, "Try again.", "nothing came") ||
           error_mark(error, ERROR_UNAVAILABLE);
}

struct samples_operation {
    struct store *store;
    struct store_read read;
    struct sample_request request;
};

static bool stream_samples(const void *context, struct profile *profile,
                           const struct sample_sink *sink, struct error *error)
{
    const struct samples_operation *samples = context;
    return store_stream_samples(samples->store, &samples->read, &samples->request,
                                &profile->dictionary, sink, error);
}

static bool list_totals(struct store *store, const struct store_read *read, struct error *error)
{
    total_list list;
    bool success = store_list_totals(store, read, "cpu", AN_HOUR, &list, error);
    ARRAY_EACH (total, list) {
        REQUIRE(!success || (total->start >= SPECIMEN_EPOCH && total->start < read->range.end &&
                             total->length >= 0));
    }
    ARRAY_FREE(list);
    return success;
}

static bool list_stretches(struct store *store, const struct store_read *read, struct error *error)
{
    stretch_list list;
    bool success = store_list_stretches(store, read, &list, error);
    ARRAY_EACH (stretch, list) {
        REQUIRE(!success || (stretch->interval.start >= 0 && stretch->cpu >= 0 &&
                             stretch->interval.start <= stretch->interval.end));
    }
    ARRAY_FREE(list);
    return success;
}

static bool list_series(struct store *store, const struct store_read *read, struct error *error)
{
    series_list list;
    bool success = store_list_series(store, read, NULL, &list, error);
    ARRAY_EACH (series, list) {
        REQUIRE(series->extent.start >= 0 && series->extent.start <= series->extent.end);
    }
    series_list_free(&list);
    return success;
}

static bool claim_task(struct store *store, struct error *error)
{
    enum task_state state = TASK_OURS;
    char *result = NULL;
    bool success = store_claim_task(store, &(struct shared_task){0}, NULL, &state, &result, error);
    REQUIRE((result != NULL) == (success && state == TASK_DONE));
    free(result);
    return success;
}

static bool operate(struct store *store, struct text name, const struct store_read *read,
                    struct profile *profile, struct error *error)
{
    return text_equals(name, "timelines")   ? store_read_timelines(store, read, profile, error)
           : text_equals(name, "spans")     ? store_read_spans(store, read, profile, error)
           : text_equals(name, "totals")    ? list_totals(store, read, error)
           : text_equals(name, "stretches") ? list_stretches(store, read, error)
           : text_equals(name, "claim")     ? claim_task(store, error)
           : text_equals(name, "upkeep")    ? clickhouse_keep_up(store, error)
                                            : list_series(store, read, error);
}

bool operation_run(struct store *store, struct text name)
{
    struct profile *profile = profile_new();
    struct store_read read = specimen_read(-1, RANGE, &profile->warnings);
    struct error error = {0};
    bool success = false;
    if (text_take(&name, "samples")) {
        struct sample_request request = {.type = text_contains(name, "all") ? NULL : "cpu",
                                         .least_rate = text_contains(name, "weighed"),
                                         .keeps_times = text_contains(name, "timed"),
                                         .keeps_labels = text_contains(name, "labelled")};
        success =
            require_sums_agree(stream_samples, &(struct samples_operation){store, read, request});
    } else if (require_explained(operate(store, name, &read, profile, &error), &error)) {
        require_sound_profile(profile);
        success = true;
    }
    ARRAY_FREE(read.series);
    profile_free(profile);
    return success;
}

struct store *operation_open_store(const char *url, const char *cluster, int64_t (*clock)(void),
                                   struct error *error)
{
    struct clickhouse_options options = {
        .address = {.urls = {&url, 1, 1}, .cluster = cluster},
        .retention = 30 * A_DAY,
        .timeline_retention = 2 * A_DAY,
        .has_no_thread = true,
        .clock = clock,
    };
    return clickhouse_open(&options, error);
}

// After all that seeds/overhear.c does.
static int64_t read_clock(void)
{
    return SPECIMEN_EPOCH + 64 * A_DAY;
}

// Opening is slow, so one store serves all the other operations.
static struct store *find_store(void)
{
    static const char version[] = "2\x12\0\0\0\0\0\0\0\xff";
    static struct store *store;
    if (store == NULL) {
        replies = (struct text){version, sizeof version - 1};
        struct error error;
        store = operation_open_store(URL, NULL, read_clock, &error);
        REQUIRE_WORKS(store != NULL, error);
    }
    return store;
}

void fuzz_clickhouse_answer(struct text input)
{
    network_set(play_reply);
    struct store *store = find_store();
    struct text name = piece_take(&input, REPLY_MARK);
    replies = input;
    if (text_take(&name, "open")) {
        struct error error = {0};
        store = operation_open_store(URL, name.size > 0 ? "tests" : NULL, read_clock, &error);
        require_explained(store != NULL, &error);
        store_close(store);
    } else {
        operation_run(store, name);
    }
}
