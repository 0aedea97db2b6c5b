#include "model/tree.h"

void pi_tree_init(struct pi_tree *tree, struct pi_tree_component component)
{
    *tree = (struct pi_tree){.component = component,
                             .node_keys = {.key_size = 2 * sizeof(uint64_t)},
                             .cell_keys = {.key_size = 2 * sizeof(uint32_t)},
                             .ranks = {.key_size = sizeof(int64_t)},
                             .pooled_ranks = 1};
}

void pi_tree_deinit(struct pi_tree *tree)
{
    free(tree->nodes.items);
    free(tree->cells.items);
    pi_keys_deinit(&tree->node_keys);
    pi_keys_deinit(&tree->cell_keys);
    pi_keys_deinit(&tree->ranks);
    *tree = (struct pi_tree){0};
}

uint32_t pi_tree_node(struct pi_tree *tree, uint32_t parent, const char *name,
                      enum pi_region_kind kind)
{
    if (!name || !PI_RESERVE(&tree->nodes, tree->nodes.count + 1))
        return PI_NONE;
    const uint64_t key[] = {(uint64_t)kind << 32 | parent, (uintptr_t)name};
    tree->has_nested_top |= parent == PI_NONE && kind == PI_REGION_NESTED;
    uint32_t node = pi_keys_add(&tree->node_keys, key);
    uint32_t depth = parent == PI_NONE ? 0 : tree->nodes.items[parent].depth + 1;
    if (node == tree->nodes.count)
        tree->nodes.items[tree->nodes.count++] = (struct pi_tree_node){name, parent, depth, kind};
    return node;
}

uint32_t pi_tree_find(const struct pi_tree *tree, uint32_t parent, const char *name,
                      enum pi_region_kind kind)
{
    const uint64_t key[] = {(uint64_t)kind << 32 | parent, (uintptr_t)name};
    return pi_keys_find(&tree->node_keys, key);
}

uint32_t pi_tree_rank(struct pi_tree *tree, int64_t rank)
{
    return pi_keys_add(&tree->ranks, &rank);
}

static int64_t rank_at(const struct pi_tree *tree, uint32_t number)
{
    return *(const int64_t *)pi_keys_at(&tree->ranks, number);
}

static void merge_calls(struct pi_figures *into, const struct pi_figures *more)
{
    into->min = isnan(more->min) || more->min < into->min ? more->min : into->min;
    into->max = isnan(more->max) || more->max > into->max ? more->max : into->max;
    double distance = more->mean - into->mean;
    double share = more->count / (into->count + more->count);
    into->squares += more->squares + distance * distance * into->count * share;
    into->count += more->count;
    into->weight += more->weight;
    into->mean += distance * (into->weight > 0 ? more->weight / into->weight : share);
}

void pi_merge_figures(struct pi_figures *into, struct pi_figures more)
{
    more.total = into->total += more.total;
    more.self = into->self += more.self;
    more.threads = into->threads += more.threads;
    more.is_implied = into->is_implied &= more.is_implied;
    if (into->count == 0)
        *into = more;
    else if (more.count > 0)
        merge_calls(into, &more);
}

bool pi_tree_add(struct pi_tree *tree, uint32_t node, int64_t rank, struct pi_figures figures)
{
    const uint32_t key[] = {node, pi_tree_rank(tree, rank)};
    if (key[1] == PI_NONE || !PI_RESERVE(&tree->cells, tree->cells.count + 1))
        return false;
    uint32_t cell = pi_keys_add(&tree->cell_keys, key);
    if (cell == tree->cells.count)
        tree->cells.items[tree->cells.count++] = (struct pi_tree_cell){node, key[1], figures};
    else if (cell != PI_NONE)
        pi_merge_figures(&tree->cells.items[cell].figures, figures);
    return cell != PI_NONE;
}

/* What becomes of a node in a cut. */
struct fate {
    bool is_measured; /* It, or a node under it, on the chosen rank. */
    bool is_recursive;
    uint32_t node;
};

static bool place_nodes(const struct pi_tree *tree, struct pi_tree_cut cut, struct fate *fates,
                        struct pi_tree *out)
{
    const struct pi_tree_node *nodes = tree->nodes.items;
    for (size_t i = tree->nodes.count; i-- > 0;)
        if (nodes[i].parent != PI_NONE)
            fates[nodes[i].parent].is_measured |= fates[i].is_measured;
    for (size_t i = 0; i < tree->nodes.count; i++) {
        uint32_t parent = nodes[i].parent == PI_NONE ? PI_NONE : fates[nodes[i].parent].node;
        fates[i].node = PI_NONE;
        if (!fates[i].is_measured ||
            (cut.range && parent == PI_NONE && strcmp(nodes[i].name, cut.range) != 0))
            continue;
        fates[i].node =
            pi_tree_node(out, cut.is_flat ? PI_NONE : parent, nodes[i].name, nodes[i].kind);
        if (fates[i].node == PI_NONE)
            return false;
        for (uint32_t up = nodes[i].parent; cut.is_flat && up != PI_NONE && !fates[i].is_recursive;
             up = nodes[up].parent)
            fates[i].is_recursive = fates[up].node == fates[i].node;
    }
    return true;
}

bool pi_tree_cut(const struct pi_tree *tree, struct pi_tree_cut cut, struct pi_tree *out)
{
    pi_tree_init(out, tree->component);
    out->pooled_ranks = tree->pooled_ranks;
    out->is_flat = cut.is_flat || (tree->is_flat && !cut.range);
    struct fate *fates = PI_NEW_ARRAY(struct fate, tree->nodes.count);
    bool succeeded = fates != NULL;
    for (uint32_t i = 0; succeeded && i < tree->ranks.count; i++)
        if (!cut.rank || *cut.rank == rank_at(tree, i))
            succeeded = pi_tree_rank(out, rank_at(tree, i)) != PI_NONE;
    const struct pi_tree_cell *cells = tree->cells.items;
    for (size_t i = 0; succeeded && i < tree->cells.count; i++)
        fates[cells[i].node].is_measured |= !cut.rank || *cut.rank == rank_at(tree, cells[i].rank);
    succeeded = succeeded && place_nodes(tree, cut, fates, out);
    for (size_t i = 0; succeeded && i < tree->cells.count; i++) {
        const struct fate *fate = &fates[cells[i].node];
        int64_t rank = rank_at(tree, cells[i].rank);
        struct pi_figures figures = cells[i].figures;
        figures.total = fate->is_recursive && !isnan(figures.total) ? 0 : figures.total;
        if (fate->node != PI_NONE && (!cut.rank || *cut.rank == rank))
            succeeded = pi_tree_add(out, fate->node, rank, figures);
    }
    free(fates);
    return succeeded;
}

static void add_cell(const struct pi_tree *tree, const struct pi_tree_cell *cell,
                     struct pi_node_sum *sum)
{
    double value = pi_main_figure(tree, &cell->figures);
    int64_t rank = rank_at(tree, cell->rank);
    if (sum->ranks == 0) {
        *sum = (struct pi_node_sum){
            cell->figures, 1, value, value, value, rank, .own_squares = cell->figures.squares};
        return;
    }
    pi_merge_figures(&sum->figures, cell->figures);
    sum->ranks++;
    sum->own_squares += cell->figures.squares;
    sum->rank_mean += value;
    sum->rank_min = fmin(sum->rank_min, value);
    if (value > sum->rank_max || (value == sum->rank_max && rank < sum->max_rank))
        sum->max_rank = rank;
    sum->rank_max = fmax(sum->rank_max, value);
}

struct pi_node_sum *pi_sum_tree(const struct pi_tree *tree)
{
    size_t count = tree->nodes.count;
    struct pi_node_sum *sums = PI_NEW_ARRAY(struct pi_node_sum, count + 1);
    if (!sums)
        return NULL;
    for (size_t i = 0; i <= count; i++)
        sums[i] = (struct pi_node_sum){PI_NO_FIGURES, 0, NAN, NAN, NAN, .own_squares = NAN};
    for (size_t i = 0; i < tree->cells.count; i++)
        add_cell(tree, &tree->cells.items[i], &sums[tree->cells.items[i].node]);
    for (size_t i = count; i-- > 0;) {
        struct pi_node_sum *sum = &sums[i];
        size_t ranks = tree->component.is_level ? sum->ranks : tree->ranks.count;
        if (sum->ranks > 0) {
            sum->rank_mean /= (double)ranks;
            sum->rank_min = sum->ranks < ranks ? fmin(sum->rank_min, 0) : sum->rank_min;
            sum->covered = sum->figures.total;
        }
        uint32_t parent = tree->nodes.items[i].parent;
        if (pi_is_part(tree, i))
            sums[parent == PI_NONE ? count : parent].covered +=
                tree->is_flat && sum->ranks > 0 ? sum->figures.self : sum->covered;
        if (sum->figures.is_implied)
            *sum = (struct pi_node_sum){PI_NO_FIGURES, 0, NAN, NAN, NAN, 0, NAN, sum->covered};
    }
    return sums;
}
