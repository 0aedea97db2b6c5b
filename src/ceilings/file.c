#include "base/text.h"
#include "ceilings/ceilings.h"
#include "readers/results/parser.h"

#define VERSION 1
/* No machine is outside these, and every quotient of two stays finite. */
#define LEAST_FIGURE 1e-6
#define LARGEST_FIGURE 1e15

static void put_rate(struct pi_json_writer *json, const char *key, double rate)
{
    if (rate > 0)
        pi_json_put_share(json, key, rate);
    else
        pi_json_put_string(json, key, NULL);
}

static void put_rates(struct pi_json_writer *json, const char *key,
                      const struct pi_ceilings *ceilings, const struct pi_peak_rates *rates)
{
    pi_json_open(json, key, '{');
    pi_json_open(json, "gflops", '{');
    for (size_t i = 0; i < PI_FLOAT_TYPE_COUNT; i++)
        put_rate(json, pi_float_type_names[i], rates->gflops[i]);
    pi_json_close(json, '}');
    for (size_t i = 0; i < PI_LEVEL_COUNT; i++) {
        const struct pi_level_rates *level = &rates->levels[i];
        if (!pi_has_level(ceilings, i))
            continue;
        pi_json_open(json, pi_level_names[i], '{');
        put_rate(json, "gb_per_s", level->gb_per_s);
        put_rate(json, "read_gb_per_s", level->read_gb_per_s);
        pi_json_put_integer_or_null(json, "bytes", (int64_t)level->bytes, level->bytes > 0);
        pi_json_put_integer_or_null(json, "working_set_bytes", (int64_t)level->working_set_bytes,
                                    level->working_set_bytes > 0);
        pi_json_close(json, '}');
    }
    pi_json_close(json, '}');
}

void pi_put_ceilings(struct pi_json_writer *json, const struct pi_ceilings *ceilings)
{
    pi_json_open(json, "ceilings", '{');
    pi_json_put_integer(json, "version", VERSION);
    pi_json_put_string(json, "host", *ceilings->host ? ceilings->host : NULL);
    pi_json_put_string(json, "cpu", *ceilings->cpu ? ceilings->cpu : NULL);
    pi_json_put_string(json, "kernels", *ceilings->kernels ? ceilings->kernels : NULL);
    pi_json_put_integer(json, "threads", ceilings->threads);
    pi_json_put_integer_or_null(json, "line_bytes", ceilings->line_bytes, ceilings->line_bytes > 0);
    pi_json_put_integer_or_null(json, "measured_unix_ns", ceilings->measured_unix_ns,
                                ceilings->measured_unix_ns > 0);
    pi_json_put_share(json, "disturbance", ceilings->disturbance);
    put_rates(json, "one_thread", ceilings, &ceilings->one);
    put_rates(json, "all_threads", ceilings, &ceilings->all);
    pi_json_close(json, '}');
}

bool pi_is_ceilings_file(const char *head, size_t size)
{
    return size > 0 && *head == '{' && pi_find(head, head + pi_min_size(size, 16), "\"ceilings\"");
}

/* 0 if it is absent or null. Anything else that is no such figure clears *is_valid. */
static double read_figure(struct pi_json_value object, const char *key, bool *is_valid)
{
    struct pi_json_value value = pi_json_at(object, key);
    double figure = pi_json_real(value);
    if (figure >= LEAST_FIGURE && figure <= LARGEST_FIGURE)
        return figure;
    *is_valid &= !value.text || pi_json_equals(&value, "null");
    return 0;
}

static bool read_rates(struct pi_json_value object, struct pi_peak_rates *rates)
{
    bool is_valid = true;
    for (size_t i = 0; i < PI_FLOAT_TYPE_COUNT; i++) {
        rates->gflops[i] =
            read_figure(pi_json_at(object, "gflops"), pi_float_type_names[i], &is_valid);
        is_valid &= rates->gflops[i] > 0;
    }
    for (size_t i = 0; i < PI_LEVEL_COUNT; i++) {
        struct pi_json_value from = pi_json_at(object, pi_level_names[i]);
        struct pi_level_rates *level = &rates->levels[i];
        level->bytes = i < PI_MEMORY_LEVEL ? read_figure(from, "bytes", &is_valid) : 0;
        level->working_set_bytes = read_figure(from, "working_set_bytes", &is_valid);
        level->gb_per_s = read_figure(from, "gb_per_s", &is_valid);
        level->read_gb_per_s = read_figure(from, "read_gb_per_s", &is_valid);
    }
    return is_valid;
}

static void read_text(struct pi_json_value object, const char *key, char *text, size_t size)
{
    pi_json_buffer buffer = {0};
    const char *found = pi_json_text(pi_json_at(object, key), &buffer);
    snprintf(text, size, "%s", found ? found : "");
    free(buffer.items);
}

static struct pi_error *read_members(struct pi_json_value object, struct pi_ceilings *ceilings)
{
    int64_t version = pi_json_whole_at(object, "version", 0);
    if (version > VERSION)
        return pi_error_create(PI_ERROR_FORMAT, "update ProfileInsight, or measure them again",
                               "these ceilings are of a later release");
    read_text(object, "host", ceilings->host, sizeof ceilings->host);
    read_text(object, "cpu", ceilings->cpu, sizeof ceilings->cpu);
    read_text(object, "kernels", ceilings->kernels, sizeof ceilings->kernels);
    ceilings->threads = pi_json_whole_at(object, "threads", 0);
    ceilings->line_bytes = pi_max(pi_json_whole_at(object, "line_bytes", 0), 0);
    ceilings->measured_unix_ns = pi_json_whole_at(object, "measured_unix_ns", 0);
    ceilings->disturbance =
        pi_at_most(pi_at_least(pi_json_real(pi_json_at(object, "disturbance")), 0), 1);
    const char *fault = NULL;
    if (version < 1)
        fault = "version";
    else if (ceilings->threads < 1 || ceilings->threads > PI_MOST_CPUS)
        fault = "threads";
    else if (!read_rates(pi_json_at(object, "one_thread"), &ceilings->one))
        fault = "one_thread";
    else if (!read_rates(pi_json_at(object, "all_threads"), &ceilings->all))
        fault = "all_threads";
    return fault ? pi_error_create(PI_ERROR_FORMAT, "measure them again",
                                   "the ceilings' \"%s\" is missing or has a wrong figure", fault)
                 : NULL;
}

struct pi_error *pi_read_ceilings(struct pi_source *source, struct pi_ceilings *ceilings)
{
    *ceilings = (struct pi_ceilings){0};
    struct pi_json_stream stream = {.source = source};
    struct pi_json_key key;
    bool is_found = false;
    bool is_entered = pi_json_stream_enter(&stream, '{');
    while (is_entered && !is_found && pi_json_stream_next_member(&stream, &key)) {
        is_found = strcmp(key.text, "ceilings") == 0;
        if (!is_found)
            pi_json_stream_skip(&stream);
    }
    struct pi_json_value object;
    struct pi_error *error =
        is_found && pi_json_stream_take(&stream, &object)
            ? read_members(object, ceilings)
            : pi_error_create(PI_ERROR_FORMAT,
                              "write them with `profileinsight roofline --measure --save FILE`",
                              is_found ? "its ceilings are cut off or damaged"
                                       : "it holds no ceilings");
    struct pi_error *unreadable = pi_json_stream_close(&stream);
    if (!unreadable)
        return error;
    pi_error_destroy(error);
    return unreadable;
}
