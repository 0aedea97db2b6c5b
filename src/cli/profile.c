/* The options that choose and load a profile, and the terminal that shows it. */
#include <strings.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/huge_pages.h"
#include "base/text.h"
#include "cli/cli.h"
#include "report/screen.h"

#define QUIET_START (400 * PI_MS)
#define REDRAW_INTERVAL (100 * PI_MS)
#define PROGRESS_WIDTH 30
/* From here on, the few megabytes that huge pages waste are a small share. */
#define LARGE_PROFILE (128 * PI_MIB)
#define USUAL_COMPRESSION 12

const struct pi_option pi_profile_options[] = {
    {"steps", "N, A-B or all", "these steps (by default, warm-up and cut-off do not count)"},
    {"range", "NAME", "take each range or operator of this name as one step"},
    {"run", "N", "of several runs in a folder, this one (1 is the earliest)"},
    {"rank", "N", "only this rank"},
    {"device", "N", "only the device with this id"},
    {"step-time", "TIME", "a mean step without the profiler, such as 85ms"},
    {"gpu", "MODEL", "take this model's peak rates, such as h100"},
    {"peak-tflops", "N", "the peak of matrix products, whatever their type"},
    {"peak-bandwidth", "N", "the peak of the GPU's memory, in GB/s"},
    {"threads", "N", "threads to use (default: one for each core)"},
    {"max-memory", "SIZE", "such as 512M or 4G (default: 80% of what is available)"},
    {"color", "auto|always|never", "auto: on a terminal, unless NO_COLOR is set"},
    {0},
};

struct progress {
    int64_t next_draw;
    bool is_drawn;
};

static int64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * PI_SECOND + time.tv_nsec;
}

static void draw_progress(void *context, uint64_t done, uint64_t total)
{
    struct progress *progress = context;
    if (now() < progress->next_draw)
        return;
    progress->next_draw = now() + REDRAW_INTERVAL;
    progress->is_drawn = true;
    fprintf(stderr, "\r%*s\rReading %s MB", PI_SCREEN_WIDTH - 1, "",
            pi_format_count(done / 1000000).text);
    if (total == 0)
        return;
    double share = done < total ? (double)done / (double)total : 1;
    fprintf(stderr, " of %s %4s ", pi_format_count(total / 1000000).text,
            pi_format_percent(share).text);
    pi_write_bar(stderr, share, PROGRESS_WIDTH);
}

/* mpirun gives its processes a terminal even when its own output goes to a file. */
static bool is_terminal(const struct pi_arguments *arguments, FILE *stream)
{
    const char *term = getenv("TERM");
    return !arguments->team && isatty(fileno(stream)) && !(term && strcmp(term, "dumb") == 0);
}

struct pi_style pi_choose_style(const struct pi_arguments *arguments, FILE *stream)
{
    enum {
        AUTO,
        ALWAYS,
        NEVER
    };
    size_t colour = pi_option_choice(arguments, "color");
    const char *no_colour = getenv("NO_COLOR");
    struct pi_style style = {.has_bars = colour == ALWAYS || is_terminal(arguments, stream),
                             .width = PI_SCREEN_WIDTH};
    style.has_colour =
        colour == ALWAYS || (colour == AUTO && style.has_bars && !(no_colour && *no_colour));
    struct winsize size;
    if (!arguments->team && ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 &&
        size.ws_col > style.width)
        style.width = size.ws_col;
    return style;
}

struct pi_error *pi_parse_size(const char *text, uint64_t *bytes)
{
    static const char units[] = "kmgt";
    char *end;
    double value = strtod(text, &end);
    const char *unit = *end ? strchr(units, pi_to_lower(*end)) : NULL;
    for (const char *smaller = units; unit && smaller <= unit; smaller++)
        value *= 1024;
    end += unit != NULL;
    bool ends_well = !*end || strcasecmp(end, "b") == 0 || (unit && strcasecmp(end, "ib") == 0);
    if (!pi_is_digit(*text) || !ends_well || value > 1e18)
        return pi_error_create(PI_ERROR_ARGUMENT, NULL,
                               "--max-memory takes a size such as 512M or 4G, not '%s'", text);
    *bytes = value < 1 ? 1 : (uint64_t)value;
    return NULL;
}

static struct pi_error *parse_time(const char *text, int64_t *ns)
{
    static const struct {
        const char *name;
        double ns;
    } units[] = {{"s", 1e9}, {"ms", 1e6}, {"us", 1e3}, {"µs", 1e3}};
    char *end;
    double value = strtod(text, &end);
    for (size_t i = 0; i < PI_COUNT(units); i++) {
        if (strcmp(end + strspn(end, " "), units[i].name) == 0 && value * units[i].ns >= 1 &&
            value * units[i].ns < 1e15) {
            *ns = (int64_t)(value * units[i].ns);
            return NULL;
        }
    }
    return pi_error_create(PI_ERROR_ARGUMENT, NULL,
                           "--step-time takes a time with its unit, such as 85ms or 1.2s, not '%s'",
                           text);
}

void pi_print_warnings(const struct pi_arguments *arguments, const struct pi_report *report)
{
    fflush(stdout);
    for (size_t i = 0; i < report->warnings.count; i++)
        pi_write_warning(stderr, pi_choose_style(arguments, stderr),
                         report->warnings.items[i].message);
}

static bool is_one_large_file(const struct pi_arguments *arguments)
{
    struct stat status;
    if (arguments->path_count != 1 || stat(arguments->paths[0], &status) != 0)
        return false;
    bool is_compressed = pi_matches(arguments->paths[0], ".gz$|.zst$");
    return S_ISREG(status.st_mode) &&
           (uint64_t)status.st_size >= LARGE_PROFILE / (is_compressed ? USUAL_COMPRESSION : 1);
}

struct pi_error *pi_analyze_arguments(const struct pi_arguments *arguments,
                                      const struct pi_extras *extras, struct pi_report **out)
{
    *out = NULL;
    int64_t rank = -1;
    int64_t device = -1;
    int64_t threads = 0;
    int64_t run = 0;
    struct progress progress = {.next_draw = now() + QUIET_START};
    struct pi_analyze_options options = {.size = sizeof options,
                                         .steps = pi_option_value(arguments, "steps"),
                                         .range = pi_option_value(arguments, "range"),
                                         .progress =
                                             is_terminal(arguments, stderr) ? draw_progress : NULL,
                                         .progress_context = &progress,
                                         .gpu = pi_option_value(arguments, "gpu")};
    const char *size = pi_option_value(arguments, "max-memory");
    struct pi_error *error = size ? pi_parse_size(size, &options.max_memory) : NULL;
    const char *time = pi_option_value(arguments, "step-time");
    error = error || !time ? error : parse_time(time, &options.step_time_ns);
    error = error ? error : pi_option_real(arguments, "peak-tflops", "", &options.peak_tflops);
    error = error ? error : pi_option_real(arguments, "peak-bandwidth", "", &options.peak_gb_per_s);
    error = error ? error : pi_option_number(arguments, "rank", 0, &rank);
    error = error ? error : pi_option_number(arguments, "device", 0, &device);
    error = error ? error : pi_option_number(arguments, "threads", 1, &threads);
    error = error ? error : pi_option_number(arguments, "run", 1, &run);
    if (error)
        return error;
    options.run = (size_t)run;
    options.rank = rank >= 0 ? &rank : NULL;
    options.device = device >= 0 ? &device : NULL;
    options.threads = (size_t)threads;
    struct pi_extras shared = *extras;
    shared.team = arguments->team;
    if (!arguments->team && !size && is_one_large_file(arguments))
        pi_prefer_huge_pages();
    error = pi_analyze_with(arguments->paths, arguments->path_count, &options, &shared, out);
    if (progress.is_drawn)
        fprintf(stderr, "\r%*s\r", PI_SCREEN_WIDTH - 1, "");
    if (!error)
        pi_hint_at_team(arguments, *out);
    return error;
}
