/* The trials' arithmetic, with kernels that move a stand-in clock at known rates. */
#include <stdatomic.h>
#include <time.h>

#include "ceilings/trials.h"
#include "support.h"

#define CACHE (64 * PI_KIB)

static _Atomic int64_t now = PI_SECOND;

// NOLINTNEXTLINE(bugprone-reserved-identifier): the linker's name
int __wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
    int64_t ns = clock == CLOCK_THREAD_CPUTIME_ID ? now / 4 : now;
    *time = (struct timespec){ns / PI_SECOND, ns % PI_SECOND};
    return 0;
}

// NOLINTBEGIN(readability-non-const-parameter)
static void grow_doubles(double *values, size_t rounds, double factor)
{
    now += (int64_t)(2 * rounds * (PI_ARITHMETIC_BYTES / sizeof *values) / 16);
    (void)factor;
}

static void grow_floats(float *values, size_t rounds, float factor)
{
    now += (int64_t)(2 * rounds * (PI_ARITHMETIC_BYTES / sizeof *values) / 32);
    (void)factor;
}

/* These pass 8 bytes of data in a nanosecond, and twice that in the cache. */
static uint64_t read_data(const double *data, size_t bytes, size_t passes)
{
    now += (int64_t)(bytes * passes / sizeof *data / (bytes <= CACHE ? 2 : 1));
    return 0;
}

static void pass_data(double *data, size_t bytes, size_t passes)
{
    read_data(data, bytes, passes);
}

static void pass_slowly(double *data, size_t bytes, size_t passes)
{
    read_data(data, bytes, 100 * passes);
}
// NOLINTEND(readability-non-const-parameter)

static struct pi_peak_rates measure(bool is_update_fast)
{
    const struct pi_kernel_set kernels = {.grow_doubles = grow_doubles,
                                          .grow_floats = grow_floats,
                                          .read = read_data,
                                          .update = is_update_fast ? pass_data : pass_slowly,
                                          .add = pass_data};
    const struct pi_cpu cpu = {.caches = {{.bytes = CACHE}}};
    struct pi_peak_rates rates;
    double disturbance;
    assert_no_error(pi_run_trials(&(struct pi_trial_plan){&kernels, &cpu, 1, 0, 4 * PI_MIB}, &rates,
                                  &disturbance));
    assert_float_equal(disturbance, 0.75, 1e-4);
    return rates;
}

TEST(a_rate_is_the_operations_or_the_bytes_read_and_written_over_the_time)
{
    struct pi_peak_rates rates = measure(true);
    assert_float_equal(rates.gflops[PI_FLOAT_64], 16, 1e-4);
    assert_float_equal(rates.gflops[PI_FLOAT_32], 32, 1e-4);
    assert_float_equal(rates.levels[0].read_gb_per_s, 16, 1e-4);
    assert_float_equal(rates.levels[0].gb_per_s, 32, 1e-4);
    assert_float_equal(rates.levels[1].gb_per_s, 0, 0);
    assert_float_equal(rates.levels[PI_MEMORY_LEVEL].read_gb_per_s, 8, 1e-4);
    assert_float_equal(rates.levels[PI_MEMORY_LEVEL].gb_per_s, 16, 1e-4);
}

TEST(the_fastest_kernel_gives_the_ceiling)
{
    assert_float_equal(measure(false).levels[PI_MEMORY_LEVEL].gb_per_s, 12, 1e-4);
}

TEST(threads_that_take_turns_do_not_add_up)
{
    const struct pi_kernel_set kernels = {NULL,      NULL,      grow_doubles, grow_floats,
                                          read_data, pass_data, pass_data};
    const struct pi_cpu cpus[] = {{.number = 0}, {.number = 1}};
    struct pi_peak_rates rates;
    double disturbance;
    assert_no_error(
        pi_run_trials(&(struct pi_trial_plan){&kernels, cpus, 2, 0, 0}, &rates, &disturbance));
    /* They share the one clock. A chunk that spans the other's is spread over the slots. */
    assert_in_range((int)rates.gflops[PI_FLOAT_64], 15, 19);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rate_is_the_operations_or_the_bytes_read_and_written_over_the_time),
        cmocka_unit_test(the_fastest_kernel_gives_the_ceiling),
        cmocka_unit_test(threads_that_take_turns_do_not_add_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
