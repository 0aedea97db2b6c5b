/* Any bytes as a call tree, and as ceilings: it must merge, show, compare and equal itself. */
#include "analysis/places.h"
#include "report/call_tree.h"
#include "report/ceilings.h"
#include "report/tree_comparison.h"

#define ROOM (8 * PI_MIB)
#define MOST_TREES 4

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void check_order(const struct pi_tree *tree)
{
    double *keys = PI_NEW_ARRAY(double, tree->nodes.count);
    struct pi_tree_rows rows;
    require(keys);
    for (size_t i = 0; i < tree->cells.count; i++)
        keys[tree->cells.items[i].node] = tree->cells.items[i].figures.self;
    require(pi_order_tree(tree, keys, keys, (struct pi_tree_order){.top = 5}, &rows));
    require(rows.count + rows.left_out == tree->nodes.count);
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t parent = rows.items[i].parent;
        require(tree->nodes.items[rows.items[i].node].parent ==
                (parent == PI_NONE ? PI_NONE : rows.items[parent].node));
    }
    free(rows.items);
    free(keys);
}

static void check_tree(struct pi_forest *forest, const struct pi_tree *tree, FILE *sink)
{
    const struct pi_style style = {.width = PI_SCREEN_WIDTH};
    struct pi_tree_view view;
    require(pi_tree_view_open(&view, forest, tree) &&
            pi_render_tree_text(&view, (struct pi_tree_choices){.order.top = 8}, style, sink) &&
            pi_render_tree_json(&view, (struct pi_tree_choices){.is_flat = true}, sink));
    pi_tree_view_close(&view);
    check_order(tree);
    struct pi_tree_comparison comparison;
    require(!pi_compare_trees((struct pi_forest *[]){forest, forest}, tree->component.name, NULL,
                              &comparison));
    for (size_t i = 0; i <= comparison.both.nodes.count; i++)
        require(!pi_is_beyond_noise(&comparison.shifts[i]));
    require(pi_render_tree_comparison(&comparison, NULL, sink));
    pi_tree_comparison_deinit(&comparison);
}

static void check_roofline(struct pi_forest *forest, const uint8_t *data, size_t size, FILE *sink)
{
    struct pi_source *source = NULL;
    struct pi_ceilings ceilings;
    struct pi_error *error = pi_source_open_memory(data, size, &source);
    error = error ? error : pi_read_ceilings(source, &ceilings);
    if (!error) {
        struct pi_placement placement;
        struct pi_roofline_view view = {
            &ceilings, forest, &placement,
            .table = {.format = PI_FORMAT_TEXT, .style.width = PI_SCREEN_WIDTH}};
        pi_warn_of_ceilings(&ceilings, forest);
        require(!pi_place_regions(forest, &ceilings, (struct pi_placement_choices){0}, &placement));
        require(pi_render_ceilings(&view, sink));
        view.table.format = PI_FORMAT_JSON;
        require(pi_render_ceilings(&view, sink));
        free(placement.regions.items);
    }
    pi_error_destroy(error);
    pi_source_close(source);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static FILE *sink;
    sink = sink ? sink : fopen("/dev/null", "w");
    struct pi_forest *forest = pi_forest_create();
    pi_results results = {0};
    require(sink && forest && PI_PUSH(&results, (struct pi_result){.path = "input"}));
    struct pi_source *source = NULL;
    struct pi_error *error = pi_source_open_memory(data, size, &source);
    if (!error && pi_is_result(source->head, source->head_size))
        error = pi_read_result(source, &forest->strings, pi_publish_masked, &(uint64_t){ROOM},
                               results.items);
    error = error ? error : pi_settle_results(forest, &results, 0);
    if (!error)
        pi_forest_add_result(forest, results.items);
    for (size_t i = 0; i < pi_min_size(forest->trees.count, MOST_TREES); i++)
        check_tree(forest, &forest->trees.items[i], sink);
    check_roofline(forest, data, size, sink);
    pi_error_destroy(error);
    pi_source_close(source);
    pi_result_deinit(results.items);
    free(results.items);
    pi_forest_destroy(forest);
    return 0;
}
