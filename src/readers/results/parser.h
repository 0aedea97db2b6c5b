/* What the readers of the two formats share. A failure is left in the stream, and stops it. */
#ifndef PI_READERS_RESULTS_PARSER_H
#define PI_READERS_RESULTS_PARSER_H

#include "base/json_stream.h"
#include "readers/results/result.h"

struct pi_result_parser {
    struct pi_json_stream stream;
    struct pi_result *result;
    struct pi_strings *strings;
    pi_text_publisher *publish;
    uint64_t *room;
    pi_json_buffer buffer;
};

/* Each reads the value of the document's member of its name. */
void pi_parse_toolkit(struct pi_result_parser *parser);
void pi_parse_timemory(struct pi_result_parser *parser);

/* Keeps the first error. Takes NULL. */
void pi_parser_fail(struct pi_result_parser *parser, struct pi_error *error);

/* The next value, with a NULL text if there is none. Valid until the stream is next used. */
struct pi_json_value pi_parser_take(struct pi_result_parser *parser);

/* Interned, with tokens masked. NULL for what is no string. */
const char *pi_parser_text(struct pi_result_parser *parser, struct pi_json_value value);
const char *pi_parser_intern(struct pi_result_parser *parser, const char *text);

/* NAN for what is no number, or one that no measurement has. */
double pi_json_real(struct pi_json_value value);

/* False, having failed, past PI_DEEPEST_REGION. */
bool pi_parser_check_depth(struct pi_result_parser *parser, size_t depth);

/* These give the new item's number, or PI_NONE. */
uint32_t pi_parser_add_row(struct pi_result_parser *parser, struct pi_result_row row);
uint32_t pi_parser_add_value(struct pi_result_parser *parser, struct pi_result_value value);
uint32_t pi_parser_add_component(struct pi_result_parser *parser,
                                 struct pi_tree_component component);

/* Replaces a unit of time or size by ours, and returns the factor for the values. */
double pi_convert_unit(const char **unit);
void pi_scale_figures(struct pi_figures *figures, double factor, bool is_level);

/* From a sample's standard deviation. */
static inline double pi_squares_of(double deviation, double count)
{
    return count <= 1 ? 0 : deviation * deviation * (count - 1);
}

#endif
