// perf.data that no run of perf here would give: old, out of order, or damaged.
#include <zstd.h>

#include "base/bytes.h"
#include "collect.h"
#include "formats/perf/data/ordering.h"

#define SAMPLE_TYPE (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN)
#define IDS(pid, tid) ((uint64_t)(tid) << 32 | (pid))

static void add_record(byte_list *file, uint32_t type, uint16_t misc, const void *body, size_t size)
{
    struct perf_event_header header = {type, misc, (uint16_t)(sizeof header + size)};
    bytes_append(file, &header, sizeof header);
    bytes_append(file, body, size);
}

#define ADD_WORDS(file, type, ...)                                                                 \
    add_record(file, type, PERF_RECORD_MISC_USER, (uint64_t[]){__VA_ARGS__},                       \
               sizeof((uint64_t[]){__VA_ARGS__}))

// Up to 7 characters, as a word.
static uint64_t word_of(const char *text)
{
    uint64_t word = 0;
    memcpy(&word, text, strnlen(text, sizeof word - 1));
    return word;
}

static struct perf_event_attr clock_event(void)
{
    return (struct perf_event_attr){
        .type = PERF_TYPE_SOFTWARE,
        .size = PERF_ATTR_SIZE_VER0,
        .sample_period = MILLISECOND,
        .sample_type = SAMPLE_TYPE,
        .sample_id_all = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
    };
}

static byte_list start_pipe(void)
{
    byte_list file = {0};
    struct perf_event_attr event = clock_event();
    bytes_append(&file, (uint64_t[]){0x32454c4946524550, 16}, 16);
    add_record(&file, RECORD_ATTRIBUTES, 0, &event, event.size);
    return file;
}

static void add_sample(byte_list *file, int32_t pid, uint64_t time, uint64_t address)
{
    ADD_WORDS(file, PERF_RECORD_SAMPLE, address, IDS(pid, pid), time, 2, PERF_CONTEXT_USER,
              address);
}

static void add_mapping(byte_list *file, int32_t pid, uint64_t time, uint64_t start, uint64_t size,
                        const char *path)
{
    ADD_WORDS(file, PERF_RECORD_MMAP, IDS(pid, pid), start, size, 0, word_of(path), IDS(pid, pid),
              time);
}

// One CPU's buffer has the samples, and the next one's has what came before them.
static void add_story(byte_list *file)
{
    add_sample(file, 7, 3 * SECOND, 0x1800);
    add_sample(file, 8, 6 * SECOND, 0x1800);
    add_sample(file, 7, 7 * SECOND, 0x1800);
    add_sample(file, 7, 8 * SECOND, 0x2800);
    add_record(file, RECORD_FINISHED_ROUND, 0, "", 0);
    ADD_WORDS(file, PERF_RECORD_COMM, IDS(7, 7), word_of("shop"), IDS(7, 7), SECOND);
    add_mapping(file, 7, 2 * SECOND, 0x1000, 0x2000, "/old");
    ADD_WORDS(file, PERF_RECORD_FORK, IDS(8, 7), IDS(8, 7), 4 * SECOND, IDS(7, 7), 4 * SECOND);
    add_mapping(file, 7, 5 * SECOND, 0x1400, 0x800, "/new");
    ADD_WORDS(file, PERF_RECORD_LOST, 0, 10, IDS(7, 7), 9 * SECOND);
}

// The same in a file's own layout, with the host's name as its one feature.
static byte_list make_file(void)
{
    byte_list records = {0};
    add_story(&records);
    struct perf_event_attr event = clock_event();
    const uint64_t header[] = {
        0x32454c4946524550, 104, 80, 104, 80, 184, records.count, 0, 0, 1 << 3, 0, 0, 0,
    };
    byte_list file = {0};
    bytes_append(&file, header, sizeof header);
    bytes_append(&file, &event, event.size);
    bytes_append(&file, (uint64_t[]){0, 0}, 16);
    bytes_append(&file, records.items, records.count);
    bytes_append(&file, (uint64_t[]){file.count + 16, 12}, 16);
    bytes_append(&file, "\x08\0\0\0web-1\0\0", 12);
    ARRAY_FREE(records);
    return file;
}

// Cuts the packed bytes in pieces, so that records lie across them.
static void add_packed(byte_list *file, struct text bytes, size_t piece)
{
    size_t room = ZSTD_compressBound(bytes.size);
    char *packed = NEW(char, room);
    size_t size = ZSTD_compress(packed, room, bytes.start, bytes.size, 1);
    for (size_t offset = 0; offset < size; offset += piece) {
        add_record(file, RECORD_COMPRESSED, 0, packed + offset, MINIMUM(piece, size - offset));
    }
    free(packed);
}

static void assert_story(byte_list file)
{
    struct collected *collected = collect(bytes_text(file));
    const struct dictionary *dictionary = &collected->profile->dictionary;
    const char *const modules[] = {"/old", "/old", "/new", "/old"};
    assert_int_equal(collected->samples.count, COUNT_OF(modules));
    for (size_t index = 0; index < COUNT_OF(modules); index++) {
        const struct collected_sample *sample = &collected->samples.items[index];
        size_t depth = 0;
        const uint32_t *frames = dictionary_stack(dictionary, sample->sample.stack, &depth);
        assert_string_equal(sample->stack, UNKNOWN_FUNCTION);
        assert_string_equal(
            dictionary_string(dictionary, dictionary_frame(dictionary, frames[0])->module),
            modules[index]);
        assert_contains(sample->labels, "event=cpu-clock:u,thread=shop");
        assert_int_equal(sample->sample.duration, MILLISECOND);
    }
    assert_contains(collected->profile->warnings.items[0], "no names");
    assert_contains(collected->profile->warnings.items[1], "lost 10 records");
    collected_free(collected);
    ARRAY_FREE(file);
}

static void records_take_effect_in_time_order_in_every_layout(void **state)
{
    (void)state;
    assert_story(make_file());
    byte_list pipe = start_pipe();
    add_story(&pipe);
    assert_story(pipe);

    byte_list records = {0};
    add_story(&records);
    byte_list packed = start_pipe();
    add_packed(&packed, bytes_text(records), 24);
    assert_story(packed);
    ARRAY_FREE(records);
}

static void assert_file_refused(byte_list file, const char *cause)
{
    assert_refused(bytes_text(file), cause);
    ARRAY_FREE(file);
}

static void each_fault_is_named_with_its_place(void **state)
{
    (void)state;
    assert_refused(text_of("2ELIFREP"), "big-endian");
    byte_list file = make_file();
    memset(file.items + 48, 0, 8);
    assert_file_refused(file, "didn't finish");
    file = make_file();
    memset(file.items + 32, 0x7f, 8);
    assert_file_refused(file, "byte 104");
    file = start_pipe();
    ADD_WORDS(&file, PERF_RECORD_SAMPLE, 1, IDS(7, 7), SECOND, UINT64_MAX / 8 + 2, 1);
    assert_file_refused(file, "byte 88: a record is shorter than its fields");
    file = start_pipe();
    bytes_append(&file, (uint64_t[]){PERF_RECORD_SAMPLE}, 8);
    assert_file_refused(file, "byte 88: a record is smaller than its header");
    file = start_pipe();
    bytes_append(&file, "PERFILE2", 8);
    assert_file_refused(file, "a second recording");
}

static void a_bomb_is_refused(void **state)
{
    (void)state;
    byte_list records = {0};
    char *zeroes = NEW(char, 60000);
    for (int count = 0; count < 1200; count++) {
        add_record(&records, PERF_RECORD_THROTTLE, 0, zeroes, 60000);
    }
    byte_list file = start_pipe();
    add_packed(&file, bytes_text(records), 60000);
    assert_file_refused(file, "unpacks past the limit");
    ARRAY_FREE(records);
    free(zeroes);
}

static void damage_gives_an_error_or_a_model(void **state)
{
    (void)state;
    byte_list file = make_file();
    struct error error;
    for (size_t size = 0; size < file.count; size++) {
        assert_null(try_read(text_first(bytes_text(file), size), &error));
    }
    assert_survives_damage(bytes_text(file));
    ARRAY_FREE(file);
}

struct taken {
    uint64_t last;
    size_t count;
};

static bool take_in_order(void *context, const struct data_record *record)
{
    struct taken *taken = context;
    uint64_t time = 0;
    memcpy(&time, record->body.start, sizeof time);
    assert_true(time >= taken->last);
    *taken = (struct taken){time, taken->count + 1};
    return true;
}

static void ordering_holds_within_its_memory_without_rounds(void **state)
{
    (void)state;
    const size_t count = 3000;
    const size_t size = 40000;
    struct taken taken = {0};
    struct data_ordering ordering = {.take = take_in_order, .context = &taken};
    char *body = NEW(char, size);
    uint64_t random = 1;
    for (size_t index = 0; index < count; index++) {
        uint64_t time = 1 + index + next_random(&random) % 500;
        memcpy(body, &time, sizeof time);
        assert_true(
            data_ordering_add(&ordering, &(struct data_record){.body = {body, size}}, time));
        assert_true(ordering.bytes.count <= (size_t)ORDERING_LIMIT_MIB << 20);
    }
    assert_true(data_ordering_finish(&ordering));
    assert_int_equal(taken.count, count);
    assert_int_equal(ordering.late, 0);
    data_ordering_free(&ordering);
    free(body);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_take_effect_in_time_order_in_every_layout),
        cmocka_unit_test(each_fault_is_named_with_its_place),
        cmocka_unit_test(a_bomb_is_refused),
        cmocka_unit_test(damage_gives_an_error_or_a_model),
        cmocka_unit_test(ordering_holds_within_its_memory_without_rounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
