/* The injected library's sink, filled by several threads faster than it can write. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support.h"

#include "readers/reader.h"
#include "record/protocol.h"
#include "record/sink.h"

#define THREADS 4
#define SPANS_EACH 70000
#define ODD_NAME "a \"quoted\\\" \n name, é \xff"

static void *add_spans(void *name)
{
    for (int i = 0; i < SPANS_EACH; i++) {
        int64_t now = pi_sink_now();
        pi_sink_add_span(&(struct pi_sink_span){name, now, now, .kind = PI_SINK_RANGE});
    }
    return NULL;
}

/* The sink's thread cannot write meanwhile. */
static void flood(void)
{
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, add_spans, (void *)pi_sink_keep(i ? "r" : ODD_NAME));
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static bool has_ended(const char *path)
{
    char text[256] = "";
    FILE *file = fopen(path, "r");
    require(file);
    assert_true(fread(text, 1, sizeof text - 1, file) > 0);
    fclose(file);
    return strstr(text, "end 0\n");
}

TEST(every_event_is_written_or_counted)
{
    char folder[] = "/tmp/profileinsight-sink-XXXXXX";
    assert_non_null(mkdtemp(folder));
    struct pi_path stem = pi_format_path("%s-%d", pi_own_host().text, getpid());
    struct pi_path status = pi_control_file(folder, pi_format_path("%s.status", stem.text).text);
    struct pi_path trace = pi_format_path("%s/%s" PI_TRACE_SUFFIX, folder, stem.text);
    assert_int_equal(mkdir(pi_control_file(folder, "").text, 0700), 0);
    setenv(PI_RECORD_FOLDER, folder, true);
    setenv(PI_RECORD_STEPS, "1", true);
    static const struct pi_collector collector = {"test", .start = flood};
    assert_true(pi_sink_attach(&collector));
    /* A step is lost too while the buffer is full. */
    uint64_t steps = 0;
    for (pi_sink_mark_step(); !has_ended(status.text); usleep(20000)) {
        steps++;
        pi_sink_mark_step();
    }

    struct pi_profile profile;
    struct pi_builder builder;
    struct pi_source *source;
    assert_true(pi_builder_init(&builder, &profile));
    assert_null(pi_source_open(trace.text, &source));
    assert_null(pi_read_profile(source, &builder));
    assert_int_equal(profile.spans.count, 256 * 1024);
    assert_in_range(profile.spans.count + profile.damage.dropped_events, THREADS * SPANS_EACH,
                    (uint64_t)THREADS * SPANS_EACH + steps);
    assert_int_equal(profile.threads.count, THREADS);
    assert_false(profile.damage.is_truncated || profile.damage.repairs > 0);
    size_t odd = 0;
    for (size_t i = 0; i < profile.spans.count; i++)
        odd += strcmp(pi_profile_text(&profile, profile.spans.name[i]),
                      "a \"quoted\\\" \n name, é \xef\xbf\xbd") == 0;
    assert_true(odd > SPANS_EACH / 2);
    pi_source_close(source);
    pi_builder_deinit(&builder);
    pi_profile_deinit(&profile);
    assert_int_equal(unlink(trace.text) | unlink(status.text) |
                         rmdir(pi_control_file(folder, "").text) | rmdir(folder),
                     0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_event_is_written_or_counted)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
