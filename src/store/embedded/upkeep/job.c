#include "store/embedded/upkeep/upkeep.h"

bool job_begin(struct job *job, struct embedded *store, int64_t strand, struct error *error)
{
    *job = (struct job){0};
    struct store_read read = {.progress = &store->upkeep_progress};
    if (!snapshot_begin(&job->snapshot, store, &read, error)) {
        return false;
    }
    struct catalog *catalog = job->snapshot.catalog;
    lineage_load(&job->lineage, catalog,
                 FETCH(catalog, "SELECT series FROM strands WHERE id = ?", strand));
    job->snapshot.lineage = &job->lineage;
    job->strand = lineage_find_strand(&job->lineage, strand);
    if (job->strand == NULL) {
        catalog_refuse(catalog);
    }
    return catalog_check(catalog, error);
}

bool job_end(struct job *job, bool success)
{
    success = snapshot_end(&job->snapshot, success);
    lineage_free(&job->lineage);
    return success;
}
