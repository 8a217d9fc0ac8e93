// What is written comes back exactly.
#include "corecast_fixture.h"

#include <sys/stat.h>

static void write_whole(const char *path, const struct profile *profile)
{
    struct error error;
    struct corecast_writer *writer = corecast_writer_new(path, &error);
    assert_true(corecast_writer_append(writer, profile, &error));
    assert_true(corecast_writer_finish(writer, &error));
    corecast_writer_free(writer);
}

static void assert_holds(const char *path, const struct profile *expected, size_t warnings)
{
    struct profile *found = recording_read(path);
    assert_same_profile(found, expected);
    assert_int_equal(found->warnings.count, warnings);
    profile_free(found);
}

static off_t size_of(const char *path)
{
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    return status.st_size;
}

static void pieces_make_one_whole_before_and_after_merging(void **state)
{
    const struct folder *folder = *state;
    for (uint64_t seed = 1; seed <= 24; seed++) {
        int pieces = 1 + (int)(seed % 5);
        size_t rows = seed * seed % 97;
        struct error error;
        struct corecast_writer *writer = corecast_writer_new(folder->path, &error);
        for (int number = 0; number < pieces; number++) {
            writer_add(writer, piece_new(seed, number, rows));
        }
        struct profile *whole = whole_new(seed, pieces, rows);
        assert_holds(folder->path, whole, 1);
        off_t unmerged = size_of(folder->path);
        assert_true(corecast_writer_finish(writer, &error));
        corecast_writer_free(writer);
        assert_holds(folder->path, whole, 0);
        assert_true(pieces == 1 || size_of(folder->path) < unmerged);
        profile_free(whole);
    }
}

static void warnings_and_gaps_survive(void **state)
{
    const struct folder *folder = *state;
    struct error error;
    struct corecast_writer *writer = corecast_writer_new(folder->path, &error);
    const int seconds[] = {0, 1, 5};
    for (size_t index = 0; index < COUNT_OF(seconds); index++) {
        struct profile *piece = piece_new(1, seconds[index], 10);
        notes_add(&piece->warnings, "100%% %s", index < 2 ? "twice" : "\xff");
        writer_add(writer, piece);
    }
    assert_true(corecast_writer_finish(writer, &error));
    corecast_writer_free(writer);

    struct profile *found = recording_read(folder->path);
    assert_int_equal(found->warnings.count, 2);
    assert_string_equal(found->warnings.items[0], "100% twice");
    assert_string_equal(found->warnings.items[1], "100% \xef\xbf\xbd");
    const struct interval expected[] = {{PIECE_START, PIECE_START + 2 * SECOND},
                                        {PIECE_START + 5 * SECOND, PIECE_START + 6 * SECOND}};
    assert_int_equal(found->timelines.items[0].recorded.count, 2);
    assert_memory_equal(found->timelines.items[0].recorded.items, expected, sizeof expected);
    assert_string_equal(string_of(found, found->timelines.items[0].source), folder->path);
    profile_free(found);
}

// Its threads have no serials, and its perf clock is tied to the epoch.
static void the_example_survives_and_gives_its_spans_alone(void **state)
{
    const struct folder *folder = *state;
    const char *perf = CHECKOUT "/examples/recording/perf.txt.gz";
    const char *spans = CHECKOUT "/examples/recording/spans.jsonl.gz";
    struct error error;
    struct profile *example = recording_read(perf);
    struct profile *only_spans = profile_new();
    write_whole(folder->path, example);
    assert_false(formats_read_spans(only_spans, folder->path, NULL, &error));
    assert_contains(error.cause, "without spans");

    assert_true(formats_read_spans(example, spans, NULL, &error));
    write_whole(folder->path, example);
    assert_holds(folder->path, example, example->warnings.count);
    assert_true(formats_read_spans(only_spans, folder->path, NULL, &error));
    struct profile *expected = recording_read(spans);
    assert_same_profile(only_spans, expected);
    profile_free(expected);
    profile_free(only_spans);
    profile_free(example);
}

// It takes several segments, and packs so well that they are padded.
static void a_long_regular_piece_of_two_instances_survives(void **state)
{
    const struct folder *folder = *state;
    struct profile *profile = profile_new();
    for (int32_t pid = 1; pid <= 2; pid++) {
        struct timeline timeline = {0};
        int64_t count = pid == 1 ? 270000 : 10;
        ARRAY_PUSH(timeline.recorded, (struct interval){0, count});
        ARRAY_PUSH(timeline.threads, (struct thread){.pid = pid, .tid = pid});
        ARRAY_PUSH(timeline.threads, (struct thread){.pid = pid, .tid = pid});
        for (int64_t time = 0; time < count; time++) {
            ARRAY_PUSH(timeline.samples, (struct sample){.time = time, .thread = time % 2});
        }
        ARRAY_PUSH(profile->timelines, timeline);
    }
    write_whole(folder->path, profile);
    assert_holds(folder->path, profile, 0);
    profile_free(profile);
}

static void a_segment_has_only_the_names_that_it_uses(void **state)
{
    const struct folder *folder = *state;
    struct profile *piece = piece_new(1, 0, 5);
    uint32_t name = dictionary_add_string(&piece->dictionary, "unused", strlen("unused"));
    uint32_t frame = dictionary_add_frame(&piece->dictionary, &(struct frame){.function = name});
    dictionary_add_stack(&piece->dictionary, &frame, 1);
    write_whole(folder->path, piece);
    struct profile *found = recording_read(folder->path);
    assert_int_equal(intern_find(&found->dictionary.strings, "unused", strlen("unused")), NO_ID);
    profile_free(found);
    profile_free(piece);
}

// Users keep files like this one. If this fails, mend the reader: never write the file anew.
static void a_file_of_version_1_still_reads(void **state)
{
    (void)state;
    const char *file = CHECKOUT "/tests/formats/data/version1.corecast";
    const char *description = CHECKOUT "/tests/formats/data/version1.txt";
    byte_list expected = file_bytes(description);
    bytes_append(&expected, "", 1);
    struct profile *found = recording_read(file);
    char *described = profile_describe(found);
    assert_string_equal(described, expected.items);
    assert_one_warning(found, "A warning from the recorder.");
    free(described);
    profile_free(found);
    ARRAY_FREE(expected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(pieces_make_one_whole_before_and_after_merging),
        IN_FOLDER(warnings_and_gaps_survive),
        IN_FOLDER(the_example_survives_and_gives_its_spans_alone),
        IN_FOLDER(a_long_regular_piece_of_two_instances_survives),
        IN_FOLDER(a_segment_has_only_the_names_that_it_uses),
        cmocka_unit_test(a_file_of_version_1_still_reads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
