#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "record/births.h"
#include "support.h"

static bool is_due_at(FILE *file, const char *load, struct pi_births *births, int64_t ms)
{
    assert_int_equal(pwrite(fileno(file), load, strlen(load), 0), strlen(load));
    births->file = fileno(file);
    return pi_is_listing_due(births, ms * PI_MS);
}

static void a_birth_is_listed_twice_and_a_quiet_host_seldom(void **state)
{
    (void)state;
    FILE *file = tmpfile();
    struct pi_births births = {0};
    assert_true(is_due_at(file, "0.04 0.31 0.19 1/80 4711\n", &births, 0));
    assert_true(is_due_at(file, "0.04 0.31 0.19 1/80 4711\n", &births, 50));
    assert_false(is_due_at(file, "0.90 0.31 0.19 3/80 4711\n", &births, 100));
    assert_true(is_due_at(file, "0.90 0.31 0.19 3/80 4712\n", &births, 150));
    assert_true(is_due_at(file, "0.90 0.31 0.19 3/80 4712\n", &births, 200));
    assert_false(is_due_at(file, "0.90 0.31 0.19 3/80 4712\n", &births, 10150));
    assert_true(is_due_at(file, "0.90 0.31 0.19 3/80 4712\n", &births, 10200));
    fclose(file);
}

static void a_system_that_tells_no_id_is_always_listed(void **state)
{
    (void)state;
    FILE *file = tmpfile();
    struct pi_births births = {0};
    for (int64_t ms = 0; ms < 200; ms += 50)
        assert_true(is_due_at(file, "0.00 0.00 0.00 0/0 0\n", &births, ms));
    fclose(file);
    births.file = -1;
    assert_true(pi_is_listing_due(&births, 200 * PI_MS));
}

static void *return_at_once(void *unused)
{
    return unused;
}

static void the_kernel_tells_of_a_new_thread(void **state)
{
    (void)state;
    struct pi_births births;
    pi_births_init(&births);
    pi_is_listing_due(&births, 0);
    pi_is_listing_due(&births, 0);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, return_at_once, NULL), 0);
    pthread_join(thread, NULL);
    assert_true(pi_is_listing_due(&births, 0));
    pi_births_deinit(&births);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_birth_is_listed_twice_and_a_quiet_host_seldom),
        cmocka_unit_test(a_system_that_tells_no_id_is_always_listed),
        cmocka_unit_test(the_kernel_tells_of_a_new_thread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
