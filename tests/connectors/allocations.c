/* Every allocator, in threads that come and go and across a fork. */
#include <assert.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_key_t key;

static void *allocate(void *unused)
{
    void *aligned;
    errno = EDOM;
    char *grown = realloc(NULL, 10);
    grown[9] = 'x';
    grown = realloc(grown, 90);
    assert(grown[9] == 'x' && errno == EDOM);
    assert(posix_memalign(&aligned, 256, 1000) == 0 && (uintptr_t)aligned % 256 == 0);
    free(aligned);
    free(aligned_alloc(64, 128));
    free(memalign(64, 192));
    pthread_setspecific(key, grown);
    return unused;
}

int main(void)
{
    volatile size_t too_much = SIZE_MAX / 2;
    assert(!aligned_alloc(64, too_much) && errno == ENOMEM);
    pthread_key_create(&key, free);
    for (int round = 0; round < 100; round++) {
        pthread_t threads[3];
        for (int i = 0; i < 3; i++)
            assert(pthread_create(&threads[i], NULL, allocate, NULL) == 0);
        pid_t child = round % 25 ? -1 : fork();
        if (child == 0)
            _exit(allocate(NULL) != NULL);
        for (int i = 0; i < 3; i++)
            pthread_join(threads[i], NULL);
        int status = 0;
        assert(child < 0 || (waitpid(child, &status, 0) == child && status == 0));
    }
    return 0;
}
