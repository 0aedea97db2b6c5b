/* Readable names for C++ functions. */
#ifndef PI_BASE_DEMANGLE_H
#define PI_BASE_DEMANGLE_H

#include "base/common.h"

/* To be freed. NULL if the name is not mangled, or memory runs out. */
char *pi_demangle(const char *name);

/*
 * Write "ns::f" for "void ns::f<T>(int)", cut to fit `size`. A wrapper such as cutlass::Kernel<K>
 * keeps its first argument, which is what tells its instances apart.
 */
void pi_function_name(const char *signature, char *out, size_t size);

#endif
