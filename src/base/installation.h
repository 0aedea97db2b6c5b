/* Where this program's own libraries are. */
#ifndef PI_BASE_INSTALLATION_H
#define PI_BASE_INSTALLATION_H

#include "base/arena.h"

/* The absolute path of "lib" beside the program's folder. It need not exist. NULL if unknown. */
const char *pi_library_folder(struct pi_arena *arena);

#endif
