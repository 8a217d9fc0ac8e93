#include "formats/corecast/requests.h"

#include "base/sort.h"

void request_tally_add(struct request_tally *tally, const struct span *spans, size_t count,
                       const struct span_resource *resources)
{
    for (size_t index = 0; index < count; index++) {
        const struct span *span = &spans[index];
        if (span_is_request(span)) {
            const struct span_resource *resource = &resources[span->resource];
            ARRAY_PUSH(tally->requests, (struct served){span->start, span->id ^ span->trace_id[1],
                                                        resource->service, resource->pid});
        }
    }
}

static int compare_requests(const void *left, const void *right)
{
    const struct served *a = left;
    const struct served *b = right;
    return a->start != b->start ? ORDER(a->start, b->start) : ORDER(a->id, b->id);
}

// An SDK in a container gives the pid that its own namespace has.
static void add_processes(struct intern_table *processes, const struct timeline *timeline)
{
    ARRAY_EACH (thread, timeline->threads) {
        if (thread->pid != 0) {
            intern_add(processes, &thread->pid, sizeof thread->pid);
        }
        if (thread->tid == thread->pid && thread->namespace_tid != 0) {
            intern_add(processes, &thread->namespace_tid, sizeof thread->namespace_tid);
        }
    }
}

struct count {
    uint64_t requests;
    uint32_t service;
    bool mixes_services;
};

static void count_request(struct count *count, const struct served *request)
{
    count->mixes_services |= count->requests > 0 && count->service != request->service;
    count->service = request->service;
    count->requests++;
}

uint64_t request_tally_count(struct request_tally *tally, const struct timeline *timelines,
                             size_t count)
{
    struct intern_table processes = {0};
    interval_list watched = {0};
    for (size_t index = 0; index < count; index++) {
        add_processes(&processes, &timelines[index]);
        const interval_list *recorded = &timelines[index].recorded;
        if (timelines[index].wall_clock) {
            ARRAY_APPEND(watched, recorded->items, recorded->count);
        }
    }
    ARRAY_SORT_BY_TIME(watched);
    ARRAY_SORT(tally->requests, compare_requests);
    struct count own = {0};
    struct count all = {0};
    size_t next = 0;
    ARRAY_EACH (request, tally->requests) {
        while (next < watched.count && watched.items[next].end < request->start) {
            next++;
        }
        bool is_repeat =
            request > tally->requests.items && compare_requests(request - 1, request) == 0;
        if (is_repeat || next == watched.count || request->start < watched.items[next].start) {
            continue;
        }
        count_request(&all, request);
        if (intern_find(&processes, &request->pid, sizeof request->pid) != NO_ID) {
            count_request(&own, request);
        }
    }
    ARRAY_FREE(watched);
    intern_free(&processes);
    if (own.requests > 0) {
        return own.requests;
    }
    return all.mixes_services ? 0 : all.requests;
}

void request_tally_free(struct request_tally *tally)
{
    ARRAY_FREE(tally->requests);
}
