#include "formats/jfr/chunk.h"

#include "base/units.h"
#include "formats/jfr/record.h"

#define METADATA_EVENT 0
#define CHECKPOINT_EVENT 1

void jfr_chunk_fail(struct jfr_chunk *chunk, size_t offset, const char *fault)
{
    if (chunk->fault == NULL) {
        chunk->fault = fault;
        chunk->fault_offset = offset;
    }
}

// An event is its size, which counts itself, the id of its type, and a body. Moves past it.
static inline bool frame_event(struct jfr_chunk *chunk, size_t *position, uint64_t *type_id,
                               struct cursor *body)
{
    if (*position >= chunk->bytes.size || chunk->fault != NULL) {
        return false;
    }
    struct text rest = text_after(chunk->bytes, *position);
    *body = (struct cursor){.rest = rest};
    uint64_t size = jfr_read_integer(body);
    *type_id = jfr_read_integer(body);
    size_t taken = rest.size - body->rest.size;
    if (body->failed || size < taken || size > rest.size) {
        jfr_chunk_fail(chunk, *position, "an event's size doesn't fit its chunk");
        return false;
    }
    body->rest.size = size - taken;
    *position += size;
    return true;
}

// The last metadata has all that the earlier ones have.
static void read_metadata(struct jfr_chunk *chunk)
{
    size_t position = chunk->header.last_metadata;
    uint64_t type_id = 0;
    struct cursor body;
    if (!frame_event(chunk, &position, &type_id, &body) || type_id != METADATA_EVENT ||
        !jfr_metadata_read(&chunk->metadata, &body)) {
        jfr_chunk_fail(chunk, chunk->header.last_metadata,
                       "the description of its types is damaged, or past the limits");
    }
}

// Where a key is defined again, the first definition stays.
static void read_pool(struct jfr_chunk *chunk, struct cursor *body)
{
    const struct jfr_type *type = jfr_metadata_find(&chunk->metadata, jfr_read_integer(body));
    uint64_t left = jfr_read_count(body);
    if (type == NULL && left > 0) {
        cursor_fail(body);
        return;
    }
    for (; left > 0 && !body->failed; left--) {
        uint64_t key[] = {type - chunk->metadata.types.items, jfr_read_integer(body)};
        uint32_t offset = (uint32_t)jfr_offset(chunk, body);
        if (intern_add(&chunk->constant_keys, key, sizeof key) == chunk->constants.count) {
            ARRAY_PUSH(chunk->constants, (struct jfr_constant){.offset = offset});
        }
        if (chunk->constants.count > JFR_CONSTANT_LIMIT) {
            jfr_chunk_fail(chunk, offset,
                           "a chunk has more constants than the limit of 16,000,000");
            cursor_fail(body);
        }
        jfr_pass_value(chunk, type, body);
    }
}

static void read_checkpoint(struct jfr_chunk *chunk, size_t offset, struct cursor *body)
{
    jfr_read_integer(body);     // its time
    jfr_read_integer(body);     // its duration
    jfr_read_integer(body);     // how far back the one before it is
    cursor_read_bytes(body, 1); // why it was written
    for (uint64_t left = jfr_read_count(body); left > 0 && !body->failed; left--) {
        read_pool(chunk, body);
    }
    if (body->failed || body->rest.size > 0) {
        jfr_chunk_fail(chunk, offset, "a pool of constants is damaged");
    }
}

static void count_event(struct jfr_chunk *chunk, uint64_t type_id)
{
    const struct jfr_type *type = jfr_metadata_find(&chunk->metadata, type_id);
    if (type != NULL) {
        chunk->event_counts[type->kind]++;
    } else {
        chunk->undescribed_events++;
    }
}

void jfr_chunk_open(struct jfr_chunk *chunk)
{
    read_metadata(chunk);
    bool met_last_checkpoint = false;
    uint64_t type_id = 0;
    struct cursor body;
    for (size_t offset = JFR_HEADER_SIZE, next = offset; frame_event(chunk, &next, &type_id, &body);
         offset = next) {
        if (type_id == CHECKPOINT_EVENT) {
            met_last_checkpoint |= offset == chunk->header.last_checkpoint;
            read_checkpoint(chunk, offset, &body);
        } else if (type_id != METADATA_EVENT) {
            count_event(chunk, type_id);
        }
    }
    if (!met_last_checkpoint) {
        jfr_chunk_fail(chunk, 0, "a chunk's constants aren't where its header says");
    }
}

void jfr_chunk_close(struct jfr_chunk *chunk)
{
    ARRAY_FREE(chunk->constants);
    intern_free(&chunk->constant_keys);
    jfr_metadata_free(&chunk->metadata);
}

bool jfr_next_event(struct jfr_chunk *chunk, size_t *position, enum jfr_kind first,
                    enum jfr_kind last, struct jfr_record *event)
{
    *position = MAXIMUM(*position, JFR_HEADER_SIZE);
    uint64_t type_id = 0;
    struct cursor body;
    for (size_t offset = *position; frame_event(chunk, position, &type_id, &body);
         offset = *position) {
        const struct jfr_type *type =
            type_id > CHECKPOINT_EVENT ? jfr_metadata_find(&chunk->metadata, type_id) : NULL;
        if (type != NULL && type->kind >= first && type->kind <= last) {
            jfr_read_record(chunk, type, &body, event);
            event->offset = offset;
            if (body.failed) {
                jfr_chunk_fail(chunk, offset, "an event doesn't match its type");
            }
            return !body.failed;
        }
    }
    return false;
}

struct jfr_constant *jfr_find_constant(struct jfr_chunk *chunk, const struct jfr_type *type,
                                       uint64_t key)
{
    uint64_t pair[] = {type - chunk->metadata.types.items, key};
    uint32_t index = intern_find(&chunk->constant_keys, pair, sizeof pair);
    return index != NO_ID ? &chunk->constants.items[index] : NULL;
}

static int64_t add_ticks(struct jfr_chunk *chunk, const struct jfr_record *event, uint64_t base,
                         int64_t ticks)
{
    __int128 rate = chunk->header.ticks_per_second;
    __int128 time = (__int128)base + (rate == SECOND ? ticks : (__int128)ticks * SECOND / rate);
    if (time < 0 || time > JFR_TIME_LIMIT) {
        jfr_chunk_fail(chunk, event->offset, "an event's time is out of range");
        return 0;
    }
    return (int64_t)time;
}

int64_t jfr_duration(struct jfr_chunk *chunk, const struct jfr_record *event, enum jfr_role role)
{
    return add_ticks(chunk, event, 0, MAXIMUM(jfr_number(event, role), 0));
}

int64_t jfr_time(struct jfr_chunk *chunk, const struct jfr_record *event)
{
    uint64_t ticks = (uint64_t)jfr_number(event, ROLE_TIME) - chunk->header.start_ticks;
    return add_ticks(chunk, event, chunk->header.start, (int64_t)ticks);
}
