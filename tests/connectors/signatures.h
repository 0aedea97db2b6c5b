/* Functions that use every way of passing arguments and results. Needs no header of C++. */
struct large {
    long values[200];
};
struct mixed {
    long integer;
    double real;
};
struct four {
    double values[4];
};
#ifdef __AVX__
typedef double vector __attribute__((vector_size(32)));
#else
typedef double vector __attribute__((vector_size(16)));
#endif

extern "C" {
double probe_many(long a, long b, long c, long d, long e, long f, long g, long h, long i, double j,
                  double k, double l, double m, double n, double o, double p, double q, double r);
large probe_large(large given);
mixed probe_mixed(mixed given);
four probe_four(four given);
__int128 probe_wide(__int128 given);
long double probe_long_double(long double given);
vector probe_vector(vector given);
double probe_variadic(int count, ...);
int probe_errno(int next);
void probe_throw(int thrown);
void probe_tail(int thrown);
void probe_call(void (*function)(int), int argument);
void probe_exit_thread(void);
void *probe_address(void);
}
int probe_overloaded(const char *text);
