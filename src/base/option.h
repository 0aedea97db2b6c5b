/* Named options, as the commands and the API take them. */
#ifndef PI_BASE_OPTION_H
#define PI_BASE_OPTION_H

#include "base/error.h"

struct pi_option {
    const char *name; /* Without the dashes. NULL ends a list. */
    /* For the help: NULL for a switch, a placeholder, or the choices joined by '|'. */
    const char *value;
    const char *help;
};

/* The position of the list's end if it has no such option. */
size_t pi_find_option(const struct pi_option *options, const char *name);

/* SIZE_MAX if it is not among them. */
size_t pi_find_choice(const char *choices, const char *value);

/* Whether it takes the value, which is NULL if none is given. A switch takes any. */
struct pi_error *pi_check_option(const struct pi_option *option, const char *value);

#endif
