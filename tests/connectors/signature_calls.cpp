/* Fails an assertion if anything passes through a wrapper harmed. */
#include <assert.h>
#include <errno.h>
#include <execinfo.h>
#include <pthread.h>
#include <setjmp.h>

#include "signatures.h"

static int destroyed;
struct guard {
    ~guard()
    {
        destroyed++;
    }
};

static void check_values()
{
    assert(probe_many(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18) == 524268);
    large given;
    for (int i = 0; i < 200; i++)
        given.values[i] = i;
    large result = probe_large(given);
    for (int i = 0; i < 200; i++)
        assert(result.values[i] == i + 1);
    mixed pair = probe_mixed({1, 2});
    assert(pair.integer == 2 && pair.real == 3);
    four turned = probe_four({{1, 2, 3, 4}});
    for (int i = 0; i < 4; i++)
        assert(turned.values[i] == 4 - i);
    assert(probe_wide(5) == (__int128(5) << 64 | 5));
    assert(probe_long_double(1) == 1.0L / 3);
    vector lanes = {};
    for (unsigned i = 0; i < sizeof lanes / sizeof(double); i++)
        lanes[i] = i + 1;
    lanes = probe_vector(lanes);
    for (unsigned i = 0; i < sizeof lanes / sizeof(double); i++)
        assert(lanes[i] == 2 * (i + 1));
    assert(probe_variadic(10, 1., 2., 3., 4., 5., 6., 7., 8., 9., 10.) == 2036);
    errno = EDOM;
    assert(probe_errno(ERANGE) == EDOM && errno == ERANGE);
    assert(probe_overloaded("a") == 'a');
}

__attribute__((noinline)) static void throw_past_guard(int thrown)
{
    guard cleaned;
    probe_throw(thrown);
}

/* The sums stay in preserved registers. */
__attribute__((noinline)) static void check_exceptions(int count)
{
    long total = 0, squares = 0;
    for (int i = 1; i <= count; i++) {
        try {
            if (i % 3 == 0)
                probe_throw(i);
            else if (i % 3 == 1)
                probe_tail(i);
            else
                probe_call(throw_past_guard, i);
        } catch (int thrown) {
            total += thrown;
            squares += i * i;
        }
    }
    assert(total == 21 && squares == 91 && destroyed == 2);
}

static void *exit_thread(void *)
{
    guard cleaned;
    probe_exit_thread();
    return nullptr;
}

static int depth;
static void measure_depth(int)
{
    void *frames[64];
    depth = backtrace(frames, 64);
}

static void (*volatile in_data)(int) = probe_throw;

int main(int argc, char **)
{
    /* The first call binds a lazy slot, and the second must still be seen. */
    check_values();
    check_values();
    check_exceptions(5 + argc);

    pthread_t thread;
    assert(pthread_create(&thread, nullptr, exit_thread, nullptr) == 0);
    assert(pthread_join(thread, nullptr) == 0 && destroyed == 3);

    measure_depth(0);
    int direct_depth = depth;
    probe_call(measure_depth, 0);
    assert(depth >= direct_depth);
    assert(in_data == probe_throw && probe_address() == reinterpret_cast<void *>(probe_throw));

    static jmp_buf back;
    if (!setjmp(back))
        longjmp(back, 1);
    return 0;
}
