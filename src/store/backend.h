// What each kind of store provides. Its own struct starts with a `struct store`.
#pragma once

#include "store/store.h"

struct store_backend {
    __typeof__(store_write) *write;
    __typeof__(store_list_series) *list_series;
    __typeof__(store_stream_samples) *stream_samples;
    __typeof__(store_list_totals) *list_totals;
    __typeof__(store_list_stretches) *list_stretches;
    __typeof__(store_read_timelines) *read_timelines;
    __typeof__(store_read_spans) *read_spans;
    __typeof__(store_claim_task) *claim_task; // these two may be NULL
    __typeof__(store_finish_task) *finish_task;
    __typeof__(store_list_metrics) *list_metrics;
    __typeof__(store_close) *close;
};

struct store {
    const struct store_backend *backend;
};
