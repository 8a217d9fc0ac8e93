#include "range/excerpt/excerpt.h"

#include <ctype.h>

static char *text_copy(struct text text)
{
    return memory_format("%.*s", (int)text.size, text.start);
}

static bool series_have_label(const series_list *list, const char *name)
{
    ARRAY_EACH (series, *list) {
        if (labels_get(&series->labels, name)[0] != '\0') {
            return true;
        }
    }
    return false;
}

// A pattern for exactly the values that the matchers give a label. Release it with free().
static char *values_pattern(const struct selection *selection, const char *name)
{
    struct memory_stream stream;
    FILE *out = memory_stream_open(&stream);
    const char *joint = "";
    ARRAY_EACH (matcher, selection->matchers) {
        if (!text_equals(matcher->label, name)) {
            continue;
        }
        fputs(joint, out);
        joint = "|";
        for (const char *letter = matcher->value; *letter != '\0'; letter++) {
            fprintf(out, "%s%c", ispunct((unsigned char)*letter) ? "\\" : "", *letter);
        }
    }
    return memory_stream_close(&stream);
}

// A matcher on a series' own label becomes a term. The others stay, to be tested as a file's are.
static bool matchers_place(struct excerpt *excerpt, const struct range_query *query,
                           struct error *error)
{
    struct intern_table moved = {0};
    bool good = true;
    ARRAY_EACH (matcher, query->selection->matchers) {
        char *name = text_copy(matcher->label);
        size_t known = moved.entries.count;
        bool is_term = query->has_only_terms || series_have_label(&excerpt->scope.series, name);
        bool is_wanted =
            good && (query->replacement == NULL || !text_equals(query->replacement->label, name));
        if (is_wanted && !is_term) {
            ARRAY_PUSH(excerpt->selection.matchers, *matcher);
        } else if (is_wanted && intern_add_text(&moved, name) == known) {
            char *pattern = values_pattern(query->selection, name);
            good = selector_add(&excerpt->selector, name, MATCH_PATTERN, pattern, error);
            free(pattern);
        }
        free(name);
    }
    intern_free(&moved);
    return good;
}

static bool selector_make(struct selector *selector, const struct range_query *query,
                          struct error *error)
{
    bool good = query->select == NULL || selector_parse(selector, query->select, error);
    const struct matcher *replacement = query->replacement;
    if (replacement != NULL) {
        char *name = text_copy(replacement->label);
        selector_remove(selector, name);
        good = good && selector_add(selector, name, MATCH_EQUAL, replacement->value, error);
        free(name);
    }
    return good;
}

static bool kind_prefer(struct excerpt *excerpt, const char *kind, struct error *error)
{
    bool has_it = false;
    bool has_other = false;
    ARRAY_EACH (series, excerpt->scope.series) {
        bool is_it = kind != NULL && strcmp(labels_get(&series->labels, LABEL_KIND), kind) == 0;
        has_it |= series->types.count > 0 && is_it;
        has_other |= series->types.count > 0 && !is_it;
    }
    return !has_it || !has_other ||
           selector_add(&excerpt->selector, LABEL_KIND, MATCH_EQUAL, kind, error);
}

bool excerpt_find(struct excerpt *excerpt, const struct reader *reader,
                  const struct range_query *query, struct error *error)
{
    *excerpt = (struct excerpt){.reader = *reader};
    struct store_read read = {
        .range = query->range, .progress = reader->progress, .warnings = reader->warnings};
    if (!selector_make(&excerpt->selector, query, error) ||
        !scope_find(&excerpt->scope, reader->store, &excerpt->selector, read, error)) {
        return false;
    }
    size_t terms = excerpt->selector.terms.count;
    if (!matchers_place(excerpt, query, error) || !kind_prefer(excerpt, query->kind, error)) {
        return false;
    }
    if (excerpt->selector.terms.count == terms) {
        return true;
    }
    scope_free(&excerpt->scope);
    return scope_find(&excerpt->scope, reader->store, &excerpt->selector, read, error);
}

bool excerpt_check(const struct excerpt *excerpt, struct error *error)
{
    return excerpt->scope.series.count > 0 || scope_explain_empty(&excerpt->scope, error);
}

bool excerpt_open(struct excerpt *excerpt, const struct reader *reader,
                  const struct range_query *query, struct error *error)
{
    if (!excerpt_find(excerpt, reader, query, error) ||
        !scope_choose_type(&excerpt->scope, query->selection->type, &excerpt->type, error)) {
        return false;
    }
    excerpt->selection.type = excerpt->type->name;
    excerpt->is_snapshot = value_type_is_snapshot(excerpt->type->name);
    if (query->weight == 0 || query->weight == WEIGHTS[0]) {
        return true;
    }
    struct ranking ranking;
    bool good = ranking_find(&ranking, &excerpt->scope, excerpt->type, error);
    if (good) {
        excerpt->cut = ranking_cut(&ranking, query->weight);
        ranking_warn(&ranking, &excerpt->cut, reader->warnings);
    }
    ranking_free(&ranking);
    return good;
}

void excerpt_free(struct excerpt *excerpt)
{
    free(excerpt->event);
    ARRAY_FREE(excerpt->selection.matchers);
    scope_free(&excerpt->scope);
    selector_free(&excerpt->selector);
}

bool excerpt_find_spans(const struct excerpt *excerpt, struct selector *selector,
                        struct scope *spans, struct error *error)
{
    *selector = selector_copy(&excerpt->selector);
    selector_remove(selector, LABEL_KIND);
    ARRAY_EACH (term, excerpt->selector.terms) {
        if (!series_have_label(&excerpt->scope.series, term->name)) {
            selector_remove(selector, term->name);
        }
    }
    return scope_find(spans, excerpt->reader.store, selector, excerpt->scope.read, error);
}

struct excerpt excerpt_narrow(const struct excerpt *excerpt, const size_t *places, size_t count)
{
    const struct scope *whole = &excerpt->scope;
    struct excerpt narrow = *excerpt;
    narrow.scope = scope_like(whole);
    for (const size_t *place = places; place < places + count; place++) {
        ARRAY_PUSH(narrow.scope.series, whole->series.items[*place]);
        ARRAY_PUSH(narrow.scope.read.series, whole->series.items[*place].id);
        ARRAY_PUSH(narrow.scope.sample_terms, whole->sample_terms.items[*place]);
    }
    return narrow;
}

void excerpt_narrow_free(struct excerpt *narrow)
{
    ARRAY_FREE(narrow->scope.series);
    ARRAY_FREE(narrow->scope.read.series);
    ARRAY_FREE(narrow->scope.sample_terms);
}

struct interval excerpt_extent(const struct excerpt *excerpt)
{
    struct interval range = excerpt->scope.read.range;
    struct interval extent = {range.end, range.start};
    ARRAY_EACH (series, excerpt->scope.series) {
        extent.start = MINIMUM(extent.start, MAXIMUM(series->extent.start, range.start));
        extent.end = MAXIMUM(extent.end, MINIMUM(series->extent.end, range.end));
    }
    extent.end = MAXIMUM(extent.end, extent.start);
    return extent;
}
