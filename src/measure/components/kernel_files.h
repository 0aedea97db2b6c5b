/* The kernel's files, read so that the components of I/O can leave our own reading out. */
#ifndef PI_MEASURE_COMPONENTS_KERNEL_FILES_H
#define PI_MEASURE_COMPONENTS_KERNEL_FILES_H

#include <glob.h>
#include <sys/types.h>

#include "base/error.h"

/* What goes before the machine's "/sys" and "/proc": "", or the setting SYSROOT. */
const char *pi_machine_root(void);
struct pi_error *pi_set_machine_root(const char *folder);

/* The machine's paths that match, which include the root. Call globfree() if there are any. */
bool pi_find_machine_files(const char *pattern, glob_t *found);

/* As read(). */
ssize_t pi_read_uncounted(int descriptor, void *bytes, size_t size);
/* How much that has read, in the process or in the calling thread. */
uint64_t pi_uncounted_bytes(bool of_thread);

/* Nothing stays open, since the program may close descriptors that it does not know. The text is
 * cut to fit. False, with errno, if there is none. */
bool pi_read_kernel_text(const char *path, char *text, size_t size);

/* The number after `key` at the start of a line; with "", the file's first. Or NAN. */
double pi_read_kernel_number(const char *path, const char *key);

#endif
