// What a request for samples comes to.
#pragma once

#include "store/store.h"

// The caller's rate is one of the profiles' own, but may have been rounded another way.
#define RATE_TOLERANCE 1e-12

// Sums keep their labels while those cost little. Most have a few values, but one such as a
// request's id would make the sums as large as the samples.
static inline bool sums_afford_labels(size_t rows, size_t stacks)
{
    return rows <= 2048 + 4 * stacks;
}

bool request_is_weighed(const struct sample_request *request);

// Whether it needs any but LABEL_EVENT.
bool request_needs_labels(const struct sample_request *request);

typedef ARRAY(uint32_t) key_list;

// The keys of the labels that it names, and LABEL_EVENT. Free the list.
key_list request_list_keys(const struct sample_request *request, struct dictionary *dictionary);

static inline bool keys_have(const key_list *keys, uint32_t key)
{
    ARRAY_EACH (kept, *keys) {
        if (*kept == key) {
            return true;
        }
    }
    return false;
}
