// Traces that are written here from the format's documents. tests/e2e has the runtime's own.
#include <uchar.h>

#include "collect.h"

#define START (INT64_C(1772366400) * SECOND) // 2026-03-01T12:00:00Z
#define START_TICKS 5000                     // of a microsecond each
#define PID 40
#define TID 41

enum type {
    SAMPLE = 1,
    METHOD,
    MODULE,
    CPU,
    SYMBOL
};

struct bytes {
    char data[4096];
    size_t size;
};

struct writer {
    int version;
    bool compresses;
    struct bytes file;
    struct bytes block;
    struct bytes payload;
    uint32_t sequence;
};

static void put(struct bytes *bytes, uint64_t value, size_t size)
{
    for (; size > 0; size--, value >>= 8) {
        bytes->data[bytes->size++] = (char)value;
    }
}

static void put_varint(struct bytes *bytes, uint64_t value)
{
    for (; value >= 0x80; value >>= 7) {
        put(bytes, value | 0x80, 1);
    }
    put(bytes, value, 1);
}

static void put_text(struct bytes *bytes, const char *text, size_t length_size)
{
    put(bytes, strlen(text), length_size);
    bytes->size = stpcpy(bytes->data + bytes->size, text) - bytes->data;
}

static void put_wide(struct bytes *bytes, const char16_t *text)
{
    do {
        put(bytes, *text, 2);
    } while (*text++ != 0);
}

static void move(struct bytes *to, struct bytes *from)
{
    memcpy(to->data + to->size, from->data, from->size);
    to->size += from->size;
    from->size = 0;
}

static void end_block(struct writer *writer, const char *name, unsigned kind)
{
    struct bytes *file = &writer->file;
    if (writer->version == 6) {
        put(file, kind << 24 | writer->block.size, 4);
        move(file, &writer->block);
        return;
    }
    put(file, 0x010505, 3);
    put(file, kind == 1 ? writer->version : 2, 4);
    put(file, kind == 1 ? 4 : 2, 4);
    put_text(file, name, 4);
    put(file, 6, 1);
    if (kind != 1) {
        put(file, writer->block.size, 4);
        put(file, 0, -file->size % 4);
    }
    move(file, &writer->block);
    put(file, 6, 1);
}

// A block of one event, or of one type for type 0.
static void put_event(struct writer *writer, enum type type, uint32_t stack, uint64_t microseconds)
{
    struct bytes *block = &writer->block;
    uint64_t thread = writer->version == 6 ? 1 : TID;
    size_t size = writer->payload.size;
    writer->sequence += type != 0;
    put(block, 20 | writer->compresses << 16, 20);
    if (writer->compresses) {
        uint64_t fields[] = {type,  writer->sequence - 1,       thread, 0, thread,
                             stack, START_TICKS + microseconds, size};
        put(block, 0x8f, 1);
        for (size_t index = 0; index < COUNT_OF(fields); index++) {
            put_varint(block, fields[index]);
        }
    } else {
        size_t labels_size = writer->version == 6 ? 4 : 32;
        put(block, 44 + labels_size + size, 4);
        put(block, type | (uint64_t)writer->sequence << 32, 8);
        put(block, thread, 8);
        put(block, thread, 12);
        put(block, stack, 4);
        put(block, START_TICKS + microseconds, 8 + labels_size);
        put(block, size, 4);
    }
    move(block, &writer->payload);
    put(block, 0, writer->compresses || writer->version == 6 ? 0 : -block->size % 4);
    end_block(writer, type == 0 ? "MetadataBlock" : "EventBlock", 2);
}

static void put_type(struct writer *writer, enum type type, const char *provider, uint32_t id,
                     const char *name)
{
    struct bytes *payload = &writer->payload;
    if (writer->version < 6) {
        put(payload, type, 4);
        for (size_t index = 0; index <= strlen(provider); index++) {
            put(payload, provider[index], 2);
        }
        put(payload, id, 26);
        put_event(writer, 0, 0, 0);
        return;
    }
    put_varint(payload, type);
    put_text(payload, provider, 1);
    put_varint(payload, id);
    put_text(payload, name, 1);
    put(payload, 0, 4);
    put(&writer->block, payload->size << 16, 4);
    move(&writer->block, payload);
    end_block(writer, "", 3);
}

static void put_start(struct writer *writer)
{
    const int date[] = {2026, 3, 0, 1, 12, 0, 0, 0};
    struct bytes *block = &writer->block;
    for (size_t index = 0; index < COUNT_OF(date); index++) {
        put(block, date[index], 2);
    }
    put(block, START_TICKS, 8);
    put(block, 1000000, 8);
    put(block, 4, 4);
    put_text(&writer->file, "Nettrace", 0);
    if (writer->version < 6) {
        put_text(&writer->file, "!FastSerialization.1", 4);
        put(block, PID, 8);
        put(block, MILLISECOND, 4);
        end_block(writer, "Trace", 1);
        return;
    }
    put(&writer->file, UINT64_C(6) << 32, 12);
    put(block, 0, 4);
    end_block(writer, "", 1);
    const uint8_t thread[] = {5, 0, 1, 2, PID, 3, TID};
    memcpy(block->data, thread, sizeof thread);
    block->size = sizeof thread;
    end_block(writer, "", 6);
    end_block(writer, "", 200);
}

// It has one stack, of an address at 0x210 that was called from 0x110.
static struct writer begin_trace(int version, bool compresses)
{
    struct writer writer = {.version = version, .compresses = compresses};
    put_start(&writer);
    put_type(&writer, SAMPLE, "Microsoft-DotNETCore-SampleProfiler", 0, "");
    put_type(&writer, METHOD, "Microsoft-Windows-DotNETRuntimeRundown", 144, "");
    put_type(&writer, MODULE, "Microsoft-Windows-DotNETRuntime", 152, "");
    const uint32_t stacks[] = {1, 1, 8, 0x210, 0x110};
    for (size_t index = 0; index < COUNT_OF(stacks); index++) {
        put(&writer.block, stacks[index], 4);
    }
    end_block(&writer, "StackBlock", 5);
    return writer;
}

static void put_sample(struct writer *writer, uint32_t stack, uint64_t microseconds)
{
    put(&writer->payload, 2, 4);
    put_event(writer, SAMPLE, stack, microseconds);
}

static void put_method(struct writer *writer, uint64_t start, const char16_t *name)
{
    put(&writer->payload, 0, 8);
    put(&writer->payload, 77, 8);
    put(&writer->payload, start, 8);
    put(&writer->payload, 0x100, 12);
    put_wide(&writer->payload, u"Shop.Cart");
    put_wide(&writer->payload, name);
    put_wide(&writer->payload, u"method void *()  (int32)");
    put_event(writer, METHOD, 0, 0);
}

static struct text end_trace(struct writer *writer)
{
    put_method(writer, 0x100, u"Main");
    put_method(writer, 0x200, u"Zähle\xd800\U0001F6D2\xdc00");
    put_method(writer, 0x100, u"Main");
    put(&writer->payload, 77, 24);
    put_wide(&writer->payload, u"C:\\app\\Shop.Web.dll");
    put_event(writer, MODULE, 0, 0);
    put(&writer->file, writer->version < 6, writer->version < 6 ? 1 : 4);
    return (struct text){writer->file.data, writer->file.size};
}

static void every_version_and_encoding_reads_alike(void **state)
{
    (void)state;
    for (int form = 0; form < 6; form++) {
        struct writer writer = begin_trace(4 + form / 2, form % 2);
        const uint64_t times[] = {100, 1600, 3100, 900000};
        for (size_t index = 0; index < COUNT_OF(times); index++) {
            put_sample(&writer, 1, times[index]);
        }
        struct collected *read = collect(end_trace(&writer));
        const struct collected_sample *second = &read->samples.items[1];
        assert_int_equal(read->samples.count, 4);
        assert_string_equal(
            second->stack,
            "Shop.Web!Shop.Cart.Main(int32);Shop.Web!Shop.Cart.Zähle?\U0001F6D2?(int32)");
        assert_string_equal(second->labels, "pid=40,tid=41,code=managed");
        assert_int_equal(second->sample.time, START + 1600 * MICROSECOND);
        assert_int_equal(second->sample.duration, 1500 * MICROSECOND);
        assert_true(read->source.wall_clock && !second->sample.on_cpu);
        assert_int_equal(read->profile->warnings.count, 0);
        collected_free(read);
    }
}

static void universal_samples_are_named_by_symbols(void **state)
{
    (void)state;
    struct writer writer = begin_trace(6, true);
    put_type(&writer, CPU, "Universal.Events", 9, "cpu");
    put_type(&writer, SYMBOL, "Universal.System", 9, "ProcessSymbol");
    put_event(&writer, CPU, 1, 100);
    for (uint64_t start = 0x10; start <= 0x110; start += 0x100) {
        put(&writer.payload, 0, 2);
        put_varint(&writer.payload, start);
        put_varint(&writer.payload, start == 0x10 ? 0x110 : 0x300);
        put_text(&writer.payload, start == 0x10 ? "main" : "work", 2);
        put_event(&writer, SYMBOL, 0, 0);
    }
    put(&writer.file, 0, 4);
    struct collected *read = collect((struct text){writer.file.data, writer.file.size});
    assert_int_equal(collected_sum(read, 0, "main;work"), 1);
    assert_string_equal(read->samples.items[0].labels, "pid=40,tid=41,event=cpu");
    collected_free(read);
}

static void assert_warned(struct writer *writer, const char *warning)
{
    struct collected *read = collect(end_trace(writer));
    assert_one_warning(read->profile, warning);
    collected_free(read);
}

static void what_is_missing_is_named(void **state)
{
    (void)state;
    struct writer writer = begin_trace(4, true);
    assert_warned(&writer, "no samples");

    writer = begin_trace(4, true);
    put_sample(&writer, 1, 0);
    writer.sequence += 10;
    assert_warned(&writer, "lost 10 events");

    writer = begin_trace(4, true);
    put_sample(&writer, 1, 0);
    put_method(&writer, 0x208, u"Unloaded");
    assert_warned(&writer, "1 of 1 samples are in code that it doesn't name");
}

static void faults_are_refused(void **state)
{
    (void)state;
    struct writer writer = begin_trace(4, true);
    put(&writer.block, 0, 12);
    end_block(&writer, "SPBlock", 4);
    put_sample(&writer, 1, 0);
    assert_refused(end_trace(&writer), "stack or thread hasn't been defined");

    writer = begin_trace(4, true);
    put_event(&writer, 9, 0, 0);
    assert_refused(end_trace(&writer), "type hasn't been defined");

    writer = begin_trace(4, true);
    put_event(&writer, METHOD, 0, 0);
    assert_refused(end_trace(&writer), "shorter than its fields");

    writer = begin_trace(6, true);
    put_sample(&writer, 1, INT64_MAX);
    struct text bytes = end_trace(&writer);
    assert_refused(bytes, "time is out of range");
    writer.file.data[12] = 7;
    assert_refused(bytes, "version 7");
}

static void damage_is_survived_and_every_cut_is_refused(void **state)
{
    (void)state;
    for (int version = 4; version <= 6; version += 2) {
        struct writer writer = begin_trace(version, true);
        put_sample(&writer, 1, 100);
        put_sample(&writer, 1, 200);
        struct text bytes = end_trace(&writer);
        for (size_t size = strlen("Nettrace"); size < bytes.size; size += 3) {
            assert_refused(text_first(bytes, size), "cut off");
        }
        assert_refused(text_first(bytes, bytes.size + 1), "something follows");
        assert_survives_damage(bytes);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_version_and_encoding_reads_alike),
        cmocka_unit_test(universal_samples_are_named_by_symbols),
        cmocka_unit_test(what_is_missing_is_named),
        cmocka_unit_test(faults_are_refused),
        cmocka_unit_test(damage_is_survived_and_every_cut_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
