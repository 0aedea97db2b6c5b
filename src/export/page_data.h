/* The parts of the page's data, which web/ reads. It is no stored format: a page holds its reader.
 */
#ifndef PI_EXPORT_PAGE_DATA_H
#define PI_EXPORT_PAGE_DATA_H

#include <inttypes.h>

#include "export/stacks.h"
#include "export/subject.h"

/* Compact JSON that can stand in a script element. Starts zeroed; free its text. */
struct pi_fragment {
    char *text;
    size_t size;
};

/* Writes one value, with lists of at most `most` items. False when memory runs out. */
typedef bool pi_fragment_writer(struct pi_json_writer *json, void *context, size_t most);

/* Lower `most` until the value takes no more than `room` bytes. False when memory runs out. */
bool pi_fit_fragment(struct pi_fragment *fragment, pi_fragment_writer *write, void *context,
                     size_t most, size_t room);

/* The same, and write it after `before`. */
bool pi_write_fragment(FILE *stream, const char *before, pi_fragment_writer *write, void *context,
                       size_t most, size_t room);

/* page_frame.c: the text is as the terminal shows it, and the data is members of an object. */
typedef bool pi_page_writer(FILE *stream, const void *context);
struct pi_error *pi_fill_page(const char *title, pi_page_writer *write_text,
                              pi_page_writer *write_data, const void *context, FILE *stream);

/* An array of the integers that `value` gives for each `i` below `count`. */
#define PI_PUT_COLUMN(json, key, count, value)                                                     \
    do {                                                                                           \
        pi_json_open(json, key, '[');                                                              \
        for (size_t i = 0; i < (count); i++)                                                       \
            fprintf((json)->stream, "%s%" PRId64, i ? "," : "", (int64_t)(value));                 \
        pi_json_close(json, ']');                                                                  \
    } while (0)

static inline int64_t pi_index_or_none(uint32_t index)
{
    return index == PI_NONE ? -1 : (int64_t)index;
}

/* The share of a run's room that one list of fragments may still take. */
struct pi_fragments {
    PI_VECTOR(struct pi_fragment) list;
    size_t room;
};

/* What the page takes from the events of a few ranks. Starts zeroed but for the rooms. */
struct pi_exhibits {
    const struct pi_report *report;
    const struct pi_summary *main; /* The rank that the page opens on. */
    PI_VECTOR(int64_t) ranks;      /* That have a timeline. */
    struct pi_fragments timelines;
    struct pi_fragments memory;
    struct pi_focus {
        struct pi_fragment members; /* An object of `focus`, `activities` and `calls`. */
        int64_t ns;                 /* Of evidence. */
        bool shows_fix;
    } * focuses; /* By finding. */
    struct pi_stacks stacks;
    pi_device_logs logs; /* The profiles' own samples. */
    PI_VECTOR(const char *) notes;
};

/* exhibits.c. False when memory runs out. Release them even then. */
bool pi_gather_exhibits(struct pi_details *details, struct pi_exhibits *exhibits);
void pi_exhibits_deinit(struct pi_exhibits *exhibits);

/* page_series.c: the context of the first is a struct pi_memory_series, and of the rest the
 * exhibits. */
struct pi_memory_series {
    struct pi_detail *detail;
    const struct pi_memory_use *use;
};
pi_fragment_writer pi_put_memory_series, pi_put_step_times, pi_put_heat, pi_put_telemetry,
    pi_put_flame;

#endif
