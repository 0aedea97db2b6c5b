/* The stages of pi_builder_finish(). Each is false when memory runs out. */
#ifndef PI_MODEL_ARRANGE_H
#define PI_MODEL_ARRANGE_H

#include "model/builder.h"

/* Give back the room left for growth, which in huge pages takes memory. It cannot fail. */
void pi_builder_trim(struct pi_builder *builder);

/* Sort and nest the spans, and list their threads. */
bool pi_arrange_spans(struct pi_builder *builder);

/* Sort the activities, drop those written twice, and list their devices. */
bool pi_arrange_activities(struct pi_builder *builder);

/* Give each activity its launch. After both of the above. */
bool pi_link_launches(struct pi_profile *profile);

#endif
