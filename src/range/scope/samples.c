// Reads a scope's samples, and tests each sample where the selector asks for that.
#include <inttypes.h>

#include "base/units.h"
#include "range/scope/scope.h"

enum verdict {
    VERDICT_UNTESTED,
    VERDICT_PASSES,
    VERDICT_FAILS,
};

struct sample_test {
    const struct selector_term *term;
    uint32_t key;
    ARRAY(uint8_t) verdicts; // by string id
};

struct tester {
    struct dictionary *dictionary;
    const struct sample_sink *next;
    ARRAY(struct sample_test) tests;
    bool failed;
    struct error fault;
};

static bool test_text(struct tester *tester, const struct sample_test *test, const char *value)
{
    bool passes = false;
    tester->failed =
        tester->failed || !selector_term_matches(test->term, value, &passes, &tester->fault);
    return passes;
}

static bool test_string(struct tester *tester, struct sample_test *test, uint32_t string)
{
    while (test->verdicts.count <= string) {
        ARRAY_PUSH(test->verdicts, VERDICT_UNTESTED);
    }
    uint8_t *verdict = &test->verdicts.items[string];
    if (*verdict == VERDICT_UNTESTED) {
        bool passes = test_text(tester, test, dictionary_string(tester->dictionary, string));
        *verdict = passes ? VERDICT_PASSES : VERDICT_FAILS;
    }
    return *verdict == VERDICT_PASSES;
}

static bool test_label(struct tester *tester, struct sample_test *test, const struct label *label)
{
    if (label->text != NO_ID) {
        return test_string(tester, test, label->text);
    }
    struct short_text number;
    snprintf(number.text, sizeof number.text, "%" PRId64, label->number);
    return test_text(tester, test, number.text);
}

// Of several values for one key, = and =~ need any to pass, and != and !~ need all.
static bool test_sample(struct tester *tester, struct sample_test *test,
                        const struct labelled_sample *sample)
{
    size_t seen = 0;
    size_t passed = 0;
    for (size_t index = 0; index < sample->label_count; index++) {
        if (sample->labels[index].key == test->key) {
            seen++;
            passed += test_label(tester, test, &sample->labels[index]);
        }
    }
    if (seen == 0) {
        return test_string(tester, test, 0);
    }
    bool needs_any = test->term->kind == MATCH_EQUAL || test->term->kind == MATCH_PATTERN;
    return needs_any ? passed > 0 : passed == seen;
}

// What was counted for the whole process doesn't hold for a part of its samples.
static struct sample_source narrow_source(const struct sample_source *source)
{
    struct sample_source narrowed = *source;
    narrowed.millicores = 0;
    narrowed.blind_spot = "The samples were picked by label, so the others' CPU time is missing.";
    return narrowed;
}

static bool tester_begin(void *context, const struct sample_source *source, struct error *error)
{
    const struct tester *tester = context;
    struct sample_source narrowed = narrow_source(source);
    return tester->next->begin(tester->next->context, &narrowed, error);
}

static void tester_add(void *context, const struct labelled_sample *sample)
{
    struct tester *tester = context;
    ARRAY_EACH (test, tester->tests) {
        if (!test_sample(tester, test, sample)) {
            return;
        }
    }
    tester->next->add(tester->next->context, sample);
}

static bool tester_end(void *context, const struct sample_source *source, struct error *error)
{
    const struct tester *tester = context;
    if (tester->failed) {
        *error = tester->fault;
        return false;
    }
    struct sample_source narrowed = narrow_source(source);
    return tester->next->end(tester->next->context, &narrowed, error);
}

static bool stream_tested(const struct scope *scope, const struct store_read *read, uint64_t terms,
                          const struct sample_request *request, struct tester tester,
                          struct error *error)
{
    if (terms == 0) {
        return store_stream_samples(scope->store, read, request, tester.dictionary, tester.next,
                                    error);
    }
    struct sample_request wider = *request;
    memset(&wider.kept_labels, 0, sizeof wider.kept_labels);
    ARRAY_APPEND(wider.kept_labels, request->kept_labels.items, request->kept_labels.count);
    for (size_t index = 0; index < scope->selector->terms.count; index++) {
        const struct selector_term *term = &scope->selector->terms.items[index];
        if ((terms >> index & 1) != 0) {
            uint32_t key = dictionary_add_text(tester.dictionary, term->name);
            ARRAY_PUSH(tester.tests, (struct sample_test){.term = term, .key = key});
            ARRAY_PUSH(wider.kept_labels, term->name);
        }
    }
    struct sample_sink sink = {tester_begin, tester_add, tester_end, &tester};
    bool success =
        store_stream_samples(scope->store, read, &wider, tester.dictionary, &sink, error);
    ARRAY_EACH (test, tester.tests) {
        ARRAY_FREE(test->verdicts);
    }
    ARRAY_FREE(tester.tests);
    ARRAY_FREE(wider.kept_labels);
    return success;
}

struct store_read scope_read_tested_with(const struct scope *scope, uint64_t terms)
{
    struct store_read read = scope->read;
    read.series = (series_id_list){0};
    for (size_t index = 0; index < scope->series.count; index++) {
        if (scope->sample_terms.items[index] == terms) {
            ARRAY_PUSH(read.series, scope->series.items[index].id);
        }
    }
    return read;
}

bool scope_stream(const struct scope *scope, struct interval range,
                  const struct sample_request *request, struct dictionary *dictionary,
                  const struct sample_sink *sink, struct error *error)
{
    struct intern_table groups = {0};
    bool success = true;
    ARRAY_EACH (terms, scope->sample_terms) {
        size_t known = groups.entries.count;
        if (success && intern_add(&groups, terms, sizeof *terms) == known) {
            struct store_read read = scope_read_tested_with(scope, *terms);
            read.range = range;
            struct tester tester = {.dictionary = dictionary, .next = sink};
            success = stream_tested(scope, &read, *terms, request, tester, error);
            ARRAY_FREE(read.series);
        }
    }
    intern_free(&groups);
    return success;
}

// Samples can't tell apart the profiles of one series that start at the same time.
static void merge_same_starts(total_list *totals)
{
    size_t kept = 0;
    ARRAY_EACH (total, *totals) {
        if (kept > 0 && totals->items[kept - 1].start == total->start) {
            totals->items[kept - 1].length += total->length;
            totals->items[kept - 1].profiles += total->profiles;
        } else {
            totals->items[kept++] = *total;
        }
    }
    totals->count = kept;
}

bool scope_stream_steps(const struct scope *scope, size_t place, int64_t step,
                        const struct sample_request *request, struct dictionary *dictionary,
                        const struct step_sink *sink, struct error *error)
{
    struct store_read read = scope_read_one(scope, place, scope->read.range);
    total_list totals;
    bool success = store_list_totals(scope->store, &read, request->type, step, &totals, error);
    merge_same_starts(&totals);
    struct tester tester = {.dictionary = dictionary, .next = &sink->samples};
    for (size_t index = 0; success && index < totals.count; index++) {
        read.range.start = MAXIMUM(totals.items[index].start, scope->read.range.start);
        read.range.end =
            index + 1 < totals.count ? totals.items[index + 1].start : scope->read.range.end;
        success =
            progress_check(read.progress, error) &&
            stream_tested(scope, &read, scope->sample_terms.items[place], request, tester, error);
        sink->end_step(sink->samples.context, &totals.items[index]);
    }
    ARRAY_FREE(totals);
    return success;
}
