#include "symbols/jit/jit_map.h"

#include <fcntl.h>
#include <stdio.h>

#include "base/text.h"
#include "host/file.h"

enum {
    ENTRY_LIMIT = 400 * 1000,
    BATCH_SIZE = 32 * 1024,
    LINE_LIMIT = 4096,
};

void jit_map_init(struct jit_map *map)
{
    *map = (struct jit_map){.descriptor = -1};
}

void jit_map_free(struct jit_map *map)
{
    uint32_t generation = map->generation;
    ARRAY_FREE(map->entries);
    file_close(&map->descriptor);
    jit_map_init(map);
    map->generation = generation + 1;
}

static bool take_hex(struct text *text, uint64_t *number)
{
    text_take(text, "0x");
    size_t count = 0;
    for (*number = 0; count < text->size && character_hex_value(text->start[count]) >= 0; count++) {
        *number = *number << 4 | character_hex_value(text->start[count]);
    }
    if (count == 0 || count > 16 || count == text->size || text->start[count] != ' ') {
        return false;
    }
    *text = text_trim(text_after(*text, count));
    return true;
}

// Leaves `line` at the name.
static bool parse_line(struct text *line, struct jit_entry *entry)
{
    uint64_t size = 0;
    bool valid = take_hex(line, &entry->start) && take_hex(line, &size) && line->size > 0 &&
                 size <= UINT32_MAX && entry->start <= UINT64_MAX - size;
    entry->size = size;
    return valid;
}

static int compare_entries(const void *left, const void *right)
{
    const struct jit_entry *a = left;
    const struct jit_entry *b = right;
    return a->start != b->start ? ORDER(a->start, b->start) : ORDER(a->line, b->line);
}

// Merges the entries from `settled` on into those before, and drops the code that they replace.
static void settle(struct jit_map *map, size_t settled)
{
    struct jit_entry *entries = map->entries.items;
    size_t fresh = map->entries.count - settled;
    if (fresh == 0) {
        return;
    }
    struct jit_entry *batch = NEW(struct jit_entry, fresh);
    memcpy(batch, entries + settled, fresh * sizeof *batch);
    qsort(batch, fresh, sizeof *batch, compare_entries);
    for (size_t slot = map->entries.count; fresh > 0;) {
        bool older_first = settled > 0 && entries[settled - 1].start > batch[fresh - 1].start;
        entries[--slot] = older_first ? entries[--settled] : batch[--fresh];
    }
    free(batch);

    size_t kept = 1;
    for (size_t index = 1; index < map->entries.count; index++) {
        struct jit_entry *last = &entries[kept - 1];
        if (entries[index].start - last->start >= last->size) {
            entries[kept++] = entries[index];
        } else if (entries[index].line > last->line) {
            *last = entries[index];
        }
    }
    map->overflowed |= kept > ENTRY_LIMIT;
    map->entries.count = MINIMUM(kept, ENTRY_LIMIT);
}

static void add_line(struct jit_map *map, struct text line, uint64_t offset)
{
    struct jit_entry entry = {.line = offset};
    if (!parse_line(&line, &entry)) {
        map->damaged_lines++;
    } else if (entry.size > 0) {
        ARRAY_PUSH(map->entries, entry);
    }
}

static void read_new_lines(struct jit_map *map)
{
    char chunk[64 * 1024];
    size_t settled = map->entries.count;
    uint64_t end = MINIMUM((uint64_t)map->seen.st_size, UINT32_MAX);
    map->overflowed |= end == UINT32_MAX;
    while (map->consumed < end) {
        size_t size = file_read_some(map->descriptor, map->consumed, chunk,
                                     MINIMUM(sizeof chunk, end - map->consumed));
        struct text rest = {chunk, size};
        for (size_t length = 0; (length = text_find(rest, "\n")) < rest.size;) {
            add_line(map, text_first(rest, length), map->consumed);
            map->consumed += length + 1;
            rest = text_after(rest, length + 1);
        }
        if (map->entries.count - settled >= BATCH_SIZE) {
            settle(map, settled);
            settled = map->entries.count;
        }
        if (rest.size == sizeof chunk) {
            map->damaged_lines++;
            map->consumed = file_skip_holes(map->descriptor, map->consumed + rest.size, end);
        } else if (rest.size == size) {
            break; // the runtime is still writing this line
        }
    }
    settle(map, settled);
}

// Anyone can put a file in /tmp, or link one there.
static bool is_trusted(const struct stat *status, const struct jit_source *source)
{
    return S_ISREG(status->st_mode) && status->st_nlink == 1 &&
           (status->st_uid == source->user || status->st_uid == 0);
}

void jit_map_update(struct jit_map *map, const struct jit_source *source)
{
    char name[32];
    snprintf(name, sizeof name, "perf-%d.map", source->pid);
    struct stat status;
    if (fstatat(source->directory, name, &status, AT_SYMLINK_NOFOLLOW) != 0) {
        // A runtime goes on writing to a map that was deleted.
        if (map->descriptor < 0 || fstat(map->descriptor, &status) != 0) {
            return;
        }
    }
    if (map->descriptor >= 0) {
        bool is_same = status.st_ino == map->seen.st_ino;
        if (is_same && file_is_unchanged(&map->seen, &status)) {
            return;
        }
        if (!is_same || source->rewrites || status.st_size < map->seen.st_size) {
            jit_map_free(map);
        }
    }
    if (map->descriptor < 0) {
        if (is_trusted(&status, source) && status.st_mtime < source->started) {
            return;
        }
        map->descriptor = file_open_regular(source->directory, name, O_NOFOLLOW, &status);
        if (map->descriptor < 0 || !is_trusted(&status, source)) {
            file_close(&map->descriptor);
            map->status = JIT_UNTRUSTED;
            return;
        }
    }
    map->status = JIT_READ;
    map->seen = status;
    read_new_lines(map);
}

const struct jit_entry *jit_map_find(const struct jit_map *map, uint64_t address)
{
    size_t low = 0;
    for (size_t high = map->entries.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (map->entries.items[middle].start <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    const struct jit_entry *entry = low > 0 ? &map->entries.items[low - 1] : NULL;
    return entry != NULL && address - entry->start < entry->size ? entry : NULL;
}

static char *copy_text(struct text text)
{
    return memory_format("%.*s", (int)text.size, text.start);
}

// Takes ":12" off the end.
static bool cut_number(struct text *text, uint64_t *number)
{
    size_t colon = text_find_last(*text, ":");
    struct text digits = text_after(*text, colon);
    if (!text_take(&digits, ":") || !text_take_number(&digits, UINT32_MAX, number) ||
        digits.size > 0) {
        return false;
    }
    text->size = colon;
    return true;
}

// "*price /app/shop.js:12:15", where the first character may give the tier. Both the name and the
// path can hold spaces.
static struct place parse_javascript(struct text name)
{
    while (name.size > 0 && strchr("~^+*'", name.start[0]) != NULL) {
        name = text_after(name, 1);
    }
    struct text rest = name;
    uint64_t line = 0;
    size_t space = MINIMUM(text_find(name, " /"), text_find(name, " file:"));
    space = space < name.size ? space : text_find_last(name, " ");
    if (!cut_number(&rest, &line) || space >= rest.size) {
        return (struct place){.function = copy_text(name)};
    }
    cut_number(&rest, &line); // if this succeeds, the first was the column
    struct place place = {.file = copy_text(text_after(rest, MINIMUM(space + 1, rest.size))),
                          .line = line};
    place.function =
        space > 0 ? copy_text(text_first(name, space))
                  : memory_format("(anonymous %s:%u)", file_base_name(place.file), place.line);
    return place;
}

static struct place parse_name(struct text name)
{
    static const char *const javascript[] = {
        "JS:", "LazyCompile:", "Function:", "InterpretedFunction:", "Script:", "Eval:",
    };
    for (size_t index = 0; index < COUNT_OF(javascript); index++) {
        if (text_take(&name, javascript[index])) {
            return parse_javascript(name);
        }
    }
    // .NET puts the tier last: "int32 [app] Shop::Price(int32)[OptimizedTier1]".
    size_t tier = text_find_last(name, ")[");
    if (tier + 3 < name.size && text_ends_with(name, "]") && text_contains(name, "::")) {
        name.size = tier + 1;
    }
    return (struct place){.function = copy_text(name)};
}

void jit_map_name(const struct jit_map *map, const struct jit_entry *entry, place_list *places)
{
    char bytes[LINE_LIMIT];
    struct text line = {bytes, file_read_some(map->descriptor, entry->line, bytes, sizeof bytes)};
    line.size = text_find(line, "\n");
    struct jit_entry found;
    if (parse_line(&line, &found) && found.start == entry->start) {
        ARRAY_PUSH(*places, parse_name(line));
    }
}
