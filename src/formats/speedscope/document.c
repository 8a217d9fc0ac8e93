#include "formats/speedscope/document.h"

#include <inttypes.h>
#include <math.h>

#include "formats/frame_budget.h"
#include "formats/json/walk.h"
#include "profile/sink.h"

#define ROW_LIMIT 50000000
#define FRAME_LIMIT 10000000
#define PROFILE_LIMIT 1000000

struct reader {
    struct speedscope_document *document;
    struct dictionary *dictionary;
    struct json_walk walk;
    const char *name;

    ARRAY(uint32_t) frames;    // the dictionary's id for each of the file's
    struct intern_table paths; // stacks of the file's frame indexes, from the root
    uint64_t path_frames;
    ARRAY(uint32_t) path;

    // So that an event costs the same at any depth, a call is known by its caller and its frame.
    struct intern_table call_ids;
    ARRAY(uint32_t) path_of_call;
    ARRAY(uint32_t) open_calls;

    struct speedscope_profile profile; // the present one
    bool has_type;
    bool has_events;
    bool has_samples;
};

static bool refuse(const struct reader *reader, const char *fault)
{
    return error_set(reader->walk.error, SPEEDSCOPE_REMEDY, "%s: profiles[%zu]: %s", reader->name,
                     reader->document->profiles.count, fault);
}

static bool refuse_row(const struct reader *reader, const char *list, size_t row, const char *fault)
{
    return error_set(reader->walk.error, SPEEDSCOPE_REMEDY, "%s: profiles[%zu].%s[%zu]: %s",
                     reader->name, reader->document->profiles.count, list,
                     row - reader->profile.first_row, fault);
}

static bool check_limit(const struct reader *reader, size_t count, size_t limit, const char *what)
{
    return count <= limit ||
           error_set(reader->walk.error, "Check the file for damage, or record for a shorter time.",
                     "%s: it has more than the limit of %zu %s", reader->name, limit, what);
}

// Finds the decimal that was written, which its double only comes near.
static bool convert_number(struct reader *reader, const struct node *value, decimal *number)
{
    if (value->type == NODE_INTEGER) {
        *number = (decimal)value->integer * DECIMAL_ONE;
        return true;
    }
    if (value->type != NODE_REAL || fabs(value->real) >= (double)INT64_MAX) {
        return false;
    }
    for (int64_t scale = 1;; scale *= 10) {
        long double scaled = roundl((long double)value->real * scale);
        double loss = fabs((double)(scaled / scale) - value->real);
        if (loss == 0 || scale == DECIMAL_ONE) {
            reader->profile.rounding += loss;
            *number = (decimal)scaled * (DECIMAL_ONE / scale);
            return true;
        }
    }
}

static uint32_t keep_text(const struct reader *reader, const struct node *value)
{
    return value->type == NODE_STRING
               ? dictionary_add_string(reader->dictionary, value->string, value->size)
               : 0;
}

static bool use_frame(void *context, const struct node *item)
{
    struct reader *reader = context;
    if (item->type != NODE_OBJECT) {
        return error_set(reader->walk.error, SPEEDSCOPE_REMEDY,
                         "%s: shared.frames[%zu]: it isn't an object", reader->name,
                         reader->frames.count);
    }
    struct node name = node_member(item, "name");
    struct node file = node_member(item, "file");
    struct node line = node_member(item, "line");
    struct frame frame = {
        .function = keep_text(reader, &name),
        .file = keep_text(reader, &file),
        .line = node_is_index(&line) ? (uint32_t)line.real : 0,
    };
    if (frame.function == 0) {
        frame.function = dictionary_add_text(reader->dictionary, UNKNOWN_FUNCTION);
    }
    ARRAY_PUSH(reader->frames, dictionary_add_frame(reader->dictionary, &frame));
    return check_limit(reader, reader->frames.count, FRAME_LIMIT, "frames");
}

static bool keep_path(struct reader *reader, uint32_t *id)
{
    size_t known = reader->paths.entries.count;
    *id = intern_add(&reader->paths, reader->path.items, reader->path.count * sizeof(uint32_t));
    reader->path_frames += *id == known ? reader->path.count : 0;
    return check_limit(reader, reader->path.count, STACK_DEPTH_LIMIT, "frames in one stack") &&
           frame_budget_check(reader->path_frames, reader->name, reader->walk.error);
}

static bool add_stack(struct reader *reader, uint32_t path)
{
    ARRAY_PUSH(reader->document->stacks, path);
    return check_limit(reader, reader->document->stacks.count, ROW_LIMIT, "samples or events");
}

static bool use_sample(void *context, const struct node *item)
{
    struct reader *reader = context;
    bool is_valid = item->type == NODE_ARRAY;
    struct node frame;
    reader->has_samples = true;
    reader->path.count = 0;
    for (struct node_list list = node_items(item); is_valid && node_list_take(&list, &frame);) {
        is_valid = node_is_index(&frame);
        ARRAY_PUSH(reader->path, is_valid ? (uint32_t)frame.real : 0);
    }
    if (!is_valid) {
        return refuse_row(reader, "samples", reader->document->stacks.count,
                          "it isn't a list of frames' indexes");
    }
    uint32_t path = 0;
    return keep_path(reader, &path) && add_stack(reader, path);
}

static bool use_weight(void *context, const struct node *item)
{
    struct reader *reader = context;
    size_t row = reader->document->numbers.count;
    decimal weight = 0;
    reader->has_samples = true;
    if (!convert_number(reader, item, &weight) || weight < 0) {
        return refuse_row(reader, "weights", row, "it is negative, too large, or not a number");
    }
    ARRAY_PUSH(reader->document->numbers, weight);
    return check_limit(reader, row + 1, ROW_LIMIT, "samples or events");
}

static bool open_call(struct reader *reader, uint32_t frame)
{
    uint32_t key[] = {reader->open_calls.count > 0 ? ARRAY_LAST(reader->open_calls) : NO_ID, frame};
    uint32_t call = intern_add(&reader->call_ids, key, sizeof key);
    ARRAY_PUSH(reader->open_calls, call);
    ARRAY_PUSH(reader->path, frame);
    if (call < reader->path_of_call.count) {
        return true;
    }
    ARRAY_PUSH(reader->path_of_call, 0);
    return keep_path(reader, &ARRAY_LAST(reader->path_of_call));
}

static bool use_event(void *context, const struct node *item)
{
    struct reader *reader = context;
    struct speedscope_document *document = reader->document;
    size_t row = document->numbers.count;
    struct node type = node_member(item, "type");
    struct node frame = node_member(item, "frame");
    struct node place = node_member(item, "at");
    bool opens = type.type == NODE_STRING && strcmp(type.string, "O") == 0;
    bool closes = type.type == NODE_STRING && strcmp(type.string, "C") == 0;
    decimal at = 0;
    if (!(opens || closes) || !node_is_index(&frame) || !convert_number(reader, &place, &at)) {
        return refuse_row(reader, "events", row, "it lacks a valid type, frame or at");
    }
    if (row > reader->profile.first_row && at < ARRAY_LAST(document->numbers)) {
        return refuse_row(reader, "events", row, "it is earlier than the event before it");
    }
    reader->has_events = true;
    reader->path.count = reader->open_calls.count;
    if (closes) {
        if (reader->path.count == 0 || ARRAY_LAST(reader->path) != (uint32_t)frame.real) {
            return refuse_row(reader, "events", row, "it doesn't close the innermost open frame");
        }
        reader->open_calls.count--;
    } else if (!open_call(reader, (uint32_t)frame.real)) {
        return false;
    }
    ARRAY_PUSH(document->numbers, at);
    bool is_idle = reader->open_calls.count == 0;
    return add_stack(reader,
                     is_idle ? 0 : reader->path_of_call.items[ARRAY_LAST(reader->open_calls)]);
}

static bool take_detail(struct reader *reader, const char *key)
{
    struct speedscope_profile *profile = &reader->profile;
    struct node value;
    if (!json_walk_value(&reader->walk, &value)) {
        return false;
    }
    if (strcmp(key, "type") == 0 && value.type == NODE_STRING) {
        profile->is_evented = strcmp(value.string, "evented") == 0;
        reader->has_type = profile->is_evented || strcmp(value.string, "sampled") == 0;
    } else if (strcmp(key, "name") == 0) {
        profile->name = keep_text(reader, &value);
    } else if (strcmp(key, "unit") == 0) {
        profile->unit = keep_text(reader, &value);
    } else if (strcmp(key, "startValue") == 0) {
        convert_number(reader, &value, &profile->start);
    } else if (strcmp(key, "endValue") == 0) {
        convert_number(reader, &value, &profile->end);
    }
    return true;
}

static bool take_profile_member(void *context, const char *key)
{
    struct reader *reader = context;
    if (strcmp(key, "samples") == 0) {
        return json_walk_items(&reader->walk, use_sample);
    }
    if (strcmp(key, "weights") == 0) {
        return json_walk_items(&reader->walk, use_weight);
    }
    if (strcmp(key, "events") == 0) {
        return json_walk_items(&reader->walk, use_event) &&
               (reader->open_calls.count == 0 || refuse(reader, "a frame is never closed"));
    }
    return take_detail(reader, key);
}

static bool take_profile(void *context)
{
    struct reader *reader = context;
    struct speedscope_document *document = reader->document;
    struct speedscope_profile *profile = &reader->profile;
    *profile = (struct speedscope_profile){.first_row = document->stacks.count};
    reader->has_type = false;
    reader->has_events = false;
    reader->has_samples = false;
    if (!json_walk_object(&reader->walk, take_profile_member)) {
        return false;
    }
    if (!reader->has_type) {
        return refuse(reader, "its type is neither 'sampled' nor 'evented'");
    }
    if (profile->is_evented ? reader->has_samples : reader->has_events) {
        return refuse(reader, "it has the lists of the other type of profile");
    }
    if (document->stacks.count != document->numbers.count) {
        return refuse(reader, "its samples and its weights differ in number");
    }
    profile->row_count = document->stacks.count - profile->first_row;
    ARRAY_PUSH(document->profiles, *profile);
    return check_limit(reader, document->profiles.count, PROFILE_LIMIT, "profiles");
}

static bool take_shared_member(void *context, const char *key)
{
    struct reader *reader = context;
    return strcmp(key, "frames") == 0 ? json_walk_items(&reader->walk, use_frame)
                                      : json_walk_skip(&reader->walk);
}

static bool take_member(void *context, const char *key)
{
    struct reader *reader = context;
    if (strcmp(key, "shared") == 0) {
        return json_walk_object(&reader->walk, take_shared_member);
    }
    return strcmp(key, "profiles") == 0 ? json_walk_array(&reader->walk, take_profile)
                                        : json_walk_skip(&reader->walk);
}

// NO_ID if an index is out of range.
static uint32_t make_stack(struct reader *reader, uint32_t path)
{
    size_t size = 0;
    const uint32_t *indexes = intern_bytes(&reader->paths, path, &size);
    reader->path.count = 0;
    for (size_t depth = size / sizeof *indexes; depth-- > 0;) {
        if (indexes[depth] >= reader->frames.count) {
            return NO_ID;
        }
        ARRAY_PUSH(reader->path, reader->frames.items[indexes[depth]]);
    }
    return dictionary_add_stack(reader->dictionary, reader->path.items, reader->path.count);
}

static bool replace_paths(const struct reader *reader, const uint32_t *stacks)
{
    struct speedscope_document *document = reader->document;
    ARRAY_EACH (profile, document->profiles) {
        for (size_t index = 0; index < profile->row_count; index++) {
            uint32_t *stack = &document->stacks.items[profile->first_row + index];
            *stack = stacks[*stack];
            if (*stack == NO_ID) {
                return error_set(reader->walk.error, SPEEDSCOPE_REMEDY,
                                 "%s: profiles[%td].%s[%zu]: a frame's index is out of range, as "
                                 "there are %zu frames",
                                 reader->name, profile - document->profiles.items,
                                 profile->is_evented ? "events" : "samples", index,
                                 reader->frames.count);
            }
        }
    }
    return true;
}

static bool make_stacks(struct reader *reader)
{
    uint32_t *stacks = NEW(uint32_t, reader->paths.entries.count);
    for (uint32_t path = 0; path < reader->paths.entries.count; path++) {
        stacks[path] = make_stack(reader, path);
    }
    bool success = replace_paths(reader, stacks);
    free(stacks);
    return success;
}

bool speedscope_document_read(struct speedscope_document *document, struct input *input,
                              struct dictionary *dictionary, struct error *error)
{
    *document = (struct speedscope_document){0};
    struct reader reader = {
        .document = document,
        .dictionary = dictionary,
        .walk = {.input = input, .error = error, .context = &reader},
        .name = input_name(input),
    };
    intern_add(&reader.paths, "", 0);
    bool success = json_walk_object(&reader.walk, take_member) && json_walk_end(&reader.walk) &&
                   make_stacks(&reader);
    ARRAY_FREE(reader.frames);
    intern_free(&reader.paths);
    ARRAY_FREE(reader.path);
    intern_free(&reader.call_ids);
    ARRAY_FREE(reader.path_of_call);
    ARRAY_FREE(reader.open_calls);
    json_walk_free(&reader.walk);
    return success;
}

void speedscope_document_free(struct speedscope_document *document)
{
    ARRAY_FREE(document->profiles);
    ARRAY_FREE(document->stacks);
    ARRAY_FREE(document->numbers);
}
