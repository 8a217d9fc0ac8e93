#include "store/common/words.h"

#include "base/sort.h"

#define LISTED_VALUE_SIZE_LIMIT 256 // a longer one is listed as ""

struct facet {
    const char *name;
    const char *value;
};
typedef ARRAY(struct facet) facet_list;

void words_add(byte_list *words, const char *word)
{
    bytes_append(words, word, strlen(word) + 1);
}

const char *words_take(struct text *words)
{
    const char *word = words->start;
    size_t size = strnlen(word, words->size);
    if (size == words->size) {
        return NULL;
    }
    *words = text_after(*words, size + 1);
    return word;
}

static bool take_pair(struct text *words, struct facet *pair)
{
    pair->name = words_take(words);
    pair->value = words_take(words);
    return pair->value != NULL;
}

void words_add_labels(byte_list *words, const label_set *labels)
{
    ARRAY_EACH (pair, *labels) {
        words_add(words, pair->name);
        words_add(words, pair->value);
    }
}

label_set words_to_labels(struct text words)
{
    label_set labels = {0};
    for (struct facet pair; take_pair(&words, &pair);) {
        ARRAY_PUSH(labels, (struct label_pair){memory_format("%s", pair.name),
                                               memory_format("%s", pair.value)});
    }
    return labels;
}

static int compare_facets(const void *left, const void *right)
{
    const struct facet *a = left;
    const struct facet *b = right;
    int order = strcmp(a->name, b->name);
    return order != 0 ? order : strcmp(a->value, b->value);
}

// Writes the sorted facets of one key.
static void write_key(const struct facet *facets, size_t count, byte_list *words)
{
    bool has_blank = facets[0].value[0] == '\0';
    if (count > LISTED_VALUE_LIMIT && !has_blank) {
        words_add(words, facets[0].name);
        words_add(words, "");
    }
    for (size_t index = 0; index < MINIMUM(count, (size_t)LISTED_VALUE_LIMIT + has_blank);
         index++) {
        words_add(words, facets[index].name);
        words_add(words, facets[index].value);
    }
}

// Frees the list, and returns how many keys it had.
static size_t write_facets(facet_list *list, byte_list *words)
{
    if (list->count == 0) {
        return 0;
    }
    ARRAY_SORT_DISTINCT(*list, compare_facets);
    const struct facet *facets = list->items;
    size_t count = list->count;
    size_t keys = 0;
    for (size_t first = 0, end = 0; first < count; first = end, keys++) {
        while (end < count && strcmp(facets[end].name, facets[first].name) == 0) {
            end++;
        }
        write_key(facets + first, end - first, words);
    }
    ARRAY_FREE(*list);
    return keys;
}

void facets_of_table(const struct sample_table *table, byte_list *facets)
{
    struct intern_table seen = {0};
    facet_list list = {0};
    for (uint32_t set = 1; set < table->label_sets.entries.count; set++) {
        size_t count = 0;
        const struct label *labels = sample_table_labels(table, set, &count);
        for (const struct label *label = labels; label < labels + count; label++) {
            uint32_t pair[] = {label->key, label->text == NO_ID ? 0 : label->text};
            if (intern_add(&seen, pair, sizeof pair) == list.count) {
                const char *value = dictionary_string(table->dictionary, pair[1]);
                ARRAY_PUSH(list,
                           (struct facet){dictionary_string(table->dictionary, pair[0]),
                                          strlen(value) <= LISTED_VALUE_SIZE_LIMIT ? value : ""});
            }
        }
    }
    write_facets(&list, facets);
    intern_free(&seen);
}

bool facets_merge(struct text one, struct text other, byte_list *merged)
{
    facet_list list = {0};
    for (struct facet pair; take_pair(&one, &pair) || take_pair(&other, &pair);) {
        ARRAY_PUSH(list, pair);
    }
    return write_facets(&list, merged) <= SAMPLE_LABEL_KEY_LIMIT;
}

bool facets_refuse(struct error *error)
{
    error_set(error, "Keep what varies in the labels' values, and out of their names.",
              "the samples of one series have labels of more than %d names",
              SAMPLE_LABEL_KEY_LIMIT);
    return error_mark(error, ERROR_TOO_LARGE);
}
