/* The two hooks of -finstrument-functions. They hide the C library's, which do nothing. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "measure/connectors/connector.h"

#define THROTTLED "throttled"
#define MOST_NAMES_TOLD 5

static uint64_t throttle_calls; /* 0 for never. */
static int64_t throttle_ns;
static atomic_uint throttled_count;
static _Atomic(const char *) throttled_names[MOST_NAMES_TOLD];

__attribute__((constructor)) static void read_settings(void)
{
    throttle_calls = (uint64_t)strtod(pi_setting_get("THROTTLE_CALLS"), NULL);
    throttle_ns = (int64_t)(strtod(pi_setting_get("THROTTLE_US"), NULL) * PI_US);
}

__attribute__((destructor)) static void tell_of_throttling(void)
{
    unsigned count = throttled_count;
    if (count == 0)
        return;
    char message[1024];
    int length = snprintf(message, sizeof message,
                          "short functions were throttled, so their later calls count as their "
                          "callers' own time:");
    for (unsigned i = 0; i < count && i < MOST_NAMES_TOLD && throttled_names[i]; i++)
        length += snprintf(message + length, sizeof message - (size_t)length, "%s %.120s",
                           i ? "," : "", throttled_names[i]);
    if (count > MOST_NAMES_TOLD)
        snprintf(message + length, sizeof message - (size_t)length, " and %u more",
                 count - MOST_NAMES_TOLD);
    pi_measure_warn(message);
}

/* Each batch of calls is judged alone, since a function may become short only later. */
static void judge(struct pi_site *site, int64_t ns)
{
    atomic_fetch_add_explicit(&site->ns, ns, memory_order_relaxed);
    if ((atomic_fetch_add_explicit(&site->calls, 1, memory_order_relaxed) + 1) % throttle_calls)
        return;
    if (atomic_exchange(&site->ns, 0) / (int64_t)throttle_calls >= throttle_ns ||
        atomic_exchange(&site->is_throttled, true))
        return;
    unsigned index = throttled_count++;
    if (index < MOST_NAMES_TOLD)
        throttled_names[index] = site->name;
    pi_counter_describe(THROTTLED, NULL, "Functions whose later calls were not measured");
    pi_counter_add(THROTTLED, 1);
}

/* The toolkit may call instrumented code, such as the program's own malloc(). */
static bool is_wanted(void)
{
    if (!pi_measure_is_on() || !pi_measure_enter())
        return false;
    pi_measure_leave();
    return true;
}

// NOLINTBEGIN(bugprone-reserved-identifier)
PI_EXPORT void __cyg_profile_func_enter(void *function, void *caller)
{
    (void)caller;
    if (!is_wanted())
        return;
    int error_number = errno;
    struct pi_site *site = pi_site_at(function, NULL, 0);
    bool is_throttled = site && atomic_load_explicit(&site->is_throttled, memory_order_relaxed);
    const char *name = site ? site->name : "(other functions)";
    struct pi_frame *frame = pi_frame_push(function, is_throttled ? NULL : name);
    if (frame && site && !is_throttled && throttle_calls)
        frame->start_ns = pi_steady_time();
    errno = error_number;
}

/* This also ends the calls that longjmp() left, or an exception in code from clang. */
PI_EXPORT void __cyg_profile_func_exit(void *function, void *caller)
{
    (void)caller;
    if (!is_wanted())
        return;
    int error_number = errno;
    const struct pi_frame *frame = pi_frame_find(function);
    if (frame && frame->start_ns)
        judge(pi_site_at(function, NULL, 0), pi_steady_time() - frame->start_ns);
    pi_frame_pop(function);
    errno = error_number;
}
// NOLINTEND(bugprone-reserved-identifier)
