/* Turning a profile's names and contexts into the strings and places of its summary. */
#ifndef PI_ANALYSIS_PLACES_H
#define PI_ANALYSIS_PLACES_H

#include "analysis/idle.h"

/*
 * The job's copy of a text, with access tokens masked; NULL for the empty text. When memory runs
 * out, these set `is_out_of_memory` in the analysis and go on.
 */
const char *pi_publish(struct pi_analysis *analysis, const char *text, size_t length);
const char *pi_publish_name(struct pi_analysis *analysis, uint32_t name);

struct pi_place pi_place_of(struct pi_analysis *analysis, const uint32_t names[PI_FIELD_COUNT]);

/* "file:line function", and then the framework's frame; NULL without a file. */
const char *pi_publish_source(struct pi_analysis *analysis, const struct pi_place *place);

#define PI_ANY_CAUSE ((enum pi_cause)PI_CAUSE_COUNT)

/* The broadest description that still holds much of a cause's time. `ns` is 0 without any. */
struct pi_site pi_leading_site(struct pi_analysis *analysis, const pi_context_times *times,
                               enum pi_cause cause);

/* Give the track its costliest sites and its leads. */
void pi_list_sites(struct pi_analysis *analysis, pi_context_times *times, struct pi_track *track);

/* Give the summary the costliest of the profile's places on the CPU. */
void pi_list_cpu_sites(struct pi_analysis *analysis);

/* Longest first, then by cause and text. For qsort(). */
int pi_compare_sites(const void *a, const void *b);
int pi_compare_places(const struct pi_place *a, const struct pi_place *b);

/* The same outside an analysis. Tokens are masked, and set *holds_secret. NULL without memory. */
const char *pi_publish_masked(struct pi_strings *job_strings, const char *text, size_t length,
                              bool *holds_secret);
const char *pi_publish_kernel(struct pi_strings *job_strings, const char *name, bool *holds_secret);

#endif
