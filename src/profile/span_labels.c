// A profiler labels a sample with the current span, which is often a child of the request's.
#include "profile/profile.h"

#define ANCESTOR_LIMIT 256

void profile_lift_span_labels(struct profile *profile)
{
    bool has_labels = false;
    ARRAY_EACH (timeline, profile->timelines) {
        ARRAY_EACH (sample, timeline->samples) {
            has_labels |= sample->span_id != 0;
        }
    }
    if (!has_labels) {
        return;
    }
    struct intern_table ids = {0};
    const struct span **spans = NEW(const struct span *, profile->spans.spans.count);
    ARRAY_EACH (span, profile->spans.spans) {
        const struct span **known = &spans[intern_add(&ids, &span->id, sizeof span->id)];
        *known = *known == NULL || span_is_request(span) ? span : *known;
    }
    ARRAY_EACH (timeline, profile->timelines) {
        ARRAY_EACH (sample, timeline->samples) {
            uint64_t id = sample->span_id;
            for (int step = 0; step < ANCESTOR_LIMIT && id != 0; step++) {
                uint32_t index = intern_find(&ids, &id, sizeof id);
                if (index != NO_ID && span_is_request(spans[index])) {
                    sample->span_id = id;
                    break;
                }
                id = index != NO_ID ? spans[index]->parent_id : 0;
            }
        }
    }
    free(spans);
    intern_free(&ids);
}
