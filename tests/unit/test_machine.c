#include <stdatomic.h>

#include "base/machine.h"
#include "support.h"

static uint64_t limit_for(const char *membership, const char *mount)
{
    write_text_file("membership", membership);
    return pi_cgroup_memory("membership", mount);
}

TEST(the_lowest_limit_among_a_cgroup_and_its_parents_holds)
{
    write_text_file("v2/jobs/memory.max", "2000\n");
    write_text_file("v2/jobs/free/memory.max", "max\n");
    write_text_file("v2/jobs/loose/memory.max", "3000\n");
    write_text_file("v2/jobs/tight/memory.max", "1000\n");
    assert_int_equal(limit_for("0::/jobs/free\n", "v2"), 2000);
    assert_int_equal(limit_for("0::/jobs/loose\n", "v2"), 2000);
    assert_int_equal(limit_for("0::/jobs/tight\n", "v2"), 1000);
}

TEST(a_container_has_its_limit_at_the_root)
{
    write_text_file("container/memory.max", "8589934592\n");
    assert_int_equal(limit_for("0::/\n", "container"), 8589934592);
    assert_int_equal(limit_for("0::/as/the/host/sees/it\n", "container"), 8589934592);
}

TEST(version_1_reads_the_memory_controller_only)
{
    write_text_file("v1/memory/job/memory.limit_in_bytes", "4000\n");
    write_text_file("v1/memory/other/memory.limit_in_bytes", "10\n");
    assert_int_equal(limit_for("5:cpu,cpuacct:/other\n4:memory:/job\n0::/\n", "v1"), 4000);
}

TEST(missing_or_odd_files_set_no_limit)
{
    write_text_file("odd/memory.max", "");
    assert_int_equal(pi_cgroup_memory("missing", "odd"), UINT64_MAX);
    assert_int_equal(limit_for("0::/\nnonsense\n", "odd"), UINT64_MAX);
}

static uint64_t cores_for(const char *membership, const char *mount)
{
    write_text_file("membership", membership);
    return pi_cgroup_cores("membership", mount);
}

TEST(a_quota_of_cpu_time_allows_its_whole_cores_and_at_least_one)
{
    write_text_file("quota/jobs/cpu.max", "350000 100000\n");
    write_text_file("quota/jobs/free/cpu.max", "max 100000\n");
    write_text_file("quota/jobs/small/cpu.max", "20000 100000\n");
    assert_int_equal(cores_for("0::/jobs/free\n", "quota"), 3);
    assert_int_equal(cores_for("0::/jobs/small\n", "quota"), 1);
    assert_int_equal(cores_for("0::/\n", "quota"), UINT64_MAX);
    write_text_file("quota/cpu/cpu.cfs_quota_us", "-1\n");
    write_text_file("quota/cpu/cpu.cfs_period_us", "100000\n");
    write_text_file("quota/cpu/job/cpu.cfs_quota_us", "100000\n");
    write_text_file("quota/cpu/job/cpu.cfs_period_us", "50000\n");
    assert_int_equal(cores_for("4:cpu,cpuacct:/job\n", "quota"), 2);
    assert_int_equal(cores_for("4:cpuacct,cpu:/job\n", "quota"), 2);
    assert_int_equal(cores_for("3:cpuset:/job\n4:cpu:/\n", "quota"), UINT64_MAX);
}

static bool count_call(void *context, size_t index)
{
    ((atomic_int *)context)[index]++;
    return index != 70;
}

TEST(a_parallel_loop_calls_each_index_once_and_reports_a_failure)
{
    static const size_t threads[] = {1, 3, PI_MAX_THREADS + 10};
    for (size_t i = 0; i < PI_COUNT(threads); i++) {
        atomic_int calls[100] = {0};
        assert_true(pi_parallel_for(threads[i], 50, count_call, calls));
        assert_false(pi_parallel_for(threads[i], 100, count_call, calls));
        for (size_t index = 0; index < PI_COUNT(calls); index++)
            assert_int_equal(calls[index], index < 50 ? 2 : 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_lowest_limit_among_a_cgroup_and_its_parents_holds),
        cmocka_unit_test(a_container_has_its_limit_at_the_root),
        cmocka_unit_test(version_1_reads_the_memory_controller_only),
        cmocka_unit_test(missing_or_odd_files_set_no_limit),
        cmocka_unit_test(a_quota_of_cpu_time_allows_its_whole_cores_and_at_least_one),
        cmocka_unit_test(a_parallel_loop_calls_each_index_once_and_reports_a_failure),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
