#include "formats/corecast/assembly.h"
#include "formats/corecast/stream.h"
#include "formats/corecast/table_bytes.h"
#include "store/common/splice.h"
#include "store/remote/shipment.h"

const char *shipment_check(struct text bytes)
{
    struct envelope envelope = {0};
    for (uint32_t sequence = 0; !envelope.is_last; sequence++) {
        if (bytes.size < ENVELOPE_HEADER_SIZE) {
            return "it is cut off";
        }
        const char *fault =
            envelope_read_header(text_first(bytes, ENVELOPE_HEADER_SIZE), &envelope);
        if (fault != NULL) {
            return fault;
        }
        if (envelope.version > ENVELOPE_VERSION) {
            return "it is of a newer format than this corecast reads";
        }
        if (envelope.sequence != sequence) {
            return "a segment is missing";
        }
        bytes = text_after(bytes, ENVELOPE_HEADER_SIZE);
        if (bytes.size < envelope.packed_size) {
            return "it is cut off";
        }
        bytes = text_after(bytes, envelope.packed_size);
    }
    return bytes.size == 0 ? NULL : "something follows its end";
}

static bool refuse_damage(const char *name, const char *cause, struct error *error)
{
    error_set(error, "Ask again. If it stays so, check that both ends have the same version.",
              "the answer from %s is damaged: %s", name, cause);
    return error_mark(error, ERROR_UNAVAILABLE);
}

// Gives each source its name, and the facts that it was sent with. A file's reader would guess a
// length for one that has none.
struct restorer {
    const struct sample_sink *next;
    struct node_list sources;
    struct sample_source facts;
    bool was_refused; // by the next sink
};

static bool begin_source(void *context, const struct sample_source *source, struct error *error)
{
    struct restorer *sink = context;
    struct node item = {0};
    node_list_take(&sink->sources, &item);
    struct node name = node_member(&item, "name");
    sink->facts = *source;
    sink->facts.name = wire_read_text(&name);
    if (sink->facts.name == NULL) {
        return error_set(error, "", "it has more sources than it lists");
    }
    sink->was_refused = !sink->next->begin(sink->next->context, &sink->facts, error);
    return !sink->was_refused;
}

static void add_sample(void *context, const struct labelled_sample *sample)
{
    const struct restorer *sink = context;
    sink->next->add(sink->next->context, sample);
}

static bool end_source(void *context, const struct sample_source *source, struct error *error)
{
    (void)source;
    struct restorer *sink = context;
    sink->was_refused = !sink->next->end(sink->next->context, &sink->facts, error);
    return !sink->was_refused;
}

bool shipment_read_samples(const struct node *sources, struct text bytes, const char *name,
                           struct dictionary *dictionary, const struct sample_sink *sink,
                           struct error *error)
{
    if (sources->size == 0) {
        return true;
    }
    struct restorer context = {.next = sink, .sources = node_items(sources)};
    struct sample_sink first = {begin_source, add_sample, end_source, &context};
    note_list unused = {0};
    struct error fault;
    bool success = corecast_stream_bytes(bytes, "its samples", dictionary, &first, &unused, &fault);
    notes_free(&unused);
    if (context.was_refused) {
        *error = fault;
        return false;
    }
    if (!success) {
        return refuse_damage(name, fault.cause, error);
    }
    return context.sources.count == 0 ||
           refuse_damage(name, "it has fewer sources than it lists", error);
}

struct gatherer {
    struct assembly assembly;
    struct span_set *spans;
};

static bool add_segment(void *context, struct segment *segment, bool starts, struct error *error)
{
    (void)starts;
    (void)error;
    struct gatherer *gatherer = context;
    assembly_add(&gatherer->assembly, segment, gatherer->spans);
    return true;
}

static void take_timeline(struct profile *profile, struct timeline *timeline,
                          const struct node *description)
{
    struct node source = node_member(description, "source");
    const char *name = wire_read_text(&source);
    timeline->source = dictionary_add_text(&profile->dictionary, name != NULL ? name : "");
    timeline->unsampled_share = node_member(description, "unsampled_share").real;
    timeline->is_anonymous = node_member(description, "is_anonymous").integer != 0;
    timeline_put_in_order(timeline);
    ARRAY_PUSH(profile->timelines, *timeline);
    *timeline = (struct timeline){0};
}

// The timelines come whole, so they aren't joined again.
bool shipment_read_profile(const struct node *timelines, struct text bytes, const char *name,
                           struct profile *profile, struct error *error)
{
    struct gatherer gatherer = {.spans = &profile->spans};
    struct segment_sink sink = {add_segment, &gatherer};
    struct input *input = input_open_memory(bytes, "its recording");
    struct error fault;
    bool success =
        corecast_stream(input, &profile->dictionary, &sink, &profile->warnings, &fault) &&
        (gatherer.assembly.timelines.count == timelines->size ||
         error_set(&fault, "", "it has other timelines than it lists"));
    struct node_list descriptions = node_items(timelines);
    ARRAY_EACH (timeline, gatherer.assembly.timelines) {
        struct node description;
        if (success && node_list_take(&descriptions, &description)) {
            take_timeline(profile, timeline, &description);
        }
    }
    assembly_free(&gatherer.assembly);
    input_close(input);
    return success || refuse_damage(name, fault.cause, error);
}
