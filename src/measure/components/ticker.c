#include "measure/components/ticker.h"

#include <profileinsight/measure.h>
#include <signal.h>
#include <unistd.h>

#include "base/clock.h"

static struct timespec to_timespec(int64_t ns)
{
    return (struct timespec){.tv_sec = ns / PI_SECOND, .tv_nsec = ns % PI_SECOND};
}

/* A fork leaves the thread behind, and perhaps the lock taken. */
void pi_ticker_prepare(struct pi_ticker *ticker)
{
    int pid = getpid();
    for (int owner; (owner = ticker->owner) != pid;) {
        if (owner == -pid || !atomic_compare_exchange_strong(&ticker->owner, &owner, -pid)) {
            nanosleep(&(struct timespec){.tv_nsec = PI_MS}, NULL);
            continue;
        }
        pthread_mutex_init(&ticker->lock, NULL);
        ticker->users = 0;
        ticker->is_running = false;
        ticker->prepare(owner != 0);
        ticker->owner = pid;
    }
}

bool pi_ticker_lock(struct pi_ticker *ticker)
{
    pi_ticker_prepare(ticker);
    pthread_mutex_lock(&ticker->lock);
    if (!ticker->is_retired)
        return true;
    pi_ticker_unlock(ticker);
    return false;
}

void pi_ticker_unlock(struct pi_ticker *ticker)
{
    pthread_mutex_unlock(&ticker->lock);
}

/* It ends with its last user, or it would keep alive a process whose threads have all ended. */
static void *run(void *argument)
{
    struct pi_ticker *ticker = argument;
    pi_measure_enter();
    pthread_setname_np(pthread_self(), "pi-sensors");
    struct timespec nap = to_timespec(pi_min(ticker->interval_ns, PI_SECOND));
    int64_t last_ns = pi_steady_time();
    for (bool goes_on = true; goes_on && nanosleep(&nap, NULL) <= 0 && pi_ticker_lock(ticker);) {
        goes_on = ticker->is_running = ticker->users > 0;
        if (goes_on && pi_steady_time() - last_ns >= ticker->interval_ns) {
            ticker->tick();
            last_ns = pi_steady_time();
        }
        pi_ticker_unlock(ticker);
    }
    return NULL;
}

/* It takes none of the program's signals. */
static bool start_thread(struct pi_ticker *ticker)
{
    sigset_t all;
    sigset_t former;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &former);
    pthread_t thread;
    bool has_started = pthread_create(&thread, NULL, run, ticker) == 0;
    pthread_sigmask(SIG_SETMASK, &former, NULL);
    if (has_started)
        pthread_detach(thread);
    return has_started;
}

const char *pi_ticker_join(struct pi_ticker *ticker)
{
    if (!pi_ticker_lock(ticker))
        return "the program is ending";
    if (!ticker->is_running) {
        ticker->tick();
        ticker->is_running = start_thread(ticker);
    }
    bool has_joined = ticker->is_running;
    ticker->users += has_joined;
    pi_ticker_unlock(ticker);
    return has_joined ? NULL : "no thread could be started to read the sensors";
}

void pi_ticker_leave(struct pi_ticker *ticker)
{
    if (!pi_ticker_lock(ticker))
        return;
    ticker->users -= ticker->users > 0;
    pi_ticker_unlock(ticker);
}

void pi_ticker_retire(struct pi_ticker *ticker)
{
    struct timespec deadline = to_timespec(pi_wall_time() + PI_SECOND);
    if (ticker->owner != getpid() || pthread_mutex_timedlock(&ticker->lock, &deadline) != 0)
        return;
    ticker->is_retired = true;
    pi_ticker_unlock(ticker);
}
