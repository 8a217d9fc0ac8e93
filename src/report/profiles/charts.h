// The documents that charts of a range are drawn from. Each function returns a new reference.
#pragma once

#include <jansson.h>

#include "range/heatmap.h"
#include "range/threads.h"
#include "range/usage.h"

json_t *report_usage_document(const struct usage *usage, const note_list *warnings);
json_t *report_heatmap_document(const struct heatmap *heatmap, const note_list *warnings);
json_t *report_threads_document(const struct threads *threads, const note_list *warnings);
json_t *report_weights_document(const struct ranking *ranking, const struct stored_type *type,
                                const note_list *warnings);
