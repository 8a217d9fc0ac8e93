#include "server/ingest/pyroscope_query.h"

#include "base/calendar.h"
#include "base/units.h"
#include "server/ingest/identity.h"

#define DEFAULT_RATE 100
#define SESSION_LABEL "__session_id__"
#define NAME_REMEDY "Give a name such as shop, or shop{zone=a,version=2}."

// The first is for a name without one.
static const struct text_type TEXT_TYPES[] = {
    {"cpu", KIND_CPU, {"samples", "count"}, "cpu"},
    {"itimer", KIND_CPU, {"samples", "count"}, "cpu"},
    {"wall", KIND_WALL, {"samples", "count"}, "wall"},
    {"inuse_objects", KIND_MEMORY, {"inuse_objects", "count"}, NULL},
    {"inuse_space", KIND_MEMORY, {"inuse_space", "bytes"}, NULL},
    {"alloc_objects", KIND_MEMORY, {"alloc_objects", "count"}, NULL},
    {"alloc_space", KIND_MEMORY, {"alloc_space", "bytes"}, NULL},
    {"alloc_in_new_tlab_objects", KIND_MEMORY, {"alloc_in_new_tlab_objects", "count"}, NULL},
    {"alloc_in_new_tlab_bytes", KIND_MEMORY, {"alloc_in_new_tlab_bytes", "bytes"}, NULL},
    {"alloc_outside_tlab_objects", KIND_MEMORY, {"alloc_outside_tlab_objects", "count"}, NULL},
    {"alloc_outside_tlab_bytes", KIND_MEMORY, {"alloc_outside_tlab_bytes", "bytes"}, NULL},
    {"live", KIND_MEMORY, {"live", "count"}, NULL},
    {"goroutines", KIND_GOROUTINES, {"goroutines", "count"}, NULL},
    {"mutex_count", KIND_MUTEX, {"contentions", "count"}, NULL},
    {"mutex_duration", KIND_MUTEX, {"delay", "nanoseconds"}, NULL},
    {"block_count", KIND_BLOCK, {"contentions", "count"}, NULL},
    {"block_duration", KIND_BLOCK, {"delay", "nanoseconds"}, NULL},
    {"lock_count", KIND_BLOCK, {"contentions", "count"}, NULL},
    {"lock_duration", KIND_BLOCK, {"delay", "nanoseconds"}, NULL},
    {"exceptions", "exceptions", {"samples", "count"}, NULL},
};

bool pyroscope_put_label(label_set *labels, struct text name, struct text value,
                         struct error *error)
{
    if (text_equals(name, SESSION_LABEL)) {
        return labels_get(labels, LABEL_INSTANCE)[0] != '\0' ||
               labels_put(labels, text_of(LABEL_INSTANCE), value, error);
    }
    bool is_private = text_starts_with(name, "__") && !text_equals(name, LABEL_KIND);
    return is_private || labels_put(labels, name, value, error);
}

// Takes what is between the braces. There is no quoting.
static bool read_labels(label_set *labels, struct text list, struct error *error)
{
    while (text_trim(list).size > 0) {
        struct text pair = text_take_part(&list, ",");
        size_t size = text_find(pair, "=");
        if (size == pair.size) {
            return error_set(error, NAME_REMEDY, "the label '%.*s' in the name has no '='",
                             (int)MINIMUM(size, LABEL_NAME_LIMIT), pair.start);
        }
        if (!pyroscope_put_label(labels, text_trim(text_first(pair, size)),
                                 text_trim(text_after(pair, size + 1)), error)) {
            return false;
        }
    }
    return true;
}

static const struct text_type *take_text_type(struct text *application)
{
    size_t dot = text_find_last(*application, ".");
    for (size_t index = 0; dot < application->size && index < COUNT_OF(TEXT_TYPES); index++) {
        if (text_equals(text_after(*application, dot + 1), TEXT_TYPES[index].suffix)) {
            application->size = dot;
            return &TEXT_TYPES[index];
        }
    }
    return &TEXT_TYPES[0];
}

bool pyroscope_read_name(label_set *labels, struct text name, const struct text_type **type,
                         struct error *error)
{
    name = text_trim(name);
    struct text application = text_first(name, text_find(name, "{"));
    struct text list = text_after(name, application.size);
    application = text_trim(application);
    if (type != NULL) {
        *type = take_text_type(&application);
    }
    if (application.size == 0) {
        return error_set(error, NAME_REMEDY, "the profile's 'name' is missing or empty");
    }
    if (text_contains(application, "}") ||
        (text_take(&list, "{") && text_find(list, "}") + 1 != list.size)) {
        return error_set(error, NAME_REMEDY, "the braces in the name don't match");
    }
    list.size -= list.size > 0;
    if (!read_labels(labels, list, error)) {
        return false;
    }
    return labels_get(labels, LABEL_SERVICE)[0] != '\0' ||
           labels_put(labels, text_of(LABEL_SERVICE), application, error);
}

// "20260301". As seconds, it would be in 1970.
static bool parse_day(struct text digits, int64_t *time)
{
    char *written =
        memory_format("%.4s-%.2s-%.2sT00:00:00Z", digits.start, digits.start + 4, digits.start + 6);
    bool is_day = calendar_parse_moment(written, 0, time);
    free(written);
    return is_day;
}

// A number's unit shows in how many digits it has.
static bool parse_time(const char *given, int64_t now, int64_t *time)
{
    struct text rest = text_of(given);
    size_t digits = rest.size;
    uint64_t number = 0;
    if (!text_take_number(&rest, INT64_MAX, &number) || rest.size > 0) {
        return calendar_parse_moment(given, now, time);
    }
    if (digits == 8 && parse_day(text_of(given), time)) {
        return true;
    }
    int64_t unit = digits == 19   ? 1
                   : digits == 16 ? MICROSECOND
                   : digits == 13 ? MILLISECOND
                                  : SECOND;
    return !__builtin_mul_overflow(number, unit, time);
}

static bool read_time(const struct http_request *request, const char *name, int64_t now,
                      bool *is_given, int64_t *time, struct error *error)
{
    const char *given = http_request_parameter(request, name);
    *is_given = given != NULL && given[0] != '\0';
    return !*is_given || parse_time(given, now, time) ||
           error_set(error, "Give Unix seconds, milliseconds, microseconds or nanoseconds.",
                     "'%s' is '%.40s', which isn't a time", name, given);
}

static bool read_dating(struct dating *dating, const struct http_request *request,
                        struct error *error)
{
    int64_t now = calendar_now();
    struct interval *interval = &dating->interval;
    return read_time(request, "from", now, &dating->has_start, &interval->start, error) &&
           read_time(request, "until", now, &dating->has_end, &interval->end, error) &&
           (!dating->has_start || !dating->has_end || interval->start <= interval->end ||
            error_set(error, "Give the profile's start as 'from', and its end as 'until'.",
                      "'until' is before 'from'"));
}

// A guess in place of a bad rate would give a wrong CPU time. 0 is how SDKs leave it out.
static bool read_period(int64_t *period, const char *given, struct error *error)
{
    double rate = 0;
    if (given != NULL && given[0] != '\0' &&
        (!units_parse_number(given, &rate) || rate > SECOND || (rate > 0 && rate < 0.001))) {
        return error_set(error, "Give the samples in each second, such as sampleRate=100.",
                         "'sampleRate' is '%.40s', which isn't a rate", given);
    }
    *period = (int64_t)((double)SECOND / (rate > 0 ? rate : DEFAULT_RATE));
    return true;
}

// Bytes or objects under a name without their ending would pass for CPU time.
static bool check_units(const char *given, struct error *error)
{
    return given == NULL || given[0] == '\0' || strcmp(given, "samples") == 0 ||
           error_set(error,
                     "End the name with what the values are, as in shop.alloc_space or "
                     "shop.inuse_objects.",
                     "'units' is '%.40s', but the name stands for samples", given);
}

bool pyroscope_read_query(struct pyroscope_query *query, const struct http_request *request,
                          bool is_text, struct error *error)
{
    *query = (struct pyroscope_query){0};
    const char *name = http_request_parameter(request, "name");
    return pyroscope_read_name(&query->labels, text_of(name != NULL ? name : ""),
                               is_text ? &query->text_type : NULL, error) &&
           read_dating(&query->dating, request, error) &&
           (!is_text || query->text_type->time_type == NULL ||
            (check_units(http_request_parameter(request, "units"), error) &&
             read_period(&query->period, http_request_parameter(request, "sampleRate"), error)));
}

// Samples with times must stay where they are to line up with spans, so any overlap will do.
// A profile without them counts at its start, which must be where the sender will look for it.
static bool agrees(const struct sample_table *table, const struct dating *dating)
{
    struct interval own = table->facts.watched;
    struct interval given = dating->interval;
    // The sender's times may be cut to whole seconds.
    int64_t end = MINIMUM(dating->has_end ? given.end : given.start, INT64_MAX - SECOND) + SECOND;
    if (table->met_times) {
        return own.start < end && own.end > given.start;
    }
    return own.start >= given.start &&
           own.start < (dating->has_end && given.end > given.start ? given.end : end);
}

bool pyroscope_date(struct holding *holding, const struct dating *dating, const char *name,
                    struct error *error)
{
    struct sample_source *facts = &holding->table->facts;
    bool stands =
        holding_is_dated(holding) && (!dating->has_start || agrees(holding->table, dating));
    if (!stands) {
        return holding_move(holding, dating, name, error);
    }
    if (facts->length == 0 && dating->has_start && dating->has_end) {
        facts->length = dating->interval.end - dating->interval.start;
        facts->watched = dating->interval;
    }
    return true;
}
