/* Compiles only if a member of our struct has the place and the size of one of theirs. */
#ifndef SAME_MEMBER_H
#define SAME_MEMBER_H

#include <stddef.h>

#define SIZE(type, member) sizeof(((type *)0)->member)
#define SAME(type, member, their_type, their_member)                                               \
    _Static_assert(offsetof(struct type, member) == offsetof(their_type, their_member) &&          \
                       SIZE(struct type, member) == SIZE(their_type, their_member),                \
                   #their_type "." #their_member)

#endif
