#include "export/stacks.h"

#include <inttypes.h>

#include "export/exports.h"
#include "report/screen.h"

#define UNVISITED (PI_NONE - 1)

struct climber {
    struct pi_stacks *stacks;
    struct pi_detail *detail;
    uint32_t *span_nodes;
    const char **labels; /* By name and kind of span; the last kind is a kernel's. */
    struct pi_keys sequences;
    PI_VECTOR(uint32_t) forward_spans; /* By the sequence's number. */
};

static uint32_t child_of(struct climber *climber, uint32_t parent, const char *name, bool is_user)
{
    struct pi_stacks *stacks = climber->stacks;
    if (!name || (parent != PI_NONE && stacks->nodes.items[parent].name == name))
        return parent;
    const uint64_t key[] = {parent, (uintptr_t)name};
    uint32_t node = PI_RESERVE(&stacks->nodes, stacks->nodes.count + 1)
                        ? pi_keys_add(&stacks->keys, key)
                        : PI_NONE;
    pi_detail_check(climber->detail, node != PI_NONE);
    if (node == stacks->nodes.count)
        stacks->nodes.items[stacks->nodes.count++] =
            (struct pi_stack_node){name, parent, is_user, 0, 0};
    return node;
}

/* The same, and count one call. */
static uint32_t call_of(struct climber *climber, uint32_t parent, const char *name, bool is_user)
{
    uint32_t node = child_of(climber, parent, name, is_user);
    if (node != parent && node != PI_NONE)
        climber->stacks->nodes.items[node].count++;
    return node;
}

/* NULL for a frame that is left out. */
static const char *label_frame(struct climber *climber, const char *text)
{
    struct pi_analysis *analysis = &climber->detail->analysis;
    struct pi_frame frame;
    if (pi_starts_with(text, "nn.Module: "))
        return pi_publish(analysis, strchr(text, ' ') + 1, strlen(strchr(text, ' ') + 1));
    if (!pi_parse_frame(text, &frame) || frame.owner == PI_OWNER_NOBODY ||
        (frame.owner != PI_OWNER_USER && climber->stacks->skips_libraries))
        return NULL;
    struct pi_line line = {0};
    pi_line_add(&line, "%.*s%s %s", (int)pi_min_size(frame.file_length, 700), frame.file,
                pi_line_suffix(frame.line).text, frame.function);
    return pi_publish(analysis, line.text, line.length);
}

static const char *label_of(struct climber *climber, uint32_t name, unsigned kind)
{
    static const char left_out[] = "";
    struct pi_analysis *analysis = &climber->detail->analysis;
    const char *text = pi_profile_text(analysis->profile, name);
    const char **label = &climber->labels[(size_t)name * (PI_SPAN_KINDS + 1) + kind];
    if (*label)
        return *label == left_out ? NULL : *label;
    const char *made = NULL;
    if (kind == PI_SPAN_FRAME) {
        made = label_frame(climber, text);
    } else if (kind == PI_SPAN_RANGE) {
        size_t stem = pi_name_stem_length(text);
        made = pi_publish(analysis, text, stem ? stem : strlen(text));
    } else if (kind == PI_SPAN_KINDS) {
        const char *kernel = pi_detail_kernel(climber->detail, name);
        struct pi_line line = pi_short_kernel_name(kernel ? kernel : "(unnamed)");
        made = pi_publish(analysis, line.text, line.length);
    } else if (kind != PI_SPAN_CALL || analysis->summary->is_host_only ||
               climber->stacks->is_of_host) {
        made = pi_publish_name(analysis, name);
    }
    *label = made ? made : left_out;
    return made;
}

/* The frames that an operator carries, in profiles without spans of them. */
static uint32_t enter_carried(struct climber *climber, uint32_t node, uint32_t stack)
{
    const char *text = pi_profile_text(&climber->detail->profile, stack);
    for (const char *end = text + strlen(text), *begin; end > text; end = begin - (begin > text)) {
        for (begin = end; begin > text && begin[-1] != ';';)
            begin--;
        struct pi_line frame = {0};
        pi_line_add(&frame, "%.*s", (int)(end - begin), begin);
        node = child_of(climber, node, label_frame(climber, frame.text),
                        pi_role_of(frame.text, PI_SPAN_FRAME).owner == PI_OWNER_USER);
    }
    return node;
}

/* The backward pass has no frames, so it hangs under its forward operator. */
static uint32_t caller_of(const struct climber *climber, uint32_t span)
{
    const struct pi_analysis *analysis = &climber->detail->analysis;
    const struct pi_spans *spans = &analysis->profile->spans;
    uint32_t parent = spans->parent[span];
    if (climber->stacks->is_of_host || pi_span_role(analysis, span).trait != PI_TRAIT_BACKWARD ||
        (parent != PI_NONE && pi_span_role(analysis, parent).trait == PI_TRAIT_BACKWARD))
        return parent;
    uint32_t number = pi_keys_find(&climber->sequences, &spans->sequence[span]);
    return number < climber->forward_spans.count ? climber->forward_spans.items[number] : parent;
}

static uint32_t node_of(struct climber *climber, uint32_t span)
{
    const struct pi_analysis *analysis = &climber->detail->analysis;
    const struct pi_spans *spans = &analysis->profile->spans;
    uint32_t path[PI_DEEPEST_CLIMB];
    size_t depth = 0;
    for (; span != PI_NONE && climber->span_nodes[span] == UNVISITED && depth < PI_COUNT(path);
         span = caller_of(climber, span))
        path[depth++] = span;
    uint32_t node = span == PI_NONE || climber->span_nodes[span] == UNVISITED
                        ? PI_NONE
                        : climber->span_nodes[span];
    while (depth > 0) {
        span = path[--depth];
        if (analysis->summary->coverage.frames == 0 &&
            pi_operator_around(spans, spans->parent[span]) == PI_NONE)
            node = enter_carried(climber, node, spans->stack[span]);
        bool is_user = spans->kind[span] == PI_SPAN_FRAME &&
                       pi_span_role(analysis, span).owner == PI_OWNER_USER;
        node = climber->span_nodes[span] = call_of(
            climber, node, label_of(climber, spans->name[span], spans->kind[span]), is_user);
    }
    return node;
}

static bool note_forward_spans(struct climber *climber)
{
    const struct pi_analysis *analysis = &climber->detail->analysis;
    const struct pi_spans *spans = &analysis->profile->spans;
    for (uint32_t span = 0; span < spans->count && analysis->summary->coverage.has_stacks; span++) {
        const uint32_t *names = pi_context_at(analysis, analysis->span_contexts[span])->names;
        if (spans->sequence[span] == PI_NONE ||
            pi_span_role(analysis, span).trait == PI_TRAIT_BACKWARD ||
            !(names[PI_FIELD_USER_FRAME] || names[PI_FIELD_LIBRARY_FRAME]))
            continue;
        uint32_t number = pi_keys_add(&climber->sequences, &spans->sequence[span]);
        if (number == PI_NONE || !PI_RESERVE(&climber->forward_spans, (size_t)number + 1))
            return false;
        climber->forward_spans.items[number] = span;
        climber->forward_spans.count = climber->sequences.count;
    }
    return true;
}

static void charge(struct climber *climber, uint32_t node, int64_t ns)
{
    if (node != PI_NONE)
        pi_accumulate(&climber->stacks->nodes.items[node].own_ns, ns);
}

static void add_activities(struct climber *climber)
{
    struct pi_detail *detail = climber->detail;
    for (uint32_t i = 0; i < detail->profile.activities.count; i++) {
        const struct pi_activity *activity = &detail->profile.activities.items[i];
        if (detail->analysis.activity_rows[i] == PI_NONE)
            continue;
        uint32_t node = node_of(climber, activity->launch);
        node = child_of(climber, node, pi_detail_text(detail, activity->module), false);
        node = child_of(climber, node, pi_detail_text(detail, activity->operator_name), false);
        node = call_of(climber, node, label_of(climber, activity->name, PI_SPAN_KINDS), false);
        charge(climber, node, activity->end - activity->start);
    }
}

/* Each span's time in the window, less that of the spans in it. */
static void add_host_time(struct climber *climber)
{
    const struct pi_spans *spans = &climber->detail->profile.spans;
    struct pi_interval window = pi_window_of(&climber->detail->analysis);
    int64_t *inner = PI_NEW_ARRAY(int64_t, spans->count);
    pi_detail_check(climber->detail, inner != NULL);
    for (uint32_t span = (uint32_t)spans->count; inner && span-- > 0;) {
        int64_t ns =
            pi_min(spans->end[span], window.end) - pi_max(spans->start[span], window.start);
        if (ns > 0 && spans->parent[span] != PI_NONE)
            pi_accumulate(&inner[spans->parent[span]], ns);
        inner[span] = pi_max(pi_max(ns, 0) - inner[span], 0);
    }
    for (uint32_t span = 0; inner && span < spans->count; span++)
        if (inner[span] > 0)
            charge(climber, node_of(climber, span), inner[span]);
    free(inner);
}

void pi_add_stacks(struct pi_stacks *stacks, struct pi_detail *detail)
{
    const struct pi_profile *profile = &detail->profile;
    stacks->keys.key_size = 2 * sizeof(uint64_t);
    struct climber climber = {
        stacks, detail, PI_NEW_ARRAY(uint32_t, profile->spans.count),
        PI_NEW_ARRAY(const char *, (PI_SPAN_KINDS + 1) * profile->strings.entries.count),
        .sequences = {.key_size = sizeof(uint32_t)}};
    bool allocated = climber.span_nodes && climber.labels && note_forward_spans(&climber);
    pi_detail_check(detail, allocated);
    for (size_t i = 0; allocated && i < profile->spans.count; i++)
        climber.span_nodes[i] = UNVISITED;
    if (allocated)
        (detail->summary->is_host_only || stacks->is_of_host ? add_host_time
                                                             : add_activities)(&climber);
    free(climber.span_nodes);
    free(climber.labels);
    free(climber.forward_spans.items);
    pi_keys_deinit(&climber.sequences);
}

void pi_stacks_deinit(struct pi_stacks *stacks)
{
    free(stacks->nodes.items);
    pi_keys_deinit(&stacks->keys);
}

/* The format has no escapes, so a semicolon in a name becomes a comma. */
static void write_frame(FILE *stream, const char *name)
{
    for (const char *semicolon; (semicolon = strchr(name, ';')); name = semicolon + 1) {
        pi_write_text(stream, name, semicolon);
        fputc(',', stream);
    }
    pi_write_text(stream, name, name + strlen(name));
}

/* A line "outer;inner;kernel NS" for each stack. False when memory runs out. */
static bool write_stacks(const struct pi_stacks *stacks, FILE *stream)
{
    const struct pi_stack_node *nodes = stacks->nodes.items;
    uint32_t *path = PI_NEW_ARRAY(uint32_t, stacks->nodes.count);
    for (uint32_t leaf = 0; path && leaf < stacks->nodes.count; leaf++) {
        size_t depth = 0;
        for (uint32_t node = leaf; node != PI_NONE && nodes[leaf].own_ns > 0;
             node = nodes[node].parent)
            path[depth++] = node;
        while (depth > 0) {
            write_frame(stream, nodes[path[--depth]].name);
            fprintf(stream, depth > 0 ? ";" : " %" PRId64 "\n", nodes[leaf].own_ns);
        }
    }
    bool succeeded = path != NULL;
    free(path);
    return succeeded;
}

static struct pi_error *add_profile(void *stacks, struct pi_detail *detail)
{
    pi_add_stacks(stacks, detail);
    return NULL;
}

struct pi_error *pi_write_folded(const struct pi_subject *run, FILE *stream)
{
    struct pi_stacks stacks = {0};
    struct pi_error *error = pi_visit_details(run->details, add_profile, &stacks);
    error = error ? error : pi_error_unless_allocated(write_stacks(&stacks, stream));
    pi_stacks_deinit(&stacks);
    return error;
}
