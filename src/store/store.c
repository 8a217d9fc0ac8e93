#include "store/backend.h"

bool store_write(struct store *store, const struct upload *uploads, size_t count,
                 struct write_result *result, struct error *error)
{
    *result = (struct write_result){0};
    return store->backend->write(store, uploads, count, result, error);
}

bool store_list_series(struct store *store, const struct store_read *read, const char *service,
                       series_list *list, struct error *error)
{
    *list = (series_list){0};
    return store->backend->list_series(store, read, service, list, error);
}

void series_list_free(series_list *list)
{
    ARRAY_EACH (series, *list) {
        labels_free(&series->labels);
        ARRAY_EACH (type, series->types) {
            free(type->name);
            free(type->unit);
        }
        ARRAY_FREE(series->types);
        ARRAY_EACH (pair, series->sample_labels) {
            free(pair->name);
            free(pair->value);
        }
        ARRAY_FREE(series->sample_labels);
    }
    ARRAY_FREE(*list);
}

bool store_stream_samples(struct store *store, const struct store_read *read,
                          const struct sample_request *request, struct dictionary *dictionary,
                          const struct sample_sink *sink, struct error *error)
{
    return store->backend->stream_samples(store, read, request, dictionary, sink, error);
}

bool store_list_totals(struct store *store, const struct store_read *read, const char *type,
                       int64_t step, total_list *list, struct error *error)
{
    *list = (total_list){0};
    return store->backend->list_totals(store, read, type, step, list, error);
}

bool store_list_stretches(struct store *store, const struct store_read *read, stretch_list *list,
                          struct error *error)
{
    *list = (stretch_list){0};
    return store->backend->list_stretches(store, read, list, error);
}

bool store_read_timelines(struct store *store, const struct store_read *read,
                          struct profile *profile, struct error *error)
{
    return store->backend->read_timelines(store, read, profile, error);
}

bool store_read_spans(struct store *store, const struct store_read *read, struct profile *profile,
                      struct error *error)
{
    return store->backend->read_spans(store, read, profile, error);
}

bool store_claim_task(struct store *store, struct shared_task *task,
                      const struct progress *progress, enum task_state *state, char **result,
                      struct error *error)
{
    *state = TASK_OURS;
    *result = NULL;
    return store->backend->claim_task == NULL ||
           store->backend->claim_task(store, task, progress, state, result, error);
}

void store_finish_task(struct store *store, const struct shared_task *task, const char *result)
{
    if (store->backend->finish_task != NULL) {
        store->backend->finish_task(store, task, result);
    }
}

void store_list_metrics(struct store *store, store_metric_list *list)
{
    store->backend->list_metrics(store, list);
}

void store_close(struct store *store)
{
    if (store != NULL) {
        store->backend->close(store);
    }
}
