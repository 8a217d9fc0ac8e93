// Each input that a fuzzer once found a fault with goes through its target again. A target aborts
// where a promise is broken, and the sanitizers see the rest.
#include <glob.h>

#include "../base/fixture.h"
#include "targets.h"

#define FIND_SIZE_LIMIT ((size_t)256 << 10)

static void replay(const struct target *target, const char *path)
{
    static char bytes[FIND_SIZE_LIMIT];
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    size_t size = fread(bytes, 1, sizeof bytes, file);
    assert_true(feof(file));
    fclose(file);
    print_message("%s\n", path);
    fflush(stdout);
    target_run(target, (struct text){bytes, size});
}

static void test_every_find_is_mended(void **state)
{
    (void)state;
    glob_t finds;
    assert_int_equal(glob(FUZZ_FINDS "/*/*", 0, NULL, &finds), 0);
    for (size_t index = 0; index < finds.gl_pathc; index++) {
        struct text folder = text_of(finds.gl_pathv[index]);
        folder.size = text_find_last(folder, "/");
        const struct target *target =
            target_named(text_after(folder, text_find_last(folder, "/") + 1));
        assert_non_null(target);
        replay(target, finds.gl_pathv[index]);
    }
    globfree(&finds);
}

static void test_every_target_takes_nothing(void **state)
{
    (void)state;
    for (size_t index = 0; index < TARGET_COUNT; index++) {
        assert_ptr_equal(target_named(text_of(TARGETS[index].name)), &TARGETS[index]);
        target_run(&TARGETS[index], text_of(""));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_find_is_mended),
        cmocka_unit_test(test_every_target_takes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
