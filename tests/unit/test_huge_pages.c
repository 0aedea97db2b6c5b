#include "base/huge_pages.h"
#include "base/vector.h"
#include "support.h"

/* From the heap to a mapping of its own, which then moves. */
static void an_array_keeps_its_items_as_it_grows_past_the_heap(void **state)
{
    (void)state;
    const size_t stride = 4093;
    PI_VECTOR(uint8_t) bytes = {0};
    for (; bytes.count < 300 * PI_MIB; bytes.count += stride) {
        assert_true(PI_RESERVE(&bytes, bytes.count + stride));
        bytes.items[bytes.count] = (uint8_t)(1 + bytes.count % 251);
    }
    pi_vector_trim(&bytes.items, &bytes.capacity, bytes.count, 1);
    for (size_t i = 0; i < bytes.count; i += stride)
        assert_int_equal(bytes.items[i], 1 + i % 251);
    free(bytes.items);
}

static void a_new_array_is_zeroed_where_an_old_one_lay(void **state)
{
    (void)state;
    for (size_t size = 40 * PI_MIB; size >= PI_LARGE_ARRAY; size /= 2) {
        uint8_t *bytes = PI_NEW_ARRAY(uint8_t, size);
        assert_non_null(bytes);
        for (size_t i = 0; i <= size; i += 4096) {
            assert_int_equal(bytes[i], 0);
            ((volatile uint8_t *)bytes)[i] = 1;
        }
        free(bytes);
    }
}

int main(void)
{
    pi_prefer_huge_pages();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_array_keeps_its_items_as_it_grows_past_the_heap),
        cmocka_unit_test(a_new_array_is_zeroed_where_an_old_one_lay),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
