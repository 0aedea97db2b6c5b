#include "trees/forest.h"

#include <stdio.h>
#include <strings.h>

#include "base/sort.h"
#include "base/text.h"

#define MOST_WARNINGS_OF_A_KIND 5

struct pi_forest *pi_forest_create(void)
{
    struct pi_forest *forest = calloc(1, sizeof *forest);
    if (forest && !pi_strings_init(&forest->strings)) {
        pi_forest_destroy(forest);
        return NULL;
    }
    if (forest)
        forest->hosts.key_size = sizeof(const char *);
    return forest;
}

void pi_forest_destroy(struct pi_forest *forest)
{
    if (!forest)
        return;
    for (size_t i = 0; i < forest->trees.count; i++)
        pi_tree_deinit(&forest->trees.items[i]);
    free(forest->trees.items);
    free(forest->inputs.items);
    free(forest->warnings.items);
    pi_keys_deinit(&forest->hosts);
    pi_strings_deinit(&forest->strings);
    free(forest);
}

const char *pi_forest_text(struct pi_forest *forest, const char *text)
{
    text = pi_strings_add(&forest->strings, text, strlen(text)).text;
    forest->is_out_of_memory |= !text;
    return text;
}

struct pi_tree *pi_forest_tree(struct pi_forest *forest, struct pi_tree_component component)
{
    for (size_t i = 0; i < forest->trees.count; i++)
        if (strcmp(forest->trees.items[i].component.name, component.name) == 0)
            return &forest->trees.items[i];
    if (!PI_RESERVE(&forest->trees, forest->trees.count + 1)) {
        forest->is_out_of_memory = true;
        return NULL;
    }
    pi_tree_init(&forest->trees.items[forest->trees.count], component);
    return &forest->trees.items[forest->trees.count++];
}

void pi_forest_warn(struct pi_forest *forest, const char *id, const char *format, ...)
{
    size_t alike = 0;
    for (size_t i = 0; i < forest->warnings.count; i++)
        alike += strcmp(forest->warnings.items[i].id, id) == 0;
    if (alike > MOST_WARNINGS_OF_A_KIND)
        return;
    char message[1024] = "The same goes for further files.";
    va_list arguments;
    va_start(arguments, format);
    if (alike < MOST_WARNINGS_OF_A_KIND)
        vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    struct pi_warning warning = {pi_forest_text(forest, id), pi_forest_text(forest, message)};
    forest->is_out_of_memory |=
        !warning.id || !warning.message || !PI_PUSH(&forest->warnings, warning);
}

/* A row's node in the tree of one component. */
struct place {
    uint32_t component; /* Plus one. */
    uint32_t node;
    uint32_t measured_by; /* A component, plus one. */
};

// NOLINTNEXTLINE(misc-no-recursion): PI_DEEPEST_REGION deep
static uint32_t node_of(struct pi_forest *forest, struct pi_tree *tree,
                        const struct pi_result *result, struct place *places, uint32_t component,
                        uint32_t row)
{
    if (row == PI_NONE)
        return PI_NONE;
    if (places[row].component == component + 1)
        return places[row].node;
    const struct pi_result_row *own = &result->rows.items[row];
    uint32_t node = node_of(forest, tree, result, places, component, own->parent);
    if (own->name) {
        node = pi_tree_node(tree, node, own->name, own->kind);
        forest->is_out_of_memory |= node == PI_NONE;
    }
    places[row].component = component + 1;
    places[row].node = node;
    return node;
}

/*
 * A parent that was not measured, as one that began before a fork, gets the total of the regions
 * under it. Otherwise they would be missing from the whole wherever another process measured it.
 */
static bool add_value(struct pi_tree *tree, const struct pi_result *result, struct place *places,
                      const struct pi_result_value *value, int64_t rank)
{
    const struct pi_result_row *rows = result->rows.items;
    rank += rows[value->row].rank;
    places[value->row].measured_by = value->component + 1;
    bool succeeded = pi_tree_add(tree, places[value->row].node, rank, value->figures);
    if (tree->component.is_level || rows[value->row].kind != PI_REGION_NESTED || !result->is_own)
        return succeeded;
    const struct pi_figures implied = {0, value->figures.total, 0, NAN, NAN, NAN, NAN, 0, true, 0};
    for (uint32_t up = rows[value->row].parent;
         succeeded && up != PI_NONE && places[up].measured_by != value->component + 1;
         up = rows[up].parent)
        succeeded = !rows[up].name || pi_tree_add(tree, places[up].node, rank, implied);
    return succeeded;
}

/* NULL where its values cannot be added to those of earlier files. */
static struct pi_tree *tree_for(struct pi_forest *forest, const struct pi_result *result,
                                uint32_t number)
{
    const struct pi_tree_component *component = &result->components.items[number];
    struct pi_tree *tree = pi_forest_tree(forest, *component);
    if (!tree)
        return NULL;
    if (strcmp(tree->component.unit, component->unit) != 0 ||
        tree->component.is_level != component->is_level) {
        pi_forest_warn(forest, "skipped-file", "%s has %s in another unit, so that is left out.",
                       result->path, component->name);
        return NULL;
    }
    tree->is_flat |= result->origin.is_flat;
    if (pi_is_pooled(result))
        tree->pooled_ranks = (size_t)pi_max(result->origin.rank_count, 1);
    return tree;
}

void pi_forest_add_result(struct pi_forest *forest, const struct pi_result *result)
{
    size_t count = result->values.count;
    struct place *places = PI_NEW_ARRAY(struct place, result->rows.count);
    int64_t *components = PI_NEW_ARRAY(int64_t, count);
    for (size_t i = 0; components && i < count; i++)
        components[i] = result->values.items[i].component;
    uint32_t *order = components ? pi_sorted_rows(components, count, NULL) : NULL;
    bool is_of_many = result->last_rank > 0 || pi_is_pooled(result);
    int64_t rank = pi_is_pooled(result) ? -1 : pi_max(result->rank, 0);
    struct pi_forest_input input = {result->path, result->format, is_of_many ? -1 : rank};
    forest->is_out_of_memory |= !places || !order || !PI_PUSH(&forest->inputs, input);
    forest->is_out_of_memory |=
        result->origin.host && pi_keys_add(&forest->hosts, &result->origin.host) == PI_NONE;
    forest->is_pooled |= pi_is_pooled(result);
    struct pi_tree *tree = NULL;
    for (size_t i = 0; places && order && i < count && !forest->is_out_of_memory; i++) {
        const struct pi_result_value *value = &result->values.items[order[i]];
        if (i == 0 || value->component != components[order[i - 1]])
            tree = tree_for(forest, result, value->component);
        uint32_t node =
            tree ? node_of(forest, tree, result, places, value->component, value->row) : PI_NONE;
        if (node != PI_NONE)
            forest->is_out_of_memory |= !add_value(tree, result, places, value, rank);
    }
    free(places);
    free(components);
    free(order);
}

struct pi_error *pi_forest_cut(struct pi_forest *forest, struct pi_tree_cut cut)
{
    size_t kept = 0;
    bool has_rank = !cut.rank;
    for (size_t i = 0; i < forest->trees.count; i++) {
        struct pi_tree rest;
        forest->is_out_of_memory |= !pi_tree_cut(&forest->trees.items[i], cut, &rest);
        pi_tree_deinit(&forest->trees.items[i]);
        has_rank |= rest.ranks.count > 0;
        if (rest.cells.count > 0)
            forest->trees.items[kept++] = rest;
        else
            pi_tree_deinit(&rest);
    }
    forest->trees.count = kept;
    forest->process_count = cut.rank ? 0 : forest->process_count;
    if (forest->is_out_of_memory || kept > 0)
        return pi_error_unless_allocated(!forest->is_out_of_memory);
    if (has_rank && cut.range)
        return pi_error_create(PI_ERROR_ARGUMENT, "`profileinsight tree --flat` lists the regions",
                               "there is no region '%s'", cut.range);
    return pi_error_create(PI_ERROR_ARGUMENT, NULL, "there is no result of rank %lld",
                           cut.rank ? (long long)*cut.rank : 0);
}

const struct pi_tree *pi_forest_find(const struct pi_forest *forest, const char *name)
{
    const struct pi_tree *found = name ? NULL : forest->trees.items;
    for (size_t i = 0; i < forest->trees.count; i++) {
        const struct pi_tree *tree = &forest->trees.items[i];
        const char *alias = tree->component.alias;
        if (name ? strcmp(tree->component.name, name) == 0
                 : pi_matches(tree->component.name, "^wall$|^wall_clock$"))
            return tree;
        if (!found && name &&
            (strcasecmp(tree->component.name, name) == 0 ||
             (alias && strcasecmp(alias, name) == 0)))
            found = tree;
    }
    return found;
}
