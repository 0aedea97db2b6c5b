/* library.h, and timemory's C macros for markers. A marker is a record behind a pointer. */
#ifndef PROFILEINSIGHT_COMPAT_TIMEMORY_TIMEMORY_H
#define PROFILEINSIGHT_COMPAT_TIMEMORY_TIMEMORY_H

#include "library.h"

/* Only `enabled` has an effect. */
typedef struct {
    int enabled, auto_output, file_output, text_output, json_output, cout_output;
    int precision, width, scientific;
} timemory_settings;

static inline void pi_timemory_init(int argc, char **argv, timemory_settings settings)
{
    timemory_init_library(argc, argv);
    if (settings.enabled == 0)
        timemory_pause();
}

/* "function@file:line/more". It lasts until this thread's next label. */
static inline const char *pi_timemory_label(const char *function, const char *file, int line,
                                            const char *more)
{
    static __thread char label[256];
    const char *slash = more && *more ? "/" : "";
    if (file)
        snprintf(label, sizeof label, "%s@%s:%d%s%s", function,
                 strrchr(file, '/') ? strrchr(file, '/') + 1 : file, line, slash, more ? more : "");
    else
        snprintf(label, sizeof label, "%s%s%s", function, slash, more ? more : "");
    return label;
}

/* clang-format off */
#define TIMEMORY_C_SETTINGS_INIT {1, -1, -1, -1, -1, -1, -1, -1, -1}
/* clang-format on */
#define TIMEMORY_C_INIT(argc, argv, settings) pi_timemory_init(argc, argv, settings)
#define TIMEMORY_C_FINALIZE() timemory_finalize_library()

#define TIMEMORY_C_BLANK_LABEL(text) (text)
#define TIMEMORY_C_BASIC_LABEL(text) pi_timemory_label(__func__, NULL, 0, text)
#define TIMEMORY_C_LABEL(text) pi_timemory_label(__func__, __FILE__, __LINE__, text)

#define TIMEMORY_C_BLANK_MARKER(text, ...)                                                         \
    ((void *)(uintptr_t)timemory_get_begin_record_enum(text, __VA_ARGS__, TIMEMORY_COMPONENTS_END))
#define TIMEMORY_C_BASIC_MARKER(text, ...)                                                         \
    TIMEMORY_C_BLANK_MARKER(TIMEMORY_C_BASIC_LABEL(text), __VA_ARGS__)
#define TIMEMORY_C_MARKER(text, ...) TIMEMORY_C_BLANK_MARKER(TIMEMORY_C_LABEL(text), __VA_ARGS__)
#define FREE_TIMEMORY_C_MARKER(marker) timemory_end_record((uint64_t)(uintptr_t)(marker))

#define TIMEMORY_C_BLANK_AUTO_TIMER(text)                                                          \
    TIMEMORY_C_BLANK_MARKER(text, CPU_CLOCK, CPU_UTIL, PEAK_RSS)
#define TIMEMORY_C_BASIC_AUTO_TIMER(text) TIMEMORY_C_BLANK_AUTO_TIMER(TIMEMORY_C_BASIC_LABEL(text))
#define TIMEMORY_C_AUTO_TIMER(text) TIMEMORY_C_BLANK_AUTO_TIMER(TIMEMORY_C_LABEL(text))
#define FREE_TIMEMORY_C_AUTO_TIMER FREE_TIMEMORY_C_MARKER

/* In C++ these names belong to timemory's templates, which are not here. */
#ifndef __cplusplus
#define TIMEMORY_SETTINGS_INIT TIMEMORY_C_SETTINGS_INIT
#define TIMEMORY_INIT TIMEMORY_C_INIT
#define TIMEMORY_FINALIZE TIMEMORY_C_FINALIZE
#define TIMEMORY_BLANK_LABEL TIMEMORY_C_BLANK_LABEL
#define TIMEMORY_BASIC_LABEL TIMEMORY_C_BASIC_LABEL
#define TIMEMORY_LABEL TIMEMORY_C_LABEL
#define TIMEMORY_BLANK_MARKER TIMEMORY_C_BLANK_MARKER
#define TIMEMORY_BASIC_MARKER TIMEMORY_C_BASIC_MARKER
#define TIMEMORY_MARKER TIMEMORY_C_MARKER
#define TIMEMORY_BLANK_AUTO_TIMER TIMEMORY_C_BLANK_AUTO_TIMER
#define TIMEMORY_BASIC_AUTO_TIMER TIMEMORY_C_BASIC_AUTO_TIMER
#define TIMEMORY_AUTO_TIMER TIMEMORY_C_AUTO_TIMER
#define FREE_TIMEMORY_MARKER FREE_TIMEMORY_C_MARKER
#define FREE_TIMEMORY_AUTO_TIMER FREE_TIMEMORY_C_MARKER
#endif

#endif
