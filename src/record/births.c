#include "record/births.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "gpu/files.h"

/* Ends change a listing too, and ids wrap around. */
#define LISTING_LIFE (10 * PI_SECOND)

void pi_births_init(struct pi_births *births)
{
    *births = (struct pi_births){.file = pi_open_file(AT_FDCWD, "/proc/loadavg")};
    /* A container may have a file of its own there, which lags by seconds. */
    struct statfs system;
    if (fstatfs(births->file, &system) != 0 || system.f_type != PROC_SUPER_MAGIC)
        pi_births_deinit(births);
}

void pi_births_deinit(struct pi_births *births)
{
    pi_close_file(births->file);
    births->file = -1;
}

/* 0 if it is unknown, which is also what gVisor says. */
static int64_t newest_id(int file)
{
    char text[96];
    pi_tidy_text(text, pread(file, text, sizeof text - 1, 0));
    const char *last = strrchr(text, ' ');
    return last ? strtoll(last, NULL, 10) : 0;
}

bool pi_is_listing_due(struct pi_births *births, int64_t now)
{
    int64_t id = newest_id(births->file);
    bool is_new = id == 0 || id != births->last_id;
    /* An id is taken a moment before its owner shows in the lists, so they are read twice. */
    bool is_due = is_new || births->was_new || now - births->listed_at >= LISTING_LIFE;
    births->last_id = id;
    births->was_new = is_new;
    births->listed_at = is_due ? now : births->listed_at;
    return is_due;
}
