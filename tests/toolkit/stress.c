/*
 * toolkit-stress FOLDER: threads come and go, and hand each other handles, while results are taken
 * and written. No call may be lost. It is there above all for ThreadSanitizer.
 */
#include <profileinsight/measure.h>

#include <dirent.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define AT_ONCE 4
#define WAVES 80 /* More threads than keep a tree of their own. */
#define ROUNDS 40
#define CALLS ((uint64_t)AT_ONCE * WAVES * ROUNDS)

#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), abort()))

static _Thread_local double work;
static _Atomic uint64_t passed_handle, told;
static atomic_bool is_done;

static double read_work(void *state)
{
    (void)state;
    return work;
}

static void on_end(void *data, const struct pi_region_event *event)
{
    (void)data;
    REQUIRE(event->start_ns <= event->end_ns);
    told += strcmp(event->name, "outer") == 0;
}

static void *measure(void *unused)
{
    for (int i = 0; i < ROUNDS; i++) {
        char name[16];
        snprintf(name, sizeof name, "inner %d", i % 8);
        pi_step_mark();
        pi_region_begin_with("outer", "work");
        pi_region_begin(name);
        work += 2;
        pi_counter_add("items", 3);
        pi_region_end(name);
        pi_region_stop(atomic_exchange(&passed_handle, pi_region_start("passed")));
        pi_region_end("outer");
    }
    return unused;
}

static const struct pi_statistics *find(const struct pi_results *results, const char *region,
                                        const char *metric)
{
    for (size_t r = 0; pi_results_row(results, r); r++)
        for (size_t m = 0; pi_results_metric(results, m); m++)
            if (strcmp(pi_results_row(results, r)->name, region) == 0 &&
                strcmp(pi_results_metric(results, m)->name, metric) == 0)
                return pi_results_statistics(results, r, m);
    return NULL;
}

static void *watch(void *unused)
{
    for (int i = 0; i < 100 && !is_done; i++) {
        struct pi_results *results = NULL;
        REQUIRE(!pi_results_take(0, &results));
        const struct pi_statistics *figures = find(results, "outer", "work");
        REQUIRE(!figures || (figures->min == 2 && figures->max == 2));
        pi_results_destroy(results);
        if (i % 25 == 0)
            REQUIRE(!pi_measure_snapshot());
        usleep(1000);
    }
    return unused;
}

static void run_wave(void)
{
    pthread_t threads[AT_ONCE];
    for (int i = 0; i < AT_ONCE; i++)
        REQUIRE(pthread_create(&threads[i], NULL, measure, NULL) == 0);
    for (int i = 0; i < AT_ONCE; i++)
        pthread_join(threads[i], NULL);
}

static void check_results(void)
{
    struct pi_results *results = NULL;
    REQUIRE(!pi_results_take(0, &results));
    const struct pi_statistics *outer = find(results, "outer", "wall");
    const struct pi_statistics *passed = find(results, "passed", "wall");
    const struct pi_statistics *step = find(results, "step", "wall");
    const struct pi_statistics *worked = find(results, "outer", "work");
    const struct pi_statistics *items = find(results, "outer", "items");
    REQUIRE(outer && passed && step && worked && items);
    REQUIRE(outer->count == CALLS && passed->count == CALLS && told == CALLS);
    REQUIRE(step->count == CALLS - AT_ONCE * WAVES);
    REQUIRE(worked->sum == 2 * CALLS && items->sum == 3 * CALLS);
    REQUIRE(pi_results_row(results, 1)->thread_count == AT_ONCE * WAVES);
    REQUIRE(pi_results_losses(results)->unbalanced == 0);
    REQUIRE(pi_results_losses(results)->dropped_regions == 0);
    pi_results_destroy(results);
}

/* Returns how many files it had. */
static int empty_folder(const char *path)
{
    int count = 0;
    DIR *folder = opendir(path);
    REQUIRE(folder);
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += unlinkat(dirfd(folder), entry->d_name, 0) == 0;
    closedir(folder);
    return count;
}

int main(int argc, char **argv)
{
    static const struct pi_component component = {
        .size = sizeof component, .name = "work", .read = read_work};
    REQUIRE(argc == 2 && !pi_setting_set("OUTPUT", argv[1]));
    REQUIRE(!pi_setting_set("MODE", "timeline") && !pi_setting_set("MAX_CALLS", "3000"));
    REQUIRE(!pi_setting_set("SNAPSHOT_SECONDS", "0.01") && !pi_setting_set("REPORT", "off"));
    REQUIRE(!pi_component_register(&component));
    REQUIRE(
        !pi_listener_add(&(struct pi_listener){.size = sizeof(struct pi_listener), .end = on_end}));
    pthread_t watcher;
    REQUIRE(pthread_create(&watcher, NULL, watch, NULL) == 0);
    for (int wave = 0; wave < WAVES; wave++)
        run_wave();
    pi_region_stop(passed_handle);
    is_done = true;
    pthread_join(watcher, NULL);
    check_results();
    pi_measure_finish();
    REQUIRE(empty_folder(argv[1]) >= 3);
    return 0;
}
