/* Results as bytes in memory. */
#include "base/error.h"
#include "measure/results.h"
#include "measure/stream.h"

struct pi_error *pi_results_format(const struct pi_results *results, enum pi_results_format format,
                                   char **out, size_t *size)
{
    static void (*const writers[])(FILE *, const struct pi_results *) = {
        [PI_RESULTS_TEXT] = pi_results_write_text,
        [PI_RESULTS_JSON] = pi_results_write_json,
        [PI_RESULTS_PACKED] = pi_results_write_packed,
    };
    *out = NULL;
    *size = 0;
    if (!results || format >= PI_COUNT(writers))
        return pi_error_create(PI_ERROR_ARGUMENT, NULL, "there are no results, or no such format");
    struct pi_shelter shelter;
    pi_shelter_enter(&shelter);
    FILE *stream = open_memstream(out, size);
    if (stream)
        writers[format](stream, results);
    bool is_written = stream && !ferror(stream);
    if ((stream && fclose(stream) != 0) || !is_written) {
        free(*out);
        *out = NULL;
        *size = 0;
    }
    pi_shelter_leave(&shelter);
    return pi_error_unless_allocated(*out);
}
