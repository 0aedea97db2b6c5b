/* Writing from inside someone else's process, which must come to no harm by it. */
#ifndef PI_MEASURE_STREAM_H
#define PI_MEASURE_STREAM_H

#include <locale.h>
#include <signal.h>
#include <stdio.h>

#include "base/common.h"

/*
 * Between these calls the thread is inside the toolkit and cannot be cancelled, numbers have the C
 * locale, and a closed pipe or a limit on file size is an error and no signal. errno is kept.
 */
struct pi_shelter {
    bool has_entered;
    int saved_errno;
    int cancel_state;
    sigset_t mask, pending;
    locale_t locale, saved_locale;
};
void pi_shelter_enter(struct pi_shelter *shelter);
void pi_shelter_leave(struct pi_shelter *shelter);

/*
 * GNU's tools close stderr in an exit handler, before the report, so a spare is kept. A forked
 * child lets go of it: in a daemon it would keep the reader of a pipe waiting.
 */
void pi_keep_stderr(void);
int pi_stderr(void);
void pi_stderr_after_fork(void);

/* False on failure, with errno set. */
bool pi_write_all(int file, const char *bytes, size_t size);

/*
 * A stream that owns the descriptor, and whose buffer a forked child will not flush; or NULL.
 * Until it is closed, `failure` receives the errno of the first thing that goes wrong.
 */
FILE *pi_stream_open(int file, int *failure);

#endif
