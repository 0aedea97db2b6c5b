#include "trees/comparison.h"

/* A region that ran once takes its noise from those inside it, if they make up this much of it. */
#define LEAST_EXPLAINED 0.9

/* Student's t at 97.5%, to within 2%. */
static double quantile(double freedom)
{
    double x = 1 / pi_at_least(freedom, 1);
    return 1.96 + x * (2.37 + x * (2.82 + x * (2.56 + x * 3)));
}

/* Welch's t-test. */
static double noise_of(const struct pi_region_shift *shift)
{
    double a = shift->error[0] * shift->error[0];
    double b = shift->error[1] * shift->error[1];
    if (a + b == 0)
        return 0;
    return sqrt(a + b) *
           quantile((a + b) * (a + b) / (a * a / shift->freedom[0] + b * b / shift->freedom[1]));
}

/* Ranks move together, so they add no samples. */
static void measure(const struct pi_tree *tree, const struct pi_node_sum *sum, double divisor,
                    size_t side, struct pi_region_shift *shift)
{
    const struct pi_figures *figures = &sum->figures;
    bool is_level = tree->component.is_level;
    double ranks = (double)(sum->ranks * tree->pooled_ranks);
    double samples = sum->ranks > 0 ? figures->count / ranks : 0;
    double variance = samples >= 2 && !tree->component.is_peak
                          ? sum->own_squares / (figures->count - ranks)
                          : NAN;
    shift->is_there[side] = true;
    shift->amount[side] = is_level ? pi_main_figure(tree, figures) : sum->covered / divisor;
    shift->self[side] = figures->self / divisor;
    shift->count[side] = figures->count > 0 ? figures->count / divisor : NAN;
    shift->error[side] =
        is_level ? sqrt(variance / samples) : ranks * sqrt(samples * variance) / divisor;
    shift->freedom[side] = samples - 1;
}

/* What the regions inside one tell of its noise. */
struct inside {
    double amount;
    double error; /* A plain sum, since the regions of one loop vary together. */
    double freedom;
};

static void borrow_noise(struct pi_tree_comparison *comparison, size_t side, struct inside *insides)
{
    size_t whole = comparison->both.nodes.count;
    for (size_t turn = whole + 1; turn-- > 0;) {
        size_t node = turn == 0 ? whole : turn - 1;
        struct pi_region_shift *shift = &comparison->shifts[node];
        if (isnan(shift->error[side]) && insides[node].freedom > 0 &&
            insides[node].amount >= LEAST_EXPLAINED * fabs(shift->amount[side])) {
            shift->error[side] = insides[node].error;
            shift->freedom[side] = insides[node].freedom;
        }
        if (node == whole || !shift->is_there[side] || isnan(shift->error[side]) ||
            !pi_is_part(&comparison->both, node))
            continue;
        uint32_t parent = comparison->both.nodes.items[node].parent;
        struct inside *inside = &insides[parent == PI_NONE ? whole : parent];
        inside->amount += fabs(shift->amount[side]);
        inside->error += shift->error[side];
        inside->freedom = inside->freedom > 0 ? fmin(inside->freedom, shift->freedom[side])
                                              : shift->freedom[side];
    }
}

/* The nodes at the top as one. */
static struct pi_node_sum sum_top(const struct pi_tree *tree, const struct pi_node_sum *sums)
{
    struct pi_node_sum top = sums[tree->nodes.count];
    size_t count = 0;
    for (size_t i = 0; i < tree->nodes.count; i++) {
        if (tree->nodes.items[i].parent != PI_NONE || !pi_is_part(tree, i) || sums[i].ranks == 0)
            continue;
        if (count++ == 0)
            top = sums[i];
        else
            pi_merge_figures(&top.figures, sums[i].figures);
    }
    top.covered = sums[tree->nodes.count].covered;
    top.own_squares = count == 1 ? top.own_squares : NAN;
    return top;
}

/* `places` gives the node in `both` of each of the side's own. */
static bool measure_side(struct pi_tree_comparison *comparison, size_t side, const uint32_t *places)
{
    const struct pi_tree *tree = comparison->trees[side];
    bool is_level = tree->component.is_level;
    size_t whole = comparison->both.nodes.count;
    struct pi_node_sum *sums = pi_sum_tree(tree);
    struct inside *insides = PI_NEW_ARRAY(struct inside, whole + 1);
    bool allocated = sums && insides;
    if (allocated) {
        struct pi_node_sum top = sum_top(tree, sums);
        double calls = top.figures.count > 0 ? top.figures.count : NAN;
        double divisor = comparison->range ? calls : (double)pi_tree_rank_count(tree);
        for (size_t i = 0; i < whole; i++) {
            comparison->shifts[i].amount[side] = is_level ? NAN : 0;
            comparison->shifts[i].freedom[side] = INFINITY;
        }
        for (size_t i = 0; i < tree->nodes.count; i++)
            measure(tree, &sums[i], divisor, side, &comparison->shifts[places[i]]);
        measure(tree, &top, divisor, side, &comparison->shifts[whole]);
        if (!is_level)
            borrow_noise(comparison, side, insides);
    }
    free(sums);
    free(insides);
    return allocated;
}

static uint32_t *place_side(struct pi_tree_comparison *comparison, size_t side)
{
    const struct pi_tree *tree = comparison->trees[side];
    uint32_t *places = PI_NEW_ARRAY(uint32_t, tree->nodes.count);
    for (size_t i = 0; places && i < tree->nodes.count; i++) {
        const struct pi_tree_node *node = &tree->nodes.items[i];
        const char *name = pi_strings_add(&comparison->names, node->name, strlen(node->name)).text;
        places[i] = pi_tree_node(&comparison->both,
                                 node->parent == PI_NONE ? PI_NONE : places[node->parent], name,
                                 node->kind);
        if (places[i] == PI_NONE) {
            free(places);
            return NULL;
        }
    }
    return places;
}

static const struct pi_tree *find_twin(const struct pi_forest *forest,
                                       const struct pi_tree_component *component)
{
    const struct pi_tree *twin = pi_forest_find(forest, component->name);
    return twin || !component->alias ? twin : pi_forest_find(forest, component->alias);
}

/* Without a name: the first result's main component, or else any that both have. */
static struct pi_error *choose_trees(struct pi_tree_comparison *comparison, const char *name)
{
    const struct pi_forest *const *forests = comparison->forests;
    const struct pi_tree **trees = comparison->trees;
    trees[0] = pi_forest_find(forests[0], name);
    trees[1] = trees[0] ? find_twin(forests[1], &trees[0]->component) : NULL;
    for (size_t i = 0; !name && !trees[1] && i < forests[0]->trees.count; i++) {
        trees[0] = &forests[0]->trees.items[i];
        trees[1] = find_twin(forests[1], &trees[0]->component);
    }
    const char *hint = "`profileinsight tree` names a result's components";
    if (name && !trees[1])
        return pi_error_create(PI_ERROR_ARGUMENT, hint, "the %s result has no component '%s'",
                               trees[0] ? "second" : "first", name);
    if (!trees[0] || !trees[1])
        return pi_error_create(PI_ERROR_FORMAT, hint, "the results have no component in common");
    if (strcmp(trees[0]->component.unit, trees[1]->component.unit) != 0 ||
        trees[0]->component.is_level != trees[1]->component.is_level)
        return pi_error_create(PI_ERROR_FORMAT, "choose another with --component",
                               "the results measure the component in different units");
    return NULL;
}

struct pi_error *pi_compare_trees(struct pi_forest *const forests[2], const char *component,
                                  const char *range, struct pi_tree_comparison *comparison)
{
    *comparison = (struct pi_tree_comparison){{forests[0], forests[1]}, .range = range};
    if (!pi_strings_init(&comparison->names))
        return pi_error_no_memory();
    struct pi_error *error = choose_trees(comparison, component);
    if (error)
        return error;
    pi_tree_init(&comparison->both, comparison->trees[0]->component);
    uint32_t *before = place_side(comparison, 0);
    uint32_t *after = place_side(comparison, 1);
    size_t count = comparison->both.nodes.count + 1;
    comparison->shifts = PI_NEW_ARRAY(struct pi_region_shift, count);
    bool succeeded = before && after && comparison->shifts && measure_side(comparison, 0, before) &&
                     measure_side(comparison, 1, after);
    for (size_t i = 0; succeeded && i < count; i++)
        comparison->shifts[i].noise = noise_of(&comparison->shifts[i]);
    free(before);
    free(after);
    return pi_error_unless_allocated(succeeded);
}

void pi_tree_comparison_deinit(struct pi_tree_comparison *comparison)
{
    pi_tree_deinit(&comparison->both);
    pi_strings_deinit(&comparison->names);
    free(comparison->shifts);
}
