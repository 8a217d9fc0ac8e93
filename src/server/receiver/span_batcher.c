#include "server/receiver/span_batcher.h"

#include <xxhash.h>

#include "base/text.h"
#include "base/units.h"
#include "base/worker.h"

// A piece goes out at this size in memory, or this age: the most that a killed recorder loses.
#define PIECE_SIZE ((size_t)512 * 1024)
#define PIECE_AGE (5 * SECOND)
#define BACKLOG_LIMIT (8 * PIECE_SIZE)
#define SENDER_LIMIT 1024

struct piece {
    struct profile *profile;       // NULL while there are no spans
    struct intern_table resources; // mirrors the profile's
    size_t size;
    int64_t due;
};

// A process that sends spans.
struct sender {
    uint64_t hash;
    int64_t latest_end;
};

struct span_batcher {
    struct span_receiver_options options;
    struct worker worker;
    struct piece piece;
    ARRAY(struct sender) senders;
    uint64_t delivered;
    bool failed;
    struct error fault;
};

static uint32_t copy_string(struct piece *piece, const struct profile *from, uint32_t id)
{
    struct dictionary *dictionary = &piece->profile->dictionary;
    struct text text = text_of(dictionary_string(&from->dictionary, id));
    size_t known = dictionary->strings.entries.count;
    uint32_t copy = dictionary_add_string(dictionary, text.start, text.size);
    piece->size += copy >= known ? text.size : 0;
    return copy;
}

static uint32_t copy_resource(struct piece *piece, const struct profile *from,
                              struct span_resource resource)
{
    resource.service = copy_string(piece, from, resource.service);
    resource.host = copy_string(piece, from, resource.host);
    resource.instance = copy_string(piece, from, resource.instance);
    return span_set_add_resource(&piece->profile->spans, &piece->resources, &resource);
}

static void piece_add(struct piece *piece, const struct profile *request)
{
    if (piece->profile == NULL) {
        piece->profile = profile_new();
        piece->due = calendar_monotonic() + PIECE_AGE;
    }
    const struct span_set *set = &request->spans;
    uint32_t *resources = NEW(uint32_t, set->resources.count);
    for (size_t index = 0; index < set->resources.count; index++) {
        resources[index] = copy_resource(piece, request, set->resources.items[index]);
    }
    ARRAY_EACH (span, set->spans) {
        struct span copy = *span;
        copy.name = copy_string(piece, request, span->name);
        copy.resource = resources[span->resource];
        ARRAY_PUSH(piece->profile->spans.spans, copy);
        piece->size += sizeof copy;
    }
    free(resources);
}

static void piece_free(struct piece *piece)
{
    profile_free(piece->profile);
    intern_free(&piece->resources);
    *piece = (struct piece){0};
}

static uint64_t hash_resource(const struct profile *request, const struct span_resource *resource)
{
    const uint32_t names[] = {resource->service, resource->host, resource->instance};
    uint64_t hash = (uint64_t)resource->pid;
    for (size_t index = 0; index < COUNT_OF(names); index++) {
        const char *name = dictionary_string(&request->dictionary, names[index]);
        hash = XXH64(name, strlen(name), hash);
    }
    return hash;
}

static void note_sender(struct span_batcher *batcher, struct sender heard)
{
    ARRAY_EACH (sender, batcher->senders) {
        if (sender->hash == heard.hash) {
            sender->latest_end = MAXIMUM(sender->latest_end, heard.latest_end);
            return;
        }
    }
    if (batcher->senders.count < SENDER_LIMIT) {
        ARRAY_PUSH(batcher->senders, heard);
    }
}

static void note_senders(struct span_batcher *batcher, const struct profile *request)
{
    const struct span_set *set = &request->spans;
    int64_t *ends = NEW(int64_t, set->resources.count);
    ARRAY_EACH (span, set->spans) {
        ends[span->resource] = MAXIMUM(ends[span->resource], span->end);
    }
    for (size_t index = 0; index < set->resources.count; index++) {
        uint64_t hash = hash_resource(request, &set->resources.items[index]);
        note_sender(batcher, (struct sender){hash, ends[index]});
    }
    free(ends);
}

// Called with the lock, which it lets go of meanwhile.
static void deliver_piece(struct span_batcher *batcher)
{
    struct piece piece = batcher->piece;
    batcher->piece = (struct piece){0};
    if (piece.profile != NULL && !batcher->failed) {
        worker_unlock(&batcher->worker);
        bool taken =
            batcher->options.deliver(batcher->options.context, piece.profile, &batcher->fault);
        worker_lock(&batcher->worker);
        batcher->failed = !taken;
        batcher->delivered += taken ? piece.profile->spans.spans.count : 0;
    }
    piece_free(&piece);
}

static void *run(void *context)
{
    struct span_batcher *batcher = context;
    worker_lock(&batcher->worker);
    while (!batcher->worker.closing) {
        int64_t due = batcher->piece.profile != NULL ? batcher->piece.due : INT64_MAX;
        if (batcher->piece.size >= PIECE_SIZE || calendar_monotonic() >= due) {
            deliver_piece(batcher);
        } else {
            worker_wait(&batcher->worker, due);
        }
    }
    worker_unlock(&batcher->worker);
    return NULL;
}

struct span_batcher *span_batcher_start(const struct span_receiver_options *options,
                                        struct error *error)
{
    struct span_batcher *batcher = NEW(struct span_batcher, 1);
    batcher->options = *options;
    batcher->worker = WORKER_IDLE;
    if (!worker_start(&batcher->worker, run, batcher, error)) {
        span_batcher_free(batcher);
        return NULL;
    }
    return batcher;
}

bool span_batcher_add(struct span_batcher *batcher, const struct profile *request)
{
    if (request->spans.spans.count == 0) {
        return true;
    }
    worker_lock(&batcher->worker);
    bool has_room = batcher->piece.size < BACKLOG_LIMIT;
    if (has_room) {
        piece_add(&batcher->piece, request);
        note_senders(batcher, request);
        worker_notify(&batcher->worker);
    }
    worker_unlock(&batcher->worker);
    return has_room;
}

static bool all_are_past(const struct span_batcher *batcher, int64_t end)
{
    ARRAY_EACH (sender, batcher->senders) {
        if (sender->latest_end <= end) {
            return false;
        }
    }
    // A full list may lack some.
    return batcher->senders.count > 0 && batcher->senders.count < SENDER_LIMIT;
}

bool span_batcher_wait_past(struct span_batcher *batcher, int64_t end, int64_t patience)
{
    int64_t deadline = calendar_monotonic() + patience;
    worker_lock(&batcher->worker);
    while (!all_are_past(batcher, end) && worker_wait(&batcher->worker, deadline)) {
    }
    bool is_past = all_are_past(batcher, end);
    worker_unlock(&batcher->worker);
    return is_past;
}

bool span_batcher_finish(struct span_batcher *batcher, struct error *error)
{
    worker_join(&batcher->worker);
    worker_lock(&batcher->worker);
    deliver_piece(batcher);
    worker_unlock(&batcher->worker);
    if (batcher->failed) {
        *error = batcher->fault;
    }
    return !batcher->failed;
}

uint64_t span_batcher_delivered(struct span_batcher *batcher)
{
    worker_lock(&batcher->worker);
    uint64_t delivered = batcher->delivered;
    worker_unlock(&batcher->worker);
    return delivered;
}

void span_batcher_free(struct span_batcher *batcher)
{
    if (batcher == NULL) {
        return;
    }
    worker_join(&batcher->worker);
    piece_free(&batcher->piece);
    ARRAY_FREE(batcher->senders);
    free(batcher);
}
