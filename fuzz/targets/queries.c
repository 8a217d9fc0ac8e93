// Every way of asking the server, on an embedded store with a little of everything.
#include <ftw.h>

#include "../../tests/store/specimen.h"
#include "base/input.h"
#include "promises.h"
#include "request.h"
#include "store/embedded/embedded.h"
#include "targets.h"

static char *folder;
static struct store *store;

static int64_t read_clock(void)
{
    return SPECIMEN_EPOCH + 3 * AN_HOUR;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status;
    (void)kind;
    (void)walk;
    return remove(path);
}

static void remove_store(void)
{
    store_close(store);
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(folder);
}

// Grafana sees only series that have a kind, as these do.
static void add_folded(void)
{
    static const char *const kinds[] = {"cpu", "inuse_space"};
    for (size_t index = 0; index < COUNT_OF(kinds); index++) {
        char *request = memory_format("/ingest\n\nname=shop.%s{zone=east}\nfrom=1725235200\n"
                                      "until=1725235210\n\nmain;serve;price 3\nmain;log 1\n",
                                      kinds[index]);
        REQUIRE(request_run(text_of(request), (const struct route_group *[]){&ingest_routes, NULL},
                            store));
        free(request);
    }
}

static void open_store(void)
{
    folder = memory_format("%s/corecast-fuzz-XXXXXX", input_temporary_folder());
    REQUIRE(mkdtemp(folder) != NULL);
    struct embedded_options options = {
        .folder = folder, .clock = read_clock, .has_no_thread = true};
    struct error error;
    store = embedded_open(&options, &error);
    REQUIRE_WORKS(store != NULL, error);
    atexit(remove_store);
    for (enum specimen_kind kind = 0; kind < SPECIMEN_KINDS; kind++) {
        specimen_list specimens = specimen_make_hours((int)kind, kind, 0, 2);
        ARRAY_EACH (specimen, specimens) {
            specimen->row_count = 6;
            REQUIRE_WORKS(specimen_write(store, specimen, &(struct write_result){0}, &error),
                          error);
        }
        ARRAY_FREE(specimens);
    }
    add_folded();
    REQUIRE_WORKS(embedded_keep_up(store, &error), error);
}

static void ask(struct text input, const struct route_group *one, const struct route_group *other)
{
    if (store == NULL) {
        open_store();
    }
    request_run(input, (const struct route_group *[]){one, other, NULL}, store);
}

void fuzz_grafana(struct text input)
{
    ask(input, &querier_routes, NULL);
}

void fuzz_api(struct text input)
{
    ask(input, &profile_routes, &forecast_routes);
}

void fuzz_store_request(struct text input)
{
    ask(input, &store_routes, NULL);
}
