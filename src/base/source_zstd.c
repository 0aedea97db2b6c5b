#include <zstd.h>
#include <zstd_errors.h>

#include "base/source.h"

struct zstd_source {
    struct pi_source base;
    ZSTD_DStream *stream;
    bool inside_frame;
    bool ended;
    struct pi_source_input input;
};

static struct pi_error *read_zstd(struct pi_source *source, char *buffer, size_t size, size_t *got)
{
    struct zstd_source *zstd = (struct zstd_source *)source;
    struct pi_source_input *input = &zstd->input;
    for (*got = 0; *got == 0 && !zstd->ended;) {
        struct pi_error *error =
            input->used == input->size ? pi_source_refill(source->inner, input) : NULL;
        if (error)
            return error;
        ZSTD_inBuffer in = {input->bytes, input->size, input->used};
        ZSTD_outBuffer out = {.size = size};
        out.dst = buffer;
        size_t result = ZSTD_decompressStream(zstd->stream, &out, &in);
        input->used = in.pos;
        *got = out.pos;
        if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge)
            return pi_error_create(PI_ERROR_LIMIT, "zstd -dc --long=31 FILE | profileinsight -",
                                   "its zstd window is over the limit of 128 MiB");
        if (ZSTD_isError(result))
            source->ending = PI_SOURCE_CORRUPT;
        else if (input->size > 0 || *got > 0)
            zstd->inside_frame = result != 0;
        else if (zstd->inside_frame)
            source->ending = PI_SOURCE_CUT;
        zstd->ended = ZSTD_isError(result) || (input->size == 0 && *got == 0);
    }
    return NULL;
}

static void release(struct pi_source *source)
{
    ZSTD_freeDStream(((struct zstd_source *)source)->stream);
}

struct pi_error *pi_source_add_zstd(struct pi_source **source)
{
    struct zstd_source *zstd = pi_source_create_layer(sizeof *zstd, *source);
    if (!zstd)
        return pi_error_no_memory();
    zstd->base.read = read_zstd;
    zstd->base.release = release;
    zstd->stream = ZSTD_createDStream();
    *source = &zstd->base;
    return pi_error_unless_allocated(zstd->stream);
}
