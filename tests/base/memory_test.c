#include <stdlib.h>
#include <sys/wait.h>

#include "base/input.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "fixture.h"

static void run_out(void *context, size_t index)
{
    (void)context;
    (void)index;
    memory_exhausted();
}

static void running_out_says_so_once_and_leaves_no_half_written_file(void **state)
{
    (void)state;
    char *path = memory_format("%s/corecast-test-XXXXXX", input_temporary_folder());
    assert_int_equal(close(mkstemp(path)), 0);
    struct memory_file said = memory_file_new("", 0);
    pid_t child = fork();
    if (child == 0) {
        dup2(said.descriptor, STDERR_FILENO);
        memory_guard_file(path);
        parallel_run(4, 4, run_out, NULL);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status) && WEXITSTATUS(status) == 1);
    assert_int_equal(access(path, F_OK), -1);

    char message[256] = "";
    assert_true(pread(said.descriptor, message, sizeof message - 1, 0) > 0);
    assert_contains(message, "out of memory");
    assert_string_equal(strchr(message, '\n'), "\n");
    close(said.descriptor);
    free(path);
}

static void a_stream_keeps_all_that_was_written(void **state)
{
    (void)state;
    struct memory_stream stream;
    memory_stream_open(&stream);
    char *bytes = memory_stream_close(&stream);
    assert_string_equal(bytes, "");
    free(bytes);

    fprintf(memory_stream_open(&stream), "%100000s", "end");
    bytes = memory_stream_close(&stream);
    assert_int_equal(stream.size, 100000);
    assert_string_equal(bytes + stream.size - 4, " end");
    free(bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(running_out_says_so_once_and_leaves_no_half_written_file),
        cmocka_unit_test(a_stream_keeps_all_that_was_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
