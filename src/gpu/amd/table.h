/* The gpu_metrics file, and a partition's xcp_metrics: binary snapshots in many versions. */
#ifndef PI_GPU_AMD_TABLE_H
#define PI_GPU_AMD_TABLE_H

#include "base/common.h"
#include "gpu/amd/fields.h"

#define PI_AMD_TABLE_BYTES 4096
#define PI_AMD_MOST_PARTITIONS 8

/* Where a field lies. A `count` of 0 means that the table lacks it. */
struct pi_amd_place {
    uint16_t offset;
    uint16_t count;
    uint16_t stride; /* From one partition's copy in `xcp_stats` to the next; otherwise 0. */
    uint8_t width;
    bool is_signed;
};

struct pi_amd_table {
    unsigned char bytes[PI_AMD_TABLE_BYTES];
    int major;
    int minor;
    size_t stated_size;
    bool is_partition; /* It is an xcp_metrics. */
    size_t skipped;    /* Entries of a self-describing table that this release does not know. */
    size_t field_count;
    uint8_t order[PI_AMD_FIELD_COUNT]; /* Its fields, as they stand in the file. */
    struct pi_amd_place places[PI_AMD_FIELD_COUNT];
};

enum pi_amd_decoding {
    PI_AMD_DECODED,
    PI_AMD_NO_TABLE,
    PI_AMD_UNKNOWN_VERSION,
    PI_AMD_WRONG_SIZE, /* For its version, so its fields cannot be where they should. */
    PI_AMD_CUT,
};

/* Find the fields in the first `size` of the table's `bytes`. On failure it has none. */
enum pi_amd_decoding pi_amd_decode(struct pi_amd_table *table, size_t size);
/* decode.c: the same, with the failure as an error. */
struct pi_error *pi_amd_decode_or_explain(struct pi_amd_table *table, size_t size);

const char *pi_amd_field_name(enum pi_amd_field field);

/* False if the element is not there, or not available. A signed value is sign-extended. */
bool pi_amd_raw(const struct pi_amd_table *table, enum pi_amd_field field, size_t partition,
                size_t element, uint64_t *raw);

/* The same as a number, or NAN. */
double pi_amd_element(const struct pi_amd_table *table, enum pi_amd_field field, size_t partition,
                      size_t element);

static inline double pi_amd_value(const struct pi_amd_table *table, enum pi_amd_field field)
{
    return pi_amd_element(table, field, 0, 0);
}

/* Of those that are available among `count` elements from `first` on. */
double pi_amd_mean(const struct pi_amd_table *table, enum pi_amd_field field, size_t partition,
                   size_t first, size_t count);

/* layouts.c */

/* A member of one of the kernel's structs, which are aligned as C aligns them. */
struct pi_amd_member {
    uint8_t field;
    uint8_t width; /* 0 ends a list. */
    uint8_t count;
    bool is_per_partition;
};

struct pi_amd_layout {
    uint8_t major;
    uint8_t minor;
    bool is_partition;
    uint16_t size;                       /* 0 for a table that describes itself. */
    const struct pi_amd_member *members; /* Those after the header. */
};

/* Ends with a `major` of 0. */
extern const struct pi_amd_layout pi_amd_layouts[];

#endif
