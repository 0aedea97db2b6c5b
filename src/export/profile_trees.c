#include "export/profile_trees.h"

#include "export/stacks.h"

static const struct pi_tree_component gpu_time = {
    "gpu_time", .description = "GPU time under the code that launched it", .unit = PI_UNIT_NS};
static const struct pi_tree_component host_time = {
    "host_time", .description = "Time of the host's threads", .unit = PI_UNIT_NS};

struct gatherer {
    struct pi_forest *forest;
    bool skips_libraries;
};

static bool add_nodes(struct pi_forest *forest, struct pi_tree *tree,
                      const struct pi_stacks *stacks, int64_t rank)
{
    const struct pi_stack_node *nodes = stacks->nodes.items;
    int64_t *totals = PI_NEW_ARRAY(int64_t, stacks->nodes.count);
    uint32_t *places = PI_NEW_ARRAY(uint32_t, stacks->nodes.count);
    bool succeeded = totals && places;
    for (size_t i = stacks->nodes.count; succeeded && i-- > 0;) {
        pi_accumulate(&totals[i], nodes[i].own_ns);
        if (nodes[i].parent != PI_NONE)
            pi_accumulate(&totals[nodes[i].parent], totals[i]);
    }
    for (size_t i = 0; succeeded && i < stacks->nodes.count; i++) {
        struct pi_figures figures = PI_NO_FIGURES;
        figures.count = (double)nodes[i].count;
        figures.total = (double)totals[i];
        figures.self = (double)nodes[i].own_ns;
        figures.mean = figures.count > 0 ? figures.total / figures.count : NAN;
        places[i] =
            pi_tree_node(tree, nodes[i].parent == PI_NONE ? PI_NONE : places[nodes[i].parent],
                         pi_forest_text(forest, nodes[i].name), PI_REGION_NESTED);
        succeeded = places[i] != PI_NONE && pi_tree_add(tree, places[i], rank, figures);
    }
    free(totals);
    free(places);
    return succeeded;
}

static struct pi_error *add_profile(void *context, struct pi_detail *detail)
{
    const struct gatherer *gatherer = context;
    struct pi_forest *forest = gatherer->forest;
    const struct pi_summary *summary = detail->summary;
    for (int is_of_host = summary->is_host_only; is_of_host < 2; is_of_host++) {
        struct pi_stacks stacks = {.skips_libraries = gatherer->skips_libraries,
                                   .is_of_host = is_of_host};
        pi_add_stacks(&stacks, detail);
        struct pi_tree *tree = stacks.nodes.count > 0
                                   ? pi_forest_tree(forest, is_of_host ? host_time : gpu_time)
                                   : NULL;
        forest->is_out_of_memory |= tree && !add_nodes(forest, tree, &stacks, summary->origin.rank);
        pi_stacks_deinit(&stacks);
    }
    struct pi_forest_input input = {pi_forest_text(forest, summary->path),
                                    pi_forest_text(forest, summary->format), summary->origin.rank};
    return pi_error_unless_allocated(!forest->is_out_of_memory && PI_PUSH(&forest->inputs, input));
}

struct pi_error *pi_add_profile_trees(struct pi_forest *forest, struct pi_details *details,
                                      bool skips_libraries)
{
    forest->is_of_profile = true;
    struct pi_error *error =
        pi_visit_details(details, add_profile, &(struct gatherer){forest, skips_libraries});
    const struct pi_warning *warning;
    for (size_t i = 0; (warning = pi_report_warning(details->report, i)); i++)
        pi_forest_warn(forest, warning->id, "%s", warning->message);
    if (!error && forest->trees.count == 0)
        return pi_error_create(PI_ERROR_FORMAT, NULL,
                               "the profile has no timeline to make a call tree of");
    return error ? error : pi_error_unless_allocated(!forest->is_out_of_memory);
}
