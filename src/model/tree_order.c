/* Chooses the rows of a tree to show, and their order. */
#include "model/tree.h"

struct entry {
    double key;
    const char *name;
    uint32_t group;
    uint32_t node;
};

/* By group, falling key, name and node. */
static int compare_entries(const void *left, const void *right)
{
    const struct entry *a = left;
    const struct entry *b = right;
    int order = pi_compare(a->group, b->group);
    order = order ? order : (a->key < b->key) - (a->key > b->key);
    order = order ? order : strcmp(a->name, b->name);
    return order ? order : pi_compare(a->node, b->node);
}

/* Lists the nodes to show first, and returns their count. A node weighs as much as any under it,
 * so that none is kept without its parent. */
static size_t choose(const struct pi_tree *tree, const double *weights, struct pi_tree_order order,
                     struct entry *entries, size_t *left_out)
{
    const struct pi_tree_node *nodes = tree->nodes.items;
    for (uint32_t i = 0; i < tree->nodes.count; i++)
        entries[i] = (struct entry){pi_at_least(fabs(weights[i]), 0), "",
                                    order.depth > 0 && nodes[i].depth >= order.depth, i};
    size_t count = 0;
    for (size_t i = tree->nodes.count; i-- > 0;) {
        count += entries[i].group == 0;
        if (nodes[i].parent != PI_NONE)
            entries[nodes[i].parent].key = fmax(entries[nodes[i].parent].key, entries[i].key);
    }
    qsort(entries, tree->nodes.count, sizeof *entries, compare_entries);
    *left_out = order.top > 0 && count > order.top ? count - order.top : 0;
    return count - *left_out;
}

struct links {
    uint32_t child;
    uint32_t sibling;
    uint32_t row;
};

/* `links` is by node, with the one for the top last. */
static void walk(const struct pi_tree *tree, struct links *links, struct pi_tree_rows *rows)
{
    const struct pi_tree_node *nodes = tree->nodes.items;
    for (uint32_t node = links[tree->nodes.count].child; node != PI_NONE;) {
        uint32_t parent = nodes[node].parent;
        links[node].row = (uint32_t)rows->count;
        rows->items[rows->count++] =
            (struct pi_tree_row){node, parent == PI_NONE ? PI_NONE : links[parent].row};
        uint32_t next = links[node].child;
        for (; next == PI_NONE && node != PI_NONE; node = nodes[node].parent)
            next = links[node].sibling;
        node = next;
    }
}

bool pi_order_tree(const struct pi_tree *tree, const double *keys, const double *weights,
                   struct pi_tree_order order, struct pi_tree_rows *rows)
{
    const struct pi_tree_node *nodes = tree->nodes.items;
    size_t all = tree->nodes.count;
    *rows = (struct pi_tree_rows){.items = PI_NEW_ARRAY(struct pi_tree_row, all)};
    struct entry *entries = PI_NEW_ARRAY(struct entry, all);
    struct links *links = PI_NEW_ARRAY(struct links, all + 1);
    bool allocated = rows->items && entries && links;
    if (allocated) {
        size_t count = choose(tree, weights, order, entries, &rows->left_out);
        for (size_t i = 0; i < count; i++) {
            uint32_t node = entries[i].node;
            entries[i] = (struct entry){
                order.by_name ? 0 : pi_at_least(keys[node], -INFINITY), nodes[node].name,
                nodes[node].parent == PI_NONE ? (uint32_t)all : nodes[node].parent, node};
        }
        qsort(entries, count, sizeof *entries, compare_entries);
        memset(links, 0xff, (all + 1) * sizeof *links);
        for (size_t i = 0; i < count; i++) {
            const struct entry *entry = &entries[order.is_reversed ? i : count - 1 - i];
            links[entry->node].sibling = links[entry->group].child;
            links[entry->group].child = entry->node;
        }
        walk(tree, links, rows);
    }
    free(entries);
    free(links);
    return allocated;
}
