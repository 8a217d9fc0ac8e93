#include "formats/jfr/names.h"

#include "profile/sink.h"

#define STACK_TRUNCATED 1U
#define STACK_INCOMPLETE 2U
#define RECENT_FRAME_BITS 12

// What is made of one field. It is kept with the constant that the field refers to.
struct made {
    uint32_t first;
    uint32_t second;
};

// Stacks share most of their frames, so remembering some saves three look-ups for each.
struct recent_frame {
    const struct jfr_type *type;
    uint64_t method;
    uint64_t line;
    uint64_t mode;
    uint32_t id;
};

typedef struct made maker(struct jfr_names *names, const struct jfr_record *record,
                          enum jfr_role role);

static inline struct made look_up(struct jfr_names *names, const struct jfr_record *record,
                                  enum jfr_role role, maker *make)
{
    const struct jfr_field *field = record->type->roles[role];
    struct jfr_constant *constant =
        field != NULL && field->is_pooled
            ? jfr_find_constant(names->chunk, field->type, record->values[role])
            : NULL;
    if (constant == NULL) {
        return make(names, record, role);
    }
    if (constant->maker != (uintptr_t)make) {
        struct made made = make(names, record, role);
        *constant =
            (struct jfr_constant){constant->offset, {made.first, made.second}, (uintptr_t)make};
    }
    return (struct made){constant->results[0], constant->results[1]};
}

static uint32_t keep_text(struct jfr_names *names, struct text text)
{
    return dictionary_add_view(names->dictionary, text);
}

static uint32_t keep_buffer(struct jfr_names *names)
{
    return keep_text(names, bytes_text(names->text));
}

static struct made make_string(struct jfr_names *names, const struct jfr_record *record,
                               enum jfr_role role)
{
    return (struct made){keep_text(names, jfr_text(names->chunk, record, role, &names->text)), 0};
}

static struct made make_inlined(struct jfr_names *names, const struct jfr_record *frame,
                                enum jfr_role role)
{
    struct text mode = jfr_text(names->chunk, frame, role, &names->text);
    return (struct made){text_equals(mode, "Inlined"), 0};
}

static void slashes_to_dots(byte_list *buffer)
{
    ARRAY_EACH (character, *buffer) {
        if (*character == '/') {
            *character = '.';
        }
    }
}

static struct text element_name(struct text descriptor)
{
    static const char CODES[] = "BCDFIJSZ";
    static const char *const NAMES[] = {"byte", "char", "double", "float",
                                        "int",  "long", "short",  "boolean"};
    if (text_ends_with(descriptor, ";") && text_take(&descriptor, "L")) {
        return text_first(descriptor, descriptor.size - 1);
    }
    const char *code =
        descriptor.size == 1 ? memchr(CODES, *descriptor.start, COUNT_OF(NAMES)) : NULL;
    return code != NULL ? text_of(NAMES[code - CODES]) : descriptor;
}

// The JVM calls arrays "[[I" and "[Ljava/lang/String;".
static struct made make_class(struct jfr_names *names, const struct jfr_record *record,
                              enum jfr_role role)
{
    struct text name = jfr_text(names->chunk, record, role, &names->text);
    size_t dimensions = 0;
    while (text_take(&name, "[")) {
        dimensions++;
    }
    byte_list written = {0};
    bytes_append_text(&written, dimensions > 0 ? element_name(name) : name);
    slashes_to_dots(&written);
    for (; dimensions > 0; dimensions--) {
        bytes_append_text(&written, text_of("[]"));
    }
    uint32_t id = keep_text(names, bytes_text(written));
    ARRAY_FREE(written);
    return (struct made){id, 0};
}

// The name and the operating system's id.
static struct made make_thread(struct jfr_names *names, const struct jfr_record *record,
                               enum jfr_role role)
{
    struct jfr_record thread;
    if (!jfr_follow(names->chunk, record, role, &thread)) {
        return (struct made){0};
    }
    if (jfr_text(names->chunk, &thread, ROLE_NAME, &names->text).size == 0) {
        jfr_add_text(names->chunk, &thread, ROLE_OS_NAME, &names->text);
    }
    int64_t tid = jfr_number(&thread, ROLE_ID);
    return (struct made){keep_buffer(names), tid > 0 && tid <= UINT32_MAX ? (uint32_t)tid : 0};
}

// JFR doesn't name source files. A nested class shares the file of its outermost class, so that
// one's path stands in, without an ending: it may be Java, Kotlin or Scala.
static struct text outermost_class(struct text path)
{
    for (size_t index = 1; index < path.size; index++) {
        if (path.start[index] == '$' && path.start[index - 1] != '/') {
            return text_first(path, index);
        }
    }
    return path;
}

// The function, which is 0 if it is missing, and the file.
static struct made make_method(struct jfr_names *names, const struct jfr_record *frame,
                               enum jfr_role role)
{
    struct jfr_record method;
    if (!jfr_follow(names->chunk, frame, role, &method)) {
        return (struct made){0};
    }
    struct text class = jfr_text(names->chunk, &method, ROLE_TYPE, &names->text);
    uint32_t file = keep_text(names, outermost_class(class));
    slashes_to_dots(&names->text);
    if (class.size > 0) {
        ARRAY_PUSH(names->text, '.');
    }
    jfr_add_text(names->chunk, &method, ROLE_NAME, &names->text);
    if (names->text.count == 0) {
        bytes_append_text(&names->text, text_of(UNKNOWN_FUNCTION));
    }
    return (struct made){keep_buffer(names), file};
}

// Returns whether its method is known.
static bool add_frame(struct jfr_names *names, const struct jfr_record *record, bool is_root)
{
    struct made method = look_up(names, record, ROLE_METHOD, make_method);
    struct frame frame = {
        .function = method.first != 0 ? method.first : keep_text(names, text_of(UNKNOWN_FUNCTION)),
        .file = method.second,
        .line = (uint32_t)CLAMP(jfr_number(record, ROLE_LINE), 0, INT32_MAX),
        .inlined = is_root ? 0 : look_up(names, record, ROLE_TYPE, make_inlined).first,
    };
    ARRAY_PUSH(names->frames, dictionary_add_frame(names->dictionary, &frame));
    return method.first != 0;
}

static uint64_t raw_value(const struct jfr_record *record, enum jfr_role role)
{
    return jfr_has(record, role) ? record->values[role] : 0;
}

// The same for a frame that isn't the root.
static bool add_inner_frame(struct jfr_names *names, const struct jfr_record *record)
{
    struct recent_frame key = {record->type, raw_value(record, ROLE_METHOD),
                               raw_value(record, ROLE_LINE), raw_value(record, ROLE_TYPE), 0};
    uint64_t hash = (key.method + (key.line << 24) + (key.mode << 44)) * 0x9e3779b97f4a7c15;
    struct recent_frame *recent = &names->recent_frames[hash >> (64 - RECENT_FRAME_BITS)];
    if (recent->type == key.type && recent->method == key.method && recent->line == key.line &&
        recent->mode == key.mode) {
        ARRAY_PUSH(names->frames, recent->id);
        return true;
    }
    if (!add_frame(names, record, false)) {
        return false;
    }
    *recent = key;
    recent->id = ARRAY_LAST(names->frames);
    return true;
}

// Returns whether they are all known.
static bool add_frames(struct jfr_names *names, const struct jfr_record *stack)
{
    const struct jfr_field *field = stack->type->roles[ROLE_FRAMES];
    struct cursor cursor = jfr_cursor_at(names->chunk, stack->values[ROLE_FRAMES]);
    uint64_t left = jfr_read_count(&cursor);
    if (left > STACK_DEPTH_LIMIT) {
        jfr_chunk_fail(names->chunk, stack->offset, "a stack is deeper than the limit of 65536");
    }
    // Each is read as if it were the only field of a record, as it may be pooled.
    struct jfr_type holder_type = {.roles[ROLE_FRAMES] = field};
    struct jfr_record holder = {.type = &holder_type};
    bool are_known = true;
    for (; left > 0 && names->chunk->fault == NULL; left--) {
        struct jfr_record frame;
        if (field->is_pooled) {
            holder.values[ROLE_FRAMES] = jfr_read_integer(&cursor);
            if (!jfr_follow(names->chunk, &holder, ROLE_FRAMES, &frame)) {
                frame.type = &holder_type;
            }
        } else {
            jfr_read_record(names->chunk, field->type, &cursor, &frame);
        }
        are_known &= left == 1 ? add_frame(names, &frame, true) : add_inner_frame(names, &frame);
    }
    return are_known;
}

// The stack and its flags.
static struct made make_stack(struct jfr_names *names, const struct jfr_record *event,
                              enum jfr_role role)
{
    uint32_t flags = 0;
    names->frames.count = 0;
    struct jfr_record stack;
    if (jfr_follow(names->chunk, event, role, &stack) && jfr_has(&stack, ROLE_FRAMES)) {
        flags |= jfr_number(&stack, ROLE_TRUNCATED) != 0 ? STACK_TRUNCATED : 0;
        flags |= add_frames(names, &stack) ? 0 : STACK_INCOMPLETE;
    } else if (jfr_has(event, role) && event->values[role] != 0) {
        flags |= STACK_INCOMPLETE;
    }
    if (names->frames.count == 0) {
        struct frame unknown = {.function = keep_text(names, text_of(UNKNOWN_FUNCTION))};
        ARRAY_PUSH(names->frames, dictionary_add_frame(names->dictionary, &unknown));
    }
    return (struct made){
        dictionary_add_stack(names->dictionary, names->frames.items, names->frames.count), flags};
}

struct jfr_stack jfr_stack_of(struct jfr_names *names, const struct jfr_record *event)
{
    struct made made = look_up(names, event, ROLE_STACK, make_stack);
    return (struct jfr_stack){made.first, made.second & STACK_TRUNCATED,
                              made.second & STACK_INCOMPLETE};
}

struct jfr_thread jfr_thread_of(struct jfr_names *names, const struct jfr_record *event)
{
    struct made made = look_up(names, event, ROLE_THREAD, make_thread);
    return (struct jfr_thread){made.first, made.second};
}

uint32_t jfr_class_of(struct jfr_names *names, const struct jfr_record *event)
{
    return jfr_has(event, ROLE_CLASS) ? look_up(names, event, ROLE_CLASS, make_class).first : 0;
}

uint32_t jfr_string_of(struct jfr_names *names, const struct jfr_record *event, enum jfr_role role)
{
    return jfr_has(event, role) ? look_up(names, event, role, make_string).first : 0;
}

void jfr_names_begin(struct jfr_names *names, struct jfr_chunk *chunk)
{
    names->chunk = chunk;
    free(names->recent_frames);
    names->recent_frames = NEW(struct recent_frame, (size_t)1 << RECENT_FRAME_BITS);
}

void jfr_names_free(struct jfr_names *names)
{
    free(names->recent_frames);
    ARRAY_FREE(names->frames);
    ARRAY_FREE(names->text);
}
