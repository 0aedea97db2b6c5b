/* Reading a file into a profile, whatever its format. */
#ifndef PI_READERS_READER_H
#define PI_READERS_READER_H

#include "base/source.h"
#include "model/builder.h"

/* To add a format: define one of these, list it in registry.c, and add a sample and a fuzzer. */
struct pi_reader {
    const char *name;                             /* Stable: the JSON's `format`. */
    bool (*probe)(const char *head, size_t size); /* No I/O. */
    struct pi_error *(*read)(struct pi_source *source, struct pi_builder *builder);
};

extern const struct pi_reader pi_reader_kineto;

/* Recognise the source's format from its content, read it, and finish the builder. */
struct pi_error *pi_read_profile(struct pi_source *source, struct pi_builder *builder);

#define PI_HINT_EXPORT_TRACE                                                                       \
    "give it a PyTorch profiler trace, as prof.export_chrome_trace(\"trace.json\") writes"

#endif
