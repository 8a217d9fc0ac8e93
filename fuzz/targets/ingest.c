// Every way into the server. The store behind it keeps nothing, but seals each upload as the real
// ones do, and requires that it can be read again.
#include "bundle.h"
#include "promises.h"
#include "request.h"
#include "store/backend.h"
#include "store/common/manifest.h"
#include "store/common/words.h"
#include "targets.h"

static bool seal_and_read(const struct upload *upload, struct error *error)
{
    struct manifest manifest;
    bool success = manifest_make(&manifest, upload, error);
    for (enum block_kind kind = 0; success && kind < KIND_COUNT; kind++) {
        struct cargo_room room;
        struct cargo cargo;
        byte_list bytes = {0};
        if (manifest_find_cargo(&manifest, kind, &room, &cargo)) {
            success = cargo_seal(&cargo, 1, &bytes, error);
            REQUIRE(!success || bundle_read_all(bytes_text(bytes)));
        }
        ARRAY_FREE(bytes);
    }
    manifest_free(&manifest);
    return success;
}

static bool write_uploads(struct store *store, const struct upload *uploads, size_t count,
                          struct write_result *result, struct error *error)
{
    (void)store;
    while (result->stored < count && seal_and_read(&uploads[result->stored], error)) {
        result->stored++;
    }
    return result->stored == count;
}

void fuzz_ingest(struct text input)
{
    static const struct store_backend backend = {.write = write_uploads};
    request_run(input, (const struct route_group *[]){&ingest_routes, NULL},
                &(struct store){&backend});
}
