// Pyroscope's Push API: series of labels, each with pprof profiles.
#include "base/base64.h"
#include "base/protobuf.h"
#include "formats/json/node.h"
#include "server/ingest/identity.h"
#include "server/ingest/protocols.h"
#include "server/ingest/pyroscope_query.h"

#define PROFILE_NAME "a profile"
#define DEFAULT_SERVICE "unspecified"

// From push.proto and types.proto.
enum {
    REQUEST_SERIES = PROTOBUF_TAG(1, PROTOBUF_BYTES),
    SERIES_LABEL = PROTOBUF_TAG(1, PROTOBUF_BYTES),
    SERIES_SAMPLE = PROTOBUF_TAG(2, PROTOBUF_BYTES),
    PAIR_NAME = PROTOBUF_TAG(1, PROTOBUF_BYTES),
    PAIR_VALUE = PROTOBUF_TAG(2, PROTOBUF_BYTES),
    SAMPLE_PROFILE = PROTOBUF_TAG(1, PROTOBUF_BYTES),
};

static bool refuse_malformed(const char *what, struct error *error)
{
    return error_set(error, "Send a push.v1.PushRequest, in the encoding that Content-Type names.",
                     "%s is cut off or malformed", what);
}

static bool add_profile(struct delivery *delivery, label_set *labels, struct text bytes,
                        struct error *error)
{
    if (bytes.size == 0) {
        return true;
    }
    if (!identity_default(labels, LABEL_SERVICE, DEFAULT_SERVICE, error) ||
        !delivery_read(delivery, bytes, PROFILE_NAME, &pprof_format, error)) {
        return false;
    }
    struct holding *holding = &delivery->contents.holdings.items[0];
    return pyroscope_date(holding, &(struct dating){0}, PROFILE_NAME, error) &&
           delivery_add(delivery, labels, holding, error);
}

// Empty where the message lacks it. False if the message is malformed.
static bool read_field(struct text bytes, uint32_t tag, struct text *field)
{
    struct cursor message = {.rest = bytes};
    *field = text_of("");
    for (struct text found; protobuf_find_field(&message, tag, &found);) {
        *field = found;
    }
    return !message.failed;
}

static bool read_labels(label_set *labels, struct text series, struct error *error)
{
    struct cursor message = {.rest = series};
    for (struct text pair; protobuf_find_field(&message, SERIES_LABEL, &pair);) {
        struct text name;
        struct text value;
        if (!read_field(pair, PAIR_NAME, &name) || !read_field(pair, PAIR_VALUE, &value)) {
            return refuse_malformed("a label", error);
        }
        if (!pyroscope_put_label(labels, name, value, error)) {
            return false;
        }
    }
    return !message.failed || refuse_malformed("a series", error);
}

static bool read_series(struct delivery *delivery, struct text series, struct error *error)
{
    label_set labels = {0};
    bool success = read_labels(&labels, series, error);
    struct cursor message = {.rest = series};
    for (struct text sample; success && protobuf_find_field(&message, SERIES_SAMPLE, &sample);) {
        struct text profile;
        success = read_field(sample, SAMPLE_PROFILE, &profile)
                      ? add_profile(delivery, &labels, profile, error)
                      : refuse_malformed("a sample", error);
    }
    labels_free(&labels);
    return success;
}

static bool read_protobuf(struct delivery *delivery, struct text body, struct error *error)
{
    struct cursor message = {.rest = body};
    for (struct protobuf_field field; protobuf_read_field(&message, &field);) {
        // A request has no other field, so this is some other message.
        if (field.tag != REQUEST_SERIES) {
            return refuse_malformed(BODY_NAME, error);
        }
        if (!read_series(delivery, field.bytes, error)) {
            return false;
        }
    }
    return !message.failed || refuse_malformed(BODY_NAME, error);
}

// False for a member of another type. One that is absent is empty.
static bool get_text(const struct node *object, const char *key, struct text *text)
{
    struct node member = node_member(object, key);
    *text = member.type == NODE_STRING ? (struct text){member.string, member.size} : text_of("");
    return object->type == NODE_OBJECT &&
           (member.type == NODE_STRING || member.type == NODE_ABSENT);
}

static bool get_list(const struct node *object, const char *key, struct node_list *list)
{
    struct node member = node_member(object, key);
    *list = node_items(&member);
    return object->type == NODE_OBJECT && (member.type == NODE_ARRAY || member.type == NODE_ABSENT);
}

static bool read_json_sample(struct delivery *delivery, label_set *labels,
                             const struct node *sample, struct error *error)
{
    bool is_camel = node_member(sample, "rawProfile").type != NODE_ABSENT;
    struct text text;
    byte_list bytes = {0};
    bool success = get_text(sample, is_camel ? "rawProfile" : "raw_profile", &text) &&
                           base64_decode(text, &bytes)
                       ? add_profile(delivery, labels, bytes_text(bytes), error)
                       : refuse_malformed("a sample, or the base64 of its profile,", error);
    ARRAY_FREE(bytes);
    return success;
}

static bool read_json_series(struct delivery *delivery, const struct node *series,
                             struct error *error)
{
    struct node_list pairs;
    struct node_list samples;
    if (!get_list(series, "labels", &pairs) || !get_list(series, "samples", &samples)) {
        return refuse_malformed("a series", error);
    }
    label_set labels = {0};
    bool success = true;
    for (struct node pair; success && node_list_take(&pairs, &pair);) {
        struct text name;
        struct text value;
        success = get_text(&pair, "name", &name) && get_text(&pair, "value", &value)
                      ? pyroscope_put_label(&labels, name, value, error)
                      : refuse_malformed("a label", error);
    }
    for (struct node sample; success && node_list_take(&samples, &sample);) {
        success = read_json_sample(delivery, &labels, &sample, error);
    }
    labels_free(&labels);
    return success;
}

static bool read_json(struct delivery *delivery, struct text body, struct error *error)
{
    struct node_parser *parser = node_parser_new();
    struct node root;
    struct node_list list = {0};
    text_take(&body, BYTE_ORDER_MARK);
    bool success = (node_parse(parser, body.start, body.size, &root) == NULL &&
                    get_list(&root, "series", &list)) ||
                   refuse_malformed("the body's JSON", error);
    for (struct node series; success && node_list_take(&list, &series);) {
        success = read_json_series(delivery, &series, error);
    }
    node_parser_free(parser);
    return success;
}

bool push_take(struct delivery *delivery, struct text body, bool as_json, struct error *error)
{
    return delivery_unpack(delivery, body, BODY_NAME, &body, error) &&
           (as_json ? read_json(delivery, body, error) : read_protobuf(delivery, body, error));
}
