#include "query/filter.h"

#include <inttypes.h>

#include "query/listing.h"

// So many of a label's values are kept as examples.
#define EXAMPLE_LIMIT 12

struct test {
    struct label wanted; // with both a text and, if `is_number`, a number
    bool is_number;
    bool ever_held;
    ARRAY(struct label) examples;
    bool has_more_examples;
};

struct filter {
    const struct dictionary *dictionary;
    ARRAY(struct test) tests; // those of one label are together
    struct intern_table keys; // of the samples that were left out
};

static int compare_tests(const void *left, const void *right)
{
    const struct label *a = &((const struct test *)left)->wanted;
    const struct label *b = &((const struct test *)right)->wanted;
    return a->key != b->key ? ORDER(a->key, b->key) : ORDER(a->text, b->text);
}

struct filter *filter_new(struct dictionary *dictionary, const struct selection *selection)
{
    struct filter *filter = NEW(struct filter, 1);
    filter->dictionary = dictionary;
    ARRAY_EACH (matcher, selection->matchers) {
        struct text value = text_of(matcher->value);
        struct test test = {0};
        test.wanted.key = dictionary_add_view(dictionary, matcher->label);
        test.wanted.text = dictionary_add_view(dictionary, value);
        bool is_negative = text_take(&value, "-");
        uint64_t number = 0;
        test.is_number = text_take_number(&value, INT64_MAX, &number) && value.size == 0;
        test.wanted.number = is_negative ? -(int64_t)number : (int64_t)number;
        ARRAY_PUSH(filter->tests, test);
    }
    ARRAY_SORT(filter->tests, compare_tests);
    return filter;
}

void filter_free(struct filter *filter)
{
    if (filter == NULL) {
        return;
    }
    ARRAY_EACH (test, filter->tests) {
        ARRAY_FREE(test->examples);
    }
    ARRAY_FREE(filter->tests);
    intern_free(&filter->keys);
    free(filter);
}

static void remember_example(struct test *test, const struct label *label)
{
    ARRAY_EACH (example, test->examples) {
        if (example->text == label->text && example->number == label->number) {
            return;
        }
    }
    test->has_more_examples = test->examples.count == EXAMPLE_LIMIT;
    if (!test->has_more_examples) {
        ARRAY_PUSH(test->examples, *label);
    }
}

static bool test_holds(struct test *test, const struct labelled_sample *sample)
{
    for (size_t index = 0; index < sample->label_count; index++) {
        const struct label *label = &sample->labels[index];
        if (label->key != test->wanted.key) {
            continue;
        }
        if (label->text == NO_ID ? test->is_number && label->number == test->wanted.number
                                 : label->text == test->wanted.text) {
            test->ever_held = true;
            return true;
        }
        if (!test->ever_held && !test->has_more_examples) {
            remember_example(test, label);
        }
    }
    return false;
}

bool filter_keeps(struct filter *filter, const struct labelled_sample *sample)
{
    bool keeps = true;
    bool label_holds = false;
    ARRAY_EACH (test, filter->tests) {
        label_holds |= test_holds(test, sample);
        if (test == &ARRAY_LAST(filter->tests) || test[1].wanted.key != test->wanted.key) {
            keeps = keeps && label_holds;
            label_holds = false;
        }
    }
    for (size_t index = 0; !keeps && index < sample->label_count; index++) {
        intern_add(&filter->keys, &sample->labels[index].key, sizeof(uint32_t));
    }
    return keeps;
}

bool filter_names(const struct filter *filter, uint32_t key)
{
    ARRAY_EACH (test, filter->tests) {
        if (test->wanted.key == key) {
            return true;
        }
    }
    return false;
}

static bool refuse_label(const struct filter *filter, uint32_t key, struct error *error)
{
    struct listing keys = {0};
    for (uint32_t id = 0; id < filter->keys.entries.count; id++) {
        const uint32_t *known = intern_item(&filter->keys, id);
        listing_add(&keys, dictionary_string(filter->dictionary, *known));
    }
    char remedy[sizeof error->remedy] =
        "Leave out --where and --thread: the samples have no labels.";
    if (filter->keys.entries.count > 0) {
        snprintf(remedy, sizeof remedy, "Give --where one of these labels: %s.", keys.text);
    }
    return error_set(error, remedy, "no sample has the label '%s'",
                     dictionary_string(filter->dictionary, key));
}

static void warn_of_value(const struct filter *filter, const struct test *test, note_list *warnings)
{
    struct listing values = {0};
    ARRAY_EACH (example, test->examples) {
        char number[24];
        snprintf(number, sizeof number, "%" PRId64, example->number);
        listing_add(&values, example->text == NO_ID
                                 ? number
                                 : dictionary_string(filter->dictionary, example->text));
    }
    notes_add(warnings, "No sample has %s=%s. Its values %s: %s.",
              dictionary_string(filter->dictionary, test->wanted.key),
              dictionary_string(filter->dictionary, test->wanted.text),
              test->has_more_examples ? "include" : "are", values.text);
}

bool filter_explain(const struct filter *filter, note_list *warnings, struct error *error)
{
    ARRAY_EACH (test, filter->tests) {
        if (test->ever_held) {
            continue;
        }
        if (test->examples.count == 0) {
            return refuse_label(filter, test->wanted.key, error);
        }
        warn_of_value(filter, test, warnings);
    }
    return true;
}
