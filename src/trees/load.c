/* Finds the results among the given paths, and reads them into one forest. */
#include "analysis/places.h"
#include "base/json_scan.h"
#include "base/text.h"
#include "job/job.h"
#include "trees/forest.h"

#define MOST_NODES 1000000

/* timemory's differences from an earlier run, and its tree drawn as a trace. */
static bool is_derived(const struct pi_input *input)
{
    return pi_matches(pi_base_name(input->path), ".diff.json|.diff.tree.json|.flamegraph.json");
}

/* The reader of traces takes any JSON, as a job's settings that lie beside its results. */
static bool is_timeline(const struct pi_source *source)
{
    const char *end = source->head + source->head_size;
    const char *first = pi_json_skip_space(source->head, end);
    enum pi_content content;
    if (!pi_recognise(source, &content) || content != PI_CONTENT_TIMELINE)
        return false;
    return (first < end && *first != '{' && *first != '[') || source->head_size == PI_SOURCE_HEAD ||
           pi_find(first, end, "\"ph\"") || pi_find(first, end, "rocprofiler");
}

/* In its timeline mode, the toolkit writes NAME.trace.json, which is listed before NAME.tree.json.
 */
static bool is_toolkits_trace(const pi_inputs *inputs, size_t index)
{
    const char *path = inputs->items[index].path;
    if (index + 1 == inputs->count || !pi_matches(path, ".trace.json$"))
        return false;
    size_t stem = strlen(path) - strlen(".trace.json");
    const char *next = inputs->items[index + 1].path;
    return strncmp(path, next, stem) == 0 && strcmp(next + stem, ".tree.json") == 0;
}

bool pi_holds_results(const char *const *paths, size_t count, bool is_alone)
{
    struct pi_strings strings;
    pi_inputs inputs = {0};
    if (pi_strings_init(&strings))
        pi_error_destroy(pi_list_inputs(&strings, paths, count, &inputs));
    bool has_result = false;
    bool has_timeline = false;
    for (size_t i = 0; i < inputs.count && !(is_alone ? has_timeline : has_result); i++) {
        const struct pi_input *input = &inputs.items[i];
        struct pi_source *source = NULL;
        if (input->is_regular && !(is_derived(input) && inputs.count > 1) &&
            !is_toolkits_trace(&inputs, i))
            pi_error_destroy(pi_source_open(input->path, &source));
        bool is_result = source && pi_is_result(source->head, source->head_size);
        has_result |= is_result;
        has_timeline |= input->is_stream || (source && !is_result && is_timeline(source));
        pi_source_close(source);
    }
    free(inputs.items);
    pi_strings_deinit(&strings);
    return has_result && !(is_alone && has_timeline);
}

struct loader {
    struct pi_forest *forest;
    pi_results results;
    uint64_t room;
    struct pi_error *first_error; /* Of a file that was left out. */
};

/* Sets *is_quiet if the file is of a kind that is expected among results, and holds none. */
static struct pi_error *read_input(struct loader *loader, const struct pi_input *input,
                                   bool *is_quiet)
{
    struct pi_source *source = NULL;
    struct pi_result result = {.path = input->path};
    struct pi_error *error = pi_source_open(input->path, &source);
    *is_quiet = input->is_bystander;
    if (!error && !pi_is_result(source->head, source->head_size)) {
        *is_quiet = !pi_matches(input->path, ".tree.json");
        error = pi_error_create(PI_ERROR_FORMAT, "give a result of the toolkit, or of timemory",
                                source->head_size > 0 ? "it is no call tree" : "it is empty");
    } else if (!error) {
        error = pi_read_result(source, &loader->forest->strings, pi_publish_masked, &loader->room,
                               &result);
        *is_quiet = !error && !result.is_truncated && result.skipped == 0;
        if (!error && result.values.count == 0)
            error = pi_error_create(PI_ERROR_FORMAT,
                                    *is_quiet ? NULL : "let the job write it, or copy it again",
                                    *is_quiet ? "it holds no measured region"
                                              : "it is damaged or cut off before its first region");
    }
    pi_source_close(source);
    error = error ? error : pi_error_unless_allocated(PI_PUSH(&loader->results, result));
    if (error)
        pi_result_deinit(&result);
    return pi_error_in_file(error, input->path);
}

/* Only a limit, or a path that leads nowhere, ends the reading. */
static struct pi_error *read_inputs(struct loader *loader, const pi_inputs *inputs)
{
    for (size_t i = 0; i < inputs->count; i++) {
        const struct pi_input *input = &inputs->items[i];
        if (is_derived(input) && inputs->count > 1)
            continue;
        bool is_quiet;
        struct pi_error *error = read_input(loader, input, &is_quiet);
        if (!error)
            continue;
        enum pi_error_code code = pi_error_code(error);
        if (input->is_absent || code == PI_ERROR_LIMIT || code == PI_ERROR_NO_MEMORY)
            return error;
        loader->forest->is_partial |= !is_quiet;
        if (!is_quiet)
            pi_forest_warn(loader->forest, "unreadable-file", "%s is left out: %s.",
                           pi_base_name(input->path), pi_error_message(error));
        if (loader->first_error || (input->is_bystander && is_quiet))
            pi_error_destroy(error);
        else
            loader->first_error = error;
    }
    if (loader->results.count > 0)
        return NULL;
    struct pi_error *error = loader->first_error;
    loader->first_error = NULL;
    return error ? error : pi_error_create(PI_ERROR_FORMAT, NULL, "the folder holds no call tree");
}

static void warn_of_damage(struct pi_forest *forest, const struct pi_result *result)
{
    const char *name = pi_base_name(result->path);
    const struct pi_result_origin *origin = &result->origin;
    forest->is_partial |= result->is_truncated || result->skipped > 0 || origin->is_snapshot;
    if (result->is_truncated)
        pi_forest_warn(forest, "truncated", "%s is cut off or damaged: regions may be missing.",
                       name);
    if (result->skipped > 0)
        pi_forest_warn(forest, "repaired-input", "%s: %zu invalid value%s left out.", name,
                       result->skipped, result->skipped == 1 ? " is" : "s are");
    else if (result->is_repaired)
        pi_forest_warn(forest, "repaired-input", "%s is not valid JSON, but could be read.", name);
    if (origin->is_snapshot)
        pi_forest_warn(forest, "snapshot",
                       "%s was written while its process ran: open regions count up to then.",
                       name);
    if (origin->dropped > 0)
        pi_forest_warn(forest, "dropped-regions",
                       "%s: %.0f regions, calls or values went unrecorded at a limit.", name,
                       origin->dropped);
    if (origin->unbalanced > 0)
        pi_forest_warn(forest, "unbalanced-regions",
                       "%s: regions began and ended out of turn %.0f times.", name,
                       origin->unbalanced);
    if (result->holds_secret)
        pi_forest_warn(forest, "secrets-in-profile",
                       "%s has a token in a name, which is masked here. Take care in sharing it.",
                       name);
}

struct pi_error *pi_forest_load(struct pi_forest *forest, const char *const *paths, size_t count,
                                struct pi_forest_options options)
{
    struct loader loader = {forest, .room = pi_memory_limit(options.max_memory)};
    pi_inputs inputs = {0};
    struct pi_error *error = pi_list_inputs(&forest->strings, paths, count, &inputs);
    error = error ? error : read_inputs(&loader, &inputs);
    error = error ? error : pi_settle_results(forest, &loader.results, options.run);
    for (size_t i = 0; i < loader.results.count; i++) {
        if (!error) {
            warn_of_damage(forest, &loader.results.items[i]);
            pi_forest_add_result(forest, &loader.results.items[i]);
            forest->process_count += (size_t)loader.results.items[i].origin.process_count;
        }
        pi_result_deinit(&loader.results.items[i]);
    }
    for (size_t i = 0; i < forest->trees.count && !error; i++)
        if (forest->trees.items[i].nodes.count > MOST_NODES)
            error = pi_error_create(PI_ERROR_LIMIT, "limit the depth when measuring",
                                    "the call tree has over %d nodes", MOST_NODES);
    pi_error_destroy(loader.first_error);
    free(loader.results.items);
    free(inputs.items);
    error = error ? error : pi_error_unless_allocated(!forest->is_out_of_memory);
    return pi_error_in_file(error, paths[0]);
}
