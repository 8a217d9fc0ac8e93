// A target has two threads: a CPU profile takes a whole interval, and the others must not leave
// gaps between two of them.
#include "server/ingest/scrape.h"

#include <inttypes.h>

#include "base/units.h"
#include "base/worker.h"
#include "http/client.h"
#include "server/ingest/delivery.h"
#include "server/ingest/growth.h"
#include "server/ingest/identity.h"

// How much longer than the interval a reply may take.
#define REPLY_PATIENCE (30 * SECOND)
#define QUOTE_LIMIT 120

enum reading {
    READING_TIMED,    // the target profiles for as long as it is asked to
    READING_SNAPSHOT, // of one moment
    READING_COUNTERS, // some of its types count from the process's start
};

static const struct endpoint {
    const char *path;
    const char *kind;
    enum reading reading;
} ENDPOINTS[] = {
    {"/debug/pprof/profile", KIND_CPU, READING_TIMED},
    {"/debug/pprof/heap", KIND_MEMORY, READING_COUNTERS},
    {"/debug/pprof/goroutine", KIND_GOROUTINES, READING_SNAPSHOT},
    {"/debug/pprof/mutex", KIND_MUTEX, READING_COUNTERS},
    {"/debug/pprof/block", KIND_BLOCK, READING_COUNTERS},
};

struct source {
    struct baseline baseline;
    int64_t baseline_time;
    bool has_failed; // which has been logged
};

struct target {
    const struct scrape_target *given;
    atomic_bool is_away;
    struct source sources[COUNT_OF(ENDPOINTS)];
};

struct round {
    const struct scrape_options *options;
    struct target *target;
    bool is_timed; // it takes those endpoints, or else all the others
    struct http_client *client;
    struct worker worker;
};

struct scraper {
    struct scrape_options options;
    struct target *targets;
    struct round *rounds;
    size_t round_count;
};

// `fault` is NULL once it works again.
static void log_change(const struct round *round, const char *path, const struct error *fault)
{
    const char *service = labels_get(&round->target->given->labels, LABEL_SERVICE);
    const char *url = http_client_name(round->client);
    char *line = fault != NULL ? memory_format("can't scrape %s at %s%s, and will keep trying: %s",
                                               service, url, path, fault->cause)
                               : memory_format("scraping %s at %s%s again", service, url, path);
    round->options->log(line);
    free(line);
}

static bool fetch(struct round *round, const struct endpoint *endpoint,
                  struct http_response *response)
{
    struct http_request request = {.method = "GET", .path = endpoint->path, .body = text_of("")};
    char *seconds = memory_format("%" PRId64, round->options->interval / SECOND);
    if (endpoint->reading == READING_TIMED) {
        ARRAY_PUSH(request.parameters, (struct http_header){"seconds", seconds});
    }
    struct error error;
    bool has_answered = http_client_send(round->client, &request, response, &error);
    if (!round->worker.closing &&
        atomic_exchange(&round->target->is_away, !has_answered) == has_answered) {
        log_change(round, "", has_answered ? NULL : &error);
    }
    ARRAY_FREE(request.parameters);
    free(seconds);
    return has_answered;
}

// False if nothing is left to store.
static bool take_growth(struct source *source, struct holding *holding, struct dating *dating)
{
    struct sample_table *whole = holding->table;
    holding->table = baseline_advance(&source->baseline, whole);
    // Go profiles waits only when the program turns that on.
    bool is_off = whole->rows.count == 0;
    dating->length = MAXIMUM(dating->interval.end - source->baseline_time, 0);
    source->baseline_time = dating->interval.end;
    sample_table_free(whole);
    return holding->table != NULL && !is_off;
}

// Times are the server's, so a target's clock doesn't matter.
static bool add_profile(struct round *round, struct delivery *delivery, size_t index,
                        struct error *error)
{
    const struct endpoint *endpoint = &ENDPOINTS[index];
    struct holding *holding = &delivery->contents.holdings.items[0];
    struct dating dating = {.has_end = true, .interval.end = calendar_now()};
    dating.length = endpoint->reading == READING_SNAPSHOT ? round->options->interval : 0;
    if (endpoint->reading == READING_COUNTERS &&
        !take_growth(&round->target->sources[index], holding, &dating)) {
        return true;
    }
    if (endpoint->reading != READING_TIMED) {
        holding->table->facts.has_start = false;
        holding->table->facts.length = 0;
    }
    label_set labels = labels_copy(&round->target->given->labels);
    bool success = labels_put(&labels, text_of(LABEL_KIND), text_of(endpoint->kind), error) &&
                   holding_move(holding, &dating, "the profile", error) &&
                   delivery_add(delivery, &labels, holding, error);
    labels_free(&labels);
    return success;
}

static bool store_reply(struct round *round, size_t index, const struct http_response *response,
                        struct error *error)
{
    struct text body = bytes_text(response->body);
    if (response->status != HTTP_OK) {
        return error_set(error, "", "it answers %d: %.*s", response->status,
                         (int)MINIMUM(text_find(body, "\n"), QUOTE_LIMIT), body.start);
    }
    struct delivery delivery;
    struct write_result result;
    delivery_init(&delivery, round->options->body_limit);
    bool success = delivery_read(&delivery, body, "the profile", &pprof_format, error) &&
                   add_profile(round, &delivery, index, error) &&
                   delivery_write(&delivery, round->options->store, &result, error);
    delivery_free(&delivery);
    return success;
}

// False if the target didn't answer.
static bool scrape_endpoint(struct round *round, size_t index)
{
    struct source *source = &round->target->sources[index];
    struct http_response response = {0};
    struct error error;
    bool has_answered = fetch(round, &ENDPOINTS[index], &response);
    bool success = has_answered && store_reply(round, index, &response, &error);
    ARRAY_FREE(response.body);
    if (has_answered && source->has_failed == success) {
        source->has_failed = !success;
        log_change(round, ENDPOINTS[index].path, success ? NULL : &error);
    }
    // What grew during a gap may be of another process, and can't be placed in time.
    if (!success) {
        baseline_free(&source->baseline);
    }
    return has_answered;
}

static void scrape_endpoints(struct round *round)
{
    bool is_there = true;
    for (size_t index = 0; index < COUNT_OF(ENDPOINTS); index++) {
        if ((ENDPOINTS[index].reading == READING_TIMED) != round->is_timed) {
            continue;
        }
        is_there = is_there && scrape_endpoint(round, index);
        if (!is_there) {
            baseline_free(&round->target->sources[index].baseline);
        }
    }
}

static void *run_round(void *context)
{
    struct round *round = context;
    for (bool goes_on = true; goes_on;) {
        int64_t next = calendar_monotonic() + round->options->interval;
        scrape_endpoints(round);
        goes_on = worker_rest(&round->worker, next);
    }
    return NULL;
}

static bool start_round(struct scraper *scraper, struct target *target, bool is_timed,
                        struct error *error)
{
    const struct scrape_options *options = &scraper->options;
    struct round *round = &scraper->rounds[scraper->round_count++];
    round->options = options;
    round->target = target;
    round->is_timed = is_timed;
    round->worker = WORKER_IDLE;
    round->client = http_client_new(target->given->url, options->interval + REPLY_PATIENCE,
                                    options->body_limit, error);
    return round->client != NULL && worker_start(&round->worker, run_round, round, error);
}

struct scraper *scraper_start(const struct scrape_options *options, struct error *error)
{
    size_t count = options->targets->count;
    struct scraper *scraper = NEW(struct scraper, 1);
    *scraper =
        (struct scraper){*options, NEW(struct target, count), NEW(struct round, 2 * count), 0};
    for (size_t index = 0; index < count; index++) {
        struct target *target = &scraper->targets[index];
        target->given = &options->targets->items[index];
        if (!start_round(scraper, target, true, error) ||
            !start_round(scraper, target, false, error)) {
            scraper_stop(scraper);
            return NULL;
        }
    }
    return scraper;
}

void scraper_stop(struct scraper *scraper)
{
    if (scraper == NULL) {
        return;
    }
    struct round *end = scraper->rounds + scraper->round_count;
    for (struct round *round = scraper->rounds; round < end; round++) {
        worker_close(&round->worker);
        if (round->client != NULL) {
            http_client_cancel(round->client);
        }
    }
    for (struct round *round = scraper->rounds; round < end; round++) {
        worker_join(&round->worker);
        http_client_free(round->client);
    }
    for (size_t target = 0; target < scraper->options.targets->count; target++) {
        for (size_t index = 0; index < COUNT_OF(ENDPOINTS); index++) {
            baseline_free(&scraper->targets[target].sources[index].baseline);
        }
    }
    free(scraper->rounds);
    free(scraper->targets);
    free(scraper);
}
