#include <dlfcn.h>
#include <math.h>
#include <profileinsight/measure.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "measure/components/perf.h"
#include "support.h"

static double between(const char *name, struct pi_perf_reading first, struct pi_perf_reading last)
{
    struct pi_perf_recipe recipe;
    assert_true(pi_perf_look_up(name, &recipe));
    return pi_perf_between(&recipe, first, last);
}

static void a_multiplexed_counter_is_scaled_by_the_call_alone(void **state)
{
    (void)state;
    struct pi_perf_reading first = {5000, 9000, 1000};
    assert_true(between("cycles", first, (struct pi_perf_reading){5300, 9400, 1400}) == 300);
    assert_true(between("cycles", first, (struct pi_perf_reading){5300, 9400, 1100}) == 1200);
    assert_true(between("cycles", first, (struct pi_perf_reading){5000, 9400, 1100}) == 0);
    assert_true(between("task-clock", first, (struct pi_perf_reading){500005000, 9400, 1400}) ==
                .5);
    /* Beyond what a double holds exactly. */
    first.value = INT64_C(1) << 60;
    assert_true(between("cycles", first, (struct pi_perf_reading){first.value + 3, 9002, 1001}) ==
                6);
}

static void a_counter_that_had_no_turn_is_unknown(void **state)
{
    (void)state;
    struct pi_perf_reading first = {5000, 9000, 1000};
    struct pi_perf_reading failed = {.enabled_ns = -1};
    assert_true(isnan(between("cycles", first, (struct pi_perf_reading){5000, 9400, 1000})));
    assert_true(isnan(between("cycles", failed, first)));
    assert_true(isnan(between("cycles", first, failed)));
}

static void a_sum_of_events_is_weighted(void **state)
{
    (void)state;
    struct pi_perf_recipe recipe;
    assert_true(pi_perf_look_up("page-faults", &recipe));
    recipe.events[recipe.count] = recipe.events[0];
    recipe.weights[recipe.count++] = 1000000;
    struct pi_perf_counter counter;
    if (pi_perf_open(&counter, &recipe, 0))
        skip();
    struct pi_perf_reading first = pi_perf_read(&counter);
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 9 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memset(pages, 1, 9 * page);
    int64_t sum = (int64_t)pi_perf_between(&recipe, first, pi_perf_read(&counter));
    pi_perf_close(&counter);
    assert_in_range(sum / 1000000, 9, 200);
    assert_in_range(sum % 1000000, 9, 200);
}

/* The codes are those of the vendors' manuals: a unit mask, and then the event. */
static const struct {
    const char *cpu, *name, *terms;
} encodings[] = {
    {"skx", "PAPI_DP_OPS", "1*1c7 2*4c7 4*10c7 8*40c7 "},
    {"spr", "PAPI_SP_OPS", "1*2c7 4*8c7 8*20c7 16*80c7 "},
    {"bdw", "PAPI_DP_OPS", "1*1c7 2*4c7 4*10c7 "},
    {"icx", "PAPI_FP_OPS", "1*1c7 2*4c7 4*10c7 8*40c7 1*2c7 4*8c7 8*20c7 16*80c7 "},
    {"icx", "PAPI_LST_INS", "1*81d0 1*82d0 "},
    {"skx", "PAPI_L2_DCM", "1*4f2e -1*2424 "},
    {"skx", "L1D:REPLACEMENT", "1*151 "},
    {"skx", "r01c7", "1*1c7 "},
    {"amd64_fam19h_zen3", "PAPI_FP_OPS", "1*f03 "},
    {"amd64_fam19h_zen3", "PAPI_DP_OPS", "this CPU has no event for it"},
};

/* libpfm settles on a CPU once in a process. */
static int check_encoding(size_t index)
{
    setenv("LIBPFM_FORCE_PMU", encodings[index].cpu, 1);
    struct pi_perf_recipe recipe;
    char terms[256] = "";
    bool is_right = pi_perf_look_up(encodings[index].name, &recipe);
    for (size_t i = 0; i < recipe.count && !recipe.fault; i++) {
        is_right &= recipe.events[i].type == PERF_TYPE_RAW && recipe.events[i].exclude_kernel;
        snprintf(terms + strlen(terms), 32, "%d*%llx ", (int)recipe.weights[i],
                 (unsigned long long)recipe.events[i].config);
    }
    const char *found = recipe.fault ? recipe.fault : terms;
    is_right &= strcmp(found, encodings[index].terms) == 0;
    if (!is_right)
        fprintf(stderr, "%s on %s: %s\n", encodings[index].name, encodings[index].cpu, found);
    return !is_right;
}

static void presets_become_the_events_of_each_cpu(void **state)
{
    (void)state;
#ifndef __x86_64__
    skip();
#endif
    if (!dlopen("libpfm.so.4", RTLD_LAZY))
        skip();
    for (size_t i = 0; i < PI_COUNT(encodings); i++) {
        pid_t child = fork();
        if (child == 0)
            _exit(check_encoding(i));
        int status = -1;
        waitpid(child, &status, 0);
        assert_int_equal(status, 0);
    }
}

static void *meter_energy(void *failures)
{
    for (int i = 0; i < 50; i++) {
        struct pi_meter *meter;
        pi_error_destroy(pi_meter_open("cpu_energy", &meter));
        pi_meter_start(meter);
        *(int *)failures += pi_meter_stop(meter) != 0;
        pi_meter_close(meter);
    }
    return NULL;
}

static void threads_share_the_energy_counters(void **state)
{
    (void)state;
    static const char *const paths[] = {"sys",
                                        "sys/class",
                                        "sys/class/hwmon",
                                        "sys/class/hwmon/hwmon0",
                                        "sys/class/hwmon/hwmon0/energy1_label",
                                        "sys/class/hwmon/hwmon0/energy1_input"};
    char root[] = "/tmp/profileinsight-test-XXXXXX";
    assert_true(mkdtemp(root) && chdir(root) == 0);
    for (size_t i = 0; i < PI_COUNT(paths); i++) {
        FILE *file = strchr(paths[i], '_') ? fopen(paths[i], "w") : NULL;
        assert_true(file ? fputs(strstr(paths[i], "label") ? "Esocket0" : "7", file) >= 0 &&
                               !fclose(file)
                         : mkdir(paths[i], 0700) == 0);
    }
    assert_null(pi_setting_set("SYSROOT", root));
    pthread_t threads[4];
    int failures[4] = {0};
    for (size_t i = 0; i < PI_COUNT(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, meter_energy, &failures[i]), 0);
    for (size_t i = 0; i < PI_COUNT(threads); i++)
        pthread_join(threads[i], NULL);
    for (size_t i = PI_COUNT(paths); i-- > 0;)
        remove(paths[i]);
    remove(root);
    assert_memory_equal(failures, (int[4]){0}, sizeof failures);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_multiplexed_counter_is_scaled_by_the_call_alone),
        cmocka_unit_test(a_counter_that_had_no_turn_is_unknown),
        cmocka_unit_test(a_sum_of_events_is_weighted),
        cmocka_unit_test(presets_become_the_events_of_each_cpu),
        cmocka_unit_test(threads_share_the_energy_counters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
