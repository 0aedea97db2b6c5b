/**
 * @file
 * timemory's C calls for regions, on the toolkit. Put the folder "compat" on the include path, and
 * link -lprofileinsight-measure. docs/connectors.md tells what differs.
 */
#ifndef PROFILEINSIGHT_COMPAT_TIMEMORY_LIBRARY_H
#define PROFILEINSIGHT_COMPAT_TIMEMORY_LIBRARY_H

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <profileinsight/measure.h>

#include "enum.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Names in lower case, each between two commas. */
struct pi_timemory_list {
    char text[512];
};

/* Weak, so that all files of a program share one. */
#define PI_TIMEMORY_SHARED __attribute__((weak, visibility("default")))
PI_TIMEMORY_SHARED int pi_timemory_is_paused, pi_timemory_is_initialized;
PI_TIMEMORY_SHARED struct pi_timemory_list pi_timemory_default;
#define PI_TIMEMORY_MOST_PUSHES 16
/* What this thread has pushed, allocated at its first push and freed at its last pop. */
PI_TIMEMORY_SHARED __thread struct pi_timemory_list *pi_timemory_pushed;
PI_TIMEMORY_SHARED __thread unsigned pi_timemory_push_count;

static inline void pi_timemory_warn(struct pi_error *error)
{
    if (error)
        pi_measure_warn(pi_error_message(error));
    pi_error_destroy(error);
}

static inline void pi_timemory_edit(struct pi_timemory_list *list, const char *names, bool adds)
{
    static const char separators[] = ",;: \t\n";
    if (!list->text[0])
        memcpy(list->text, ",", 2);
    while (names && *(names += strspn(names, separators))) {
        char word[128] = ",";
        size_t length = 1;
        for (; !strchr(separators, *names); names++)
            if (length + 2 < sizeof word)
                word[length++] = (char)(*names >= 'A' && *names <= 'Z' ? *names + 32 : *names);
        word[length] = ',';
        char *found = strstr(list->text, word);
        size_t used = strlen(list->text);
        if (found && !adds)
            memmove(found, found + length, strlen(found + length) + 1);
        else if (!found && adds && used + length < sizeof list->text)
            memcpy(list->text + used, word + 1, length + 1);
    }
}

static inline struct pi_timemory_list pi_timemory_named(const char *names)
{
    struct pi_timemory_list list = {""};
    pi_timemory_edit(&list, names, true);
    return list;
}

/* Up to TIMEMORY_COMPONENTS_END. */
static inline struct pi_timemory_list pi_timemory_numbered(int number, va_list rest)
{
#define PI_TIMEMORY_TEXT(name) #name,
    static const char *const names[] = {PI_TIMEMORY_COMPONENTS(PI_TIMEMORY_TEXT)};
#undef PI_TIMEMORY_TEXT
    struct pi_timemory_list list = {""};
    for (; number >= 0 && number < TIMEMORY_COMPONENTS_END; number = va_arg(rest, int))
        pi_timemory_edit(&list, names[number], true);
    return list;
}

/* Set-up. */

static inline void timemory_init_library(int argc, char **argv)
{
    (void)argc, (void)argv;
    pi_timemory_is_initialized = 1;
}

static inline void timemory_named_init_library(const char *name)
{
    (void)name;
    pi_timemory_is_initialized = 1;
}

static inline bool timemory_library_is_initialized(void)
{
    return pi_timemory_is_initialized;
}

static inline void timemory_finalize_library(void)
{
    pi_timemory_is_initialized = 0;
    pi_measure_finish();
}

/* These two do not nest, as the toolkit's own do. */
static inline void timemory_pause(void)
{
    if (!__atomic_exchange_n(&pi_timemory_is_paused, 1, __ATOMIC_RELAXED))
        pi_measure_pause();
}

static inline void timemory_resume(void)
{
    if (__atomic_exchange_n(&pi_timemory_is_paused, 0, __ATOMIC_RELAXED))
        pi_measure_resume();
}

/* Components. */

/** PROFILEINSIGHT_COMPONENTS overrides it. */
static inline void timemory_set_default(const char *components)
{
    if (*pi_setting_get("COMPONENTS"))
        return;
    pi_timemory_default = pi_timemory_named(components);
    pi_timemory_warn(pi_components_select(pi_timemory_default.text));
}

/** Of timemory's variables, only those that choose components have an effect. */
static inline void timemory_set_environ(const char *name, const char *value, int overwrites,
                                        int updates)
{
    (void)updates;
    if (strcmp(name, "TIMEMORY_COMPONENTS") != 0 && strcmp(name, "TIMEMORY_GLOBAL_COMPONENTS") != 0)
        pi_measure_warn("timemory's settings are ignored; `profileinsight avail` lists ours");
    else if (overwrites > 0 || !pi_timemory_default.text[0])
        timemory_set_default(value);
}

static inline void timemory_push_components(const char *components)
{
    struct pi_timemory_list list = pi_timemory_named(components);
    if (pi_timemory_push_count == 0)
        pi_timemory_pushed =
            (struct pi_timemory_list *)calloc(PI_TIMEMORY_MOST_PUSHES, sizeof list);
    if (pi_timemory_pushed && pi_timemory_push_count < PI_TIMEMORY_MOST_PUSHES)
        pi_timemory_pushed[pi_timemory_push_count] = list;
    pi_timemory_push_count++;
    pi_timemory_warn(pi_components_push(list.text));
}

static inline void timemory_pop_components(void)
{
    if (pi_timemory_push_count == 0)
        return;
    pi_components_pop();
    if (--pi_timemory_push_count == 0)
        free(pi_timemory_pushed);
}

static inline void timemory_push_components_enum(int first, ...)
{
    va_list rest;
    va_start(rest, first);
    struct pi_timemory_list list = pi_timemory_numbered(first, rest);
    va_end(rest);
    timemory_push_components(list.text);
}

static inline void pi_timemory_change(const char *components, bool adds)
{
    if (pi_timemory_push_count == 0) {
        if (!pi_timemory_default.text[0])
            pi_timemory_default = pi_timemory_named(pi_setting_get("COMPONENTS"));
        pi_timemory_edit(&pi_timemory_default, components, adds);
        pi_timemory_warn(pi_components_select(pi_timemory_default.text));
    } else if (pi_timemory_pushed && pi_timemory_push_count <= PI_TIMEMORY_MOST_PUSHES) {
        struct pi_timemory_list *list = &pi_timemory_pushed[pi_timemory_push_count - 1];
        pi_timemory_edit(list, components, adds);
        pi_components_pop();
        pi_timemory_warn(pi_components_push(list->text));
    }
}

static inline void timemory_add_components(const char *components)
{
    pi_timemory_change(components, true);
}

static inline void timemory_remove_components(const char *components)
{
    pi_timemory_change(components, false);
}

/* Regions by name. */

static inline void timemory_push_region(const char *name)
{
    pi_region_begin(name);
}

static inline void timemory_pop_region(const char *name)
{
    pi_region_end(name);
}

#define timemory_push_trace timemory_push_region
#define timemory_pop_trace timemory_pop_region

/* Records, which may overlap. */

static inline uint64_t timemory_get_begin_record(const char *name)
{
    return pi_region_start(name);
}

static inline uint64_t timemory_get_begin_record_types(const char *name, const char *components)
{
    struct pi_timemory_list list = pi_timemory_named(components);
    return pi_region_start_with(name, list.text);
}

static inline uint64_t timemory_get_begin_record_enum(const char *name, ...)
{
    va_list rest;
    va_start(rest, name);
    int first = va_arg(rest, int);
    struct pi_timemory_list list = pi_timemory_numbered(first, rest);
    va_end(rest);
    return pi_region_start_with(name, list.text);
}

static inline void timemory_begin_record(const char *name, uint64_t *id)
{
    *id = timemory_get_begin_record(name);
}

static inline void timemory_begin_record_types(const char *name, uint64_t *id,
                                               const char *components)
{
    *id = timemory_get_begin_record_types(name, components);
}

#define timemory_begin_record_enum(name, id, ...)                                                  \
    ((void)(*(id) = timemory_get_begin_record_enum(name, __VA_ARGS__)))

static inline void timemory_end_record(uint64_t id)
{
    pi_region_stop(id);
}

#ifdef __cplusplus
}
#endif

#endif
