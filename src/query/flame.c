// Stacks are sorted root first, so that each shares its start with the one before, and one pass
// lays the nodes out in their final order. Nothing recurses, so depth costs no stack.
#include "query/flame.h"

#include <math.h>

#include "base/numbers.h"
#include "query/top.h"

#define DEFAULT_MOST_NODES 1000000

// The part of a stack that lies under a tree's root.
struct path {
    const uint32_t *first; // frame ids
    int step;              // from one to the next: -1 towards the leaf, 1 towards the root
    size_t length;
    size_t side;
    int64_t value;
};
typedef ARRAY(struct path) path_list;

struct builder {
    const struct flame *flame;
    const struct dictionary *dictionary;
    int32_t *functions; // by frame id: the index of its function
    int32_t root;
    size_t most_nodes;
    note_list *warnings;
};

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const struct flame_function *)left)->name,
                  ((const struct flame_function *)right)->name);
}

static uint32_t name_id(const struct dictionary *dictionary, const struct flame_function *function)
{
    return intern_find(&dictionary->strings, function->name, strlen(function->name));
}

static void functions_list(struct flame *flame, const struct dictionary *dictionary)
{
    size_t *places = NEW(size_t, dictionary->strings.entries.count); // plus one
    for (size_t side = 0; side < flame->side_count; side++) {
        struct top top = top_find(flame->sides[side].sums, dictionary, SIZE_MAX);
        ARRAY_EACH (row, top.functions) {
            if (places[row->id] == 0) {
                ARRAY_PUSH(flame->functions, (struct flame_function){.name = row->name});
                places[row->id] = flame->functions.count;
            }
            struct flame_function *function = &flame->functions.items[places[row->id] - 1];
            function->self[side] = row->self;
            function->total[side] = row->total;
            function->stacks[side] = row->stacks;
        }
        top_free(&top);
    }
    free(places);
    ARRAY_SORT(flame->functions, compare_names);
}

static void functions_index(struct builder *builder, uint32_t focus)
{
    const struct dictionary *dictionary = builder->dictionary;
    int32_t *by_name = NEW(int32_t, dictionary->strings.entries.count);
    builder->root = FLAME_ALL;
    for (size_t index = 0; index < builder->flame->functions.count; index++) {
        uint32_t name = name_id(dictionary, &builder->flame->functions.items[index]);
        by_name[name] = (int32_t)index;
        builder->root = name == focus ? (int32_t)index : builder->root;
    }
    builder->functions = NEW(int32_t, dictionary->frames.entries.count);
    for (uint32_t frame = 0; frame < dictionary->frames.entries.count; frame++) {
        builder->functions[frame] = by_name[dictionary_frame(dictionary, frame)->function];
    }
    free(by_name);
}

static bool functions_highlight(struct flame *flame, const pattern_list *texts,
                                const struct dictionary *dictionary, note_list *warnings,
                                struct error *error)
{
    struct pattern *pattern = pattern_new(texts, dictionary);
    flame->has_highlight = pattern != NULL;
    ARRAY_EACH (function, flame->functions) {
        function->is_highlighted = pattern_matches(pattern, name_id(dictionary, function));
    }
    bool good = pattern_explain(pattern, "--highlight", warnings, error);
    pattern_free(pattern);
    return good;
}

static int32_t path_function(const struct builder *builder, const struct path *path, size_t level)
{
    return builder->functions[path->first[(ptrdiff_t)level * path->step]];
}

static size_t paths_shared(const struct builder *builder, const struct path *a,
                           const struct path *b)
{
    size_t level = 0;
    while (level < a->length && level < b->length &&
           path_function(builder, a, level) == path_function(builder, b, level)) {
        level++;
    }
    return level;
}

static int compare_paths(const void *left, const void *right, void *builder)
{
    const struct path *a = left;
    const struct path *b = right;
    size_t level = paths_shared(builder, a, b);
    if (level == a->length || level == b->length) {
        return ORDER(a->length, b->length);
    }
    return ORDER(path_function(builder, a, level), path_function(builder, b, level));
}

static struct path path_cut(const struct builder *builder, uint32_t stack, int step)
{
    size_t depth = 0;
    const uint32_t *frames = dictionary_stack(builder->dictionary, stack, &depth);
    size_t cut = depth; // where the tree's root is
    if (builder->root != FLAME_ALL) {
        do {
            cut--;
        } while (cut > 0 && builder->functions[frames[cut]] != builder->root);
    }
    size_t length = step < 0 ? cut : depth - cut - 1;
    return (struct path){
        .first = length > 0 ? frames + cut + step : frames, .step = step, .length = length};
}

static path_list paths_list(struct builder *builder, int step)
{
    path_list paths = {0};
    for (size_t side = 0; side < builder->flame->side_count; side++) {
        ARRAY_EACH (sum, builder->flame->sides[side].sums->stacks) {
            struct path path = path_cut(builder, sum->stack, step);
            path.side = side;
            path.value = sum->value;
            ARRAY_PUSH(paths, path);
        }
    }
    if (paths.count > 1) {
        qsort_r(paths.items, paths.count, sizeof *paths.items, compare_paths, builder);
    }
    return paths;
}

static void node_add(struct flame_node *sum, const struct flame_node *node)
{
    for (size_t side = 0; side < FLAME_SIDES; side++) {
        sum->total[side] += node->total[side];
    }
    sum->width += node->width;
}

// Backwards, a node comes just after all its children.
static void tree_add_up(flame_tree *tree, const struct flame *flame)
{
    uint32_t deepest = 0;
    ARRAY_EACH (node, *tree) {
        deepest = MAXIMUM(deepest, node->depth);
    }
    struct flame_node *levels = NEW(struct flame_node, (size_t)deepest + 2);
    for (size_t index = tree->count; index-- > 0;) {
        struct flame_node *node = &tree->items[index];
        for (size_t side = 0; side < flame->side_count; side++) {
            node->total[side] = node->self[side];
            node->width += fabs((double)node->self[side]) * flame->sides[side].scale /
                           (double)flame->side_count;
        }
        node_add(node, &levels[node->depth + 1]);
        levels[node->depth + 1] = (struct flame_node){0};
        node_add(&levels[node->depth], node);
    }
    free(levels);
}

double flame_tree_cutoff(const flame_tree *tree, size_t most_nodes)
{
    if (tree->count <= most_nodes) {
        return 0;
    }
    double *widths = NEW(double, tree->count);
    for (size_t index = 0; index < tree->count; index++) {
        widths[index] = tree->items[index].width;
    }
    numbers_sort(widths, tree->count);
    double cutoff = widths[tree->count - 1 - most_nodes];
    free(widths);
    return cutoff;
}

// Puts one node in the place of each run of siblings that are no wider than the cutoff.
static void tree_merge_thin(flame_tree *tree, double cutoff)
{
    size_t kept = 1;
    for (size_t index = 1; index < tree->count; index++) {
        struct flame_node node = tree->items[index];
        struct flame_node *last = &tree->items[kept - 1];
        bool follows_thin = last->function == FLAME_THIN;
        if (follows_thin && node.depth > last->depth) {
            continue;
        }
        if (node.width > cutoff) {
            tree->items[kept++] = node;
            continue;
        }
        if (!follows_thin || node.depth != last->depth) {
            last = &tree->items[kept++];
            *last = (struct flame_node){.function = FLAME_THIN, .depth = node.depth};
        }
        node_add(last, &node);
        memcpy(last->self, last->total, sizeof last->self);
    }
    tree->count = kept;
}

static flame_tree tree_build(struct builder *builder, int step)
{
    path_list paths = paths_list(builder, step);
    flame_tree tree = {0};
    ARRAY_PUSH(tree, (struct flame_node){.function = builder->root});
    ARRAY_EACH (path, paths) {
        size_t level = path > paths.items ? paths_shared(builder, path - 1, path) : 0;
        for (; level < path->length; level++) {
            ARRAY_PUSH(tree, (struct flame_node){.function = path_function(builder, path, level),
                                                 .depth = (uint32_t)level + 1});
        }
        // A path sorts before those that extend it, so it ends at the newest node.
        ARRAY_LAST(tree).self[path->side] += path->value;
    }
    ARRAY_FREE(paths);
    tree_add_up(&tree, builder->flame);
    if (tree.count > builder->most_nodes) {
        tree_merge_thin(&tree, flame_tree_cutoff(&tree, builder->most_nodes));
        notes_add(builder->warnings,
                  "The graph has more than %zu blocks, so the thinnest are merged, and a search "
                  "doesn't see into them. Narrow it with --show or --focus.",
                  builder->most_nodes);
    }
    return tree;
}

static bool has_negative_values(const struct flame *flame)
{
    for (size_t side = 0; side < flame->side_count; side++) {
        ARRAY_EACH (sum, flame->sides[side].sums->stacks) {
            if (sum->value < 0) {
                return true;
            }
        }
    }
    return false;
}

bool flame_find(struct flame *flame, const struct flame_options *options,
                const struct dictionary *dictionary, note_list *warnings, struct error *error)
{
    *flame = (struct flame){.side_count = options->sides[FLAME_BASE].sums != NULL ? 2 : 1};
    memcpy(flame->sides, options->sides, sizeof flame->sides);
    functions_list(flame, dictionary);
    if (!functions_highlight(flame, &options->highlight, dictionary, warnings, error)) {
        return false;
    }
    if (has_negative_values(flame)) {
        notes_add(warnings, "Some values are negative. They take room in the graph by their size, "
                            "so a block can be wider than its total.");
    }
    struct builder builder = {
        .flame = flame,
        .dictionary = dictionary,
        .most_nodes = options->most_nodes > 0 ? options->most_nodes : DEFAULT_MOST_NODES,
        .warnings = warnings,
    };
    functions_index(&builder, options->focus);
    flame->callees = tree_build(&builder, -1);
    if (builder.root != FLAME_ALL) {
        flame->callers = tree_build(&builder, 1);
    }
    free(builder.functions);
    return true;
}

void flame_warn_if_empty(const struct flame *flame, note_list *warnings)
{
    if (flame->functions.count == 0) {
        notes_add(warnings, "No stack is left to draw, so the graph is empty.");
    }
}

void flame_free(struct flame *flame)
{
    ARRAY_FREE(flame->functions);
    ARRAY_FREE(flame->callees);
    ARRAY_FREE(flame->callers);
}
