// Writes folded stacks: a line for each, sorted by its bytes. The format has no escapes, so a name
// that would break its line is changed.
#include <inttypes.h>

#include "base/bytes.h"
#include "base/text.h"
#include "formats/writer.h"

struct folded_stack {
    const char *text;
    int64_t value;
};

struct folder {
    const struct dictionary *dictionary;
    byte_list line;
    struct intern_table texts;
    ARRAY(struct folded_stack) stacks;
    struct intern_table changed; // names
};

// Readers trim a line's ends, and take one that starts with '#' for a comment.
static void add_name(struct folder *folder, const char *name, bool is_root, bool is_leaf)
{
    struct text text = text_of(name[0] != '\0' ? name : UNKNOWN_FUNCTION);
    bool changed = is_root && (text.start[0] == '#' || text_starts_with(text, BYTE_ORDER_MARK));
    if (changed) {
        ARRAY_PUSH(folder->line, '_');
    }
    for (size_t index = 0; index < text.size; index++) {
        char character = text.start[index];
        bool is_at_end = (is_root && index == 0) || (is_leaf && index == text.size - 1);
        if (character == ';') {
            character = ':';
        } else if (character == '\n' || character == '\r' ||
                   (is_at_end && character_is_blank(character))) {
            character = '_';
        }
        changed |= character != text.start[index];
        ARRAY_PUSH(folder->line, character);
    }
    if (changed) {
        intern_add_text(&folder->changed, name);
    }
}

static void add_stack(struct folder *folder, uint32_t stack, int64_t value)
{
    size_t depth = 0;
    const uint32_t *frames = dictionary_stack(folder->dictionary, stack, &depth);
    folder->line.count = 0;
    if (depth == 0) {
        add_name(folder, "", true, true);
    }
    for (size_t level = depth; level-- > 0;) {
        add_name(folder, dictionary_function(folder->dictionary, frames[level]), level == depth - 1,
                 level == 0);
        if (level > 0) {
            ARRAY_PUSH(folder->line, ';');
        }
    }
    uint32_t id = intern_add(&folder->texts, folder->line.items, folder->line.count);
    if (id == folder->stacks.count) {
        ARRAY_PUSH(folder->stacks, (struct folded_stack){intern_text(&folder->texts, id), 0});
    }
    folder->stacks.items[id].value += value;
}

static int compare_stacks(const void *left, const void *right)
{
    return strcmp(((const struct folded_stack *)left)->text,
                  ((const struct folded_stack *)right)->text);
}

static void write_folded(FILE *out, const struct sample_table *table, note_list *warnings)
{
    struct folder folder = {.dictionary = table->dictionary};
    for (size_t index = 0; index < table->rows.count; index++) {
        int64_t value = table->columns.items[0].values.items[index];
        if (value != 0) {
            add_stack(&folder, table->rows.items[index].stack, value);
        }
    }
    ARRAY_SORT(folder.stacks, compare_stacks);
    bool has_negative = false;
    ARRAY_EACH (stack, folder.stacks) {
        if (stack->value != 0) {
            fprintf(out, "%s %" PRId64 "\n", stack->text, stack->value);
        }
        has_negative |= stack->value < 0;
    }
    if (has_negative) {
        notes_add(warnings, "Some values are negative, and most other programs skip such lines.");
    }
    if (folder.changed.entries.count > 0) {
        notes_add(warnings,
                  "Names were changed to fit a folded line: %zu in all, such as '%.80s'. A ';' "
                  "became ':', a line break or a blank at a line's end became '_', and a leading "
                  "'#' became '_#'.",
                  folder.changed.entries.count, intern_text(&folder.changed, 0));
    }
    ARRAY_FREE(folder.line);
    ARRAY_FREE(folder.stacks);
    intern_free(&folder.texts);
    intern_free(&folder.changed);
}

const struct format_writer folded_writer = {
    .name = "folded",
    .has_one_type = true,
    .summing = SUM_ALL,
    .labels = (const char *const[]){LABEL_EVENT, NULL},
    .write = write_folded,
};
