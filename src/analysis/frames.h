/* Frames of Python and of native code: where they are, and whose code they run. */
#ifndef PI_ANALYSIS_FRAMES_H
#define PI_ANALYSIS_FRAMES_H

#include "base/common.h"

/* In rising order of how much a frame tells its reader. */
enum pi_owner {
    PI_OWNER_NOBODY,    /* Built in or generated: it has no line to open. */
    PI_OWNER_UTILITY,   /* The standard library, NumPy and the like. */
    PI_OWNER_TORCH,     /* PyTorch and the kernel libraries under it. */
    PI_OWNER_FRAMEWORK, /* Holds models or loops: Transformers, vLLM. */
    PI_OWNER_USER,
};

/* Points into the text that it was parsed from. */
struct pi_frame {
    const char *file; /* A library's is given from its package on. */
    size_t file_length;
    const char *function;
    int64_t line; /* 0 when unknown. */
    enum pi_owner owner;
};

/* False unless the text is "file(line): function". */
bool pi_parse_frame(const char *text, struct pi_frame *frame);

#endif
