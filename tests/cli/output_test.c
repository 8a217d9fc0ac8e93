#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/common/output.h"

// Each test runs in an empty folder of its own.
static int folder_enter(void **state)
{
    *state = memory_format("/tmp/corecast-output-XXXXXX");
    return mkdtemp(*state) != NULL ? chdir(*state) : -1;
}

// Fails if a temporary file was left behind.
static int folder_leave(void **state)
{
    unlink("report");
    unlink("link");
    int status = chdir("/") == 0 ? rmdir(*state) : -1;
    free(*state);
    return status;
}

static void text_write(FILE *out, const void *text)
{
    fputs(text, out);
}

static void assert_holds(const char *path, const char *expected)
{
    char text[64] = "";
    FILE *in = fopen(path, "r");
    assert_non_null(fgets(text, sizeof text, in));
    fclose(in);
    assert_string_equal(text, expected);
}

static void a_replaced_file_keeps_its_permissions_and_links(void **state)
{
    (void)state;
    struct error error;
    struct stat status;
    umask(022);
    assert_true(output_write("report", text_write, "old", &error));
    assert_int_equal(stat("report", &status), 0);
    assert_int_equal(status.st_mode & ACCESSPERMS, 0644);

    assert_int_equal(chmod("report", 0640), 0);
    assert_int_equal(symlink("report", "link"), 0);
    assert_true(output_write("link", text_write, "new", &error));
    assert_holds("report", "new");
    assert_int_equal(stat("report", &status), 0);
    assert_int_equal(status.st_mode & ACCESSPERMS, 0640);
}

static void a_failed_write_leaves_the_old_file(void **state)
{
    (void)state;
    struct error error;
    assert_true(output_write("report", text_write, "old", &error));

    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, before.rlim_max});
    bool written = output_write("report", text_write, "more than there is room for", &error);
    setrlimit(RLIMIT_FSIZE, &before);

    assert_false(written);
    assert_non_null(strstr(error.cause, "can't write report"));
    assert_holds("report", "old");
}

static void only_a_regular_file_is_replaced(void **state)
{
    (void)state;
    struct error error;
    assert_int_equal(mkfifo("report", 0600), 0);
    assert_false(output_write("report", text_write, "new", &error));
    assert_false(output_check(".", &error));
    assert_false(output_check("missing/report", &error));
}

static void an_input_is_known_under_any_name(void **state)
{
    (void)state;
    struct error error;
    assert_false(output_spares("report", "report", &error)); // it may be written meanwhile
    assert_true(output_write("report", text_write, "input", &error));
    assert_int_equal(link("report", "link"), 0);
    assert_false(output_spares("./link", "report", &error));
    assert_true(output_spares("report", ".", &error));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_replaced_file_keeps_its_permissions_and_links,
                                        folder_enter, folder_leave),
        cmocka_unit_test_setup_teardown(a_failed_write_leaves_the_old_file, folder_enter,
                                        folder_leave),
        cmocka_unit_test_setup_teardown(only_a_regular_file_is_replaced, folder_enter,
                                        folder_leave),
        cmocka_unit_test_setup_teardown(an_input_is_known_under_any_name, folder_enter,
                                        folder_leave),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
