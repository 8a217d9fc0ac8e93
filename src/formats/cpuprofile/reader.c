// V8's .cpuprofile. Samples and their times are two lists, so both are kept until the file's end.
#include <inttypes.h>
#include <math.h>

#include "base/sort.h"
#include "base/units.h"
#include "formats/cpuprofile/tree.h"
#include "formats/format.h"
#include "formats/json/walk.h"

#define SAMPLE_LIMIT 50000000
// Below it, no difference of two times overflows. It is in the year 2116.
#define TIME_LIMIT (INT64_MAX / 2)

struct reader {
    struct sample_stream *stream;
    struct json_walk walk;
    struct v8_tree tree;
    bool is_wrapped;
    bool has_head;
    bool has_deltas;

    ARRAY(uint32_t) samples; // node ids
    ARRAY(int64_t) times;    // deltas until they are summed
    struct node start;
    struct node end;
};

static bool refuse(const struct reader *reader, const char *list, size_t index, const char *fault)
{
    return error_set(reader->walk.error, V8_REMEDY, "%s: %s[%zu]: %s", reader->tree.name, list,
                     index, fault);
}

static bool check_room(const struct reader *reader, size_t count)
{
    return count < SAMPLE_LIMIT ||
           error_set(reader->walk.error, "Record for a shorter time, or less often.",
                     "%s: it has more than the limit of %d samples", reader->tree.name,
                     SAMPLE_LIMIT);
}

static bool convert_time(const struct node *value, int64_t unit, int64_t *time)
{
    bool is_number = value->type == NODE_INTEGER || value->type == NODE_REAL;
    if (!is_number || fabs(value->real) * (double)unit >= (double)TIME_LIMIT) {
        return false;
    }
    *time = value->type == NODE_INTEGER ? value->integer * unit
                                        : llroundl((long double)value->real * unit);
    return true;
}

static bool use_node(void *context, const struct node *item)
{
    struct reader *reader = context;
    return v8_tree_add_node(&reader->tree, item);
}

static bool use_sample(void *context, const struct node *item)
{
    struct reader *reader = context;
    if (!node_is_index(item)) {
        return refuse(reader, "samples", reader->samples.count, "it isn't a node's id");
    }
    ARRAY_PUSH(reader->samples, (uint32_t)item->real);
    return check_room(reader, reader->samples.count);
}

static bool use_time(void *context, const struct node *item)
{
    struct reader *reader = context;
    int64_t time = 0;
    if (!convert_time(item, MICROSECOND, &time)) {
        return refuse(reader, reader->has_deltas ? "timeDeltas" : "timestamps", reader->times.count,
                      "it isn't a time in microseconds");
    }
    ARRAY_PUSH(reader->times, time);
    return check_room(reader, reader->times.count);
}

static bool take_member(void *context, const char *key)
{
    struct reader *reader = context;
    struct json_walk *walk = &reader->walk;
    if (strcmp(key, "nodes") == 0) {
        return json_walk_items(walk, use_node);
    }
    if (strcmp(key, "head") == 0) {
        struct node head;
        reader->has_head = true;
        return json_walk_value(walk, &head) && v8_tree_add_head(&reader->tree, &head);
    }
    if (strcmp(key, "samples") == 0) {
        return json_walk_items(walk, use_sample);
    }
    if ((strcmp(key, "timeDeltas") == 0 || strcmp(key, "timestamps") == 0) &&
        reader->times.count == 0) {
        reader->has_deltas = strcmp(key, "timeDeltas") == 0;
        return json_walk_items(walk, use_time);
    }
    if (strcmp(key, "startTime") == 0 || strcmp(key, "endTime") == 0) {
        return json_walk_value(walk, key[0] == 's' ? &reader->start : &reader->end);
    }
    // The inspector's answer to Profiler.stop, saved as it came.
    if (strcmp(key, "profile") == 0 && !reader->is_wrapped) {
        reader->is_wrapped = true;
        return json_walk_object(walk, take_member);
    }
    return json_walk_skip(walk);
}

// The `head` form gives its start and end in seconds, which some writers round, so its samples'
// own times say more. It may have one time more than samples, which is its end.
static void read_interval(struct reader *reader)
{
    struct sample_source *source = &reader->stream->source;
    int64_t unit = reader->has_head ? SECOND : MICROSECOND;
    if (!reader->has_deltas && reader->times.count == reader->samples.count + 1) {
        source->has_start = true;
        source->watched = (struct interval){reader->times.items[0], ARRAY_LAST(reader->times)};
        reader->times.count--;
        return;
    }
    if (reader->has_head && !reader->has_deltas && reader->times.count > 0) {
        return;
    }
    source->has_start = convert_time(&reader->start, unit, &source->watched.start);
    if (!source->has_start || !convert_time(&reader->end, unit, &source->watched.end)) {
        source->watched.end = source->watched.start;
    }
}

// A delta may be negative, as V8 doesn't always add samples in the order that it took them.
static bool sum_deltas(struct reader *reader)
{
    if (reader->times.count > 0 && reader->times.count != reader->samples.count) {
        return error_set(reader->walk.error, V8_REMEDY, "%s: it has %zu samples, but %zu times",
                         reader->tree.name, reader->samples.count, reader->times.count);
    }
    int64_t time = reader->stream->source.watched.start;
    for (size_t index = 0; reader->has_deltas && index < reader->times.count; index++) {
        time += reader->times.items[index];
        if (llabs(time) >= TIME_LIMIT) {
            return refuse(reader, "timeDeltas", index, "the time is out of range");
        }
        reader->times.items[index] = time;
    }
    return true;
}

static bool mark_sampled(struct reader *reader)
{
    for (size_t index = 0; index < reader->samples.count; index++) {
        struct v8_node *node = v8_tree_find(&reader->tree, reader->samples.items[index]);
        if (node == NULL) {
            return refuse(reader, "samples", index, "no node has that id");
        }
        node->is_sampled = true;
    }
    ARRAY_EACH (node, reader->tree.nodes) {
        node->is_sampled |= reader->samples.count == 0 && node->hits > 0;
    }
    return true;
}

// Each sample lasts until the next in time, and the last until the profile's end.
static int64_t *measure_lengths(const struct reader *reader)
{
    struct moment {
        int64_t time;
        size_t index;
    };
    size_t count = reader->times.count;
    struct moment *moments = NEW(struct moment, count + 1);
    for (size_t index = 0; index < count; index++) {
        moments[index] = (struct moment){reader->times.items[index], index};
    }
    sort_by_time(moments, count, sizeof *moments);
    const struct sample_source *source = &reader->stream->source;
    int64_t last = moments[count - 1].time;
    moments[count].time = source->has_start ? MAXIMUM(source->watched.end, last) : last;
    int64_t *lengths = NEW(int64_t, count);
    for (size_t index = 0; index < count; index++) {
        lengths[moments[index].index] = moments[index + 1].time - moments[index].time;
    }
    free(moments);
    return lengths;
}

static bool pass_timed(const struct reader *reader)
{
    struct sample_stream *stream = reader->stream;
    size_t count = reader->samples.count;
    int64_t *lengths = measure_lengths(reader);
    int64_t total = 0;
    int64_t unit = MICROSECOND;
    for (size_t index = 0; index < count; index++) {
        total += lengths[index];
        unit = lengths[index] % MICROSECOND == 0 ? unit : 1;
    }
    stream_add_type(stream, "wall", unit == 1 ? "nanoseconds" : "microseconds");
    bool success = stream_begin(stream, reader->walk.error);
    for (size_t index = 0; success && index < count; index++) {
        struct labelled_sample sample = {
            .stack = v8_tree_find(&reader->tree, reader->samples.items[index])->stack,
            .values = (int64_t[]){1, lengths[index] / unit},
            .count = 1,
            .duration = total / (int64_t)count,
            .timed = true,
            .time = reader->times.items[index],
        };
        stream_add(stream, &sample);
    }
    free(lengths);
    return success;
}

// Where there are samples, hitCount is ignored: real files have the two disagree.
static bool pass_untimed(struct reader *reader)
{
    ARRAY_EACH (node, reader->tree.nodes) {
        node->hits = reader->samples.count > 0 ? 0 : node->hits;
    }
    ARRAY_EACH (id, reader->samples) {
        v8_tree_find(&reader->tree, *id)->hits++;
    }
    if (!stream_begin(reader->stream, reader->walk.error)) {
        return false;
    }
    ARRAY_EACH (node, reader->tree.nodes) {
        if (node->is_sampled) {
            struct labelled_sample sample = {
                .stack = node->stack,
                .values = &node->hits,
                .count = node->hits,
            };
            stream_add(reader->stream, &sample);
        }
    }
    return true;
}

static void check_roots(const struct reader *reader)
{
    size_t roots = 0;
    ARRAY_EACH (node, reader->tree.nodes) {
        roots += node->parent == NO_ID;
    }
    if (roots > 1) {
        notes_add(reader->stream->warnings,
                  "%s: %zu nodes have no parent, where V8 writes one root, so stacks may lack "
                  "their callers.",
                  reader->tree.name, roots);
    }
}

static bool read_profile(struct reader *reader)
{
    if (!json_walk_object(&reader->walk, take_member) || !json_walk_end(&reader->walk)) {
        return false;
    }
    if (reader->tree.nodes.count == 0) {
        return error_set(reader->walk.error, V8_REMEDY, "%s: it has no nodes", reader->tree.name);
    }
    read_interval(reader);
    if (!sum_deltas(reader) || !v8_tree_link(&reader->tree) || !mark_sampled(reader) ||
        !v8_tree_make_stacks(&reader->tree)) {
        return false;
    }
    check_roots(reader);
    stream_add_type(reader->stream, "samples", "count");
    return reader->times.count > 0 ? pass_timed(reader) : pass_untimed(reader);
}

static bool stream_samples(struct sample_stream *stream, struct error *error)
{
    struct reader reader = {
        .stream = stream,
        .walk = {.input = stream->input, .error = error, .context = &reader},
        .tree = {.dictionary = stream->dictionary,
                 .name = input_name(stream->input),
                 .error = error},
    };
    bool success = read_profile(&reader);
    ARRAY_FREE(reader.samples);
    ARRAY_FREE(reader.times);
    v8_tree_free(&reader.tree);
    json_walk_free(&reader.walk);
    return success;
}

static bool is_list_of_numbers(struct text value)
{
    if (!text_take(&value, "[")) {
        return false;
    }
    value = text_trim_start(value);
    return value.size > 0 && character_is_digit(value.start[0]);
}

// Any one list may fill the head. V8's heap profiles have a `head` too, but with sizes.
static bool detect(struct text head)
{
    struct text wrapped = json_peek_member(head, "profile");
    head = text_starts_with(wrapped, "{") ? wrapped : head;
    struct text nodes = json_peek_member(head, "nodes");
    struct text root = json_peek_member(head, "head");
    struct text samples = json_peek_member(head, "samples");
    struct text timestamps = json_peek_member(head, "timestamps");
    return text_contains(nodes, "\"callFrame\"") || text_contains(nodes, "\"functionName\"") ||
           (text_contains(root, "\"functionName\"") && !text_contains(root, "\"selfSize\"")) ||
           text_starts_with(json_peek_member(head, "timeDeltas"), "[") ||
           (is_list_of_numbers(samples) && !text_ends_with(samples, "]")) ||
           (is_list_of_numbers(timestamps) && !text_ends_with(timestamps, "]"));
}

const struct format cpuprofile_format = {
    .name = "cpuprofile",
    .description = "a V8 CPU profile",
    .detect = detect,
    .stream_samples = stream_samples,
};
