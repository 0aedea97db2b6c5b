#include "base/text.h"
#include "readers/reader.h"

static const struct pi_reader *const readers[] = {&pi_reader_kineto};

/* Files that people bring by mistake, so that the refusal can say what they are. */
static const struct {
    size_t offset;
    const char *magic;
    const char *what;
    const char *hint;
} strangers[] = {
    {0, "version https://git-lfs", "a Git LFS pointer, not the file itself", "run git lfs pull"},
    {0, "PK\x03\x04", "a zip archive", "unzip it, and give the trace or the folder inside"},
    {257, "ustar", "a tar archive", "unpack it, and give the trace or the folder inside"},
    {0, "BZh", "compressed with bzip2", "pipe it in: bzip2 -dc FILE | profileinsight -"},
    {0, "\xfd\x37zXZ", "compressed with xz", "pipe it in: xz -dc FILE | profileinsight -"},
    {0, "SQLite format 3", "an SQLite database, which this release does not read", NULL},
    {0, "NVIDIA Tegra Profiler", "an Nsight Systems report, which this release does not read",
     NULL},
    {0, "NVR", "an Nsight Compute report, which this release does not read", NULL},
    {0, "\x80\x04", "a Python pickle, such as a memory snapshot", NULL},
    {0, "\x80\x05", "a Python pickle, such as a memory snapshot", NULL},
    {0, "<!DOCTYPE html", "a web page", "download the raw file rather than the page about it"},
    {0, "<!doctype html", "a web page", "download the raw file rather than the page about it"},
};

static struct pi_error *refuse(const struct pi_source *source)
{
    if (source->head_size == 0)
        return pi_error_create(PI_ERROR_FORMAT, "let the job finish exporting, or copy it again",
                               pi_source_ending(source) == PI_SOURCE_WHOLE
                                   ? "it is empty"
                                   : "its compressed data is damaged from the start");
    for (size_t i = 0; i < PI_COUNT(strangers); i++) {
        size_t length = strlen(strangers[i].magic);
        if (source->head_size >= strangers[i].offset + length &&
            memcmp(source->head + strangers[i].offset, strangers[i].magic, length) == 0)
            return pi_error_create(PI_ERROR_FORMAT,
                                   strangers[i].hint ? strangers[i].hint : PI_HINT_EXPORT_TRACE,
                                   "it is %s", strangers[i].what);
    }
    return pi_error_create(PI_ERROR_FORMAT, PI_HINT_EXPORT_TRACE,
                           "it is not a profile: it does not begin as a JSON trace does");
}

struct pi_error *pi_read_profile(struct pi_source *source, struct pi_builder *builder)
{
    for (size_t i = 0; i < PI_COUNT(readers); i++) {
        if (!readers[i]->probe(source->head, source->head_size))
            continue;
        builder->profile->format = readers[i]->name;
        struct pi_error *error = readers[i]->read(source, builder);
        return error ? error : pi_builder_finish(builder);
    }
    return refuse(source);
}
