// An excerpt's samples, as a stream and as sums by stack.
#include "range/excerpt/snapshots.h"

// Samples with times can't be summed, so whoever asks for them may keep each one.
struct guard {
    const struct sample_sink *next;
    uint64_t samples;
};

static bool guard_check(const struct guard *guard, struct error *error)
{
    if (guard->samples <= TIMED_SAMPLE_LIMIT) {
        return true;
    }
    error_set(error, "Select fewer series, or a shorter range.",
              "there are more than %d samples to take one by one", TIMED_SAMPLE_LIMIT);
    return error_mark(error, ERROR_TOO_LARGE);
}

static bool guard_begin(void *context, const struct sample_source *source, struct error *error)
{
    const struct guard *guard = context;
    return guard->next->begin(guard->next->context, source, error);
}

static void guard_add(void *context, const struct labelled_sample *sample)
{
    struct guard *guard = context;
    if (++guard->samples <= TIMED_SAMPLE_LIMIT) {
        guard->next->add(guard->next->context, sample);
    }
}

static bool guard_end(void *context, const struct sample_source *source, struct error *error)
{
    const struct guard *guard = context;
    return guard_check(guard, error) && guard->next->end(guard->next->context, source, error);
}

bool excerpt_stream(const struct excerpt *excerpt, struct interval range,
                    struct sample_request request, const struct sample_sink *sink,
                    struct error *error)
{
    request.least_rate = excerpt->cut.least_rate;
    if (request.least_rate > 0) {
        request.type = excerpt->type->name;
    }
    if (snapshots_are_asked(&excerpt->scope, request.type)) {
        request.keeps_labels |= request.keeps_times;
        request.keeps_times = false;
        return snapshots_stream(excerpt, range, &request, sink, error);
    }
    struct guard guard = {sink, 0};
    struct sample_sink guarded = {guard_begin, guard_add, guard_end, &guard};
    return scope_stream(&excerpt->scope, range, &request, excerpt->reader.dictionary,
                        request.keeps_times ? &guarded : sink, error);
}

static bool summer_fill(struct summer *summer, const struct excerpt *excerpt, struct interval range,
                        struct error *error)
{
    struct dictionary *dictionary = excerpt->reader.dictionary;
    struct sample_request request = {.type = excerpt->type->name};
    ARRAY_EACH (matcher, excerpt->selection.matchers) {
        uint32_t key = dictionary_add_view(dictionary, matcher->label);
        ARRAY_PUSH(request.kept_labels, dictionary_string(dictionary, key));
    }
    struct sample_sink sink = summer_sink(summer);
    bool good = excerpt_stream(excerpt, range, request, &sink, error);
    ARRAY_FREE(request.kept_labels);
    return good;
}

// Sums of no source have neither a type nor a unit.
static void sums_name(struct stack_sums *sums, const struct stored_type *type)
{
    if (sums->unit != NULL && sums->unit[0] == '\0') {
        free(sums->type);
        free(sums->unit);
        sums->type = memory_format("%s", type->name);
        sums->unit = memory_format("%s", type->unit);
    }
}

bool excerpt_sum(struct excerpt *excerpt, struct stack_sums *sums, struct error *error)
{
    *sums = (struct stack_sums){0};
    struct summer *summer = summer_new(excerpt->reader.dictionary, &excerpt->selection);
    bool good = summer_fill(summer, excerpt, excerpt->scope.read.range, error) &&
                summer_finish(summer, sums, excerpt->reader.warnings, error);
    summer_free(summer);
    sums_name(sums, excerpt->type);
    if (good && sums->chose_event) {
        excerpt->event = memory_format("%s", sums->event != NULL ? sums->event : "");
    }
    if (good && sums->chose_event && sums->event != NULL) {
        ARRAY_PUSH(excerpt->selection.matchers,
                   (struct matcher){text_of(LABEL_EVENT), excerpt->event});
    }
    return good;
}

bool excerpt_sum_part(const struct excerpt *excerpt, struct interval part, struct stack_sums *sums,
                      struct error *error)
{
    *sums = (struct stack_sums){0};
    struct summer *summer = summer_new(excerpt->reader.dictionary, &excerpt->selection);
    bool good = progress_check(excerpt->reader.progress, error) &&
                summer_fill(summer, excerpt, part, error);
    // The whole has passed, so all that can be wrong is a label which this part lacks. It then has
    // a length and no stacks, as it should.
    note_list repeated = {0};
    struct error ignored;
    summer_finish(summer, sums, &repeated, &ignored);
    notes_free(&repeated);
    summer_free(summer);
    sums_name(sums, excerpt->type);
    if (excerpt->event != NULL && excerpt->event[0] == '\0' && sums->event != NULL) {
        // The unnamed event was chosen, which no matcher can ask for.
        sums->stacks.count = 0;
        sums->total = 0;
    }
    return good;
}
