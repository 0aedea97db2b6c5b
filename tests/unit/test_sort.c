#include "base/sort.h"
#include "random.h"
#include "support.h"

#define MOST 6000

static const size_t counts[] = {0, 1, 2, 24, 25, 300, MOST};
static int64_t keys[MOST];

/* Each shape leads the radix sort down another path. */
enum shape {
    ANY,
    FEW_VALUES,
    ALL_EQUAL,
    FALLING,
    CLUSTERS,
    EVERY_MAGNITUDE,
    SHAPE_COUNT,
};

static int64_t make_key(enum shape shape, size_t row, uint64_t *seed)
{
    uint64_t bits = random_next(seed);
    switch (shape) {
    case FEW_VALUES: return (int64_t)(bits % 5) - 2;
    case ALL_EQUAL: return 7;
    case FALLING: return -(int64_t)row;
    case CLUSTERS: return row % 2 ? INT64_MAX - (int64_t)(bits % 999) : INT64_MIN + (int64_t)row;
    case EVERY_MAGNITUDE: return (int64_t)(bits >> (1 + row % 63));
    default: return (int64_t)bits;
    }
}

static void make_keys(enum shape shape, size_t count)
{
    uint64_t seed = count;
    for (size_t row = 0; row < count; row++)
        keys[row] = make_key(shape, row, &seed);
}

static int later_row_first(const void *context __attribute__((unused)), uint32_t a, uint32_t b)
{
    return pi_compare(b, a);
}

static void check_sorting(const struct pi_tie_breaker *ties)
{
    for (enum shape shape = 0; shape < SHAPE_COUNT; shape++) {
        for (size_t i = 0; i < PI_COUNT(counts); i++) {
            make_keys(shape, counts[i]);
            uint32_t *rows = pi_sorted_rows(keys, counts[i], ties);
            require(rows);
            /* Strict order also shows that each row is there once. */
            for (size_t at = 1; at < counts[i]; at++) {
                uint32_t a = rows[at - 1];
                uint32_t b = rows[at];
                require(a < counts[i] && b < counts[i]);
                assert_true(keys[a] < keys[b] || (keys[a] == keys[b] && (ties ? a > b : a < b)));
            }
            free(rows);
        }
    }
}

TEST(sorts_by_key_and_keeps_the_order_of_ties)
{
    check_sorting(NULL);
}

TEST(orders_ties_by_the_tie_breaker)
{
    check_sorting(&(struct pi_tie_breaker){later_row_first, NULL});
}

TEST(selects_the_value_of_a_rank)
{
    for (enum shape shape = 0; shape < SHAPE_COUNT; shape++) {
        for (size_t rank = 0; rank < 100; rank += 11) {
            make_keys(shape, 100);
            int64_t value = pi_select(keys, 100, rank);
            assert_int_equal(keys[rank], value);
            for (size_t i = 0; i < 100; i++)
                assert_true(i < rank ? keys[i] <= value : keys[i] >= value);
        }
    }
}

TEST(the_median_of_an_even_count_is_the_midpoint)
{
    assert_int_equal(pi_median(keys, 0), 0);
    assert_int_equal(pi_median((int64_t[]){9, 1, 5}, 3), 5);
    assert_int_equal(pi_median((int64_t[]){100, 2, 8, 1}, 4), 5);
    assert_int_equal(pi_median((int64_t[]){INT64_MAX, INT64_MAX - 2}, 2), INT64_MAX - 1);
}

TEST(counts_values_up_to_and_including_a_limit)
{
    static const int64_t values[] = {1, 3, 3, 4};
    static const size_t expected[] = {0, 1, 1, 3, 4, 4};
    for (size_t limit = 0; limit < PI_COUNT(expected); limit++)
        assert_int_equal(pi_count_up_to(values, PI_COUNT(values), (int64_t)limit), expected[limit]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sorts_by_key_and_keeps_the_order_of_ties),
        cmocka_unit_test(orders_ties_by_the_tie_breaker),
        cmocka_unit_test(selects_the_value_of_a_rank),
        cmocka_unit_test(the_median_of_an_even_count_is_the_midpoint),
        cmocka_unit_test(counts_values_up_to_and_including_a_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
