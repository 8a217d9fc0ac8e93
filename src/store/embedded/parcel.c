#include "store/embedded/parcel.h"

#include "store/embedded/stretch_bytes.h"

bool parcel_pack(struct parcel *parcel, struct embedded *store, const struct upload *upload,
                 struct error *error)
{
    *parcel = (struct parcel){0};
    const struct manifest *manifest = &parcel->manifest;
    bool success = manifest_make(&parcel->manifest, upload, error);
    for (enum block_kind kind = 0; success && kind < KIND_COUNT; kind++) {
        struct cargo_room room;
        struct cargo cargo;
        if (manifest_find_cargo(manifest, kind, &room, &cargo)) {
            struct draft *draft = &parcel->drafts[kind];
            draft->block = (struct block){.flags = BLOCK_FRESH, .extent = manifest->extents[kind]};
            success = draft_seal(draft, store, &cargo, error);
        }
    }
    numbers_pack(manifest->totals.items, manifest->totals.count, &parcel->totals);
    if (manifest->has_stretch) {
        stretch_pack(manifest->stretch, bytes_text(parcel->totals), &parcel->stretch);
    }
    return success;
}

void parcel_free(struct parcel *parcel, struct embedded *store)
{
    for (enum block_kind kind = 0; kind < KIND_COUNT; kind++) {
        draft_free(&parcel->drafts[kind], store);
    }
    manifest_free(&parcel->manifest);
    ARRAY_FREE(parcel->totals);
    ARRAY_FREE(parcel->stretch);
}
