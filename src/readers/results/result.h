/* One file of call trees, from our toolkit or from timemory, as it was read. */
#ifndef PI_READERS_RESULTS_RESULT_H
#define PI_READERS_RESULTS_RESULT_H

#include "model/tree.h"
#include "readers/reader.h"

#define PI_DEEPEST_REGION 1024

struct pi_result_row {
    const char *name; /* NULL for a placeholder, whose children belong to its parent. */
    uint32_t parent;  /* An earlier row, or PI_NONE. */
    enum pi_region_kind kind;
    int64_t rank; /* To be added to the file's. */
};

struct pi_result_value {
    uint32_t row;
    uint32_t component;
    struct pi_figures figures;
};

/* What only our toolkit records. */
struct pi_result_origin {
    const char *program;
    const char *host;
    const char *job; /* The launcher's, or NULL. One job may hold several runs. */
    int64_t pid;
    int64_t parent_pid;
    int64_t rank_count; /* 0 if unknown. */
    int64_t process_count;
    int64_t start_ns;
    int64_t end_ns;
    int64_t job_start_ns; /* Set when runs are told apart. */
    double dropped;       /* Regions, calls and values. */
    double unbalanced;    /* Ends without their beginning. */
    bool is_snapshot;
    bool is_flat;
};

/* Starts zeroed. Its texts are in the strings that it was read with. */
struct pi_result {
    const char *path;
    const char *format;
    bool is_own;
    int64_t rank; /* -1 if the file names none. */
    int64_t last_rank;
    struct pi_result_origin origin;
    PI_VECTOR(struct pi_tree_component) components;
    PI_VECTOR(struct pi_result_row) rows;
    PI_VECTOR(struct pi_result_value) values;
    size_t skipped; /* Rows without a name or a valid number. */
    bool is_truncated;
    bool is_repaired;
    bool holds_secret;
};
typedef PI_VECTOR(struct pi_result) pi_results;

/* Whether it is the sum of several processes. */
static inline bool pi_is_pooled(const struct pi_result *result)
{
    return result->rank < 0 && result->origin.process_count > 1;
}

/* Recognises results among profiles, and refuses them with the command that reads them. */
extern const struct pi_reader *const pi_result_readers[];

bool pi_is_result(const char *head, size_t size);

/* Interns a text with its tokens masked, as pi_publish_masked() does. */
typedef const char *pi_text_publisher(struct pi_strings *strings, const char *text, size_t length,
                                      bool *holds_secret);

/*
 * Read up to any damage. `room` is the memory, in bytes, that results may still take, and is
 * lowered. Release the result even on failure.
 */
struct pi_error *pi_read_result(struct pi_source *source, struct pi_strings *strings,
                                pi_text_publisher *publish, uint64_t *room,
                                struct pi_result *result);
void pi_result_deinit(struct pi_result *result);

#endif
