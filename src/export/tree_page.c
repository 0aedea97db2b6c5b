/* The HTML report of a call tree, or of two compared. */
#include "export/page.h"
#include "export/page_data.h"
#include "report/call_tree.h"
#include "report/tree_comparison.h"

/* Bytes for all components, of which the first takes half. With web/ they stay under 10 MB. */
#define ROOM 8000000
#define MOST_COMPONENTS 64
#define MOST_ROWS 5000
#define MOST_FLAT_ROWS 1000
#define TEXT_ROWS 40

static const struct pi_style plain = {.width = PI_SCREEN_WIDTH};

static bool put_view(struct pi_json_writer *json, void *context, size_t most)
{
    const struct pi_tree_view *view = context;
    pi_json_open(json, NULL, '{');
    pi_json_put_string(json, "headline", pi_tree_headline(view).text);
    pi_json_put_string(json, "subject", pi_tree_subject(view).text);
    bool succeeded = pi_put_tree(json, view, (struct pi_tree_choices){.order.top = most});
    pi_json_open(json, "flat", '{');
    struct pi_tree_choices flat = {true,
                                   view->tree->component.is_level ? PI_SORT_TOTAL : PI_SORT_SELF,
                                   {.top = pi_min_size(most, MOST_FLAT_ROWS)}};
    succeeded &= pi_put_tree(json, view, flat);
    pi_json_close(json, '}');
    pi_json_close(json, '}');
    return succeeded;
}

static bool put_origin(struct pi_json_writer *json, void *context, size_t most)
{
    const struct pi_forest *forest = ((const struct pi_tree_view *)context)->forest;
    pi_json_open(json, NULL, '{');
    pi_put_forest(json, forest, most);
    pi_json_put_integer(json, "input_count", (int64_t)forest->inputs.count);
    pi_json_put_integer(json, "component_count", (int64_t)forest->trees.count);
    pi_json_close(json, '}');
    return true;
}

static bool write_views(FILE *stream, const void *context)
{
    struct pi_tree_view first = *(const struct pi_tree_view *)context;
    const struct pi_forest *forest = first.forest;
    size_t count = pi_min_size(forest->trees.count, MOST_COMPONENTS);
    bool succeeded =
        pi_write_fragment(stream, "\"trees\":{\"origin\":", put_origin, &first, 1, 0) &&
        pi_write_fragment(stream, ",\"views\":[", put_view, &first, MOST_ROWS, ROOM / 2);
    for (size_t i = 0; succeeded && i < count; i++) {
        if (&forest->trees.items[i] == first.tree)
            continue;
        struct pi_tree_view view;
        succeeded = pi_tree_view_open(&view, forest, &forest->trees.items[i]) &&
                    pi_write_fragment(stream, ",", put_view, &view, MOST_ROWS, ROOM / 2 / count);
        pi_tree_view_close(&view);
    }
    fputs("]}", stream);
    return succeeded;
}

static bool write_view_text(FILE *stream, const void *view)
{
    return pi_render_tree_text(view, (struct pi_tree_choices){.order.top = TEXT_ROWS}, plain,
                               stream);
}

struct pi_error *pi_write_tree_page(const struct pi_tree_view *view, FILE *stream)
{
    return pi_fill_page(pi_tree_headline(view).text, write_view_text, write_views, view, stream);
}

static bool put_comparison(struct pi_json_writer *json, void *context, size_t most)
{
    const struct pi_tree_comparison *comparison = *(const struct pi_tree_comparison **)context;
    pi_json_open(json, NULL, '{');
    pi_json_put_string(json, "headline", pi_describe_tree_change(comparison).text);
    pi_json_put_string(json, "subject", pi_qualify_tree_change(comparison).text);
    bool succeeded = pi_put_tree_comparison(json, comparison, most);
    pi_json_close(json, '}');
    return succeeded;
}

static bool write_comparison(FILE *stream, const void *comparison)
{
    return pi_write_fragment(stream, "\"tree_diff\":", put_comparison, &comparison, MOST_ROWS,
                             ROOM);
}

static bool write_comparison_text(FILE *stream, const void *comparison)
{
    return pi_render_tree_comparison(comparison, &plain, stream);
}

struct pi_error *pi_write_tree_comparison_page(const struct pi_tree_comparison *comparison,
                                               FILE *stream)
{
    return pi_fill_page(pi_describe_tree_change(comparison).text, write_comparison_text,
                        write_comparison, comparison, stream);
}
