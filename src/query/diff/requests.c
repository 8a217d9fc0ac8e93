#include "query/diff/requests.h"

#include "query/listing.h"

bool served_list(integer_list *starts, const struct profile *spans, const char *service,
                 struct error *error)
{
    *starts = (integer_list){0};
    struct intern_table services = {0};
    struct listing names = {0};
    ARRAY_EACH (span, spans->spans.spans) {
        if (!span_is_request(span)) {
            continue;
        }
        const char *name = dictionary_string(&spans->dictionary,
                                             spans->spans.resources.items[span->resource].service);
        size_t known = services.entries.count;
        if (intern_add_text(&services, name) == known) {
            listing_add(&names, name);
        }
        if (service == NULL || strcmp(service, name) == 0) {
            ARRAY_PUSH(*starts, span->start);
        }
    }
    size_t service_count = services.entries.count;
    intern_free(&services);
    if (service_count == 0) {
        return error_set(error, "Give the service's own spans, or a number.",
                         "it has no SERVER or CONSUMER spans");
    }
    if (starts->count == 0 || (service == NULL && service_count > 1)) {
        return error_set(error, "Name the one that was profiled with --service.",
                         "its requests are of these services: %s", names.text);
    }
    rank_sort(starts->items, starts->count);
    return true;
}

uint64_t served_within(const integer_list *starts, struct interval interval)
{
    if (interval.end <= interval.start) {
        return 0;
    }
    size_t step = sizeof *starts->items;
    return rank_search(starts->items, step, starts->count, interval.end - 1) -
           rank_search(starts->items, step, starts->count, MAXIMUM(interval.start, 1) - 1);
}
