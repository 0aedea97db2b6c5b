/* Stands in for the toolkit under qemu. Prints each region, and spoils errno and registers. */
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int pi_measure_off;
static _Thread_local bool is_inside;

bool pi_measure_enter(void)
{
    return !is_inside && (is_inside = true);
}

void pi_measure_leave(void)
{
    is_inside = false;
}

const char *pi_setting_get(const char *name)
{
    return strcmp(name, "ENABLED") == 0 ? "1" : getenv("PROFILEINSIGHT_FUNCTIONS");
}

void pi_measure_warn(const char *message)
{
    fprintf(stderr, "%s\n", message);
}

static void print(const char *what, const char *name)
{
    char spoiled[256];
    snprintf(spoiled, sizeof spoiled, "%g%g%g%g%g%g%g%g%Lg", .1, .2, .3, .4, .5, .6, .7, .8, .9L);
    printf("%s %s\n", what, name);
    errno = EINTR;
}

void pi_region_begin_static(const char *name)
{
    print("begin", name);
}

void pi_region_end(const char *name)
{
    print("end", name);
}
