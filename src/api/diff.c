#include "api/api.h"
#include "report/comparison.h"

struct pi_error *pi_diff(const struct pi_report *before, const struct pi_report *after,
                         struct pi_comparison **out)
{
    *out = NULL;
    struct pi_comparison *comparison = malloc(sizeof *comparison);
    if (!comparison)
        return pi_error_no_memory();
    struct pi_error *error = pi_compare_reports(before, after, comparison);
    if (error)
        pi_comparison_destroy(comparison);
    else
        *out = comparison;
    return error;
}

void pi_comparison_destroy(struct pi_comparison *comparison)
{
    if (comparison)
        pi_comparison_deinit(comparison);
    free(comparison);
}

struct pi_error *pi_comparison_write(const struct pi_comparison *comparison, enum pi_format format,
                                     FILE *stream)
{
    switch (format) {
    case PI_FORMAT_TEXT:
        return pi_finish_rendering(pi_render_comparison_text(comparison, PI_PLAIN_STYLE, stream),
                                   stream);
    case PI_FORMAT_JSON:
        return pi_finish_rendering(pi_render_comparison_json(comparison, stream), stream);
    case PI_FORMAT_MARKDOWN:
        return pi_finish_rendering(pi_render_comparison_markdown(comparison, stream), stream);
    case PI_FORMAT_HTML: return pi_write_kept_page(comparison->reports, comparison, stream);
    default: return pi_error_wrong_format("a comparison", format);
    }
}
