#include "record/processes.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gpu/files.h"

#define MOST_DESCRIPTORS 256

/* Of /proc/PID/stat, numbered as in proc(5). */
enum stat_field {
    PARENT = 4,
    MINOR_FAULTS = 10, /* Each of these two is followed by that of the reaped children. */
    MAJOR_FAULTS = 12,
    USER_TICKS = 14, /* Each of these two has that of the reaped children two further on. */
    SYSTEM_TICKS = 15,
    THREADS = 20,
    VIRTUAL_BYTES = 23,
    RESIDENT_PAGES = 24,
    FIELD_COUNT,
};

static const char *const transfer_keys[] = {"rchar:", "wchar:", "read_bytes:", "write_bytes:"};

static bool read_file_of(pid_t pid, const char *name, char text[PI_PAGE_TEXT])
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    return pi_read_text(AT_FDCWD, path, text, PI_PAGE_TEXT);
}

static bool read_stat(pid_t pid, int64_t fields[FIELD_COUNT])
{
    char text[PI_PAGE_TEXT];
    /* The name, in brackets, may hold anything. The state follows it. */
    char *next = read_file_of(pid, "stat", text) ? strrchr(text, ')') : NULL;
    if (!next || strlen(next) < 4)
        return false;
    next += 3;
    for (size_t i = PARENT; i < FIELD_COUNT; i++)
        fields[i] = strtoll(next, &next, 10);
    return true;
}

static bool add_children_by_scan(pid_t parent, pi_pids *pids)
{
    DIR *listing = pi_list_folder(AT_FDCWD, "/proc");
    bool fits = true;
    int64_t pid;
    int64_t fields[FIELD_COUNT];
    for (const char *name; fits && pi_next_numbered(listing, "", &pid, &name);)
        if (read_stat((pid_t)pid, fields) && fields[PARENT] == parent)
            fits = PI_PUSH(pids, (pid_t)pid);
    pi_close_listing(listing);
    return fits;
}

static bool add_children_of_thread(pid_t parent, int64_t thread, pi_pids *pids)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d/children", parent, (int)thread);
    FILE *file = fopen(path, "re");
    bool fits = true;
    for (int pid; file && fits && fscanf(file, "%d", &pid) == 1;)
        fits = PI_PUSH(pids, pid);
    if (file)
        fclose(file);
    return fits;
}

bool pi_list_children(pid_t parent, pi_pids *pids)
{
    /* Not every kernel is built with these lists. */
    if (access("/proc/thread-self/children", R_OK) != 0)
        return add_children_by_scan(parent, pids);
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task", parent);
    DIR *listing = pi_list_folder(AT_FDCWD, path);
    bool fits = true;
    int64_t thread;
    for (const char *name; fits && pi_next_numbered(listing, "", &thread, &name);)
        fits = add_children_of_thread(parent, thread, pids);
    pi_close_listing(listing);
    return fits;
}

bool pi_add_descendants(pi_pids *pids)
{
    for (size_t i = 0; i < pids->count; i++)
        if (!pi_list_children(pids->items[i], pids))
            return false;
    return true;
}

static int64_t number_after(const char *text, const char *key)
{
    double number = pi_leading_number(pi_after_key(text, key));
    return isnan(number) ? 0 : (int64_t)number;
}

static void add_transfers(const char *text, int64_t sign, struct pi_resources *usage)
{
    for (size_t i = 0; i < PI_COUNT(transfer_keys); i++)
        usage->of[PI_USE_READ_BYTES + i] += sign * number_after(text, transfer_keys[i]);
}

double pi_resource(const struct pi_resources *usage, enum pi_use use)
{
    bool is_transfer = use >= PI_USE_READ_BYTES && use <= PI_USE_DISK_WRITTEN_BYTES;
    return is_transfer && usage->lacks_transfers ? NAN : (double)usage->of[use];
}

bool pi_add_resources(pid_t pid, struct pi_resources *usage)
{
    int64_t fields[FIELD_COUNT];
    if (!read_stat(pid, fields))
        return false;
    int64_t tick_ns = PI_SECOND / sysconf(_SC_CLK_TCK);
    usage->of[PI_USE_USER_NS] += (fields[USER_TICKS] + fields[USER_TICKS + 2]) * tick_ns;
    usage->of[PI_USE_SYSTEM_NS] += (fields[SYSTEM_TICKS] + fields[SYSTEM_TICKS + 2]) * tick_ns;
    usage->reaped_ns += (fields[USER_TICKS + 2] + fields[SYSTEM_TICKS + 2]) * tick_ns;
    usage->parent = (pid_t)fields[PARENT];
    usage->of[PI_USE_MAJOR_FAULTS] += fields[MAJOR_FAULTS] + fields[MAJOR_FAULTS + 1];
    usage->of[PI_USE_MINOR_FAULTS] += fields[MINOR_FAULTS] + fields[MINOR_FAULTS + 1];
    usage->of[PI_USE_RESIDENT_BYTES] += fields[RESIDENT_PAGES] * sysconf(_SC_PAGESIZE);
    usage->of[PI_USE_VIRTUAL_BYTES] += fields[VIRTUAL_BYTES];
    /* It has ended, and waits for its parent. */
    if (fields[VIRTUAL_BYTES] == 0 && fields[THREADS] <= 1)
        return true;
    usage->of[PI_USE_THREADS] += fields[THREADS];
    usage->of[PI_USE_PROCESSES]++;
    char text[PI_PAGE_TEXT];
    read_file_of(pid, "status", text);
    usage->of[PI_USE_VOLUNTARY_SWITCHES] += number_after(text, "voluntary_ctxt_switches:");
    usage->of[PI_USE_FORCED_SWITCHES] += number_after(text, "nonvoluntary_ctxt_switches:");
    usage->largest_resident_bytes =
        pi_max(usage->largest_resident_bytes, number_after(text, "VmHWM:") * (int64_t)PI_KIB);
    usage->lacks_transfers |= !read_file_of(pid, "io", text);
    add_transfers(text, 1, usage);
    return true;
}

static int64_t nanoseconds_of(struct timeval time)
{
    return time.tv_sec * PI_SECOND + time.tv_usec * PI_US;
}

int pi_reap(pid_t pid, struct pi_resources *usage)
{
    /* Only root may read a dead process's transfers, but reaping it adds them to ours. */
    char before[PI_PAGE_TEXT];
    char after[PI_PAGE_TEXT];
    int file = pi_open_file(AT_FDCWD, "/proc/self/io");
    ssize_t size = pread(file, before, sizeof before - 1, 0);
    int status = 0;
    struct rusage used = {0};
    wait4(pid, &status, 0, &used);
    pi_tidy_text(before, size);
    pi_tidy_text(after, pread(file, after, sizeof after - 1, 0));
    pi_close_file(file);
    usage->lacks_transfers |= !*before || !*after;
    add_transfers(before, -1, usage);
    add_transfers(after, 1, usage);
    usage->of[PI_USE_READ_BYTES] -= size;
    usage->of[PI_USE_USER_NS] += nanoseconds_of(used.ru_utime);
    usage->of[PI_USE_SYSTEM_NS] += nanoseconds_of(used.ru_stime);
    usage->of[PI_USE_MAJOR_FAULTS] += used.ru_majflt;
    usage->of[PI_USE_MINOR_FAULTS] += used.ru_minflt;
    usage->of[PI_USE_VOLUNTARY_SWITCHES] += used.ru_nvcsw;
    usage->of[PI_USE_FORCED_SWITCHES] += used.ru_nivcsw;
    usage->largest_resident_bytes =
        pi_max(usage->largest_resident_bytes, used.ru_maxrss * (int64_t)PI_KIB);
    return status;
}

void pi_close_descriptors(int except)
{
    for (int descriptor = 0; descriptor < MOST_DESCRIPTORS; descriptor++)
        if (descriptor != except)
            close(descriptor);
}
