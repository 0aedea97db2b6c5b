#include "record/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"
#include "gpu/files.h"

/* The same for all the launchers of one job. */
static struct pi_path name_of_launch(void)
{
    if (pi_variable_number("OMPI_MCA_ess_base_jobid") >= 0)
        return pi_format_path("%" PRId64, pi_variable_number("OMPI_MCA_ess_base_jobid"));
    const char *space = getenv("OMPI_COMM_WORLD_RANK") ? getenv("PMIX_NAMESPACE") : NULL;
    if (space && !strchr(space, '/'))
        return pi_format_path("%.100s", space);
    if (pi_variable_number("SLURM_JOB_ID") >= 0 && pi_variable_number("SLURM_STEP_ID") >= 0)
        return pi_format_path("%" PRId64 ".%" PRId64, pi_variable_number("SLURM_JOB_ID"),
                              pi_variable_number("SLURM_STEP_ID"));
    return pi_format_path("%s-%d", pi_own_host().text, getppid());
}

static struct pi_path new_name(const struct pi_recording *recording)
{
    if (recording->launcher_count > 1)
        return pi_format_path("profileinsight-%s", name_of_launch().text);
    char date[32];
    struct tm parts;
    time_t now = time(NULL);
    strftime(date, sizeof date, "%Y%m%d-%H%M%S", localtime_r(&now, &parts));
    struct pi_path name = pi_format_path("profileinsight-%s", date);
    bool is_taken = mkdir(name.text, 0777) != 0 && errno == EEXIST;
    return is_taken ? pi_format_path("%s-%d", name.text, getpid()) : name;
}

/* Leaves the errno of the first that could not be made: those below it only lack a parent. */
static bool make_folders(struct pi_path path)
{
    for (char *slash = strchr(path.text + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (!pi_path_exists(path.text) && mkdir(path.text, 0777) != 0 && errno != EEXIST)
            return false;
        *slash = '/';
    }
    return mkdir(path.text, 0777) == 0 || errno == EEXIST;
}

static bool looks_empty(const char *path)
{
    DIR *listing = pi_list_folder(AT_FDCWD, path);
    bool is_empty = true;
    for (struct dirent *entry; listing && is_empty && (entry = readdir(listing));)
        is_empty = entry->d_name[0] == '.';
    pi_close_listing(listing);
    return is_empty;
}

static struct pi_path own_mark(const struct pi_recording *recording)
{
    return pi_format_path("launcher-%" PRId64, recording->launcher);
}

struct pi_error *pi_create_recording(const char *name, struct pi_recording *recording)
{
    struct pi_launched_rank place = pi_launched_rank();
    *recording = (struct pi_recording){.launcher = pi_max(place.rank, 0),
                                       .launcher_count = pi_max(place.count, 1)};
    recording->is_named = name != NULL;
    recording->name = name ? pi_format_path("%s", name) : new_name(recording);
    name = recording->name.text;
    if (!*name)
        return pi_error_create(PI_ERROR_ARGUMENT, NULL, "--output takes the name of a folder");
    /* In this order: another launcher makes the control folder before any file. */
    if (!looks_empty(name) && !pi_path_exists(pi_control_file(name, "").text))
        return pi_error_create(PI_ERROR_ARGUMENT, "name a new folder", "'%s' is not empty", name);
    if (make_folders(pi_control_file(name, "")) && realpath(name, recording->path.text) &&
        pi_leave_mark(recording, own_mark(recording).text))
        return NULL;
    if (errno == EEXIST)
        return pi_error_create(PI_ERROR_ARGUMENT, "name a new folder, or remove that one",
                               "'%s' holds a recording already", name);
    return pi_error_create(PI_ERROR_IO, NULL, "cannot write to '%s': %s", name, strerror(errno));
}

void pi_remove_empty_recording(const struct pi_recording *recording)
{
    if (recording->launcher_count > 1 || !looks_empty(recording->path.text))
        return;
    struct pi_path control = pi_control_file(recording->path.text, "");
    DIR *listing = pi_list_folder(AT_FDCWD, control.text);
    for (struct dirent *entry; listing && (entry = readdir(listing));)
        unlinkat(dirfd(listing), entry->d_name, 0);
    pi_close_listing(listing);
    rmdir(control.text);
    if (!recording->is_named)
        rmdir(recording->path.text);
}

bool pi_leave_mark(const struct pi_recording *recording, const char *name)
{
    int descriptor = open(pi_control_file(recording->path.text, name).text,
                          O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor >= 0)
        close(descriptor);
    return descriptor >= 0;
}

bool pi_has_mark(const struct pi_recording *recording, const char *name)
{
    return pi_path_exists(pi_control_file(recording->path.text, name).text);
}
