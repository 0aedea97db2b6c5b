#include "signatures.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>

double probe_many(long a, long b, long c, long d, long e, long f, long g, long h, long i, double j,
                  double k, double l, double m, double n, double o, double p, double q, double r)
{
    const double all[] = {double(a), double(b), double(c), double(d), double(e), double(f),
                          double(g), double(h), double(i), j,         k,         l,
                          m,         n,         o,         p,         q,         r};
    double total = 0;
    for (double value : all)
        total = 2 * total + value;
    return total;
}

large probe_large(large given)
{
    for (long &value : given.values)
        value++;
    return given;
}

mixed probe_mixed(mixed given)
{
    return {given.integer + 1, given.real + 1};
}

four probe_four(four given)
{
    return {{given.values[3], given.values[2], given.values[1], given.values[0]}};
}

__int128 probe_wide(__int128 given)
{
    return given << 64 | given;
}

long double probe_long_double(long double given)
{
    return given / 3;
}

vector probe_vector(vector given)
{
    return given * 2;
}

double probe_variadic(int count, ...)
{
    va_list rest;
    va_start(rest, count);
    double total = 0;
    while (count-- > 0)
        total = 2 * total + va_arg(rest, double);
    va_end(rest);
    return total;
}

int probe_errno(int next)
{
    int former = errno;
    errno = next;
    return former;
}

void probe_throw(int thrown)
{
    throw thrown;
}

void probe_tail(int thrown)
{
    probe_call(probe_throw, thrown);
}

void probe_call(void (*function)(int), int argument)
{
    function(argument);
}

void probe_exit_thread(void)
{
    pthread_exit(nullptr);
}

void *probe_address(void)
{
    return reinterpret_cast<void *>(probe_throw);
}

int probe_overloaded(const char *text)
{
    return *text;
}
