/*
 * component-probe COMPONENT,... ACTION...: do things of a known size, and print what a meter of
 * each component read, a line each. With "-" for the list, the actions are a region and no more.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <profileinsight/measure.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)
#define MOST_METERS 64

static void need(bool condition, const char *what)
{
    if (!condition) {
        perror(what);
        exit(1);
    }
}

static struct rusage thread_usage(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage;
}

static long microseconds(struct timeval time)
{
    return time.tv_sec * 1000000 + time.tv_usec;
}

/* Until the kernel has booked 20 ms in user mode. */
static void spin(void)
{
    long end = microseconds(thread_usage().ru_utime) + 20000;
    while (microseconds(thread_usage().ru_utime) < end)
        for (volatile int i = 0; i < 200000; i++)
            continue;
}

static void *spin_until_preempted(void *is_done)
{
    long before = thread_usage().ru_nivcsw;
    while (is_done ? !__atomic_load_n((int *)is_done, __ATOMIC_RELAXED)
                   : thread_usage().ru_nivcsw < before + 2)
        continue;
    return NULL;
}

static void compete(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    need(sched_setaffinity(0, sizeof one, &one) == 0, "affinity");
    int is_done = 0;
    pthread_t rival;
    need(pthread_create(&rival, NULL, spin_until_preempted, &is_done) == 0, "thread");
    spin_until_preempted(NULL);
    __atomic_store_n(&is_done, 1, __ATOMIC_RELAXED);
    pthread_join(rival, NULL);
}

static void nap(void)
{
    for (long end = thread_usage().ru_nvcsw + 5; thread_usage().ru_nvcsw < end;)
        nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
}

static char *touched;

static void touch(void)
{
    touched = mmap(NULL, 16 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    need(touched != MAP_FAILED, "mmap");
    madvise(touched, 16 * MIB, MADV_NOHUGEPAGE);
    memset(touched, 1, 16 * MIB);
}

static void unmap(void)
{
    munmap(touched, 16 * MIB);
}

/* Keeps 100 blocks of 10,000 bytes, and frees as many. */
static void allocate(void)
{
    static void *volatile blocks[200];
    for (size_t i = 0; i < 200; i++)
        blocks[i] = malloc(10000);
    for (size_t i = 0; i < 200; i += 2)
        free(blocks[i]);
}

/* Writes 2 MiB, reads the first from the disk, and faults in a page of the second. */
static void use_file(void)
{
    static char bytes[2 * MIB];
    int file = open("probe.bin", O_RDWR | O_CREAT | O_TRUNC, 0600);
    need(write(file, bytes, 2 * MIB) == 2 * MIB && fsync(file) == 0, "write");
    posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
    posix_fadvise(file, 0, 0, POSIX_FADV_RANDOM);
    need(pread(file, bytes, MIB, 0) == MIB, "read");
    volatile char *mapped = mmap(NULL, 2 * MIB, PROT_READ, MAP_SHARED, file, 0);
    need(mapped != MAP_FAILED && mapped[2 * MIB - 1] == 0, "mmap");
}

/* So that the test can change the machine's files meanwhile. */
static void pause_for_test(void)
{
    char byte;
    need(write(STDOUT_FILENO, "?", 1) == 1 && read(STDIN_FILENO, &byte, 1) == 1, "pause");
}

/* As a daemon does. What takes their place must keep its bytes. */
static void replace_descriptors(void)
{
    int ends[2];
    need(pipe(ends) == 0 && write(ends[1], (char[64]){0}, 64) == 64, "pipe");
    for (int descriptor = 3; descriptor < ends[0]; descriptor++)
        dup2(ends[0], descriptor);
}

/* The child goes on. */
static void fork_and_wait(void)
{
    pid_t child = fork();
    int status = 1;
    if (child != 0)
        _exit(waitpid(child, &status, 0) == child && status == 0 ? 0 : 1);
}

static void *stand_in(const char *name)
{
    void *function = dlsym(dlopen(getenv("STAND_IN"), RTLD_LAZY), name);
    need(function, name);
    return function;
}

static void work_on_gpu(void)
{
    void (*work)(void *, float) = stand_in("stand_in_work");
    work(NULL, 3);
    work(&touched, 50);
}

static void choose_stream(void)
{
    pi_measure_set_stream(&touched);
}

static void reset_gpu(void)
{
    ((void (*)(void))stand_in("stand_in_reset"))();
}

static void toggle_capture(void)
{
    static bool is_capturing;
    ((void (*)(bool))stand_in("stand_in_capture"))(is_capturing = !is_capturing);
}

static void next_call(void)
{
    pi_region_end("work");
    pi_region_begin("work");
}

static const struct {
    const char *name;
    void (*act)(void);
} actions[] = {
    {"spin", spin},
    {"compete", compete},
    {"nap", nap},
    {"touch", touch},
    {"unmap", unmap},
    {"allocate", allocate},
    {"file", use_file},
    {"pause", pause_for_test},
    {"descriptors", replace_descriptors},
    {"fork", fork_and_wait},
    {"gpu", work_on_gpu},
    {"stream", choose_stream},
    {"reset", reset_gpu},
    {"capture", toggle_capture},
    {"next", next_call},
};

/* After the word "thread", another thread does the rest. */
static void *act(void *list)
{
    for (char **words = list; *words; words++) {
        pthread_t thread;
        if (strcmp(*words, "thread") == 0) {
            need(!pthread_create(&thread, NULL, act, words + 1) && !pthread_join(thread, NULL),
                 "thread");
            break;
        }
        size_t i = 0;
        while (strcmp(actions[i].name, *words) != 0)
            need(++i < sizeof actions / sizeof *actions, *words);
        actions[i].act();
    }
    return NULL;
}

int main(int argc, char **argv)
{
    need(argc > 1, "usage");
    if (strcmp(argv[1], "-") == 0) {
        pi_region_begin("work");
        act(argv + 2);
        pi_region_end("work");
        return 0;
    }
    struct pi_meter *meters[MOST_METERS];
    const char *names[MOST_METERS];
    double values[MOST_METERS];
    size_t count = 0;
    for (; count < MOST_METERS && (names[count] = strsep(&argv[1], ",")); count++) {
        struct pi_error *error = pi_meter_open(names[count], &meters[count]);
        if (error)
            printf("%s\t%s\n", names[count], pi_error_message(error));
        pi_error_destroy(error);
    }
    for (size_t i = 0; i < count; i++)
        pi_meter_start(meters[i]);
    act(argv + 2);
    for (size_t i = 0; i < count; i++)
        values[i] = pi_meter_stop(meters[i]);
    for (size_t i = 0; i < count; i++) {
        if (meters[i])
            printf("%s\t%.17g\n", names[i], values[i]);
        pi_meter_close(meters[i]);
    }
    return 0;
}
