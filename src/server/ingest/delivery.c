#include "server/ingest/delivery.h"

#include <xxhash.h>

#include "base/calendar.h"
#include "base/units.h"
#include "base/unpacker.h"
#include "http/message.h"
#include "server/ingest/identity.h"
#include "store/common/times.h"

void delivery_init(struct delivery *delivery, size_t body_limit)
{
    struct profile *profile = profile_new();
    *delivery = (struct delivery){
        .profile = profile, .contents.profile = profile, .body_limit = body_limit};
}

static void spans_free(struct span_set *spans)
{
    if (spans != NULL) {
        ARRAY_FREE(spans->resources);
        ARRAY_FREE(spans->spans);
    }
    free(spans);
}

void delivery_free(struct delivery *delivery)
{
    ARRAY_EACH (upload, delivery->uploads) {
        labels_free(&upload->labels);
        spans_free((struct span_set *)upload->spans);
    }
    ARRAY_FREE(delivery->uploads);
    ARRAY_EACH (holding, delivery->holdings) {
        holding_free(holding);
    }
    ARRAY_FREE(delivery->holdings);
    ARRAY_EACH (buffer, delivery->buffers) {
        free(*buffer);
    }
    ARRAY_FREE(delivery->buffers);
    contents_free(&delivery->contents);
    profile_free(delivery->profile);
}

bool delivery_unpack(struct delivery *delivery, struct text bytes, const char *name,
                     struct text *unpacked, struct error *error)
{
    *unpacked = bytes.size > 0 ? bytes : text_of("");
    if (!unpacker_detect(bytes)) {
        return true;
    }
    byte_list room = {0};
    size_t left = delivery->body_limit - MINIMUM(delivery->unpacked_size, delivery->body_limit);
    bool success = http_unpack(&room, bytes, name, left, error);
    delivery->unpacked_size += room.count;
    ARRAY_PUSH(delivery->buffers, memory_resize(room.items, room.count + 1, 1));
    *unpacked = (struct text){ARRAY_LAST(delivery->buffers), room.count};
    if (delivery->unpacked_size > delivery->body_limit) {
        error_set(error, "Send less at a time, or use `corecast upload`, which sends pieces.",
                  "%s: it unpacks past the limit of %zu KiB", name, delivery->body_limit >> 10);
        return error_mark(error, ERROR_TOO_LARGE);
    }
    return success;
}

void delivery_digest(struct delivery *delivery, struct text bytes)
{
    delivery->digest[0] = 0;
    delivery->digest[1] = 0;
    delivery_digest_more(delivery, bytes);
}

void delivery_digest_more(struct delivery *delivery, struct text bytes)
{
    XXH128_hash_t hash = XXH3_128bits_withSeed(bytes.start, bytes.size, delivery->digest[0]);
    delivery->digest[0] = hash.low64;
    delivery->digest[1] ^= hash.high64;
}

static uint64_t find_row_limit(const struct delivery *delivery)
{
    return MAXIMUM((uint64_t)delivery->body_limit * ROW_MEMORY_FACTOR, LEAST_ROW_MEMORY);
}

struct read_options delivery_read_options(const struct delivery *delivery, const struct text *bytes,
                                          const struct format *format)
{
    return (struct read_options){
        .bytes = bytes,
        .row_limit = find_row_limit(delivery),
        .format = format,
    };
}

bool delivery_read(struct delivery *delivery, struct text bytes, const char *name,
                   const struct format *format, struct error *error)
{
    struct text unpacked;
    contents_free(&delivery->contents);
    if (!delivery_unpack(delivery, bytes, name, &unpacked, error)) {
        return false;
    }
    delivery_digest(delivery, unpacked);
    struct read_options options = delivery_read_options(delivery, &unpacked, format);
    options.is_strict = true;
    return contents_read_samples(&delivery->contents, name, options, error);
}

int64_t delivery_latest_time(void)
{
    return calendar_now() + FUTURE_LIMIT_HOURS * HOUR;
}

static bool check_times(struct interval interval, struct error *error)
{
    const char *remedy = "Check the sender's clock, and the unit of the times that it sends.";
    if (interval.start < 0) {
        return error_set(error, remedy, "the data starts before 1970");
    }
    return interval.end <= delivery_latest_time() ||
           error_set(error, remedy, "the data reaches to %s, more than %d hours from now",
                     units_format_time(interval.end).text, FUTURE_LIMIT_HOURS);
}

// Each upload has a copy of its labels, which a request may give once for many.
static bool check_room(struct delivery *delivery, const label_set *labels, struct error *error)
{
    ARRAY_EACH (pair, *labels) {
        delivery->contents.weight += strlen(pair->name) + strlen(pair->value);
    }
    if (delivery->uploads.count <= DELIVERY_UPLOAD_LIMIT &&
        delivery->contents.weight <= find_row_limit(delivery)) {
        return true;
    }
    error_set(error, "Send fewer in each request.", "the request has too many profiles or series");
    return error_mark(error, ERROR_TOO_LARGE);
}

static struct upload *add_upload(struct delivery *delivery, const label_set *labels,
                                 struct interval interval)
{
    struct upload upload = {
        .labels = labels_copy(labels),
        .digest = {delivery->digest[0], delivery->digest[1]},
        .interval = interval,
        .dictionary = &delivery->profile->dictionary,
    };
    ARRAY_PUSH(delivery->uploads, upload);
    return &ARRAY_LAST(delivery->uploads);
}

bool delivery_add(struct delivery *delivery, const label_set *labels, struct holding *holding,
                  struct error *error)
{
    struct upload *upload = add_upload(delivery, labels, holding_extent(holding));
    upload->samples = holding->table;
    upload->timeline = holding->timeline;
    ARRAY_PUSH(delivery->holdings, *holding);
    *holding = (struct holding){0};
    struct interval interval = upload->interval;
    if (!check_times(interval, error) || !check_room(delivery, &upload->labels, error)) {
        return false;
    }
    if (interval.end - interval.start > DAY * PROFILE_LENGTH_LIMIT_DAYS) {
        return error_set(error, "Check the times that the profile was sent with.",
                         "the profile runs from %s to %s, which is more than %d days",
                         units_format_time(interval.start).text,
                         units_format_time(interval.end).text, PROFILE_LENGTH_LIMIT_DAYS);
    }
    return identity_default(&upload->labels, LABEL_KIND, identity_kind(upload->samples), error);
}

bool delivery_add_spans(struct delivery *delivery, const label_set *labels, struct span_set *spans,
                        struct error *error)
{
    struct interval interval = NO_EXTENT;
    ARRAY_EACH (span, spans->spans) {
        interval = interval_join(interval, (struct interval){span->start, span->end});
    }
    interval.end += interval.end == interval.start && interval.end < INT64_MAX;
    struct span_set *kept = NEW(struct span_set, 1);
    *kept = *spans;
    *spans = (struct span_set){0};
    struct upload *upload = add_upload(delivery, labels, interval);
    upload->spans = kept;
    return check_times(interval, error) && check_room(delivery, &upload->labels, error) &&
           labels_put(&upload->labels, text_of(LABEL_KIND), text_of(""), error);
}

bool delivery_write(const struct delivery *delivery, struct store *store,
                    struct write_result *result, struct error *error)
{
    *result = (struct write_result){0};
    return delivery->uploads.count == 0 ||
           store_write(store, delivery->uploads.items, delivery->uploads.count, result, error);
}
