// speedscope's JSON. Weights are first brought to a *grain*, which is a nanosecond, a byte, or a
// billionth of any other unit. They are passed on in the coarsest unit that keeps all of them
// whole.
#include <math.h>

#include "base/units.h"
#include "formats/format.h"
#include "formats/json/walk.h"
#include "formats/speedscope/document.h"

#define MEASURE_LIMIT 8
// Rounding to a grain goes unmentioned while it moves the total by less than this share.
#define ROUNDING_TOLERANCE 1e-6

// The profiles whose weights can be added up. Each measure is a type.
struct measure {
    const char *name;  // "time", or the unit
    int64_t unit_size; // in grains
    decimal total;
    decimal usual_weight;
    double rounding;
    bool is_time;
    bool is_uneven; // a row is known to be one sample only where all weigh the same
};

struct reader {
    struct sample_stream *stream;
    struct error *error;
    const char *name;
    struct speedscope_document document;
    struct measure measures[MEASURE_LIMIT];
    size_t measure_count;
};

static const char *unit_of(const struct reader *reader, const struct speedscope_profile *profile)
{
    return profile->unit == 0 ? "none"
                              : dictionary_string(reader->stream->dictionary, profile->unit);
}

static int64_t grains_in(const char *unit)
{
    return unit_nanoseconds(unit) > 0 ? unit_nanoseconds(unit)
           : unit_bytes(unit) == 1    ? 1
                                      : DECIMAL_ONE;
}

// NULL past the limit.
static struct measure *find_measure(struct reader *reader, const char *unit)
{
    bool is_time = unit_nanoseconds(unit) > 0;
    const char *name = is_time ? "time" : unit;
    for (size_t index = 0; index < reader->measure_count; index++) {
        struct measure *measure = &reader->measures[index];
        if (measure->is_time == is_time && strcmp(measure->name, name) == 0) {
            return measure;
        }
    }
    if (reader->measure_count == MEASURE_LIMIT) {
        return NULL;
    }
    struct measure *measure = &reader->measures[reader->measure_count++];
    *measure = (struct measure){.name = name, .is_time = is_time, .unit_size = DECIMAL_ONE};
    return measure;
}

static decimal round_to_grains(decimal number, int64_t grains, double *rounding)
{
    int64_t grain = DECIMAL_ONE / grains;
    decimal rounded = (number + (number < 0 ? -grain : grain) / 2) / grain;
    *rounding += fabs((double)(int64_t)(number - rounded * grain)) / (double)grain;
    return rounded;
}

// The time between two events counts for the frames that are open then, if there are any.
static decimal weight_of(const struct speedscope_document *document,
                         const struct speedscope_profile *profile, size_t row)
{
    const decimal *numbers = document->numbers.items;
    if (!profile->is_evented) {
        return numbers[row];
    }
    return document->stacks.items[row] == 0 ? 0 : numbers[row + 1] - numbers[row];
}

static bool fits_time(decimal time)
{
    return time > INT64_MIN / 2 && time < INT64_MAX / 2;
}

static void weigh_rows(const struct speedscope_document *document,
                       const struct speedscope_profile *profile, struct measure *measure)
{
    for (size_t index = 0; index < profile->row_count; index++) {
        decimal weight = weight_of(document, profile, profile->first_row + index);
        if (weight != 0) {
            measure->unit_size = decimal_refine(measure->unit_size, weight);
            measure->is_uneven |=
                profile->is_evented || (measure->total > 0 && weight != measure->usual_weight);
            measure->usual_weight = weight;
            measure->total += weight;
        }
    }
}

static bool watch_profile(struct reader *reader, const struct speedscope_profile *profile,
                          decimal weight)
{
    const decimal *numbers = reader->document.numbers.items + profile->first_row;
    decimal first = profile->is_evented ? numbers[0] : profile->start;
    decimal last = profile->is_evented ? numbers[profile->row_count - 1] : first + weight;
    decimal start = MINIMUM(first, profile->start);
    decimal end = MAXIMUM(last, profile->end);
    if (!fits_time(start) || !fits_time(end)) {
        return error_set(reader->error, SPEEDSCOPE_REMEDY,
                         "%s: profiles[%td]: its times are out of range for its unit", reader->name,
                         profile - reader->document.profiles.items);
    }
    struct sample_source *source = &reader->stream->source;
    struct interval *watched = &source->watched;
    watched->start = (int64_t)(source->has_start ? MINIMUM(watched->start, start) : start);
    watched->end = (int64_t)(source->has_start ? MAXIMUM(watched->end, end) : end);
    source->has_start = true;
    return true;
}

static bool weigh_profile(struct reader *reader, struct speedscope_profile *profile)
{
    const char *unit = unit_of(reader, profile);
    struct measure *measure = find_measure(reader, unit);
    if (measure == NULL) {
        return error_set(reader->error, SPEEDSCOPE_REMEDY,
                         "%s: its profiles have more than the limit of %d unlike units",
                         reader->name, MEASURE_LIMIT);
    }
    int64_t grains = grains_in(unit);
    double ignored = 0;
    measure->unit_size = MINIMUM(measure->unit_size, grains);
    measure->rounding += profile->rounding * (double)grains;
    profile->start = round_to_grains(profile->start, grains, &ignored);
    profile->end = round_to_grains(profile->end, grains, &ignored);
    for (size_t index = 0; index < profile->row_count; index++) {
        decimal *number = &reader->document.numbers.items[profile->first_row + index];
        *number = round_to_grains(*number, grains, &measure->rounding);
    }
    decimal before = measure->total;
    weigh_rows(&reader->document, profile, measure);
    return !measure->is_time || profile->row_count == 0 ||
           watch_profile(reader, profile, measure->total - before);
}

static const char *choose_unit(const struct measure *measure)
{
    int64_t size = measure->unit_size;
    if (measure->is_time) {
        return size == SECOND        ? "seconds"
               : size == MILLISECOND ? "milliseconds"
               : size == MICROSECOND ? "microseconds"
                                     : "nanoseconds";
    }
    return size == grains_in(measure->name) ? measure->name : decimal_unit(size);
}

static bool add_type(const struct reader *reader, const struct measure *measure)
{
    note_list *warnings = reader->stream->warnings;
    const char *unit = choose_unit(measure);
    if (measure->total / measure->unit_size > INT64_MAX) {
        return error_set(reader->error, SPEEDSCOPE_REMEDY,
                         "%s: in %s, the weights add up to more than 63 bits can hold",
                         reader->name, unit);
    }
    if (measure->rounding > (double)measure->total * ROUNDING_TOLERANCE) {
        notes_add(
            warnings,
            "%s: weights are rounded to whole %s, which moves the total by up to %.3g of them.",
            reader->name, unit, measure->rounding / (double)measure->unit_size);
    }
    if (!measure->is_time && unit != measure->name) {
        notes_add(warnings, "%s: weights in '%s' have decimals, so all are given in %s.",
                  reader->name, measure->name, unit);
    }
    if (measure == reader->measures) {
        stream_add_type(reader->stream, "weight", unit);
        return true;
    }
    char *type = memory_format("weight_%s", measure->name);
    stream_add_type(reader->stream, type, unit);
    notes_add(warnings,
              "%s: 'weight' leaves out the profiles in %s, as the first profile has another kind "
              "of unit. See them with --type %s.",
              reader->name, unit, type);
    free(type);
    return true;
}

// A sampled profile has no times of its own: its samples follow one another from its start.
static void pass_profile(struct reader *reader, const struct speedscope_profile *profile)
{
    const struct speedscope_document *document = &reader->document;
    const struct measure *measure = find_measure(reader, unit_of(reader, profile));
    int64_t values[MEASURE_LIMIT] = {0};
    struct label thread = {
        .key = dictionary_add_text(reader->stream->dictionary, LABEL_THREAD),
        .text = profile->name,
    };
    struct labelled_sample sample = {
        .values = values,
        .labels = &thread,
        .label_count = profile->name != 0,
        .count = !measure->is_uneven,
        .timed = measure->is_time,
    };
    decimal time = profile->start;
    for (size_t row = profile->first_row; row < profile->first_row + profile->row_count; row++) {
        decimal weight = weight_of(document, profile, row);
        time = profile->is_evented ? document->numbers.items[row] : time;
        if (weight != 0) {
            values[measure - reader->measures] = (int64_t)(weight / measure->unit_size);
            sample.stack = document->stacks.items[row];
            sample.duration = measure->is_time ? (int64_t)weight : 0;
            sample.time = measure->is_time ? (int64_t)time : 0;
            stream_add(reader->stream, &sample);
        }
        time += weight;
    }
}

static bool pass_document(struct reader *reader)
{
    if (reader->document.profiles.count == 0) {
        return error_set(reader->error, SPEEDSCOPE_REMEDY, "%s: it has no profiles", reader->name);
    }
    bool success = true;
    ARRAY_EACH (profile, reader->document.profiles) {
        success = success && weigh_profile(reader, profile);
    }
    for (size_t index = 0; success && index < reader->measure_count; index++) {
        success = add_type(reader, &reader->measures[index]);
    }
    if (!success || !stream_begin(reader->stream, reader->error)) {
        return false;
    }
    ARRAY_EACH (profile, reader->document.profiles) {
        pass_profile(reader, profile);
    }
    return true;
}

static bool stream_samples(struct sample_stream *stream, struct error *error)
{
    struct reader reader = {.stream = stream, .error = error, .name = input_name(stream->input)};
    bool success =
        speedscope_document_read(&reader.document, stream->input, stream->dictionary, error) &&
        pass_document(&reader);
    speedscope_document_free(&reader.document);
    return success;
}

// The frames, or any one list of the first profile, may fill the head.
static bool detect(struct text head)
{
    static const char *const keys[] = {"events", "samples", "weights", "startValue"};
    struct text profiles = json_peek_member(head, "profiles");
    bool has_profile = text_take(&profiles, "[");
    for (size_t index = 0; has_profile && index < COUNT_OF(keys); index++) {
        if (json_peek_member(profiles, keys[index]).size > 0) {
            return true;
        }
    }
    return text_contains(json_peek_member(head, "$schema"), "speedscope") ||
           text_starts_with(json_peek_member(json_peek_member(head, "shared"), "frames"), "[");
}

const struct format speedscope_format = {
    .name = "speedscope",
    .description = "a speedscope profile",
    .detect = detect,
    .stream_samples = stream_samples,
};
