// overhear URL FOLDER: keeps what an empty ClickHouse replies to each operation, a file for each,
// as a few uploads are stored, rolled up and expired.
#include "../../tests/store/specimen.h"
#include "network.h"
#include "promises.h"
#include "targets/clickhouse.h"

static const char *const OPERATIONS[] = {
    "series", "totals",  "stretches",       "timelines",         "spans",
    "claim",  "samples", "samples weighed", "samples all timed", "samples all labelled",
    "upkeep",
};

static const char *folder;
static FILE *seed;
static int64_t now = SPECIMEN_EPOCH + 3 * AN_HOUR;

network_sender __real_http_client_send;

static int64_t read_clock(void)
{
    return now;
}

static bool send_and_keep(struct http_client *client, const struct http_request *request,
                          struct http_response *response, struct error *error)
{
    REQUIRE_WORKS(__real_http_client_send(client, request, response, error), *error);
    if (seed != NULL) {
        fprintf(seed, REPLY_MARK "%c", response->status == HTTP_OK ? REPLY_OK : REPLY_REFUSAL);
        ARRAY_EACH (byte, response->body) {
            fputc(*byte, seed);
        }
    }
    return true;
}

static void begin_seed(const char *name)
{
    static int count;
    char *path = memory_format("%s/%d", folder, count++);
    seed = fopen(path, "wb");
    REQUIRE(seed != NULL && fputs(name, seed) >= 0);
    free(path);
}

static void end_seed(void)
{
    REQUIRE(fclose(seed) == 0);
    seed = NULL;
}

static struct store *open_store(const char *url, const char *cluster)
{
    begin_seed(cluster != NULL ? "open cluster" : "open");
    struct error error;
    struct store *store = operation_open_store(url, cluster, read_clock, &error);
    end_seed();
    REQUIRE_WORKS(store != NULL || cluster != NULL, error);
    return store;
}

static void write_uploads(struct store *store, int round)
{
    for (enum specimen_kind kind = 0; kind < SPECIMEN_KINDS; kind++) {
        specimen_list specimens = specimen_make_hours((int)kind, kind, 0, 2);
        ARRAY_EACH (specimen, specimens) {
            specimen->number += 2 * (uint64_t)round;
            specimen->row_count = 3;
            struct error error;
            REQUIRE_WORKS(specimen_write(store, specimen, &(struct write_result){0}, &error),
                          error);
        }
        ARRAY_FREE(specimens);
    }
}

static void run_operations(struct store *store)
{
    for (size_t index = 0; index < COUNT_OF(OPERATIONS); index++) {
        begin_seed(OPERATIONS[index]);
        REQUIRE(operation_run(store, text_of(OPERATIONS[index])));
        end_seed();
    }
}

int main(int count, char **words)
{
    REQUIRE(count == 3);
    folder = words[2];
    network_set(send_and_keep);
    store_close(open_store(words[1], "tests")); // without ZooKeeper, this gives real refusals
    store_close(open_store(words[1], NULL));
    struct store *store = open_store(words[1], NULL);
    write_uploads(store, 0);
    run_operations(store);
    now += 4 * A_DAY;
    run_operations(store);   // on rollups, and then the uploads expire
    write_uploads(store, 1); // which these come too late for
    run_operations(store);
    now += 40 * A_DAY;
    run_operations(store); // at whose end everything expires
    store_close(store);
    return 0;
}
