/* The findings and the plan, as text. */
#include <inttypes.h>

#include "report/page.h"
#include "rules/rule.h"

#define LABEL_END 13
#define NARROW_INDENT 4
#define MOST_HEADLINES 6

const char *pi_limit_words(enum pi_path_part limit)
{
    static const char *const words[] = {"the host", "the GPU's compute", "communication", "copies",
                                        "launch latency"};
    return words[limit];
}

static struct pi_short_text share_of(double period_ns, double share)
{
    return pi_format_duration((int64_t)pi_at_most(pi_at_least(period_ns * share, 0), 1e18));
}

static void add_speed(struct pi_line *line, double saving)
{
    double speed = 1 / pi_at_least(1 - saving, 1e-3);
    double factor = speed < 1 ? 1 / speed : speed;
    if (factor >= 1.005)
        pi_line_add(line, ", %.*f× %s", factor < 1.5 ? 2 : 1, factor,
                    speed < 1 ? "slower" : "faster");
}

struct pi_line pi_describe_prediction(double period_ns, const struct pi_saving *saving)
{
    struct pi_line line = {0};
    pi_line_add(&line, "%s → about %s", share_of(period_ns, 1).text,
                share_of(period_ns, 1 - saving->expected).text);
    if (saving->high - saving->low >= 0.001)
        pi_line_add(&line, " (%s to %s)", share_of(period_ns, 1 - saving->high).text,
                    share_of(period_ns, 1 - saving->low).text);
    add_speed(&line, saving->expected);
    return line;
}

static void write_labelled(const struct pi_page *page, const char *label, const char *text)
{
    fprintf(page->stream, "   %-*s", LABEL_END - 3, label);
    pi_write_wrapped(page->stream, text, LABEL_END, page->style.width);
}

static void write_gain(const struct pi_page *page, const struct pi_job_finding *own)
{
    const struct pi_plan *plan = &page->report->plan;
    const struct pi_saving *saving = own->finding.saving;
    struct pi_line line = {0};
    if (!saving) {
        write_labelled(page, "Saves", "an amount that this profile cannot tell");
        return;
    }
    pi_line_add(&line, "about %s%s (%s to %s)", share_of(plan->period_ns, saving->expected).text,
                page->report->steps.source ? " a step" : "",
                saving->low > 0 ? share_of(plan->period_ns, saving->low).text : "0",
                share_of(plan->period_ns, saving->high).text);
    add_speed(&line, saving->expected);
    size_t earlier = 0;
    double after = pi_saving_after_earlier(plan, own, &earlier);
    if (earlier > 0 && (after > 1.3 * saving->expected || after < 0.7 * saving->expected))
        pi_line_add(&line, "; %s once %zu is fixed",
                    after < PI_LEAST_SAVING / 4 ? "nothing" : share_of(plan->period_ns, after).text,
                    earlier);
    write_labelled(page, "Saves", line.text);
}

/* How the fix's comments begin: as in C if any does, and otherwise as in Python or a shell. */
static const char *comment_mark(const char *fix)
{
    return pi_starts_with(fix, "// ") || pi_matches(fix, "  // |\n// ") ? "// " : "# ";
}

/* Where a line's comment begins, or its end. */
static const char *end_of_code(const char *line, const char *mark)
{
    const char *end = line + strcspn(line, "\n");
    const char *comment = *line == *mark && pi_starts_with(line, mark)
                              ? line
                              : pi_find(line, end, *mark == '#' ? "  # " : "  // ");
    return comment ? comment : end;
}

static void write_code(const struct pi_page *page, size_t *column, size_t indent, const char *ink,
                       const char *prefix, const char *text, const char *end)
{
    fprintf(page->stream, "%*s", (int)(indent - *column), "");
    pi_set_ink(page->stream, page->style, ink);
    fputs(prefix, page->stream);
    pi_write_text(page->stream, text, end);
    pi_set_ink(page->stream, page->style, PI_PLAIN);
    fputc('\n', page->stream);
    *column = 0;
}

/* Only comments are wrapped, so that the lines can be pasted. */
static void write_fix(const struct pi_page *page, const char *fix)
{
    const char *mark = comment_mark(fix);
    size_t indent = LABEL_END;
    for (const char *line = fix; *line; line += strcspn(line, "\n"), line += *line == '\n')
        indent = LABEL_END + (size_t)(end_of_code(line, mark) - line) > page->style.width
                     ? NARROW_INDENT
                     : indent;
    size_t column = indent == LABEL_END ? strlen("   Fix") : 0;
    fputs(column > 0 ? "   Fix" : "   Fix\n", page->stream);
    size_t room = page->style.width - indent;
    for (const char *line = fix; *line; line += strcspn(line, "\n"), line += *line == '\n') {
        const char *end = line + strcspn(line, "\n");
        const char *rest = (size_t)(end - line) <= room && !pi_starts_with(line, mark)
                               ? end
                               : end_of_code(line, mark);
        if (rest > line)
            write_code(page, &column, indent, PI_CYAN, "", line, rest);
        while ((rest += strspn(rest, mark)) < end) {
            const char *stop =
                (size_t)(end - rest) + strlen(mark) <= room ? end : rest + room - strlen(mark);
            while (stop < end && stop > rest + 1 && *stop != ' ')
                stop--;
            write_code(page, &column, indent, PI_DIM, mark, rest, stop);
            rest = stop;
        }
    }
}

static void write_finding(const struct pi_page *page, size_t index, bool in_full)
{
    const struct pi_plan *plan = &page->report->plan;
    const struct pi_finding *finding = &plan->findings.items[index].finding;
    struct pi_line line = {0};
    pi_line_add(&line, "%-2zu %s", index + 1, finding->title);
    if (finding->rank)
        pi_line_add(&line, " on rank %" PRId64, *finding->rank);
    if (!in_full && index > 0 &&
        plan->findings.items[0].twin == plan->findings.items[index].lead.rule && finding->rank &&
        *finding->rank == plan->findings.items[0].rank)
        pi_line_add(&line, ": the same as 1");
    else if (!in_full && finding->saving)
        pi_line_add(&line, ": about %s", share_of(plan->period_ns, finding->saving->expected).text);
    pi_set_ink(page->stream, page->style, in_full ? PI_BOLD : PI_PLAIN);
    fputs(line.text, page->stream);
    pi_set_ink(page->stream, page->style, PI_PLAIN);
    struct pi_line tag = {0};
    pi_line_add(&tag, "[%s, %s confidence]", finding->id, finding->confidence);
    if (line.length + tag.length + 2 > page->style.width || !in_full) {
        tag.length = 0;
        pi_line_add(&tag, "[%s%s]", finding->id,
                    in_full && finding->confidence[0] == 'l' ? ", unsure" : "");
    }
    pi_write_inked(page, PI_DIM, tag.text, 2);
    if (!in_full)
        return;
    write_gain(page, &plan->findings.items[index]);
    if (finding->place) {
        fprintf(page->stream, "   %-*s", LABEL_END - 3, "Where");
        pi_write_place(page->stream, finding->place, LABEL_END, page->style.width);
    }
    line.length = 0;
    for (const char *const *evidence = finding->evidence; *evidence; evidence++)
        pi_line_join(&line, "; ", "%s", *evidence);
    write_labelled(page, "Evidence", line.text);
    write_fix(page, finding->fix);
    if (finding->caveat && finding->saving)
        write_labelled(page, "Caution", finding->caveat);
}

static void write_outlook(const struct pi_page *page)
{
    const struct pi_plan *plan = &page->report->plan;
    struct pi_line line = {0};
    pi_line_add(&line, "%s: %s.", plan->priced_count > 1 ? "Together" : "Fixed",
                pi_describe_prediction(plan->period_ns, &plan->together).text);
    if (!page->report->lacks_timeline)
        pi_line_add(&line, " The limit is then %s.", pi_limit_words(plan->limit));
    for (size_t i = 0; i < plan->later.count && i < 2; i++)
        pi_line_add(&line, "%s %s would save %s%s", i == 0 ? " Only then," : " and",
                    plan->later.items[i]->rule->id,
                    share_of(plan->period_ns, plan->later.items[i]->later_saving).text,
                    i == 0 && plan->later.count > 1 ? "" : ".");
    pi_write_heading(page, line.text);
}

static void write_fine(const struct pi_page *page)
{
    const struct pi_plan *plan = &page->report->plan;
    struct pi_line line = {0};
    for (size_t i = 0; i < plan->fine.count && line.length < (page->detail > 2 ? 110U : 40U); i++)
        pi_line_add(&line, "%s%s", i == 0 ? "Checked, and not worth fixing: " : ", ",
                    plan->fine.items[i]->subject);
    pi_line_add(&line, ".");
    if (plan->fine.count > 0 && page->detail > 0)
        pi_write_inked(page, PI_DIM, line.text, 0);
}

static bool lacks_steps_to_judge(const struct pi_report *report)
{
    return report->has_late_rank && report->cluster.fits &&
           report->cluster.members->step_count < PI_FEWEST_JUDGED_STEPS;
}

static void write_unjudged_rank(const struct pi_page *page)
{
    int64_t rank = page->report->late_rank;
    struct pi_line line = {0};
    pi_line_add(&line,
                "The others wait for rank %" PRId64 ", and `whatif --repair %" PRId64
                "` prices that. It takes three steps to tell why a rank is late.",
                rank, rank);
    pi_write_heading(page, line.text);
}

static const char *describe_no_findings(const struct pi_report *report)
{
    if (report->bound != PI_BOUND_DEVICE || report->has_late_rank)
        return "No fix that was checked would gain 2%.";
    return report->cluster.lacks_ranks
               ? "No fix that was checked would gain 2% on the ranks that are here."
               : "The job is healthy: no fix that was checked would gain 2%.";
}

void pi_write_findings(const struct pi_page *page)
{
    const struct pi_report *report = page->report;
    const struct pi_plan *plan = &report->plan;

    size_t in_full = page->detail >= 4 ? 3 : page->detail >= 2 ? 2 : 1;
    fputs(plan->findings.count > 0 ? "\n" : "", page->stream);
    for (size_t i = 0; i < plan->findings.count && i < MOST_HEADLINES; i++)
        write_finding(page, i,
                      i < in_full && (i == 0 || plan->findings.items[0].twin !=
                                                    plan->findings.items[i].lead.rule));
    struct pi_line line = {0};
    if (plan->findings.count > in_full) {
        if (plan->findings.count > MOST_HEADLINES)
            pi_line_add(&line, "And %zu more. ", plan->findings.count - MOST_HEADLINES);
        pi_line_add(&line, "--findings shows each in full.");
        pi_write_inked(page, PI_DIM, line.text, 3);
    }
    if (!plan->diagnosis)
        return;
    if (plan->misfit) {
        line.length = 0;
        pi_line_add(&line, "No gain is predicted. %s", plan->misfit);
        pi_write_heading(page, line.text);
        return;
    }
    if (plan->priced_count > 0)
        write_outlook(page);
    else if (plan->findings.count == 0 && lacks_steps_to_judge(report))
        write_unjudged_rank(page);
    else if (plan->findings.count == 0)
        pi_write_heading(page, describe_no_findings(report));
    write_fine(page);
}

void pi_render_findings(const struct pi_report *report, struct pi_style style, FILE *stream)
{
    const struct pi_page page = {
        .report = report, .style = style, .stream = stream, .detail = PI_FULL_DETAIL};
    pi_write_inked(&page, PI_BOLD, report->verdict, 0);
    for (size_t i = 0; i < report->plan.findings.count; i++) {
        fputc('\n', stream);
        write_finding(&page, i, true);
    }
    if (report->plan.findings.count == 0)
        pi_write_findings(&page);
    else if (!report->plan.misfit && report->plan.priced_count > 0)
        write_outlook(&page);
}
