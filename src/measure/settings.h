/* The settings, as the toolkit uses them. */
#ifndef PI_MEASURE_SETTINGS_H
#define PI_MEASURE_SETTINGS_H

#include "base/common.h"

struct pi_options {
    bool is_enabled;
    bool starts_paused;
    bool keeps_timeline;
    unsigned result_flags; /* Of enum pi_results_flag. */
    const char *folder;    /* Absolute, or NULL. */
    int64_t snapshot_ns;   /* 0 for none. */
    int max_depth;
    size_t max_memory;
    uint64_t max_calls;
};

/* Constant once the toolkit has started. */
extern struct pi_options pi_options;

/* Fix the settings, and fill pi_options. Warns of each value that is invalid. */
void pi_settings_load(void);

/* The next word of a list that commas or spaces divide, or NULL. Moves `*list` past it. */
const char *pi_next_word(const char **list, size_t *length);
bool pi_list_has(const char *list, const char *word);

#endif
