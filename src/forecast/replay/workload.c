#include "forecast/replay/workload.h"

struct followers followers_link(const job_list *jobs)
{
    struct followers followers = {NEW(uint32_t, jobs->count), NEW(uint32_t, jobs->count)};
    for (size_t id = 0; id < jobs->count; id++) {
        followers.first[id] = NO_ID;
    }
    for (uint32_t id = (uint32_t)jobs->count; id-- > 0;) {
        if (jobs->items[id].release != RELEASE_AT_TIME) {
            followers.next[id] = followers.first[jobs->items[id].trigger];
            followers.first[jobs->items[id].trigger] = id;
        }
    }
    return followers;
}

void followers_free(struct followers *followers)
{
    free(followers->first);
    free(followers->next);
}
