#include "formats/nettrace/names.h"

#include "base/unicode.h"

#define HIGH_SURROGATE 0xd800U
#define LOW_SURROGATE 0xdc00U

struct module_key {
    uint64_t process;
    uint64_t id;
    uint64_t is_managed;
};

void code_names_free(struct code_names *names)
{

    ARRAY_FREE(names->buffer);
    intern_free(&names->texts);
    ARRAY_FREE(names->ranges);
    intern_free(&names->module_ids);
    ARRAY_FREE(names->module_paths);
}

static bool is_surrogate(uint32_t unit)
{
    return unit >= HIGH_SURROGATE && unit < LOW_SURROGATE + 0x400;
}

// Gives what it has added to the buffer.
static struct text append_wide(struct code_names *names, struct cursor *cursor)
{
    size_t start = names->buffer.count;
    for (uint32_t unit; (unit = cursor_read_little_endian(cursor, 2)) != 0;) {
        struct cursor ahead = *cursor;
        uint32_t next = is_surrogate(unit) ? cursor_read_little_endian(&ahead, 2) : 0;
        if (unit < LOW_SURROGATE && next >= LOW_SURROGATE && is_surrogate(next)) {
            unit = 0x10000 + ((unit - HIGH_SURROGATE) << 10 | (next - LOW_SURROGATE));
            *cursor = ahead;
        }
        unicode_append(&names->buffer, is_surrogate(unit) ? '?' : unit);
    }
    return text_after(bytes_text(names->buffer), start);
}

struct text code_names_read_wide(struct code_names *names, struct cursor *cursor)
{
    names->buffer.count = 0;
    return append_wide(names, cursor);
}

static uint32_t keep_text(struct code_names *names, struct text text)
{
    size_t known = names->texts.entries.count;
    uint32_t id = intern_add(&names->texts, text.start, text.size);
    names->text_bytes += id == known ? text.size : 0;
    return id;
}

void code_names_add_method(struct code_names *names, uint64_t process, struct cursor *payload)
{
    struct code_range range = {.process = process, .frame = NO_ID, .is_managed = true};
    cursor_read_bytes(payload, 8); // the method's id
    range.module = cursor_read_little_endian(payload, 8);
    range.start = cursor_read_little_endian(payload, 8);
    uint64_t size = cursor_read_little_endian(payload, 4);
    cursor_read_bytes(payload, 8); // its token and flags
    range.last = range.start + size - 1;

    if (code_names_read_wide(names, payload).size > 0) {
        bytes_append_text(&names->buffer, text_of("."));
    }
    append_wide(names, payload);
    // A signature is like "instance void  (int32)", and its return type may have brackets too.
    struct text signature = append_wide(names, payload);
    size_t gap = text_find(signature, "  (");
    size_t start = gap < signature.size ? gap + 2 : text_find(signature, "(");
    if (start > 0) {
        memmove(&names->buffer.items[names->buffer.count - signature.size], signature.start + start,
                signature.size - start);
        names->buffer.count -= start;
    }

    range.name = keep_text(names, bytes_text(names->buffer));
    if (size > 0 && range.last >= range.start) {
        ARRAY_PUSH(names->ranges, range);
    }
}

static void keep_module(struct code_names *names, struct module_key key, struct text path)
{
    if (intern_add(&names->module_ids, &key, sizeof key) == names->module_paths.count) {
        ARRAY_PUSH(names->module_paths, keep_text(names, path));
    }
}

void code_names_add_module(struct code_names *names, uint64_t process, struct cursor *payload)
{
    struct module_key key = {process, cursor_read_little_endian(payload, 8), true};
    cursor_read_bytes(payload, 16); // its assembly's id, and flags
    keep_module(names, key, code_names_read_wide(names, payload));
}

static struct text read_counted(struct cursor *payload)
{
    return cursor_read_bytes(payload, cursor_read_little_endian(payload, 2));
}

void code_names_add_symbol(struct code_names *names, uint64_t process, struct cursor *payload)
{
    struct code_range range = {.process = process, .frame = NO_ID};
    cursor_read_varint(payload); // the symbol's id
    range.module = cursor_read_varint(payload);
    range.start = cursor_read_varint(payload);
    range.last = cursor_read_varint(payload);
    range.name = keep_text(names, read_counted(payload));
    if (range.last >= range.start) {
        ARRAY_PUSH(names->ranges, range);
    }
}

void code_names_add_mapping(struct code_names *names, uint64_t process, struct cursor *payload)
{
    struct module_key key = {process, cursor_read_varint(payload), false};
    for (int field = 0; field < 3; field++) {
        cursor_read_varint(payload); // its start, its end, and its offset in the file
    }
    keep_module(names, key, read_counted(payload));
}

static int compare_ranges(const void *one_item, const void *other_item)
{
    const struct code_range *one = one_item;
    const struct code_range *other = other_item;
    if (one->process != other->process) {
        return ORDER(one->process, other->process);
    }
    return one->start != other->start ? ORDER(one->start, other->start)
                                      : ORDER(one->last, other->last);
}

// A method comes once as it is loaded and again in the rundown. Ranges that overlap under
// different names are code that was freed and replaced, and no name is better than a wrong one.
void code_names_sort(struct code_names *names)
{
    ARRAY_SORT(names->ranges, compare_ranges);
    size_t kept = 0;
    ARRAY_EACH (range, names->ranges) {
        struct code_range *before = kept > 0 ? &names->ranges.items[kept - 1] : NULL;
        bool overlaps =
            before != NULL && before->process == range->process && range->start <= before->last;
        // Writers of symbols differ on whether the end is a part of one.
        bool touches = overlaps && !before->is_managed && range->start == before->last &&
                       range->start > before->start;
        if (overlaps && !touches) {
            before->last = MAXIMUM(before->last, range->last);
            // Symbols at one address are aliases of each other.
            bool is_alias = !range->is_managed && range->start == before->start &&
                            range->module == before->module;
            before->name = before->name == range->name || is_alias ? before->name : NO_ID;
        } else {
            names->ranges.items[kept++] = *range;
        }
    }
    names->ranges.count = kept;
}

// "C:\app\Shop.dll" gives "Shop".
static struct text shorten_path(struct text path)
{
    size_t start = path.size;
    while (start > 0 && path.start[start - 1] != '/' && path.start[start - 1] != '\\') {
        start--;
    }
    struct text name = text_after(path, start);
    bool has_ending = text_ends_with(name, ".dll") || text_ends_with(name, ".exe");
    return has_ending ? text_first(name, name.size - strlen(".dll")) : name;
}

static uint32_t make_frame(struct code_names *names, const struct code_range *range)
{
    struct module_key key = {range->process, range->module, range->is_managed};
    uint32_t module = intern_find(&names->module_ids, &key, sizeof key);
    const char *path =
        module == NO_ID ? "" : intern_text(&names->texts, names->module_paths.items[module]);
    names->buffer.count = 0;
    if (range->is_managed && path[0] != '\0') {
        bytes_append_text(&names->buffer, shorten_path(text_of(path)));
        bytes_append_text(&names->buffer, text_of("!"));
    }
    bytes_append_text(&names->buffer, text_of(intern_text(&names->texts, range->name)));
    struct frame frame = {
        .function = dictionary_add_view(names->dictionary, bytes_text(names->buffer)),
        .module = dictionary_add_text(names->dictionary, path),
    };
    return dictionary_add_frame(names->dictionary, &frame);
}

uint32_t code_names_find(struct code_names *names, uint64_t process, uint64_t address)
{
    struct code_range key = {.process = process, .start = address, .last = UINT64_MAX};
    size_t low = 0;
    for (size_t high = names->ranges.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (compare_ranges(&names->ranges.items[middle], &key) <= 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    struct code_range *range = low > 0 ? &names->ranges.items[low - 1] : NULL;
    if (range == NULL || range->process != process || range->last < address ||
        range->name == NO_ID) {
        return NO_ID;
    }
    if (range->frame == NO_ID) {
        range->frame = make_frame(names, range);
    }
    return range->frame;
}
