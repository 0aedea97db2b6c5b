/* Expands folders into the files to read. */
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/keys.h"
#include "base/text.h"
#include "job/job.h"
#include "readers/reader.h"

#define DEEPEST_FOLDER 16
#define MOST_ENTRIES 200000

struct listing {
    struct pi_strings *strings;
    struct pi_arena paths; /* Of the entries, until they are known to be inputs. */
    pi_inputs *inputs;
    struct pi_keys seen; /* By device and inode, so that links repeat nothing. */
    uint32_t argument;
    const char *path; /* Being added. */
    int depth;        /* Of that path. */
};

const char *pi_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash && slash[1] ? slash + 1 : path;
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static int compare_names(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static struct pi_error *add_path(struct listing *listing, const char *path, int depth);

static struct pi_error *add_input(struct listing *listing, const char *path, struct pi_input input)
{
    input.name = input.path = pi_strings_add(listing->strings, path, strlen(path)).text;
    input.listed_as = pi_strings_add(listing->strings, listing->path, strlen(listing->path)).text;
    input.argument = listing->argument;
    return pi_error_unless_allocated(input.path && input.listed_as &&
                                     PI_PUSH(listing->inputs, input));
}

static int compare_with_entry(const void *name, const void *entry)
{
    return strcmp(name, (*(const struct dirent *const *)entry)->d_name);
}

static bool holds(struct dirent **entries, int count, const char *name)
{
    return bsearch(name, entries, (size_t)count, sizeof(struct dirent *), compare_with_entry);
}

/* A file that another one in its folder stands for: a report beside its export, one pass of
 * rocprof-compute beside the merged ones, or samples beside the trace that reads them. */
static bool is_superseded(const char *name, struct dirent **entries, int count)
{

    char other[NAME_MAX + 16] = "";
    if (pi_matches(name, ".nsys-rep$|.qdrep$"))
        snprintf(other, sizeof other, "%.*s.sqlite", (int)(strrchr(name, '.') - name), name);
    else if (pi_matches(name, "^SQ|^TC|^pmc_perf_|^results_|^pmc_kernel_|^pmc_dispatch_") &&
             strstr(name, ".csv"))
        snprintf(other, sizeof other, "pmc_perf.csv");
    const char *samples = strstr(name, ".samples.json");
    bool is_found = *other && holds(entries, count, other);
    static const char *const endings[] = {"", ".gz", ".zst"};
    for (size_t i = 0; samples && !is_found && i < PI_COUNT(endings); i++) {
        snprintf(other, sizeof other, "%.*s.trace.json%s", (int)(samples - name), name, endings[i]);
        is_found = holds(entries, count, other);
    }
    return is_found;
}

// NOLINTNEXTLINE(misc-no-recursion): DEEPEST_FOLDER deep
static struct pi_error *add_folder(struct listing *listing, const char *path, int depth)
{
    struct dirent **entries;
    int count = scandir(path, &entries, is_visible, compare_names);
    if (count < 0 && errno == ENOMEM)
        return pi_error_no_memory();
    /* Reading it as a file will tell why it cannot be opened. */
    if (count < 0)
        return add_input(listing, path, (struct pi_input){0});
    const char *separator = path[strlen(path) - 1] == '/' ? "" : "/";
    struct pi_error *error = NULL;
    for (int i = 0; i < count && !error; i++) {
        if (is_superseded(entries[i]->d_name, entries, count))
            continue;
        const char *inner =
            pi_arena_format(&listing->paths, "%s%s%s", path, separator, entries[i]->d_name);
        error = inner ? add_path(listing, inner, depth + 1) : pi_error_no_memory();
    }
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    return error;
}

static bool is_named_as_profile(const char *name)
{
    return pi_matches(name, ".json|.trace|.sqlite|.db$|.db.|.rpd|.nvvp|.xplane|-rep$") ||
           (pi_matches(name, ".gz$|.zst$") && !pi_matches(name, ".csv.|.log.|.txt."));
}

/* Sets *is_new. */
static struct pi_error *note_file(struct listing *listing, const struct stat *status, bool *is_new)
{
    const uint64_t identity[] = {(uint64_t)status->st_dev, (uint64_t)status->st_ino};
    size_t seen = listing->seen.count;
    if (pi_keys_add(&listing->seen, identity) == PI_NONE)
        return pi_error_no_memory();
    *is_new = listing->seen.count > seen;
    if (seen <= MOST_ENTRIES && listing->depth <= DEEPEST_FOLDER)
        return NULL;
    return pi_error_create(PI_ERROR_LIMIT, "name the folder that holds the traces",
                           "the folder holds more than %d files, or goes over %d levels deep",
                           MOST_ENTRIES, DEEPEST_FOLDER);
}

/* Leaves out the device, whose number differs among the machines that mount it. */
static uint64_t stamp_of(const struct stat *status)
{
#ifdef __APPLE__
    const struct timespec *changed = &status->st_ctimespec;
#else
    const struct timespec *changed = &status->st_ctim;
#endif
    const int64_t facts[] = {(int64_t)status->st_ino, status->st_size, changed->tv_sec,
                             changed->tv_nsec};
    return pi_hash_bytes(facts, sizeof facts);
}

static struct pi_error *add_file(void *context, const char *path)
{
    struct listing *listing = context;
    struct pi_input input = {.is_stream = strcmp(path, "-") == 0};
    input.is_bystander = listing->depth > 0 && !is_named_as_profile(pi_base_name(path));
    struct stat status;
    if (!input.is_stream && stat(path, &status) == 0) {
        bool is_new = false;
        struct pi_error *error = note_file(listing, &status, &is_new);
        input.is_regular = S_ISREG(status.st_mode);
        input.is_stream = !input.is_regular;
        input.stamp = stamp_of(&status);
        input.size = input.is_regular ? (uint64_t)status.st_size : 0;
        /* Opening a pipe that nobody writes to would never return. */
        if (error || !is_new || (!input.is_regular && listing->depth > 0))
            return error;
    } else {
        input.is_absent = !input.is_stream && listing->depth == 0 && errno == ENOENT;
    }
    return add_input(listing, path, input);
}

// NOLINTNEXTLINE(misc-no-recursion)
static struct pi_error *add_path(struct listing *listing, const char *path, int depth)
{
    listing->path = path;
    listing->depth = depth;
    struct stat status;
    if (strcmp(path, "-") == 0 || stat(path, &status) != 0)
        return add_file(listing, path);
    if (!S_ISDIR(status.st_mode))
        return S_ISREG(status.st_mode) ? pi_list_companions(path, add_file, listing)
                                       : add_file(listing, path);
    bool is_new = false;
    struct pi_error *error = note_file(listing, &status, &is_new);
    return error || !is_new ? error : add_folder(listing, path, depth);
}

struct pi_error *pi_list_inputs(struct pi_strings *job_strings, const char *const *paths,
                                size_t count, pi_inputs *inputs)
{
    struct listing listing = {
        .strings = job_strings, .inputs = inputs, .seen = {.key_size = 2 * sizeof(uint64_t)}};
    struct pi_error *error = NULL;
    for (; listing.argument < count && !error; listing.argument++) {
        const char *path = paths[listing.argument];
        error = pi_error_in_file(add_path(&listing, path, 0), path);
    }
    pi_arena_deinit(&listing.paths);
    pi_keys_deinit(&listing.seen);
    return error;
}
