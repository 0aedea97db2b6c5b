#include "report/render.h"

#include <errno.h>

struct pi_error *pi_finish_output(FILE *stream)
{
    if (fflush(stream) == 0 && !ferror(stream))
        return NULL;
    char reason[128] = "unknown error";
    (void)strerror_r(errno, reason, sizeof reason);
    return pi_error_create(PI_ERROR_IO, NULL, "cannot write the result: %s", reason);
}
