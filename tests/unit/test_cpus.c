/* The CPUs and working sets that the ceilings are measured with, on built trees. */
#include <stdio.h>

#include "ceilings/cpus.h"
#include "support.h"

#define PLENTY UINT64_MAX

static void put(const char *root, int cpu, const char *folder, const char *name, const char *text)
{
    char path[200];
    snprintf(path, sizeof path, "%s/cpu%d/%s/%s", root, cpu, folder, name);
    write_text_file(path, text);
}

/* Two sockets of two cores, whose two threads are neighbours. */
static pi_cpus two_sockets(const char *root, const char *last_cache)
{
    pi_cpus cpus = {0};
    for (int cpu = 0; cpu < 8; cpu++) {
        char core[32];
        snprintf(core, sizeof core, "%d-%d\n", cpu & ~1, cpu | 1);
        put(root, cpu, "topology", "thread_siblings_list", core);
        const char *const caches[][5] = {
            {"cache/index0", "1\n", "Data\n", "48K\n", core},
            {"cache/index1", "1\n", "Instruction\n", "32K\n", core},
            {"cache/index2", "2\n", "Unified\n", "2048K\n", core},
            {"cache/index3", "3\n", "Unified\n", last_cache, cpu < 4 ? "0-3\n" : "4-7\n"}};
        static const char *const names[] = {"level", "type", "size", "shared_cpu_list"};
        for (size_t i = 0; i < PI_COUNT(caches); i++)
            for (size_t k = 0; k < PI_COUNT(names); k++)
                put(root, cpu, caches[i][0], names[k], caches[i][k + 1]);
        require(PI_PUSH(&cpus, (struct pi_cpu){.number = cpu}));
    }
    pi_describe_cpus(&cpus, root);
    return cpus;
}

TEST(each_core_gets_a_thread_before_any_gets_two)
{
    pi_cpus cpus = two_sockets("order", "65536K\n");
    static const int order[] = {0, 2, 4, 6, 1, 3, 5, 7};
    for (size_t i = 0; i < PI_COUNT(order); i++)
        assert_int_equal(cpus.items[i].number, order[i]);
    free(cpus.items);
}

TEST(a_shared_cache_counts_once_and_is_divided_among_its_users)
{
    pi_cpus cpus = two_sockets("shared", "65536K\n");
    assert_int_equal(pi_cache_bytes(cpus.items, 8, 0), 4 * 48 * PI_KIB);
    assert_int_equal(pi_cache_bytes(cpus.items, 2, 2), 64 * PI_MIB);
    assert_int_equal(pi_cache_bytes(cpus.items, 8, 2), 128 * PI_MIB);
    assert_int_equal(pi_cache_bytes(cpus.items, 8, 3), 0);
    assert_int_equal(pi_working_set(cpus.items, 4, 0, 0, PLENTY), 24 * PI_KIB);
    assert_int_equal(pi_working_set(cpus.items, 8, 0, 0, PLENTY), 12 * PI_KIB);
    assert_int_equal(pi_working_set(cpus.items, 8, 7, 1, PLENTY), 8 * 24 * PI_KIB);
    assert_int_equal(pi_working_set(cpus.items, 8, 7, 2, PLENTY), 8 * PI_MIB);
    assert_int_equal(pi_working_set(cpus.items, 8, 7, 3, PLENTY), 0);
    free(cpus.items);
}

TEST(a_last_cache_is_measured_only_with_data_that_misses_those_before)
{
    pi_cpus cpus = two_sockets("small", "4096K\n");
    assert_int_equal(pi_working_set(cpus.items, 4, 0, 2, PLENTY), 3 * (2048 + 48) * PI_KIB / 2);
    free(cpus.items);
    cpus = two_sockets("tiny", "1024K\n");
    assert_int_equal(pi_working_set(cpus.items, 4, 0, 2, PLENTY), 0);
    free(cpus.items);
}

TEST(memory_is_measured_with_four_times_the_caches_or_not_at_all)
{
    pi_cpus cpus = two_sockets("memory", "65536K\n");
    size_t caches = (65536 + 2048 + 48) * PI_KIB;
    assert_int_equal(pi_working_set(cpus.items, 1, 0, PI_MEMORY_LEVEL, PLENTY), 8 * caches);
    assert_int_equal(pi_working_set(cpus.items, 1, 0, PI_MEMORY_LEVEL, 4 * caches), 4 * caches);
    assert_int_equal(pi_working_set(cpus.items, 1, 0, PI_MEMORY_LEVEL, 3 * caches), 0);
    free(cpus.items);
}

TEST(without_a_description_only_memory_is_measured)
{
    pi_cpus cpus = {0};
    require(PI_PUSH(&cpus, (struct pi_cpu){.number = 3}));
    pi_describe_cpus(&cpus, "absent");
    for (size_t level = 0; level < PI_MEMORY_LEVEL; level++)
        assert_int_equal(pi_working_set(cpus.items, 1, 0, level, PLENTY), 0);
    assert_int_equal(pi_working_set(cpus.items, 1, 0, PI_MEMORY_LEVEL, PLENTY), 1024 * PI_MIB);
    free(cpus.items);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_core_gets_a_thread_before_any_gets_two),
        cmocka_unit_test(a_shared_cache_counts_once_and_is_divided_among_its_users),
        cmocka_unit_test(a_last_cache_is_measured_only_with_data_that_misses_those_before),
        cmocka_unit_test(memory_is_measured_with_four_times_the_caches_or_not_at_all),
        cmocka_unit_test(without_a_description_only_memory_is_measured),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
