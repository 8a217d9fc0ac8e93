#include "server/ingest/upload.h"

#include "base/calendar.h"
#include "base/units.h"
#include "options/flags.h"
#include "server/ingest/identity.h"
#include "server/ingest/protocols.h"

struct parameters {
    const char *service;
    const char *file;
    const char *digest;
    word_list labels;
    struct dating dating;
};

FLAG_TEXT(read_service, struct parameters, service)
FLAG_TEXT(read_file, struct parameters, file)
FLAG_TEXT(read_digest, struct parameters, digest)

static bool read_label(void *target, const char *value)
{
    ARRAY_PUSH(((struct parameters *)target)->labels, value);
    return true;
}

static bool read_time(void *target, const char *value)
{
    struct dating *dating = &((struct parameters *)target)->dating;
    dating->has_start = true;
    return calendar_parse_moment(value, calendar_now(), &dating->interval.start);
}

static bool read_end(void *target, const char *value)
{
    struct dating *dating = &((struct parameters *)target)->dating;
    dating->has_end = true;
    return calendar_parse_moment(value, calendar_now(), &dating->interval.end);
}

static bool read_duration(void *target, const char *value)
{
    return units_parse_duration(value, SECOND, &((struct parameters *)target)->dating.length);
}

static const struct flag FLAGS[] = {
    {"service", 0, "the service's name", read_service},
    {"label", 0, "LABEL=VALUE", read_label},
    {"time", 0, WANTS_MOMENT, read_time},
    {"end", 0, WANTS_MOMENT, read_end},
    {"duration", 0, "a duration, such as 30s", read_duration},
    {"file", 0, "a name for messages", read_file},
    {"digest", 0, "any text that stands for the body", read_digest},
};

bool upload_put_label(label_set *labels, const char *pair, struct error *error)
{
    struct text text = text_of(pair);
    size_t size = text_find(text, "=");
    if (size + 1 >= text.size) {
        return error_set(error, "Give it as LABEL=VALUE, such as version=1.2.",
                         "the label '%.100s' has no value", pair);
    }
    if (text_equals(text_first(text, size), LABEL_SERVICE)) {
        return error_set(error, "Give the service's name with --service alone.",
                         "a label is named " LABEL_SERVICE);
    }
    return labels_put(labels, text_first(text, size), text_after(text, size + 1), error);
}

static bool read_parameters(struct parameters *parameters, label_set *labels,
                            const struct http_request *request, struct error *error)
{
    ARRAY_EACH (parameter, request->parameters) {
        if (!flags_apply(FLAGS, COUNT_OF(FLAGS), parameter->name, parameter->value, parameters,
                         error)) {
            return false;
        }
    }
    const struct dating *dating = &parameters->dating;
    if (dating->has_start && dating->has_end && dating->interval.end < dating->interval.start) {
        return error_set(error, "Give an end that is after the time.", "'end' is before 'time'");
    }
    if (parameters->service == NULL) {
        return error_set(error, "Add ?service=NAME to the URL.", "the upload names no service");
    }
    ARRAY_EACH (pair, parameters->labels) {
        if (!upload_put_label(labels, *pair, error)) {
            return false;
        }
    }
    return labels_put(labels, text_of(LABEL_SERVICE), text_of(parameters->service), error);
}

bool upload_date(struct holding *holding, const struct dating *dating, const char *name,
                 note_list *warnings, struct error *error)
{
    if (holding_is_dated(holding)) {
        if (dating->has_start) {
            notes_add(warnings, "%s: it has a date of its own, and keeps that.", name);
        }
        return true;
    }
    if (holding->timeline != NULL) {
        notes_add(warnings,
                  "%s: its clock has no tie to the wall clock, so it won't line up with spans. "
                  "Record with `perf record -k mono`, and print with `perf script --header`.",
                  name);
    } else if (!dating->has_start) {
        notes_add(warnings, "%s: it has no date, and is taken to end %s. Give another with --time.",
                  name, dating->has_end ? "when the file was last written" : "now");
    }
    return holding_move(holding, dating, name, error);
}

static bool add_holding(struct delivery *delivery, const label_set *given, struct holding *holding,
                        struct error *error)
{
    label_set labels = labels_copy(given);
    char *instance = identity_instance(holding);
    bool success = identity_default(&labels, LABEL_INSTANCE, instance, error) &&
                   delivery_add(delivery, &labels, holding, error);
    free(instance);
    labels_free(&labels);
    // Two sources of one file may have the same labels and times.
    delivery_digest_more(delivery, text_of("next"));
    return success;
}

static bool add_contents(struct delivery *delivery, const struct parameters *parameters,
                         const label_set *labels, struct error *error)
{
    struct profile *profile = delivery->profile;
    ARRAY_EACH (holding, delivery->contents.holdings) {
        if (!upload_date(holding, &parameters->dating, parameters->file, &profile->warnings,
                         error) ||
            !add_holding(delivery, labels, holding, error)) {
            return false;
        }
    }
    if (profile->spans.spans.count == 0) {
        return true;
    }
    // The spans in a recording are of its instance.
    bool is_of_one = delivery->uploads.count == 1;
    return delivery_add_spans(delivery, is_of_one ? &delivery->uploads.items[0].labels : labels,
                              &profile->spans, error);
}

static bool read_body(struct delivery *delivery, const struct parameters *parameters,
                      struct text body, struct error *error)
{
    if (!delivery_unpack(delivery, body, parameters->file, &body, error)) {
        return false;
    }
    delivery_digest(delivery, parameters->digest != NULL ? text_of(parameters->digest) : body);
    struct read_options options = delivery_read_options(delivery, &body, NULL);
    options.format = formats_identify(parameters->file, &options, error);
    return options.format != NULL &&
           contents_read(&delivery->contents, parameters->file, options, error);
}

bool upload_take(struct delivery *delivery, const struct http_request *request, struct error *error)
{
    struct parameters parameters = {.file = BODY_NAME};
    label_set labels = {0};
    bool success = read_parameters(&parameters, &labels, request, error) &&
                   read_body(delivery, &parameters, request->body, error) &&
                   add_contents(delivery, &parameters, &labels, error);
    labels_free(&labels);
    ARRAY_FREE(parameters.labels);
    return success;
}
