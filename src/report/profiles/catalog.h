// What series there are, as documents. Each function returns a new reference.
#pragma once

#include <jansson.h>

#include "store/store.h"

#define LISTED_VALUE_LIMIT 1000 // of one label

json_t *report_services_document(const series_list *list, const note_list *warnings);
json_t *report_series_document(const series_list *list, size_t most_rows,
                               const note_list *warnings);
json_t *report_labels_document(const series_list *list, const note_list *warnings);
