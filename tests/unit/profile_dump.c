#include "profile_dump.h"

#include <inttypes.h>

struct pi_error *read_source(struct pi_source *source, struct read_settings settings,
                             struct pi_profile *profile)
{
    struct pi_builder builder;
    if (!pi_builder_init(&builder, profile))
        abort();
    builder.block_size = settings.block_size;
    builder.threads = settings.threads ? settings.threads : 1;
    struct pi_error *error = pi_read_profile(source, &builder);
    pi_builder_deinit(&builder);
    pi_source_close(source);
    return error;
}

struct pi_error *read_bytes(const void *bytes, size_t size, struct read_settings settings,
                            struct pi_profile *profile)
{
    struct pi_source *source;
    struct pi_error *error = pi_source_open_memory(bytes, size, &source);
    if (!error)
        return read_source(source, settings, profile);
    *profile = (struct pi_profile){0};
    if (!pi_strings_init(&profile->strings))
        abort();
    return error;
}

static void put_row(FILE *out, const char *label, const int64_t *numbers, size_t count)
{
    fputs(label, out);
    for (size_t i = 0; i < count; i++)
        fprintf(out, " %" PRId64, numbers[i]);
    fputc('\n', out);
}

#define PUT_ROW(out, label, ...)                                                                   \
    put_row(out, label, (int64_t[]){__VA_ARGS__}, PI_COUNT(((int64_t[]){__VA_ARGS__})))

static void put_events(FILE *out, const struct pi_profile *profile)
{
    const struct pi_spans *spans = &profile->spans;
    for (size_t i = 0; i < spans->count; i++) {
        fprintf(out, "span %s|%s|", pi_profile_text(profile, spans->shape[i]),
                pi_profile_text(profile, spans->stack[i]));
        PUT_ROW(out, pi_profile_text(profile, spans->name[i]), spans->start[i], spans->end[i],
                spans->parent[i], spans->id[i], spans->sequence[i], spans->thread[i],
                spans->kind[i]);
    }
    for (size_t i = 0; i < profile->activities.count; i++) {
        const struct pi_activity *activity = &profile->activities.items[i];
        fputs("activity ", out);
        PUT_ROW(out, pi_profile_text(profile, activity->name), activity->start, activity->end,
                activity->correlation, activity->launch, activity->stream, activity->device,
                activity->kind);
    }
    for (size_t i = 0; i < profile->markers.count; i++) {
        const struct pi_marker *marker = &profile->markers.items[i];
        PUT_ROW(out, "marker", marker->start, marker->end, marker->number, marker->kind);
    }
}

static void put_setting(FILE *out, const struct pi_profile *profile)
{
    for (size_t i = 0; i < profile->threads.count; i++) {
        const struct pi_thread *thread = &profile->threads.items[i];
        PUT_ROW(out, "thread", thread->process, thread->id, thread->first_span, thread->end_span);
    }
    for (size_t i = 0; i < profile->devices.count; i++) {
        const struct pi_profile_device *device = &profile->devices.items[i];
        fputs("device ", out);
        PUT_ROW(out, pi_profile_text(profile, device->name), device->id, device->first_activity,
                device->end_activity);
    }
    const struct pi_origin *origin = &profile->origin;
    PUT_ROW(out, "origin", origin->has_rank, origin->rank, origin->world_size, origin->process,
            (int64_t)origin->host, origin->clock_offset, profile->start, profile->end,
            profile->holds_secret);
    const struct pi_damage *damage = &profile->damage;
    PUT_ROW(out, "damage", (int64_t)damage->repairs, (int64_t)damage->lost_events,
            (int64_t)damage->repeated_events, (int64_t)damage->unsupported_events,
            (int64_t)damage->shed_events, damage->is_truncated, damage->is_corrupt,
            damage->has_trailing_data);
}

char *dump_outcome(struct pi_error *error, struct pi_profile *profile)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        abort();
    if (error) {
        fprintf(out, "error %s\n", pi_error_message(error));
    } else {
        put_setting(out, profile);
        put_events(out, profile);
    }
    fclose(out);
    pi_error_destroy(error);
    pi_profile_deinit(profile);
    return text;
}

char *dump_bytes(const void *bytes, size_t size, struct read_settings settings)
{
    struct pi_profile profile;
    struct pi_error *error = read_bytes(bytes, size, settings, &profile);
    return dump_outcome(error, &profile);
}
