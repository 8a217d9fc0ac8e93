#include "store/common/span_picker.h"

// A request's parent is looked for this far outside the range, for queues and unlike clocks.
#define PARENT_MARGIN (60 * SECOND)

static struct span_key key_of(const struct span *span, uint64_t id)
{
    return (struct span_key){{span->trace_id[0], span->trace_id[1]}, id};
}

static uint32_t copy_string(struct span_picker *picker, const struct dictionary *from, uint32_t id)
{
    return dictionary_add_text(&picker->profile->dictionary, dictionary_string(from, id));
}

static void copy_span(struct span_picker *picker, const struct dictionary *from, struct span span,
                      struct span_resource resource)
{
    struct span_set *spans = &picker->profile->spans;
    resource.service = copy_string(picker, from, resource.service);
    resource.host = copy_string(picker, from, resource.host);
    resource.instance = copy_string(picker, from, resource.instance);
    span.name = copy_string(picker, from, span.name);
    span.resource = span_set_add_resource(spans, &picker->resources, &resource);
    ARRAY_PUSH(spans->spans, span);
}

static bool is_selected(const struct span_picker *picker, uint64_t series, const struct span *span)
{
    struct interval range = picker->range;
    return span->start < range.end && (span->end > range.start || span->start >= range.start) &&
           intern_find(&picker->series, &series, sizeof series) != NO_ID;
}

static bool is_wanted(struct span_picker *picker, uint64_t series, const struct span *span)
{
    if (picker->seeks_parents) {
        struct span_key key = key_of(span, span->id);
        // A request from another series would pass for one of those that were asked for.
        return intern_find(&picker->parents, &key, sizeof key) != NO_ID && !span_is_request(span) &&
               !is_selected(picker, series, span);
    }
    if (!is_selected(picker, series, span)) {
        return false;
    }
    if (span_is_request(span)) {
        // In some systems, both sides of a call have one id.
        struct span_key keys[] = {key_of(span, span->id), key_of(span, span->parent_id)};
        for (size_t index = 0; span->parent_id != TIMED_BY_CALLER && index < COUNT_OF(keys);
             index++) {
            intern_add(&picker->parents, &keys[index], sizeof keys[index]);
        }
        picker->searched.start = MINIMUM(picker->searched.start, span->start);
    }
    return true;
}

struct span_picker span_picker_begin(struct profile *profile, const struct store_read *read)
{
    struct interval range = interval_storable(read->range);
    struct span_picker picker = {.profile = profile, .range = range, .searched = range};
    ARRAY_EACH (hash, read->series) {
        intern_add(&picker.series, hash, sizeof *hash);
    }
    return picker;
}

void span_picker_add(struct span_picker *picker, uint64_t series, const struct bundle *bundle,
                     const struct dictionary *dictionary)
{
    const struct rows *tables = bundle->segment.tables;
    const struct span *spans = tables[TABLE_SPANS].items;
    const struct span_resource *resources = tables[TABLE_RESOURCES].items;
    for (size_t row = 0; row < tables[TABLE_SPANS].count; row++) {
        if (is_wanted(picker, series, &spans[row])) {
            copy_span(picker, dictionary, spans[row], resources[spans[row].resource]);
        }
    }
}

bool span_picker_seek_parents(struct span_picker *picker)
{
    picker->seeks_parents = true;
    picker->searched.start = MAXIMUM(picker->searched.start - PARENT_MARGIN, 0);
    picker->searched.end += PARENT_MARGIN;
    return picker->parents.entries.count > 0;
}

void span_picker_free(struct span_picker *picker)
{
    intern_free(&picker->parents);
    intern_free(&picker->series);
    intern_free(&picker->resources);
}
