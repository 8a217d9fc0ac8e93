// Tables of any samples as .corecast segments, and the facts of a recording that is streamed.
#include "corecast_fixture.h"
#include "formats/corecast/table_bytes.h"
#include "table_fixture.h"

struct held {
    struct profile *profile;
    struct sample_table *table;
};

static struct held held_new(void)
{
    struct profile *profile = profile_new();
    return (struct held){profile, sample_table_new(&profile->dictionary, SUM_NONE)};
}

static struct held held_generate(uint64_t seed, size_t count)
{
    struct held held = held_new();
    samples_generate(&held.profile->dictionary, seed, count, sample_table_sink(held.table));
    return held;
}

static void held_free(struct held held)
{
    sample_table_free(held.table);
    profile_free(held.profile);
}

// Appends the table as a whole file.
static void encode_onto(struct held held, byte_list *bytes)
{
    struct batch batch = {.dictionary = held.table->dictionary, .level = 6, .bytes = *bytes};
    struct error error;
    assert_true(batch_add_table(&batch, held.table, false, true, &error));
    *bytes = batch.bytes;
}

static byte_list encode(struct held held)
{
    byte_list bytes = {0};
    encode_onto(held, &bytes);
    return bytes;
}

static bool decode(struct held held, byte_list bytes, struct error *error)
{
    struct sample_sink sink = sample_table_sink(held.table);
    return corecast_stream_bytes(bytes_text(bytes), "stored", &held.profile->dictionary, &sink,
                                 &held.profile->warnings, error);
}

static struct held reread(byte_list bytes)
{
    struct held back = held_new();
    struct error error;
    if (!decode(back, bytes, &error)) {
        fail_msg("%s", error.cause);
    }
    assert_int_equal(back.profile->warnings.count, 0);
    return back;
}

static void assert_same_rows(const struct sample_table *a, const struct sample_table *b)
{
    assert_int_equal(a->rows.count, b->rows.count);
    for (size_t index = 0; index < a->rows.count; index++) {
        const struct table_row *one = &a->rows.items[index];
        const struct table_row *other = &b->rows.items[index];
        assert_true(one->time == other->time && one->timed == other->timed &&
                    one->count == other->count && one->duration == other->duration &&
                    one->on_cpu == other->on_cpu);
    }
}

// Takes away the regularity that the writer makes use of, a part at a time.
static void roughen(struct sample_table *table, uint64_t seed)
{
    struct random random = {seed};
    for (size_t index = 0; index < table->rows.count; index++) {
        struct table_row *row = &table->rows.items[index];
        row->timed = !(seed & 1) || random_below(&random, 2);
        row->time = seed & 2 ? (int64_t)random_next(&random) : row->time / 1000 * 1000;
        row->time = row->timed ? row->time : 0;
        row->count = seed & 4 ? random_next(&random) >> random_below(&random, 64) : 1;
        row->on_cpu = random_below(&random, 2);
        if (seed & 8) {
            row->duration = (int64_t)random_below(&random, 3000);
            table->columns.items[1].values.items[index] = row->duration;
        }
        if (seed & 16) {
            table->columns.items[2].values.items[index] = index % 2 ? INT64_MIN : INT64_MAX;
        }
    }
}

static void any_table_reads_back_the_same(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 64; seed++) {
        struct held held = held_generate(seed, seed * 3 % 100);
        roughen(held.table, seed);
        struct sample_source *facts = &held.table->facts;
        facts->host = dictionary_add_text(&held.profile->dictionary, "web-1");
        facts->cpus = 12;
        facts->requests = seed;
        facts->blind_spot = "It misses the collector.";
        byte_list bytes = encode(held);
        struct held back = reread(bytes);
        char *expected = table_describe(held.table);
        char *found = table_describe(back.table);
        assert_string_equal(found, expected);
        assert_same_rows(held.table, back.table);
        const struct sample_source *read = &back.table->facts;
        assert_string_equal(string_of(back.profile, read->host), "web-1");
        assert_string_equal(read->blind_spot, facts->blind_spot);
        assert_true(read->cpus == 12 && read->requests == seed && read->wall_clock &&
                    read->length == facts->length && read->watched.start == TABLE_START &&
                    read->default_type == facts->default_type);
        free(found);
        free(expected);
        ARRAY_FREE(bytes);
        held_free(back);
        held_free(held);
    }
}

// Here every sample has 24 bits of noise in its time, and picks its stack, labels and span anew.
static void a_long_table_is_one_source_of_six_bytes_a_sample(void **state)
{
    (void)state;
    size_t count = SEGMENT_ROWS + 10;
    struct held held = held_generate(1, count);
    memset(held.table->columns.items[2].values.items, 0, count * sizeof(int64_t));
    byte_list bytes = encode(held);
    assert_in_range(bytes.count, 3 * count, 6 * count);
    struct held back = reread(bytes);
    assert_int_equal(back.table->source_count, 1);
    assert_same_rows(held.table, back.table);
    ARRAY_FREE(bytes);
    held_free(back);
    held_free(held);
}

// Each frame calls some of the next 40, which is more than can be recalled.
static void draw_call_tree(struct held held)
{
    struct random random = {1};
    struct dictionary *dictionary = &held.profile->dictionary;
    uint32_t name = dictionary_add_text(dictionary, "walk");
    ARRAY_EACH (row, held.table->rows) {
        uint32_t frames[12];
        size_t depth = 1 + random_below(&random, COUNT_OF(frames));
        uint32_t line = 0;
        for (size_t level = depth; level-- > 0;) {
            line += (uint32_t)random_below(&random, random_below(&random, 8) == 0 ? 40 : 2);
            frames[level] = dictionary_add_frame(dictionary, &(struct frame){name, .line = line});
        }
        row->stack = dictionary_add_stack(dictionary, frames, depth);
    }
}

static void a_table_that_is_packed_hard_is_smaller_and_the_same(void **state)
{
    (void)state;
    struct held held = held_generate(1, 5000);
    draw_call_tree(held);
    char *expected = table_describe(held.table);
    byte_list usual = encode(held);
    struct body body = {.packs_hard = true};
    struct error error;
    byte_list bytes = {0};
    assert_true(body_take_table(&body, held.table, &error));
    assert_true(envelope_seal(&body, 0, true, 6, &bytes));
    assert_in_range(bytes.count, 1, usual.count - 1);
    struct held back = reread(bytes);
    char *found = table_describe(back.table);
    assert_string_equal(found, expected);

    // The first call has nothing before it to recall.
    struct cursor cursor = {bytes_text(body.bytes), false};
    struct section section = {0};
    while (section.tag != TABLE_RECALLS + 1) {
        assert_true(section_read(&cursor, &section));
    }
    struct column places;
    assert_true(column_read(&(struct cursor){section.columns, false}, &places));
    *(char *)places.bytes.start = 1;
    assert_true(envelope_seal(&body, 0, true, 6, &bytes));
    assert_false(decode(back, bytes, &error));
    assert_non_null(strstr(error.cause, "stack 0 has frames that aren't there"));
    free(found);
    free(expected);
    body_free(&body);
    ARRAY_FREE(bytes);
    ARRAY_FREE(usual);
    held_free(back);
    held_free(held);
}

static void tables_may_follow_each_other(void **state)
{
    (void)state;
    struct held held = held_generate(2, 50);
    byte_list bytes = encode(held);
    encode_onto(held, &bytes);
    struct held back = reread(bytes);
    assert_int_equal(back.table->source_count, 2);
    assert_int_equal(back.table->rows.count, 100);
    assert_int_equal(back.table->facts.length, 2 * held.table->facts.length);
    ARRAY_FREE(bytes);
    held_free(back);
    held_free(held);
}

// The checksums are made anew, so the changes reach the checks behind them.
static void a_changed_body_is_refused_or_valid(void **state)
{
    (void)state;
    struct held held = held_generate(3, 12);
    roughen(held.table, 9);
    byte_list bytes = encode(held);
    struct envelope envelope;
    struct body body = {.weight = 1 << 20};
    assert_null(envelope_read_header(bytes_text(bytes), &envelope));
    assert_null(
        envelope_open(&envelope, text_after(bytes_text(bytes), ENVELOPE_HEADER_SIZE), &body.bytes));
    size_t refusals = 0;
    for (size_t place = 0; place < 3 * body.bytes.count; place++) {
        char *changed = &body.bytes.items[place / 3];
        char before = *changed;
        *changed = (char)(before + (const int[]){1, -1, 100}[place % 3]);
        assert_true(envelope_seal(&body, 0, true, 1, &bytes));
        *changed = before;
        struct held back = held_new();
        struct error error;
        if (decode(back, bytes, &error)) {
            free(table_describe(back.table));
        } else {
            assert_non_null(strstr(error.cause, "stored"));
            refusals++;
        }
        held_free(back);
    }
    assert_true(refusals > body.bytes.count / 2);
    body_free(&body);
    ARRAY_FREE(bytes);
    held_free(held);
}

static void add_span(struct profile *profile, uint64_t id, int64_t start, enum span_kind kind,
                     uint32_t resource)
{
    ARRAY_PUSH(profile->spans.spans, (struct span){.id = id,
                                                   .start = TABLE_START + start,
                                                   .end = TABLE_START + start + 1,
                                                   .resource = resource,
                                                   .kind = kind});
}

static void a_recording_gives_its_facts_and_its_own_requests(void **state)
{
    (void)state;
    struct profile *profile = profile_new();
    struct timeline timeline = {
        .wall_clock = true, .cpus = 4, .host = dictionary_add_text(&profile->dictionary, "web-1")};
    ARRAY_PUSH(timeline.recorded, (struct interval){TABLE_START, TABLE_START + SECOND});
    ARRAY_PUSH(timeline.recorded,
               (struct interval){TABLE_START + 3 * SECOND, TABLE_START + 5 * SECOND});
    ARRAY_PUSH(timeline.threads, (struct thread){.pid = 70, .tid = 70, .namespace_tid = 1});
    ARRAY_PUSH(timeline.samples, (struct sample){.time = TABLE_START + 5, .period = 5});
    ARRAY_PUSH(profile->timelines, timeline);
    ARRAY_PUSH(profile->spans.resources, (struct span_resource){.pid = 1});
    ARRAY_PUSH(profile->spans.resources, (struct span_resource){.pid = 71});
    add_span(profile, 1, 10, SPAN_SERVER, 0);
    add_span(profile, 2, 4 * SECOND, SPAN_CONSUMER, 0);
    add_span(profile, 1, 10, SPAN_SERVER, 0);         // sent twice
    add_span(profile, 3, 10, SPAN_CLIENT, 0);         // no request to it
    add_span(profile, 4, 2 * SECOND, SPAN_SERVER, 0); // in the gap
    add_span(profile, 5, 10, SPAN_SERVER, 1);         // another process's
    struct batch batch = {.dictionary = &profile->dictionary, .level = 1};
    struct error error;
    assert_true(batch_add_piece(&batch, profile, &error) && batch_end(&batch, &error));
    struct held back = reread(batch.bytes);
    const struct sample_source *facts = &back.table->facts;
    assert_true(facts->wall_clock && facts->has_start && facts->cpus == 4);
    assert_int_equal(facts->watched.start, TABLE_START);
    assert_int_equal(facts->watched.end, TABLE_START + 5 * SECOND);
    assert_int_equal(facts->length, 3 * SECOND);
    assert_int_equal(facts->requests, 2);
    assert_string_equal(string_of(back.profile, facts->host), "web-1");
    held_free(back);
    ARRAY_FREE(batch.bytes);
    profile_free(profile);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_table_reads_back_the_same),
        cmocka_unit_test(a_long_table_is_one_source_of_six_bytes_a_sample),
        cmocka_unit_test(a_table_that_is_packed_hard_is_smaller_and_the_same),
        cmocka_unit_test(tables_may_follow_each_other),
        cmocka_unit_test(a_changed_body_is_refused_or_valid),
        cmocka_unit_test(a_recording_gives_its_facts_and_its_own_requests),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
