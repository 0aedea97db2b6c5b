#include "analysis/places.h"

#include <inttypes.h>

#include "base/demangle.h"
#include "base/secrets.h"
#include "base/text.h"

#define SITES_PER_CAUSE 10
#define MOST_CPU_SITES 64

const char *pi_publish_masked(struct pi_strings *job_strings, const char *text, size_t length,
                              bool *holds_secret)
{
    size_t token_length;
    char *masked = NULL;
    if (pi_find_token(text, text + length, &token_length)) {
        *holds_secret = true;
        masked = strndup(text, length);
        for (const char *token = masked;
             token && (token = pi_find_token(token, masked + length, &token_length));)
            memset(masked + (token - masked), '*', token_length);
        text = masked;
    }
    const char *copy = text ? pi_strings_add(job_strings, text, length).text : NULL;
    free(masked);
    return copy;
}

const char *pi_publish_kernel(struct pi_strings *job_strings, const char *name, bool *holds_secret)
{
    char *demangled = pi_demangle(name);
    /* A name that is only partly demangled no longer tells its kernel from others. */
    name = demangled && strchr(demangled, '(') ? demangled : name;
    const char *published = pi_publish_masked(job_strings, name, strlen(name), holds_secret);
    free(demangled);
    return published;
}

const char *pi_publish(struct pi_analysis *analysis, const char *text, size_t length)
{
    if (length == 0)
        return NULL;
    const char *copy =
        pi_publish_masked(analysis->job_strings, text, length, &analysis->summary->holds_secret);
    analysis->is_out_of_memory |= !copy;
    return copy;
}

static const char *publish_after(struct pi_analysis *analysis, uint32_t name, const char *prefix)
{
    const char *text = pi_profile_text(analysis->profile, name);
    text += pi_starts_with(text, prefix) ? strlen(prefix) : 0;
    return pi_publish(analysis, text, strlen(text));
}

const char *pi_publish_name(struct pi_analysis *analysis, uint32_t name)
{
    return publish_after(analysis, name, "autograd::engine::evaluate_function: ");
}

static void publish_frame(struct pi_analysis *analysis, uint32_t name, const char **file,
                          const char **function, int64_t *line)
{
    struct pi_frame frame;
    if (!pi_parse_frame(pi_profile_text(analysis->profile, name), &frame))
        return;
    *file = pi_publish(analysis, frame.file, frame.file_length);
    *function = pi_publish(analysis, frame.function, strlen(frame.function));
    *line = frame.line;
}

struct pi_place pi_place_of(struct pi_analysis *analysis, const uint32_t names[PI_FIELD_COUNT])
{
    uint32_t user = names[PI_FIELD_USER_FRAME];
    uint32_t library = names[PI_FIELD_LIBRARY_FRAME];
    struct pi_place place = {
        .operator_name = pi_publish_name(analysis, names[PI_FIELD_OPERATOR]),
        .range = pi_publish_name(analysis, names[PI_FIELD_RANGE]),
        .module = publish_after(analysis, names[PI_FIELD_MODULE], "nn.Module: "),
        .next_operator = pi_publish_name(analysis, names[PI_FIELD_NEXT_OPERATOR]),
        .is_user_code = user != 0,
    };
    publish_frame(analysis, user ? user : library, &place.file, &place.function, &place.line);
    if (user)
        publish_frame(analysis, library, &place.framework_file, &place.framework_function,
                      &place.framework_line);
    return place;
}

const char *pi_publish_source(struct pi_analysis *analysis, const struct pi_place *place)
{
    if (!place->file)
        return NULL;
    char text[2048];
    int length = snprintf(text, sizeof text, "%.700s%s %.200s", place->file,
                          pi_line_suffix(place->line).text, place->function ? place->function : "");
    if (place->framework_file)
        length += snprintf(text + length, sizeof text - (size_t)length, " → %.700s%s %.200s",
                           place->framework_file, pi_line_suffix(place->framework_line).text,
                           place->framework_function ? place->framework_function : "");
    return pi_publish(analysis, text, (size_t)length);
}

int pi_compare_places(const struct pi_place *a, const struct pi_place *b)
{
    const char *const texts[][2] = {{a->file, b->file},
                                    {a->function, b->function},
                                    {a->framework_file, b->framework_file},
                                    {a->framework_function, b->framework_function},
                                    {a->range, b->range},
                                    {a->module, b->module},
                                    {a->operator_name, b->operator_name},
                                    {a->next_operator, b->next_operator}};
    int order = 0;
    for (size_t i = 0; i < PI_COUNT(texts) && !order; i++)
        order = pi_text_compare(texts[i][0], texts[i][1]);
    order = order ? order : pi_compare(a->line, b->line);
    return order ? order : pi_compare(a->framework_line, b->framework_line);
}

int pi_compare_sites(const void *a, const void *b)
{
    const struct pi_site *left = a;
    const struct pi_site *right = b;
    int order = pi_compare(right->ns, left->ns);
    order = order ? order : pi_compare(left->cause, right->cause);
    return order ? order : pi_compare_places(&left->place, &right->place);
}

static bool agrees(const struct pi_context *context, enum pi_cause cause, const uint32_t *names)
{
    bool agrees = cause == PI_ANY_CAUSE || context->cause == cause;
    for (int field = 0; agrees && field < PI_FIELD_COUNT; field++)
        agrees = !names[field] || names[field] == context->names[field];
    return agrees;
}

/* Among the contexts that agree with `names`, the field's costliest name. Leaves `sums` zeroed. */
static uint32_t costliest_name(const struct pi_analysis *analysis, const pi_context_times *times,
                               enum pi_cause cause, const uint32_t *names, int field, int64_t *sums,
                               int64_t *name_ns, int64_t *named_ns)
{
    uint32_t best = 0;
    *name_ns = *named_ns = 0;
    for (uint32_t i = 0; i < times->count; i++) {
        const struct pi_context *context = pi_context_at(analysis, i);
        if (!times->items[i] || !context->names[field] || !agrees(context, cause, names))
            continue;
        uint32_t name = context->names[field];
        *named_ns += times->items[i];
        sums[name] += times->items[i];
        /* Contexts are numbered in the order of the spans, so ties fall the same way each time. */
        if (sums[name] > *name_ns) {
            best = name;
            *name_ns = sums[name];
        }
    }
    for (uint32_t i = 0; *named_ns > 0 && i < times->count; i++)
        sums[pi_context_at(analysis, i)->names[field]] = 0;
    return best;
}

/* Take the costliest name of the first field that most of the time has, then narrow it down by
 * each later field in which one name keeps a third of that. */
struct pi_site pi_leading_site(struct pi_analysis *analysis, const pi_context_times *times,
                               enum pi_cause cause)
{
    struct pi_site site = {.cause = cause};
    for (uint32_t i = 0; i < times->count; i++)
        site.ns += cause == PI_ANY_CAUSE || pi_context_at(analysis, i)->cause == cause
                       ? times->items[i]
                       : 0;
    if (site.ns == 0)
        return site;
    int64_t *sums = PI_NEW_ARRAY(int64_t, analysis->profile->strings.entries.count);
    analysis->is_out_of_memory |= !sums;
    uint32_t names[PI_FIELD_COUNT] = {0};
    int64_t least_ns = 0; /* That narrowing may leave; 0 until a first name is chosen. */
    for (int field = 0; sums && field < PI_FIELD_COUNT; field++) {
        int64_t name_ns;
        int64_t named_ns;
        uint32_t name =
            costliest_name(analysis, times, cause, names, field, sums, &name_ns, &named_ns);
        if (least_ns > 0 ? name_ns >= least_ns : 2 * named_ns > site.ns) {
            names[field] = name;
            site.ns = name_ns;
            least_ns = least_ns > 0 ? least_ns : name_ns / 3 + 1;
        }
    }
    free(sums);
    site.place = pi_place_of(analysis, names);
    return site;
}

/* Keep the costliest contexts of one cause in `top`, longest first, and return how many. */
static size_t costliest_contexts(const struct pi_analysis *analysis, const pi_context_times *times,
                                 enum pi_cause cause, uint32_t *top, size_t capacity)
{
    size_t count = 0;
    for (uint32_t i = 0; i < times->count; i++) {
        int64_t ns = times->items[i];
        if (ns == 0 || pi_context_at(analysis, i)->cause != cause ||
            (count == capacity && ns <= times->items[top[count - 1]]))
            continue;
        size_t at = count < capacity ? count++ : count - 1;
        for (; at > 0 && times->items[top[at - 1]] < ns; at--)
            top[at] = top[at - 1];
        top[at] = i;
    }
    return count;
}

/* Contexts can differ in ways that no place shows. Give their time to one of them. */
static void fold_alike(struct pi_analysis *analysis, pi_context_times *times)
{
    for (uint32_t i = 0; i < times->count && !analysis->is_out_of_memory; i++) {
        if (times->items[i] == 0)
            continue;
        struct pi_context context = *pi_context_at(analysis, i);
        context.library_owner = context.in_tensor_operator = context.is_waiting = 0;
        uint32_t plain = pi_keys_add(&analysis->contexts, &context);
        while (plain != PI_NONE && times->count <= plain && PI_PUSH(times, 0))
            continue;
        analysis->is_out_of_memory |= plain >= times->count;
        if (plain != i && plain < times->count) {
            times->items[plain] += times->items[i];
            times->items[i] = 0;
        }
    }
}

void pi_list_sites(struct pi_analysis *analysis, pi_context_times *times, struct pi_track *track)
{
    struct pi_site sites[PI_CAUSE_COUNT * SITES_PER_CAUSE];
    size_t count = 0;
    fold_alike(analysis, times);
    for (enum pi_cause cause = 0; cause < PI_CAUSE_COUNT; cause++) {
        if (track->usage.ns[cause] == 0)
            continue;
        track->leads[cause] = pi_leading_site(analysis, times, cause);
        uint32_t top[SITES_PER_CAUSE];
        size_t found = costliest_contexts(analysis, times, cause, top, SITES_PER_CAUSE);
        for (size_t i = 0; i < found; i++)
            sites[count++] =
                (struct pi_site){cause, times->items[top[i]],
                                 pi_place_of(analysis, pi_context_at(analysis, top[i])->names)};
    }
    qsort(sites, count, sizeof *sites, pi_compare_sites);
    track->sites = pi_arena_allocate(&analysis->summary->arena, count * sizeof *sites);
    analysis->is_out_of_memory |= !track->sites;
    if (track->sites) {
        memcpy(track->sites, sites, count * sizeof *sites);
        track->site_count = count;
    }
}

static int compare_cpu_places(const void *a, const void *b)
{
    const struct pi_cpu_place *left = a;
    const struct pi_cpu_place *right = b;
    int order = pi_compare(right->ns, left->ns);
    order = order ? order : pi_compare(left->frame, right->frame);
    return order ? order : pi_compare(left->call, right->call);
}

void pi_list_cpu_sites(struct pi_analysis *analysis)
{
    pi_cpu_places *places = &analysis->profile->cpu_places;
    struct pi_summary *summary = analysis->summary;
    size_t count = pi_min_size(places->count, MOST_CPU_SITES);
    if (count == 0)
        return;
    qsort(places->items, places->count, sizeof *places->items, compare_cpu_places);
    summary->cpu_sites = pi_arena_allocate(&summary->arena, count * sizeof *summary->cpu_sites);
    analysis->is_out_of_memory |= !summary->cpu_sites;
    for (size_t i = 0; summary->cpu_sites && i < count; i++) {
        const struct pi_cpu_place *place = &places->items[i];
        const char *frame = pi_profile_text(analysis->profile, place->frame);
        bool is_users = pi_role_of(frame, PI_SPAN_FRAME).owner == PI_OWNER_USER;
        uint32_t names[PI_FIELD_COUNT] = {[PI_FIELD_OPERATOR] = place->call};
        names[is_users ? PI_FIELD_USER_FRAME : PI_FIELD_LIBRARY_FRAME] = place->frame;
        summary->cpu_sites[summary->cpu_site_count++] =
            (struct pi_site){PI_CAUSE_OTHER, place->ns, pi_place_of(analysis, names)};
    }
}
