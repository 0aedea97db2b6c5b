/* What holds for every trace, tried on seeded variations of one. */
#include "profile_dump.h"
#include "random.h"
#include "sample_trace.h"
#include "support.h"

/* From a file, threads read at offsets; from memory they take turns, as on a pipe. */
static char *dump_file(const char *bytes, size_t size, struct read_settings settings)
{
    write_file("trace.json", bytes, size);
    struct pi_source *source;
    assert_no_error(pi_source_open("trace.json", &source));
    struct pi_profile profile;
    return dump_outcome(read_source(source, settings, &profile), &profile);
}

static void assert_read_as(const char *expected, const char *bytes, size_t size,
                           struct read_settings settings, bool from_file)
{
    char *actual = from_file ? dump_file(bytes, size, settings) : dump_bytes(bytes, size, settings);
    if (strcmp(actual, expected) != 0)
        fail_msg("blocks of %zu on %zu threads read\n%.*s\nas\n%s\ninstead of\n%s",
                 settings.block_size, settings.threads, (int)size, bytes, actual, expected);
    free(actual);
}

TEST(block_size_and_threads_change_nothing)
{
    char *trace = sample_trace(12, 0, 1);
    size_t size = strlen(trace);
    char *expected = dump_bytes(trace, size, (struct read_settings){0});
    assert_contains(expected, "damage 0 0 0 0 0 0 0 0\n");
    const size_t block_sizes[] = {7, 64, 201, 1000, 4096, size - 1, size, size + 1};
    for (size_t i = 0; i < PI_COUNT(block_sizes); i++) {
        for (size_t threads = 1; threads <= 5; threads += 2) {
            struct read_settings settings = {block_sizes[i], threads};
            assert_read_as(expected, trace, size, settings, false);
            assert_read_as(expected, trace, size, settings, true);
        }
    }
    assert_read_as(expected, trace, size, (struct read_settings){1, 1}, false);
    free(expected);
    free(trace);
}

/* Returns the new size, which is never larger. */
static size_t damage(char *text, size_t size, uint64_t *seed)
{
    static const char syntax[] = "\"\"\\{}[],:\n\xff";
    size_t at = random_below(seed, size);
    size_t length = pi_min_size(1 + random_below(seed, 150), size - at - 1);
    switch (random_below(seed, 4)) {
    case 0: memmove(text + at, text + at + length, size - at - length); return size - length;
    case 1: memmove(text + at, text + random_below(seed, size - length), length); return size;
    default: text[at] = RANDOM_ITEM(seed, syntax); return size;
    }
}

TEST(block_size_and_threads_change_nothing_in_a_damaged_trace)
{
    const size_t trials = 120;
    size_t readable = 0;
    for (uint64_t trial = 0; trial < trials; trial++) {
        uint64_t seed = trial;
        char *trace = sample_trace(4, 0, 1);
        size_t size = strlen(trace);
        for (size_t left = 1 + random_below(&seed, 8); left > 0; left--)
            size = damage(trace, size, &seed);
        char *expected = dump_bytes(trace, size, (struct read_settings){0});
        readable += strncmp(expected, "error", 5) != 0;
        assert_read_as(expected, trace, size, (struct read_settings){1 + trial % 40, 1}, false);
        struct read_settings settings = {100 + random_below(&seed, 900), 2 + trial % 3};
        assert_read_as(expected, trace, size, settings, trial % 2);
        free(expected);
        free(trace);
    }
    assert_true(readable > trials * 3 / 4);
}

TEST(the_order_of_events_changes_nothing)
{
    char *trace = sample_trace(10, 0, 1);
    char *expected = dump_bytes(trace, strlen(trace), (struct read_settings){0});
    const char *events[10 * SAMPLE_EVENTS_PER_STEP];
    const char *line = strchr(trace, '\n') + 1;
    int header_size = (int)(line - trace);
    for (size_t i = 0; i < PI_COUNT(events); i++, line = strchr(line, '\n') + 1)
        events[i] = line;
    for (uint64_t trial = 0, seed = 1; trial < 20; trial++) {
        struct buffer shuffled;
        FILE *out = buffer_open(&shuffled);
        fprintf(out, "%.*s", header_size, trace);
        for (size_t left = PI_COUNT(events); left > 0; left--) {
            size_t pick = random_below(&seed, left);
            const char *event = events[pick];
            events[pick] = events[left - 1];
            events[left - 1] = event;
            fprintf(out, "%.*s}}%s", (int)(strstr(event, "}}") - event), event,
                    left > 1 ? "," : "]}");
        }
        buffer_close(&shuffled);
        assert_read_as(expected, shuffled.bytes, shuffled.size, (struct read_settings){0}, false);
        free(shuffled.bytes);
    }
    free(expected);
    free(trace);
}

/* The dump's lines for events, which follow the line for damage. */
static const char *events_in(const char *dump)
{
    const char *line = strstr(dump, "\ndamage ");
    return line ? strchr(line + 1, '\n') + 1 : "";
}

TEST(a_cut_at_any_byte_gives_exactly_the_events_before_it)
{
    char *trace = sample_trace(1, 0, 1);
    size_t size = strlen(trace);
    const char *array = strstr(trace, "[\n");
    const char *closed = strstr(trace, "\n]") + 2;
    size_t whole_events = 0;
    char *at_last_event = padded("");
    for (size_t cut = 0; cut < size; cut++) {
        struct pi_profile profile;
        struct read_settings settings = {.block_size = cut % 2 ? 300 : size};
        struct pi_error *error = read_bytes(trace, cut, settings, &profile);
        bool ends_event = trace + cut > array + 2 && memcmp(trace + cut - 2, "}}", 2) == 0;
        whole_events += ends_event;
        /* The first event is a step's marker, which alone makes no profile. */
        assert_int_equal(error != NULL, whole_events < 2);
        if (!error) {
            assert_int_equal(profile.spans.count + profile.activities.count + profile.markers.count,
                             whole_events);
            assert_int_equal(profile.damage.is_truncated, trace + cut < closed);
        }
        char *dump = dump_outcome(error, &profile);
        if (ends_event) {
            free(at_last_event);
            at_last_event = padded(dump);
        }
        assert_string_equal(events_in(dump), events_in(at_last_event));
        free(dump);
    }
    assert_int_equal(whole_events, SAMPLE_EVENTS_PER_STEP);
    free(at_last_event);
    free(trace);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(block_size_and_threads_change_nothing),
        cmocka_unit_test(block_size_and_threads_change_nothing_in_a_damaged_trace),
        cmocka_unit_test(the_order_of_events_changes_nothing),
        cmocka_unit_test(a_cut_at_any_byte_gives_exactly_the_events_before_it),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
