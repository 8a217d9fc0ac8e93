#include "base/bytes.h"
#include "base/error.h"
#include "base/intern.h"
#include "base/sort.h"
#include "fixture.h"

static void an_array_may_push_its_own_items(void **state)
{
    (void)state;
    ARRAY(int) numbers = {0};
    ARRAY_PUSH(numbers, 0);
    for (int index = 0; index < 1000; index++) {
        ARRAY_PUSH(numbers, ARRAY_LAST(numbers) + 1);
    }
    int sum = 0;
    ARRAY_EACH (number, numbers) {
        sum += *number;
    }
    assert_int_equal(sum, 500500);
    ARRAY_FREE(numbers);
    assert_int_equal(numbers.count, 0);
}

static void interned_bytes_keep_their_id_and_place(void **state)
{
    (void)state;
    struct intern_table table = {0};
    assert_int_equal(intern_find(&table, "a", 1), NO_ID);
    const char *first = intern_text(&table, intern_add_text(&table, "first"));
    for (int round = 0; round < 2; round++) {
        for (uint32_t number = 1; number < 5000; number++) {
            assert_int_equal(intern_add(&table, &number, sizeof number), number);
        }
    }
    assert_ptr_equal(first, intern_text(&table, intern_find(&table, "first", 5)));
    assert_string_equal(first, "first");
    assert_int_equal(intern_find(&table, "firs", 4), NO_ID);
    intern_free(&table);
}

static void sorting_by_time_keeps_ties_in_order(void **state)
{
    (void)state;
    struct {
        int64_t time;
        int order;
    } items[300];
    for (int index = 0; index < 300; index++) {
        items[index].time = index * 7 % 10 - 5;
        items[index].order = index;
    }
    sort_by_time(items, COUNT_OF(items), sizeof *items);
    for (size_t index = 1; index < COUNT_OF(items); index++) {
        int64_t step = items[index].time - items[index - 1].time;
        assert_true(step > 0 || (step == 0 && items[index].order > items[index - 1].order));
    }
}

static int compare_characters(const void *left, const void *right)
{
    return ORDER(*(const char *)left, *(const char *)right);
}

static void sorting_may_keep_one_of_each(void **state)
{
    (void)state;
    byte_list letters = {0};
    ARRAY_SORT_DISTINCT(letters, compare_characters);
    assert_int_equal(letters.count, 0);
    bytes_append_text(&letters, text_of("abraca"));
    bytes_append(&letters, NULL, 0);
    bytes_append_text(&letters, text_of("dabra"));
    ARRAY_SORT_DISTINCT(letters, compare_characters);
    assert_true(text_equals(bytes_text(letters), "abcdr"));
    ARRAY_FREE(letters);
}

static void an_error_may_quote_itself(void **state)
{
    (void)state;
    struct error error;
    assert_false(error_set(&error, "Mend it.", "line %d", 3));
    error_set(&error, error.remedy, "file: %s", error.cause);
    assert_string_equal(error.cause, "file: line 3");
    assert_string_equal(error.remedy, "Mend it.");
}

static void a_note_is_kept_once(void **state)
{
    (void)state;
    note_list notes = {0};
    notes_add(&notes, "lost %d", 1);
    notes_add(&notes, "lost %d", 2);
    notes_add(&notes, "lost 1");
    assert_int_equal(notes.count, 2);
    notes_free(&notes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_array_may_push_its_own_items),
        cmocka_unit_test(interned_bytes_keep_their_id_and_place),
        cmocka_unit_test(sorting_by_time_keeps_ties_in_order),
        cmocka_unit_test(sorting_may_keep_one_of_each),
        cmocka_unit_test(an_error_may_quote_itself),
        cmocka_unit_test(a_note_is_kept_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
