#include "store/common/requests.h"

bool request_is_weighed(const struct sample_request *request)
{
    return request->least_rate > 0 && request->type != NULL;
}

bool request_needs_labels(const struct sample_request *request)
{
    bool needs_labels = request->keeps_labels || request->keeps_times;
    ARRAY_EACH (name, request->kept_labels) {
        needs_labels |= strcmp(*name, LABEL_EVENT) != 0;
    }
    return needs_labels;
}

key_list request_list_keys(const struct sample_request *request, struct dictionary *dictionary)
{
    key_list keys = {0};
    ARRAY_PUSH(keys, dictionary_add_text(dictionary, LABEL_EVENT));
    ARRAY_EACH (name, request->kept_labels) {
        ARRAY_PUSH(keys, dictionary_add_text(dictionary, *name));
    }
    return keys;
}
