#include "readers/rocm/csv_times.h"

#include "base/number.h"
#include "base/text.h"

#define LONG_TIME INT64_C(1000000000000000)
/* Small against the shortest kernels, which take a microsecond or two. */
#define COARSEST_ROUNDING 100
/* By chance, this many times end in 0 once in a million files. */
#define TELLING_COUNT 6

/* What the last digit of "1.23457E+15" is worth. */
static int64_t unit_of(const char *text, int64_t value)
{
    int digits = 0;
    for (; *text && pi_to_lower(*text) != 'e'; text++)
        digits += pi_is_digit(*text);
    int64_t unit = 1;
    for (; value >= 10; value /= 10)
        unit *= --digits > 0 ? 1 : 10;
    return unit;
}

int64_t pi_rocm_read_time(struct pi_rocm_times *times, const char *text)
{
    int64_t time;
    enum pi_whole whole = pi_parse_whole(text, &time);
    if (whole == PI_WHOLE_NONE)
        return INT64_MIN;
    /* A time whose last digits happen to be 0 looks coarser than it is. */
    if (whole == PI_WHOLE_ROUNDED && time > 0)
        times->rounding =
            pi_min(times->rounding ? times->rounding : INT64_MAX, unit_of(text, time));
    times->long_count += time >= LONG_TIME;
    times->has_last_digits |= time >= LONG_TIME && time % 10 != 0;
    return time;
}

struct pi_error *pi_rocm_close_csv(struct pi_csv *csv, const struct pi_rocm_times *times,
                                   struct pi_damage *damage)
{
    damage->is_truncated |= csv->is_cut;
    damage->has_rounded_times |=
        times->rounding > 1 || (times->long_count >= TELLING_COUNT && !times->has_last_digits);
    struct pi_error *error = pi_csv_close(csv);
    if (error || times->rounding <= COARSEST_ROUNDING)
        return error;
    return pi_error_create(PI_ERROR_FORMAT, "give the file as the profiler wrote it",
                           "a spreadsheet has rounded its times to the nearest %s",
                           pi_format_duration(times->rounding).text);
}

int64_t pi_rocm_cell(const struct pi_csv *csv, int column, int64_t otherwise)
{
    int64_t value;
    return pi_parse_whole(pi_csv_cell(csv, column), &value) == PI_WHOLE_NONE ? otherwise : value;
}

bool pi_rocm_has_header(const char *head, size_t size, const char *columns)
{
    size_t first = 0;
    while (first < size && (head[first] == ' ' || head[first] == '\n' || head[first] == '\r'))
        first++;
    return first < size && head[first] != '{' && pi_csv_has_header(head, size, columns);
}
