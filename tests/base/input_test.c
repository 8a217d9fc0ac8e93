#include <zlib.h>
#include <zstd.h>

#include "base/bytes.h"
#include "base/input.h"
#include "base/unpacker.h"
#include "fixture.h"

#define MIB ((size_t)1 << 20)

static void append_gzip(byte_list *file, struct text text)
{
    z_stream stream = {.next_in = (Bytef *)text.start, .avail_in = text.size};
    deflateInit2(&stream, 6, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY);
    stream.avail_out = deflateBound(&stream, text.size);
    ARRAY_RESERVE(*file, file->count + stream.avail_out);
    stream.next_out = (Bytef *)file->items + file->count;
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    file->count += stream.total_out;
    deflateEnd(&stream);
}

static void append_zstd(byte_list *file, struct text text)
{
    size_t room = ZSTD_compressBound(text.size);
    ARRAY_RESERVE(*file, file->count + room);
    file->count += ZSTD_compress(file->items + file->count, room, text.start, text.size, 1);
}

static void (*const PACKERS[])(byte_list *, struct text) = {append_gzip, append_zstd,
                                                            bytes_append_text};
#define COMPRESSOR_COUNT 2

// Passes everything, and returns how many bytes that was. `error` stays empty on success.
static uint64_t drain(const char *bytes, size_t size, struct error *error)
{
    *error = (struct error){0};
    struct memory_file file = memory_file_new(bytes, size);
    struct input *input = input_open(file.path, NULL, error);
    struct text seen;
    while (input_peek(input, 1, &seen, error) && seen.size > 0) {
        input_skip(input, seen.size);
    }
    uint64_t offset = input_offset(input);
    input_close(input);
    close(file.descriptor);
    return offset;
}

static void keep_share(void *context, const char *stage, double done)
{
    assert_contains(stage, "Reading");
    *(double *)context = done;
}

static void lines_cross_buffers_and_members(void **state)
{
    (void)state;
    const int line_count = 60000;
    byte_list text = {0};
    for (int number = 1; number <= line_count; number++) {
        char line[16];
        snprintf(line, sizeof line, number < line_count ? "%d\n" : "%d", number);
        bytes_append_text(&text, text_of(line));
    }
    struct text whole = {text.items, text.count};
    for (size_t packer = 0; packer < COUNT_OF(PACKERS); packer++) {
        byte_list packed = {0};
        PACKERS[packer](&packed, text_first(whole, 1001));
        PACKERS[packer](&packed, text_first(whole, 0));
        PACKERS[packer](&packed, text_after(whole, 1001));
        struct memory_file file = memory_file_new(packed.items, packed.count);
        struct error error;
        double share = 0;
        struct progress progress = {.report = keep_share, .context = &share};
        struct input *input = input_open(file.path, &progress, &error);
        struct line line;
        for (int expected = 1; expected <= line_count; expected++) {
            uint64_t number = 0;
            assert_int_equal(input_read_line(input, &line, &error), LINE_READ);
            assert_true(text_take_number(&line.text, UINT64_MAX, &number));
            assert_true(number == (uint64_t)expected && line.number == number);
            assert_int_equal(line.terminated, expected < line_count);
        }
        assert_int_equal(input_read_line(input, &line, &error), LINE_END);
        assert_true(share == 1);
        input_close(input);
        close(file.descriptor);
        ARRAY_FREE(packed);
    }
    ARRAY_FREE(text);
}

static void every_cut_of_a_packed_file_is_refused(void **state)
{
    (void)state;
    for (size_t packer = 0; packer < COMPRESSOR_COUNT; packer++) {
        byte_list packed = {0};
        struct error error;
        PACKERS[packer](&packed, text_of("one line\nand another line\n"));
        for (size_t size = 4; size < packed.count; size++) {
            drain(packed.items, size, &error);
            assert_contains(error.cause, "cut off");
        }
        bytes_append_text(&packed, text_of("trailing text"));
        drain(packed.items, packed.count, &error);
        assert_contains(error.cause, "damaged");
        ARRAY_FREE(packed);
    }
}

static void a_bomb_is_stopped_near_its_start(void **state)
{
    (void)state;
    char *zeroes = NEW(char, MIB);
    for (size_t packer = 0; packer < COMPRESSOR_COUNT; packer++) {
        byte_list member = {0};
        byte_list bomb = {0};
        PACKERS[packer](&member, (struct text){zeroes, MIB});
        for (int copy = 0; copy < 2000; copy++) {
            bytes_append_text(&bomb, (struct text){member.items, member.count});
        }
        struct error error;
        assert_true(drain(bomb.items, bomb.count, &error) < MIB * 2 * UNPACK_ALLOWANCE_MIB);
        assert_contains(error.cause, "limit");
        ARRAY_FREE(bomb);
        ARRAY_FREE(member);
    }
    free(zeroes);
}

static void a_line_may_reach_the_limit_but_not_pass_it(void **state)
{
    (void)state;
    size_t limit = INPUT_LINE_LIMIT_MIB * MIB;
    char *text = NEW(char, 2 * limit + 2);
    text[limit] = '\n';
    struct memory_file file = memory_file_new(text, 2 * limit + 2);
    struct error error;
    struct line line;
    struct input *input = input_open(file.path, NULL, &error);
    assert_int_equal(input_read_line(input, &line, &error), LINE_READ);
    assert_int_equal(input_read_line(input, &line, &error), LINE_FAILED);
    assert_contains(error.cause, ":2: the line is longer");
    input_close(input);
    close(file.descriptor);
    free(text);
}

static void a_window_past_the_limit_is_not_called_damage(void **state)
{
    (void)state;
    const char frame[] = "\x28\xb5\x2f\xfd\x00\x90\x01\x00\x00"; // empty, with a window of 256 MiB
    struct error error;
    drain(frame, sizeof frame - 1, &error);
    assert_contains(error.cause, "window is over the limit");
    assert_contains(error.remedy, "--long");
}

static void a_packed_file_may_be_closed_early(void **state)
{
    (void)state;
    char *zeroes = NEW(char, 4 * MIB);
    byte_list packed = {0};
    append_zstd(&packed, (struct text){zeroes, 4 * MIB});
    struct memory_file file = memory_file_new(packed.items, packed.count);
    for (size_t wanted = 0; wanted < MIB; wanted += MIB / 16) {
        struct error error;
        struct text seen;
        struct input *input = input_open(file.path, NULL, &error);
        assert_true(input_peek(input, wanted, &seen, &error));
        input_close(input);
    }
    close(file.descriptor);
    ARRAY_FREE(packed);
    free(zeroes);
}

static void a_dash_is_stdin(void **state)
{
    (void)state;
    byte_list packed = {0};
    append_gzip(&packed, text_of("piped\n"));
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], packed.items, packed.count), packed.count);
    close(ends[1]);
    dup2(ends[0], STDIN_FILENO);
    struct error error;
    struct line line;
    struct input *input = input_open("-", NULL, &error);
    assert_string_equal(input_name(input), "stdin");
    assert_int_equal(input_read_line(input, &line, &error), LINE_READ);
    assert_true(text_equals(line.text, "piped"));
    input_close(input);
    ARRAY_FREE(packed);
}

static void what_cannot_be_read_is_named(void **state)
{
    (void)state;
    struct error error;
    assert_null(input_open("no-such-file", NULL, &error));
    assert_contains(error.cause, "no-such-file: can't open");
    assert_null(input_open(".", NULL, &error));
    assert_contains(error.remedy, "files in it");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_cross_buffers_and_members),
        cmocka_unit_test(every_cut_of_a_packed_file_is_refused),
        cmocka_unit_test(a_bomb_is_stopped_near_its_start),
        cmocka_unit_test(a_line_may_reach_the_limit_but_not_pass_it),
        cmocka_unit_test(a_window_past_the_limit_is_not_called_damage),
        cmocka_unit_test(a_packed_file_may_be_closed_early),
        cmocka_unit_test(a_dash_is_stdin),
        cmocka_unit_test(what_cannot_be_read_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
