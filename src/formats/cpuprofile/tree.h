// The call tree of a V8 profile. Its nodes may come in any order, and name their parent, their
// children or both.
#pragma once

#include "base/error.h"
#include "formats/json/node.h"
#include "profile/dictionary.h"

#define V8_REMEDY "Check the file for damage, or record it again."
#define V8_NODE_LIMIT 10000000

struct v8_node {
    uint32_t id;
    uint32_t frame;  // NO_ID for "(root)"
    uint32_t parent; // an index once the tree is linked, or NO_ID
    uint32_t depth;
    uint32_t stack; // NO_ID until it is needed
    bool is_sampled;
    int64_t hits;
};

struct v8_link {
    uint32_t parent; // ids
    uint32_t child;
};

// Start with `dictionary`, `name` and `error` set, and the rest zero.
struct v8_tree {
    struct dictionary *dictionary;
    const char *name; // of the file
    struct error *error;

    ARRAY(struct v8_node) nodes;
    ARRAY(struct v8_link) links;
    ARRAY(uint32_t) path;
};

// Adds an item of `nodes`, or all of the older `head`, whose children are nested in it.
bool v8_tree_add_node(struct v8_tree *tree, const struct node *item);
bool v8_tree_add_head(struct v8_tree *tree, const struct node *head);

// Call it after the last node. It refuses repeated or missing ids, second parents and cycles.
bool v8_tree_link(struct v8_tree *tree);

// NULL if there is none.
struct v8_node *v8_tree_find(const struct v8_tree *tree, uint32_t id);

// Gives each node that `is_sampled` its stack.
bool v8_tree_make_stacks(struct v8_tree *tree);

void v8_tree_free(struct v8_tree *tree);
