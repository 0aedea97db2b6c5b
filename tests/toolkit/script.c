/*
 * toolkit-script WORD...: makes the calls that its arguments name, such as begin:solve or
 * count:bytes:8. "thread", "fork" and "repeat:N" take the words up to a matching "done".
 */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "script.h"

struct word {
    char text[4096]; /* Used again for every word, so no name stays where it was. */
    const char *first, *second;
    double number; /* The last argument. */
};

static uint64_t handles[16];
static struct pi_meter *meter;
static struct pi_results *results;

static void print_error(struct pi_error *error)
{
    if (error)
        printf("error: %s\n", pi_error_message(error));
    pi_error_destroy(error);
}

static void parse(const char *text, struct word *word)
{
    snprintf(word->text, sizeof word->text, "%s", text);
    char *rest = word->text;
    strsep(&rest, ":");
    word->first = strsep(&rest, ":");
    word->second = rest;
    word->number = word->first ? strtod(rest ? rest : word->first, NULL) : 0;
}

#define IS(verb) (strcmp(word->text, verb) == 0)

static bool make_region_call(const struct word *word)
{
    if (IS("begin") && word->second)
        pi_region_begin_with(word->first, word->second);
    else if (IS("begin"))
        pi_region_begin(word->first);
    else if (IS("static"))
        pi_region_begin_static(word->number == 1 ? "one" : "two");
    else if (IS("end"))
        pi_region_end(word->first);
    else if (IS("start"))
        handles[(int)word->number] = pi_region_start(word->first);
    else if (IS("stop"))
        pi_region_stop(handles[(int)word->number]);
    else if (IS("step"))
        pi_step_mark();
    else if (IS("count"))
        pi_counter_add(word->first, word->number);
    else if (IS("describe"))
        pi_counter_describe(word->first, word->second, NULL);
    else if (IS("pause"))
        pi_measure_pause();
    else if (IS("resume"))
        pi_measure_resume();
    else
        return false;
    return true;
}

static void pack(const char *path)
{
    char *bytes = NULL;
    size_t size = 0;
    print_error(pi_results_format(results, PI_RESULTS_PACKED, &bytes, &size));
    FILE *file = fopen(path, "w");
    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0)
        abort();
    free(bytes);
}

static void merge(const char *path)
{
    static char bytes[1 << 16];
    FILE *file = fopen(path, "r");
    if (!file)
        abort();
    print_error(pi_results_merge(results, bytes, fread(bytes, 1, sizeof bytes, file)));
    fclose(file);
}

static void print_settings(void)
{
    const struct pi_setting *setting = NULL;
    for (size_t i = 0; (setting = pi_setting_at(i)); i++)
        printf("%s=%s\n", setting->name, pi_setting_get(setting->name));
}

static bool make_other_call(const struct word *word)
{
    if (IS("set"))
        print_error(pi_setting_set(word->first, word->second));
    else if (IS("settings"))
        print_settings();
    else if (IS("select"))
        print_error(pi_components_select(word->first));
    else if (IS("push"))
        print_error(pi_components_push(word->first));
    else if (IS("pop"))
        pi_components_pop();
    else if (IS("snapshot"))
        print_error(pi_measure_snapshot());
    else if (IS("finish"))
        pi_measure_finish();
    else if (IS("rank"))
        pi_measure_set_rank((int)word->number, 8);
    else if (IS("listen"))
        add_listener();
    else if (IS("meter"))
        print_error(pi_meter_open(word->first, &meter));
    else if (IS("meter-start"))
        pi_meter_start(meter);
    else if (IS("meter-stop"))
        printf("%g\n", pi_meter_stop(meter));
    else if (IS("meter-value") && meter)
        printf("%g\n", pi_meter_statistics(meter)->value);
    else if (IS("take"))
        print_error(pi_results_take((unsigned)word->number, &results));
    else if (IS("pack"))
        pack(word->first);
    else if (IS("merge"))
        merge(word->first);
    else if (IS("report"))
        pi_measure_report(results);
    else
        return false;
    return true;
}

static void sleep_for(double milliseconds)
{
    struct timespec left = {.tv_nsec = (long)(milliseconds * 1e6)};
    while (nanosleep(&left, &left) != 0)
        continue;
}

static void use_names(int count)
{
    char name[32];
    for (int i = 0; i < count; i++) {
        snprintf(name, sizeof name, "name %d", i);
        pi_region_begin(name);
        pi_region_end(name);
    }
}

static void on_signal(int number)
{
    _exit(number + 50);
}

static bool act(const struct word *word)
{
    if (IS("work"))
        work += word->number;
    else if (IS("reset"))
        work = 0;
    else if (IS("gauge"))
        gauge = word->number;
    else if (IS("arrive"))
        late_values_arrive = true;
    else if (IS("held"))
        printf("%d\n", late_values_held);
    else if (IS("names"))
        use_names((int)word->number);
    else if (IS("sleep"))
        sleep_for(word->number);
    else if (IS("wait"))
        return puts("waiting") >= 0 && (getchar(), true);
    else if (IS("raise"))
        raise((int)word->number);
    else if (IS("handle"))
        signal((int)word->number, on_signal);
    else if (IS("chdir") && word->first)
        return chdir(word->first) == 0;
    else if (IS("close"))
        return close((int)word->number) == 0;
    else if (IS("exit"))
        exit((int)word->number);
    else if (IS("exit-thread"))
        pthread_exit(NULL);
    else
        return false;
    return true;
}

static char **run(char **words, bool is_skipping);

static void *run_in_thread(void *words)
{
    return run(words, false);
}

// NOLINTBEGIN(misc-no-recursion): blocks nest.
static void run_block(const struct word *word, char **words)
{
    pthread_t thread;
    int status = 0;
    if (IS("repeat")) {
        for (int i = 0; i < (int)word->number; i++)
            run(words, false);
    } else if (IS("thread")) {
        if (pthread_create(&thread, NULL, run_in_thread, words) || pthread_join(thread, NULL))
            abort();
    } else if (fork() == 0) {
        run(words, false);
        exit(0);
    } else if (wait(&status) < 0 || status != 0) {
        abort();
    }
}

/* Returns where its block ends. */
static char **run(char **words, bool is_skipping)
{
    struct word parsed, *word = &parsed;
    for (; *words && strcmp(*words, "done") != 0; words++) {
        parse(*words, word);
        errno = EXDEV;
        if (IS("repeat") || IS("thread") || IS("fork")) {
            if (!is_skipping)
                run_block(word, words + 1);
            words = run(words + 1, true);
        } else if (is_skipping) {
            continue;
        } else if (make_region_call(word) ? errno != EXDEV : !make_other_call(word) && !act(word)) {
            fprintf(stderr, "'%s' is not known, or changed errno\n", *words);
            abort();
        }
    }
    return words;
}
// NOLINTEND(misc-no-recursion)

int main(int argc, char **argv)
{
    (void)argc;
    setvbuf(stdout, NULL, _IOLBF, 0);
    register_components();
    run(argv + 1, false);
    pi_meter_close(meter);
    pi_results_destroy(results);
    return 0;
}
