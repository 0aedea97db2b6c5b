/* The parts of the reader for rocprofv3's database. */
#ifndef PI_READERS_ROCM_ROCPD_H
#define PI_READERS_ROCM_ROCPD_H

#include "base/database.h"
#include "readers/rocm/agents.h"
#include "readers/rocm/texts.h"

/* What a call or a piece of work has in the tables around its own. */
struct pi_rocpd_event {
    int64_t correlation;
    struct pi_rocm_request request;
    uint32_t last_count; /* Its place in `counts`, or PI_NONE. */
    enum pi_rocm_domain domain;
};

/* One counter of one dispatch. */
struct pi_rocpd_count {
    double value;
    uint32_t previous; /* Of the same dispatch, or PI_NONE. */
    int metric;
};

/* The tables that share a suffix. Each row's first column is its guid. */
struct pi_rocpd {
    struct pi_rocm_timeline *timeline;
    struct pi_database *database;
    const char *suffix;
    uint64_t first_guid;
    bool has_several_guids; /* Then an id means something only with its guid. */
    bool has_copies;

    /* All by pi_rocpd_id(). */
    struct pi_id_map processes;
    struct pi_rocm_agents agents;
    struct pi_rocm_texts strings;
    struct pi_rocm_texts kernels;
    struct pi_id_map registers; /* Of kernels. */
    struct pi_id_map metrics;
    struct pi_id_map event_numbers;
    struct pi_rocm_texts labels; /* Of events. */

    PI_VECTOR(struct pi_rocpd_event) events;
    PI_VECTOR(struct pi_rocpd_count) counts;
    pi_json_buffer buffer;
};

/* `table` is without its suffix. */
bool pi_rocpd_read(struct pi_rocpd *rocpd, const char *table, const char *columns,
                   bool (*take)(void *rocpd, pi_row row));

/* Read the tables that calls and work refer to, but for the calls' arguments. */
bool pi_rocpd_index(struct pi_rocpd *rocpd);
bool pi_rocpd_index_arguments(struct pi_rocpd *rocpd);
void pi_rocpd_deinit(struct pi_rocpd *rocpd);

/* The id in this column, as a key for the maps. */
int64_t pi_rocpd_id(const struct pi_rocpd *rocpd, pi_row row, int column);

/* Of the event whose id is in this column; or NULL. */
struct pi_rocpd_event *pi_rocpd_event(const struct pi_rocpd *rocpd, pi_row row, int column);

#endif
