#include "measure/ticks.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#if defined(__x86_64__)
#include <cpuid.h>
#endif

struct moment {
    int64_t ticks;
    int64_t ns;
};

bool pi_ticks_are_cycles;
static struct moment origin;

static bool file_has_word(const char *path, const char *word)
{
    char text[256] = "";
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    ssize_t size = read(file, text, sizeof text - 1);
    close(file);
    char *rest = text;
    for (const char *found; size > 0 && (found = strsep(&rest, " \n"));)
        if (strcmp(found, word) == 0)
            return true;
    return false;
}

static bool cycles_are_steady(void)
{
#if defined(__x86_64__)
    enum {
        INVARIANT_TSC = 1 << 8,
    };
    unsigned a = 0, b = 0, c = 0, d = 0;
    /* The kernel takes "tsc" off this list when it finds that cores disagree. */
    const char *sources = "/sys/devices/system/clocksource/clocksource0/available_clocksource";
    if (access(sources, R_OK) == 0)
        return file_has_word(sources, "tsc");
    return __get_cpuid(0x80000007, &a, &b, &c, &d) && (d & INVARIANT_TSC);
#else
    (void)file_has_word;
    return true;
#endif
}

/* Both clocks at once: the narrowest of a few tries, since any one may be interrupted. */
static struct moment read_both(void)
{
    struct moment best = {0};
    int64_t narrowest = INT64_MAX;
    for (int i = 0; i < 5; i++) {
        int64_t before = pi_steady_time();
        int64_t ticks = pi_ticks();
        int64_t width = pi_steady_time() - before;
        if (width < narrowest) {
            narrowest = width;
            best = (struct moment){ticks, before + width / 2};
        }
    }
    return best;
}

void pi_ticks_start(void)
{
    pi_ticks_are_cycles = cycles_are_steady();
    origin = read_both();
}

double pi_seconds_per_tick(void)
{
    struct moment now = read_both();
    if (!pi_ticks_are_cycles || now.ticks <= origin.ticks)
        return 1e-9;
    return 1e-9 * (double)(now.ns - origin.ns) / (double)(now.ticks - origin.ticks);
}
