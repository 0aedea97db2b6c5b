/* gzip, through ISA-L where the build found it and zlib otherwise. */
#include <stdlib.h>

#include "base/source.h"

#ifdef PI_HAVE_ISAL
#include <isa-l/igzip_lib.h>
typedef struct inflate_state inflater;
#else
#include <zlib.h>
typedef z_stream inflater;
#endif

enum progress {
    GOING,
    MEMBER_ENDED,
    BROKEN,
};

struct gzip_source {
    struct pi_source base;
    inflater stream;
    enum progress progress;
    bool ended;
    struct pi_source_input input;
};

#ifdef PI_HAVE_ISAL
static bool begin_member(inflater *stream)
{
    isal_inflate_init(stream);
    stream->crc_flag = ISAL_GZIP;
    return true;
}

static enum progress run_inflater(inflater *stream)
{
    if (isal_inflate(stream) != ISAL_DECOMP_OK)
        return BROKEN;
    return stream->block_state == ISAL_BLOCK_FINISH ? MEMBER_ENDED : GOING;
}

static void release(struct pi_source *source)
{
    (void)source;
}
#else
static bool begin_member(inflater *stream)
{
    const int gzip_only = 16;
    return (stream->state ? inflateReset(stream) : inflateInit2(stream, gzip_only + MAX_WBITS)) ==
           Z_OK;
}

static enum progress run_inflater(inflater *stream)
{
    int status = inflate(stream, Z_NO_FLUSH);
    if (status == Z_STREAM_END)
        return MEMBER_ENDED;
    return status == Z_OK || status == Z_BUF_ERROR ? GOING : BROKEN;
}

static void release(struct pi_source *source)
{
    inflateEnd(&((struct gzip_source *)source)->stream);
}
#endif

/* Parallel compressors write many members. Anything else after one is padding. */
static struct pi_error *begin_next_member(struct gzip_source *gzip)
{
    struct pi_source_input *input = &gzip->input;
    struct pi_error *error = pi_source_refill(gzip->base.inner, input);
    gzip->ended = input->size < 2 || input->bytes[0] != '\x1f' || input->bytes[1] != '\x8b';
    gzip->progress = GOING;
    return error ? error : pi_error_unless_allocated(begin_member(&gzip->stream));
}

static struct pi_error *read_gzip(struct pi_source *source, char *buffer, size_t size, size_t *got)
{
    struct gzip_source *gzip = (struct gzip_source *)source;
    struct pi_source_input *input = &gzip->input;
    inflater *stream = &gzip->stream;
    for (*got = 0; *got == 0 && !gzip->ended;) {
        struct pi_error *error = NULL;
        if (gzip->progress == MEMBER_ENDED)
            error = begin_next_member(gzip);
        else if (input->used == input->size)
            error = pi_source_refill(source->inner, input);
        if (error || gzip->ended)
            return error;
        stream->next_in = (unsigned char *)input->bytes + input->used;
        stream->avail_in = (uint32_t)(input->size - input->used);
        stream->next_out = (unsigned char *)buffer;
        stream->avail_out = (uint32_t)size;
        gzip->progress = run_inflater(stream);
        input->used = input->size - stream->avail_in;
        *got = size - stream->avail_out;
        if (gzip->progress == BROKEN)
            source->ending = PI_SOURCE_CORRUPT;
        else if (gzip->progress == GOING && input->size == 0 && *got == 0)
            source->ending = PI_SOURCE_CUT;
        gzip->ended = source->ending != PI_SOURCE_WHOLE;
    }
    return NULL;
}

struct pi_error *pi_source_add_gzip(struct pi_source **source)
{
    struct gzip_source *gzip = pi_source_create_layer(sizeof *gzip, *source);
    if (!gzip)
        return pi_error_no_memory();
    gzip->base.read = read_gzip;
    gzip->base.release = release;
    gzip->progress = MEMBER_ENDED;
    *source = &gzip->base;
    return NULL;
}
