/* `relay_job threads|children|sprinters|exec`: others do the work in turn, while the first waits.
 */
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MIB (1 << 20)

static const char *self;

__attribute__((noinline)) static void compute(long milliseconds)
{
    for (clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000); clock() < end;)
        for (volatile int i = 0; i < 100000; i++)
            continue;
}

static void *run_leg(void *unused)
{
    compute(200);
    return unused;
}

static void *replace_program(void *unused)
{
    usleep(200000);
    execl(self, self, "replaced", NULL);
    return unused;
}

static void await_thread(void *(*function)(void *))
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, function, NULL) == 0)
        pthread_join(thread, NULL);
}

/* It writes 8 MiB, and then computes. */
static void await_child(long milliseconds)
{
    static char zeros[8 * MIB];
    if (fork() == 0) {
        ssize_t written = write(open("/dev/null", O_WRONLY), zeros, sizeof zeros);
        compute(milliseconds);
        _exit(written < 0);
    }
    wait(NULL);
}

int main(int argc, char **argv)
{
    self = argv[0];
    const char *mode = argv[argc - 1];
    compute(strcmp(mode, "replaced") == 0 ? 600 : 100);
    for (int i = 0; i < 6 && strcmp(mode, "threads") == 0; i++)
        await_thread(run_leg);
    for (int i = 0; i < 4 && strcmp(mode, "children") == 0; i++)
        await_child(400);
    for (int i = 0; i < 400 && strcmp(mode, "sprinters") == 0; i++)
        await_child(3);
    if (strcmp(mode, "exec") == 0)
        await_thread(replace_program);
    return 0;
}
