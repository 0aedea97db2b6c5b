/* The report on one screen, verdict first. */
#include <inttypes.h>

#include "base/text.h"
#include "report/measurements.h"
#include "report/ranks.h"

#define BAR_WIDTH 32
/* Parts smaller than these shares get no row, and no place. */
#define LEAST_ROW 0.005
#define LEAST_PLACED 0.02
#define MOST_SAMPLED_PLACES 8

static void add_class(struct pi_line *line, const struct pi_step_stats *stats,
                      enum pi_step_class kind)
{
    pi_line_join(line, " · ", "%s %s%sstep%s%s %s", pi_format_count(stats->count).text,
                 kind == PI_STEP_PLAIN ? "" : pi_step_class_name(kind),
                 kind == PI_STEP_PLAIN ? "" : " ", pi_plural(stats->count),
                 stats->count > 1 ? ": median" : " of", pi_format_duration(stats->median_ns).text);
    if (stats->count > 1)
        pi_line_add(line, ", mean %s, worst %s", pi_format_duration(stats->mean_ns).text,
                    pi_format_duration(stats->worst_ns).text);
}

static void add_set_aside(struct pi_line *line, const struct pi_report *report)
{
    const pi_job_steps *list = &report->steps.set_aside;
    size_t of_first_rank = 0;
    while (of_first_rank < list->count && list->items[of_first_rank].rank == list->items[0].rank)
        of_first_rank++;
    for (size_t i = 0; i < of_first_rank && i < 3; i++) {
        const struct pi_step *step = list->items[i].step;
        pi_line_add(line, "%s step %" PRId64 " (%s, %s)", i == 0 ? " Set aside:" : ",",
                    step->number, step->status == PI_STEP_WARM_UP ? "warm-up" : "cut off",
                    pi_format_duration(step->end - step->start).text);
    }
    if (of_first_rank > 3)
        pi_line_add(line, " and %zu more", of_first_rank - 3);
    if (list->count > 0 && report->overview.rank_count > 1)
        pi_line_add(line, " on rank %" PRId64 "; %zu in all", list->items[0].rank, list->count);
    pi_line_add(line, "%s", list->count > 0 ? "." : "");
}

static void write_subject(const struct pi_page *page)
{
    const struct pi_report *report = page->report;
    const struct pi_overview *overview = &report->overview;
    const struct pi_job_steps_summary *steps = &report->steps;
    struct pi_line line = {0};
    bool share_device = report->summaries.items[0].origin.shares_device;
    bool are_processes = report->cpu.ns > 0 && !report->summaries.items[0].origin.has_rank;
    size_t count = report->has_host ? overview->rank_count : overview->device_count;
    if (count > 1)
        pi_line_add(&line, "%zu %s ", count,
                    are_processes      ? "processes on the"
                    : report->has_host ? "ranks on the"
                    : share_device     ? "processes on"
                                       : "×");
    pi_line_add(&line, "%.60s",
                report->has_host        ? count > 1 ? "host" : "Host"
                : overview->device_name ? overview->device_name
                                        : "GPU");
    struct pi_line origin = {0};
    if (steps->source) {
        add_class(&line, &steps->classes[steps->main_class], steps->main_class);
        for (enum pi_step_class kind = 0; kind < PI_STEP_CLASS_COUNT; kind++)
            if (kind != steps->main_class && steps->classes[kind].count > 0)
                add_class(&line, &steps->classes[kind], kind);
        const char *quote = steps->are_ranges ? "\"" : "";
        pi_line_add(&origin, "Steps %s %s%.40s%s%s.",
                    steps->is_inferred ? "inferred from" : "marked by", quote, steps->source,
                    strlen(steps->source) > 40 ? "…" : "", quote);
        if (steps->main_class == PI_STEP_DECODE && steps->classes[PI_STEP_DECODE].count > 1)
            pi_line_add(&origin, " A token takes %s (p50) or %s (p99).",
                        pi_format_duration(steps->classes[PI_STEP_DECODE].median_ns).text,
                        pi_format_duration(steps->p99_ns).text);
        add_set_aside(&origin, report);
    } else {
        pi_line_add(&line, " · %s, with no repeating steps",
                    pi_format_duration(overview->period_ns).text);
        if (overview->start_up_ns > 0)
            pi_line_add(&origin, "Set aside: the first %s (start-up).",
                        pi_format_duration(overview->start_up_ns).text);
    }
    if (overview->has_several_captures)
        pi_line_join(&origin, " ", "Several captures are added up: name one's folder to see it.");
    pi_write_inked(page, PI_PLAIN, line.text, 0);
    if (origin.length > 0)
        pi_write_inked(page, PI_DIM, origin.text, 0);
}

static void write_counted_subject(const struct pi_page *page)
{
    const struct pi_report *report = page->report;
    const char *name = report->devices.count > 0 ? report->devices.items[0].device.name : NULL;
    /* An idle GPU is not among the devices. */
    name = name || report->healths.count == 0 ? name : report->healths.items[0].name;
    struct pi_line line = {0};
    pi_line_add(&line, "%.60s", name ? name : "GPU");
    if (report->matches.count > 0) {
        uint64_t launches = report->summaries.items[0].coverage.activities;
        pi_line_add(&line, " · counters of %s launch%s", pi_format_count(launches).text,
                    launches == 1 ? "" : "es");
        if (report->overview.period_ns > 0)
            pi_line_add(&line, ", %s in all", pi_format_duration(report->overview.period_ns).text);
    } else if (report->healths.count > 0) {
        const struct pi_health *health = &report->healths.items[0];
        pi_line_add(&line, " · %s sample%s", pi_format_count(health->samples).text,
                    pi_plural(health->samples));
        if (health->span_ns > 0)
            pi_line_add(&line, " over %s", pi_format_duration(health->span_ns).text);
    }
    pi_write_inked(page, PI_PLAIN, line.text, 0);
}

static const char *ink_of(int part, bool is_host)
{
    if (part == PI_PART_COMPUTE || (is_host && part == PI_CAUSE_LAUNCH))
        return PI_GREEN;
    if (part > PI_PART_COMPUTE)
        return PI_CYAN;
    bool is_nobodys = part == PI_CAUSE_DEVICE || part == PI_CAUSE_UNKNOWN ||
                      part == PI_CAUSE_PROFILER || part == PI_CAUSE_REQUESTS;
    return is_nobodys ? PI_DIM : PI_RED;
}

static void write_row(const struct pi_page *page, const char *label, double share, const char *ink)
{
    struct pi_short_text time =
        pi_format_duration((int64_t)(share * (double)page->report->overview.period_ns + 0.5));
    fprintf(page->stream, "  %-25s%*s%s %4s", label, 8 - (int)pi_text_width(time.text), "",
            time.text, pi_format_percent(share).text);
    if (page->style.has_bars) {
        fputs("  ", page->stream);
        pi_set_ink(page->stream, page->style, ink);
        pi_write_bar(page->stream, share, BAR_WIDTH);
        pi_set_ink(page->stream, page->style, PI_PLAIN);
    }
    fputc('\n', page->stream);
}

static void write_budget(const struct pi_page *page)
{
    const struct pi_report *report = page->report;
    pi_write_heading(page, !report->steps.source ? "Where the time goes"
                                                 : "Where the time goes, in a mean step");
    double rest = 0;
    for (size_t i = 0; i < PI_PART_COUNT; i++) {
        int part = page->parts[i];
        double share = report->overview.shares[part];
        if (share >= LEAST_ROW && i < 4 + page->detail / 2)
            write_row(page, pi_part_words(part, report->has_host), share,
                      ink_of(part, report->has_host));
        else
            rest += share;
    }
    if (rest >= LEAST_ROW)
        write_row(page, "all else", rest, PI_DIM);
    struct pi_line waits = pi_describe_waiting(report);
    if (waits.length > 0 && page->detail > 1)
        pi_write_inked(page, PI_DIM, waits.text, 2);
}

static void write_places(const struct pi_page *page)
{
    static const char *const labels[PI_CAUSE_COUNT] = {
        "data",     "syncs", "launches", "allocation", "GC",     "compiling",
        "requests", "ranks", "profiler", "other code", "queued", "unknown"};
    const struct pi_report *report = page->report;
    size_t written = 0;
    for (size_t i = 0; i < PI_PART_COUNT && written < 3; i++) {
        int cause = page->parts[i];
        if (cause >= PI_CAUSE_COUNT || report->overview.shares[cause] < LEAST_PLACED ||
            !report->overview.leads[cause].site)
            continue;
        const struct pi_place *place = &report->overview.leads[cause].site->place;
        if (!pi_place_is_known(place) || report->overview.leads[cause].share < LEAST_ROW)
            continue;
        if (written++ == 0)
            pi_write_heading(page, "Costliest place for each cause, and its share of that cause");
        int column =
            fprintf(page->stream, "  %-11s%4s in ",
                    report->has_host && cause == PI_CAUSE_LAUNCH ? "operators" : labels[cause],
                    pi_format_percent(report->overview.leads[cause].share).text);
        if (report->overview.rank_count > 1 && !report->has_host)
            column +=
                fprintf(page->stream, "rank %" PRId64 "'s ", report->overview.leads[cause].rank);
        pi_write_place(page->stream, place, (size_t)column, page->style.width);
    }
}

static void write_sites(const struct pi_page *page, const char *heading, const pi_sites *sites,
                        int64_t whole_ns, size_t most)
{
    pi_write_heading(page, heading);
    for (size_t i = 0, written = 0; i < sites->count && written < most; i++) {
        const struct pi_site *site = &sites->items[i];
        double share = pi_share(site->ns, whole_ns);
        if (share < LEAST_ROW)
            continue;
        int column = fprintf(page->stream, "  %4s ", pi_format_percent(share).text);
        if (pi_place_is_known(&site->place))
            pi_write_place(page->stream, &site->place, (size_t)column, page->style.width);
        else
            fputs("time without a sample of it\n", page->stream);
        written++;
    }
}

/* Where there are only samples, all time has one cause, and the places are the result. */
static void write_sampled_places(const struct pi_page *page)
{
    const struct pi_job_cpu *cpu = &page->report->cpu;
    const struct pi_job_device *host = &page->report->host;
    size_t most = MOST_SAMPLED_PLACES;
    if (cpu->leads) {
        struct pi_line heading = {0};
        pi_line_add(&heading, "Where all threads compute, for %s of CPU time",
                    pi_format_duration(cpu->ns).text);
        write_sites(page, heading.text, &cpu->sites, cpu->ns, most);
        most /= 2;
    }
    write_sites(page,
                page->report->overview.rank_count > 1
                    ? "Where the busiest thread is in each process, running or blocked"
                    : "Where the busiest thread is, running or blocked",
                &host->sites, host->budget.window_ns, most);
}

static void write_kernels(const struct pi_page *page)
{
    const struct pi_overview *overview = &page->report->overview;
    if (!overview->top_kernel)
        return;
    pi_write_heading(page, "What the GPU runs, as shares of all kernels' and copies' time");
    struct pi_line line = {0};
    bool is_listed[PI_CLASS_COUNT] = {false};
    for (size_t listed = 0; listed < PI_CLASS_COUNT; listed++) {
        int largest = -1;
        for (int kind = 0; kind < PI_CLASS_COUNT; kind++)
            if (!is_listed[kind] &&
                (largest < 0 || overview->class_shares[kind] > overview->class_shares[largest]))
                largest = kind;
        is_listed[largest] = true;
        struct pi_line longer = line;
        pi_line_join(&longer, ", ", "%s %s", pi_kernel_class_words((enum pi_kernel_class)largest),
                     pi_format_percent(overview->class_shares[largest]).text);
        if (overview->class_shares[largest] < 0.01 || longer.length + 2 > page->style.width)
            break;
        line = longer;
    }
    if (line.length > 0)
        pi_write_inked(page, PI_PLAIN, line.text, 2);
    int used = fprintf(page->stream, "  most in one %s: %s, ",
                       overview->top_kernel_is_copy ? "kind of copy" : "kernel",
                       pi_format_percent(overview->top_kernel_share).text);
    pi_write_fitted(page->stream, pi_short_kernel_name(overview->top_kernel).text,
                    page->style.width - (size_t)used);
    fputc('\n', page->stream);
    if (overview->flop_share > 0)
        fprintf(page->stream, "  FLOP utilisation: %s of the peak\n",
                pi_format_percent(overview->flop_share).text);
}

static void write_slow_steps(const struct pi_page *page)
{
    const struct pi_report *report = page->report;
    const pi_job_steps *slow = &report->steps.slow;
    if (slow->count == 0)
        return;
    size_t shown = pi_min_size(slow->count, page->detail >= PI_FULL_DETAIL ? 2 : 1);
    struct pi_line heading = {0};
    pi_line_add(&heading, "Slow steps");
    if (shown < slow->count)
        pi_line_add(&heading, " (%s in all: profileinsight steps --status slow)",
                    pi_format_count(slow->count).text);
    pi_write_heading(page, heading.text);
    for (size_t i = 0; i < shown; i++) {
        const struct pi_step *step = slow->items[i].step;
        fprintf(page->stream, "  step %" PRId64, step->number);
        if (report->overview.rank_count > 1)
            fprintf(page->stream, " on rank %" PRId64, slow->items[i].rank);
        fprintf(page->stream, " took %s longer, %s\n", pi_format_duration(step->excess_ns).text,
                pi_part_words(step->excess_part, report->has_host));
        if (pi_place_is_known(step->excess_place)) {
            int column = fprintf(page->stream, "    in ");
            pi_write_place(page->stream, step->excess_place, (size_t)column, page->style.width);
        }
    }
}

static void write_warnings(const struct pi_page *page)
{
    const struct pi_report *report = page->report;
    fputs(report->warnings.count > 0 ? "\n" : "", page->stream);
    for (size_t i = 0; i < report->warnings.count; i++)
        pi_write_warning(page->stream, page->style, report->warnings.items[i].message);
}

static void write_blind_spots(const struct pi_page *page)
{
    size_t count = page->report->blind_spots.count;
    const struct pi_blind_spot *spots = page->report->blind_spots.items;
    if (count == 0)
        return;
    struct pi_line sentence = {0};
    bool needs_steps = false;
    for (size_t i = 0; i < count; i++) {
        pi_line_add(&sentence, "%s%s",
                    i == 0          ? "This profile cannot tell "
                    : i + 1 < count ? ", "
                                    : " or ",
                    spots[i].subject);
        needs_steps |= pi_starts_with(spots[i].argument, "schedule");
    }
    pi_line_add(&sentence, spots[0].call ? ". Capture with" : ". For that, use");
    fputs(page->detail > 0 ? "\n" : "", page->stream);
    pi_write_inked(page, PI_DIM, sentence.text, 0);
    for (size_t i = 0; i < count && !spots[0].call; i++)
        fprintf(page->stream, "  %s\n", spots[i].argument);
    if (!spots[0].call)
        return;
    int column = fprintf(page->stream, "  %s(", spots[0].call);
    for (size_t i = 0; i < count; i++) {
        bool fits = (size_t)column + strlen(spots[i].argument) + 2 <= page->style.width;
        column = fits ? column + fprintf(page->stream, "%s", i > 0 ? " " : "")
                      : fprintf(page->stream, "\n    ") - 1;
        column += fprintf(page->stream, "%s%s", spots[i].argument, i + 1 < count ? "," : ")\n");
    }
    if (needs_steps)
        pi_write_inked(page, PI_DIM, "and call its step() after each step.", 0);
}

static void write_page(const struct pi_page *page)
{
    pi_write_inked(page, PI_BOLD, page->report->verdict, 0);
    if (page->report->lacks_timeline) {
        write_counted_subject(page);
        pi_write_counters(page);
        pi_write_healths(page);
        pi_write_findings(page);
    } else if (page->report->has_host && page->report->summaries.items[0].origin.is_only_sampled) {
        write_subject(page);
        write_sampled_places(page);
    } else if (page->report->overview.device_count > 0) {
        write_subject(page);
        write_budget(page);
        bool has_findings = page->report->plan.findings.count > 0;
        if (!has_findings || page->detail == PI_FULL_DETAIL)
            write_places(page);
        write_slow_steps(page);
        if (!has_findings || page->detail == PI_FULL_DETAIL)
            write_kernels(page);
        pi_write_counters(page);
        pi_write_healths(page);
        pi_write_findings(page);
    } else {
        pi_write_healths(page);
        pi_write_findings(page);
    }
    write_warnings(page);
    write_blind_spots(page);
}

static size_t count_lines(const char *text)
{
    size_t lines = 0;
    for (; *text; text++)
        lines += *text == '\n';
    return lines;
}

bool pi_render_text(const struct pi_report *report, struct pi_style style, FILE *stream)
{
    struct pi_page page = {.report = report, .style = style, .detail = PI_FULL_DETAIL};
    const double *shares = report->overview.shares;
    for (int part = 0; part < PI_PART_COUNT; part++) {
        int at = part;
        for (; at > 0 && shares[page.parts[at - 1]] < shares[part]; at--)
            page.parts[at] = page.parts[at - 1];
        page.parts[at] = part;
    }
    for (;; page.detail--) {
        char *text = NULL;
        size_t size;
        page.stream = open_memstream(&text, &size);
        if (!page.stream)
            return false;
        write_page(&page);
        bool failed = fclose(page.stream) != 0 || !text;
        bool is_final = !failed && (page.detail == 0 || count_lines(text) <= PI_SCREEN_HEIGHT);
        if (is_final)
            fputs(text, stream);
        free(text);
        if (failed || is_final)
            return is_final;
    }
}
