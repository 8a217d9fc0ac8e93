#include "jfr_fixture.h"

#define HEADER_SIZE 68

static const char COMMON_TYPES[] =
    "long\nint\nboolean\nfloat\njava.lang.String\n"
    "jdk.types.Symbol string:java.lang.String\n"
    "java.lang.Class name:*jdk.types.Symbol\n"
    "jdk.types.Method type:*java.lang.Class name:*jdk.types.Symbol\n"
    "jdk.types.FrameType description:java.lang.String\n"
    "jdk.types.StackFrame method:*jdk.types.Method lineNumber:int type:*jdk.types.FrameType\n"
    "jdk.types.StackTrace truncated:boolean frames:[jdk.types.StackFrame\n"
    "java.lang.Thread osName:java.lang.String osThreadId:long javaName:java.lang.String\n"
    "jdk.types.ThreadState name:java.lang.String\n"
    "jdk.ActiveSetting startTime:long id:long name:java.lang.String value:java.lang.String\n"
    "jdk.ExecutionSample startTime:long sampledThread:*java.lang.Thread "
    "stackTrace:*jdk.types.StackTrace state:*jdk.types.ThreadState\n";

static void put_integer(byte_list *out, uint64_t value)
{
    for (int count = 0; count < 8 && value >= 0x80; count++) {
        ARRAY_PUSH(*out, (char)(value | 0x80));
        value >>= 7;
    }
    ARRAY_PUSH(*out, (char)value);
}

static void put_fixed(byte_list *out, uint64_t value, int size)
{
    while (size-- > 0) {
        ARRAY_PUSH(*out, (char)(value >> (8 * size)));
    }
}

static void put_string(byte_list *out, const char *string)
{
    put_integer(out, 3);
    put_integer(out, strlen(string));
    bytes_append(out, string, strlen(string));
}

static void put_values(byte_list *out, const char *layout, va_list values)
{
    for (; *layout != '\0'; layout++) {
        if (*layout == 's') {
            put_string(out, va_arg(values, const char *));
        } else if (*layout == 'r') {
            struct text raw = va_arg(values, struct text);
            bytes_append(out, raw.start, raw.size);
        } else if (*layout == 'N') {
            put_integer(out, va_arg(values, uint64_t));
        } else {
            put_integer(out, (uint32_t)va_arg(values, int));
        }
    }
}

// The size is padded to four bytes, as the JDK pads it. Frees the body.
static void put_event(struct jfr_writer *writer, int type, byte_list *body)
{
    size_t size = 5 + body->count;
    for (int shift = 0; shift < 28; shift += 7) {
        ARRAY_PUSH(writer->chunk, (char)((size >> shift & 0x7f) | (shift < 21 ? 0x80 : 0)));
    }
    put_integer(&writer->chunk, type);
    bytes_append(&writer->chunk, body->items, body->count);
    ARRAY_FREE(*body);
}

void write_event(struct jfr_writer *writer, int type, const char *layout, ...)
{
    byte_list body = {0};
    va_list values;
    va_start(values, layout);
    put_values(&body, layout, values);
    va_end(values);
    put_event(writer, type, &body);
}

void write_pool(struct jfr_writer *writer, int type, int count, const char *layout, ...)
{
    size_t offset = HEADER_SIZE + writer->chunk.count;
    uint64_t back = writer->last_checkpoint != 0 ? writer->last_checkpoint - offset : 0;
    writer->last_checkpoint = offset;
    byte_list body = {0};
    const uint64_t head[] = {JFR_START_TICKS, 0, back, 0, 1, type, count};
    for (size_t index = 0; index < COUNT_OF(head); index++) {
        put_integer(&body, head[index]);
    }
    va_list values;
    va_start(values, layout);
    put_values(&body, layout, values);
    va_end(values);
    put_event(writer, 1, &body);
}

void write_stack(struct jfr_writer *writer, uint64_t key, const char *class, const char *method)
{
    write_pool(writer, TYPE_STACK, 1, "NnnNnn", key, 0, 1, key, 7, 0);
    write_pool(writer, TYPE_METHOD, 1, "NNN", key, key, ~key);
    write_pool(writer, TYPE_CLASS, 1, "NN", key, key);
    write_pool(writer, TYPE_SYMBOL, 2, "NsNs", key, class, ~key, method);
}

void write_sample(struct jfr_writer *writer, int ticks, uint64_t stack, int state)
{
    write_event(writer, TYPE_SAMPLE, "nnNn", JFR_START_TICKS + ticks, 1, stack, state);
}

void write_setting(struct jfr_writer *writer, int ticks, int type, const char *name,
                   const char *value)
{
    write_event(writer, TYPE_SETTING, "nnss", JFR_START_TICKS + ticks, type, name, value);
}

struct tree {
    struct intern_table words;
    struct intern_table type_names;
    byte_list bytes;
};

static void put_word(struct tree *tree, const char *word)
{
    put_integer(&tree->bytes, intern_add_text(&tree->words, word));
}

static void put_attribute(struct tree *tree, const char *key, const char *value)
{
    put_word(tree, key);
    put_word(tree, value);
}

static void put_type_id(struct tree *tree, const char *key, const char *type)
{
    char id[16];
    snprintf(id, sizeof id, "%u", TYPE_LONG + intern_add_text(&tree->type_names, type));
    put_attribute(tree, key, id);
}

static void put_field(struct tree *tree, char *field)
{
    const char *name = strsep(&field, ":");
    put_word(tree, "field");
    put_integer(&tree->bytes, 4);
    put_attribute(tree, "name", name);
    put_attribute(tree, "dimension", field[0] == '[' ? "1" : "0");
    field += field[0] == '[';
    put_attribute(tree, "constantPool", field[0] == '*' ? "true" : "false");
    put_type_id(tree, "class", field + (field[0] == '*'));
    put_integer(&tree->bytes, 0);
}

static size_t count_of(const char *text, char character)
{
    size_t count = 0;
    for (; *text != '\0'; text++) {
        count += *text == character;
    }
    return count;
}

static void put_class(struct tree *tree, char *line)
{
    size_t field_count = count_of(line, ':');
    const char *name = strsep(&line, " ");
    put_word(tree, "class");
    put_integer(&tree->bytes, 2);
    put_attribute(tree, "name", name);
    put_type_id(tree, "id", name);
    put_integer(&tree->bytes, field_count);
    while (line != NULL) {
        put_field(tree, strsep(&line, " "));
    }
}

static void put_metadata(struct jfr_writer *writer, const char *types)
{
    struct tree tree = {0};
    char *all = memory_format("%s%s", COMMON_TYPES, types);
    put_word(&tree, "root");
    put_fixed(&tree.bytes, 1, 2); // no attributes, and one child
    put_word(&tree, "metadata");
    put_integer(&tree.bytes, 0);
    put_integer(&tree.bytes, count_of(all, '\n') + (types[0] != '\0'));
    for (char *rest = all; rest != NULL && *rest != '\0';) {
        put_class(&tree, strsep(&rest, "\n"));
    }
    byte_list body = {0};
    put_fixed(&body, 0, 3);
    put_integer(&body, tree.words.entries.count);
    for (uint32_t id = 0; id < tree.words.entries.count; id++) {
        put_string(&body, intern_text(&tree.words, id));
    }
    bytes_append(&body, tree.bytes.items, tree.bytes.count);
    put_event(writer, 0, &body);
    ARRAY_FREE(tree.bytes);
    intern_free(&tree.type_names);
    intern_free(&tree.words);
    free(all);
}

struct text write_chunk(struct jfr_writer *writer, const char *types)
{
    write_pool(writer, TYPE_THREAD, 1, "nsns", 1, "java", 4107, "main");
    write_pool(writer, TYPE_STATE, 3, "nsnsns", 0, "STATE_DEFAULT", 1, "STATE_RUNNABLE", 2,
               "STATE_SLEEPING");
    size_t metadata = HEADER_SIZE + writer->chunk.count;
    put_metadata(writer, types);
    const uint64_t header[] = {
        0x464c520000020001, // "FLR", and version 2.1
        HEADER_SIZE + writer->chunk.count,
        writer->last_checkpoint,
        metadata,
        JFR_START + writer->start_offset,
        SECOND,
        JFR_START_TICKS,
        writer->tick_rate != 0 ? writer->tick_rate : SECOND,
    };
    for (size_t index = 0; index < COUNT_OF(header); index++) {
        put_fixed(&writer->file, header[index], 8);
    }
    put_fixed(&writer->file, writer->is_unfinished ? 0x02000001 : 1, 4);
    bytes_append(&writer->file, writer->chunk.items, writer->chunk.count);
    writer->chunk.count = 0;
    writer->last_checkpoint = 0;
    return (struct text){writer->file.items, writer->file.count};
}

struct collected *collect_written(struct jfr_writer *writer, const char *types)
{
    struct collected *collected = collect(write_chunk(writer, types));
    writer_free(writer);
    return collected;
}

void writer_free(struct jfr_writer *writer)
{
    ARRAY_FREE(writer->chunk);
    ARRAY_FREE(writer->file);
    *writer = (struct jfr_writer){0};
}

int64_t total_of(const struct collected *collected, const char *type)
{
    struct text rest = text_of(collected->types);
    for (size_t column = 0; column < collected->source.type_count; column++) {
        if (text_equals(text_first(rest, text_find(rest, "/")), type)) {
            return collected_sum(collected, column, NULL);
        }
        text_take_through(&rest, ",");
    }
    fail_msg("there is no type %s", type);
    return 0;
}
