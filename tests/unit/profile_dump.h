/* Reading a trace from memory, and spelling out the result so that two can be compared. */
#ifndef PI_TESTS_PROFILE_DUMP_H
#define PI_TESTS_PROFILE_DUMP_H

#include "readers/reader.h"

/* Zero means the builder's default. */
struct read_settings {
    size_t block_size;
    size_t threads;
};

/* Closes the source. Release the profile even on failure. */
struct pi_error *read_source(struct pi_source *source, struct read_settings settings,
                             struct pi_profile *profile);
struct pi_error *read_bytes(const void *bytes, size_t size, struct read_settings settings,
                            struct pi_profile *profile);

/* The error, or else every field of the profile, with names as text. Releases both. To be freed. */
char *dump_outcome(struct pi_error *error, struct pi_profile *profile);
char *dump_bytes(const void *bytes, size_t size, struct read_settings settings);

#endif
