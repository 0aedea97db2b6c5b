/* Making a report, and writing it and its tables. */
#include "api/api.h"
#include "report/tables/tables.h"

struct pi_error *pi_error_wrong_format(const char *subject, enum pi_format format)
{
    static const char *const names[] = {"text", "JSON", "HTML", "CSV", "Markdown"};
    if ((size_t)format >= PI_COUNT(names))
        return pi_error_create(PI_ERROR_ARGUMENT, NULL, "there is no format %d", (int)format);
    return pi_error_create(PI_ERROR_ARGUMENT, NULL, "%s cannot be written as %s", subject,
                           names[format]);
}

struct pi_error *pi_finish_rendering(bool succeeded, FILE *stream)
{
    return succeeded ? pi_finish_output(stream) : pi_error_no_memory();
}

struct pi_error *pi_analyze(const char *const *paths, size_t path_count,
                            const struct pi_analyze_options *options, struct pi_report **out)
{
    size_t end = offsetof(struct pi_analyze_options, keep) + sizeof options->keep;
    uint64_t keep = options && options->size >= end ? options->keep : 0;
    if (keep & PI_KEEP_PAGE)
        return pi_analyze_for_page(paths, path_count, options, out);
    return pi_analyze_with(paths, path_count, options,
                           &(struct pi_extras){.wants_memory = keep & PI_KEEP_MEMORY}, out);
}

struct pi_error *pi_report_write(const struct pi_report *report, enum pi_format format,
                                 FILE *stream)
{
    switch (format) {
    case PI_FORMAT_TEXT:
        return pi_finish_rendering(pi_render_text(report, PI_PLAIN_STYLE, stream), stream);
    case PI_FORMAT_JSON: return pi_finish_rendering(pi_render_json(report, stream), stream);
    case PI_FORMAT_HTML: return pi_write_kept_page(&report, NULL, stream);
    default: return pi_error_wrong_format("a report", format);
    }
}

static struct pi_error *take_parameter(const struct pi_table_kind *kind,
                                       const struct pi_parameter *parameter, const char **values)
{
    size_t index = pi_find_option(kind->options, parameter->name);
    const struct pi_option *option = &kind->options[index];
    if (!option->name)
        return pi_error_create(PI_ERROR_ARGUMENT, "its command's --help lists them",
                               "the table %s has no option '%s'", kind->name, parameter->name);
    if (!option->value && parameter->value)
        return pi_error_create(PI_ERROR_ARGUMENT, NULL, "--%s takes no value", option->name);
    values[index] = option->value ? parameter->value : "";
    return pi_check_option(option, parameter->value);
}

struct pi_error *pi_report_write_table(const struct pi_report *report, const char *table,
                                       const struct pi_parameter *parameters, size_t count,
                                       enum pi_format format, FILE *stream)
{
    const struct pi_table_kind *kind = pi_find_table(table);
    if (!kind)
        return pi_error_create(PI_ERROR_ARGUMENT,
                               "give kernels, steps, ranks, memory, roofline or counters",
                               "there is no table '%s'", table);
    if (format != PI_FORMAT_TEXT && format != PI_FORMAT_JSON && format != PI_FORMAT_CSV)
        return pi_error_wrong_format("a table", format);
    if (kind->extras.wants_memory && !report->has_memory)
        return pi_error_create(PI_ERROR_ARGUMENT, "analyse with PI_KEEP_MEMORY",
                               "the report was made without reading memory events");
    const char *values[PI_MOST_TABLE_OPTIONS] = {0};
    for (size_t i = 0; i < count; i++) {
        struct pi_error *error = take_parameter(kind, &parameters[i], values);
        if (error)
            return error;
    }
    struct pi_table_view view = {.format = format, .style = PI_PLAIN_STYLE};
    return pi_finish_rendering(pi_render_table(kind, values, report, &view, stream), stream);
}
