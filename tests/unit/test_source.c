#include <zlib.h>
#include <zstd.h>

#include "base/source.h"
#include "random.h"
#include "support.h"

/* Even compressed, this fills a layer's input buffer more than once. */
#define SIZE (300 * PI_KIB)

typedef void packer(FILE *out, const char *bytes, size_t size);

static char content[SIZE];
static unsigned char packed[2 * SIZE];

static void put_gzip(FILE *out, const char *bytes, size_t size)
{
    z_stream stream = {.next_in = (unsigned char *)bytes,
                       .avail_in = (uInt)size,
                       .next_out = packed,
                       .avail_out = sizeof packed};
    require(deflateInit2(&stream, 1, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY) == Z_OK);
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    fwrite(packed, 1, stream.total_out, out);
    deflateEnd(&stream);
}

static void put_zstd(FILE *out, const char *bytes, size_t size)
{
    ZSTD_CCtx *context = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    size_t length = ZSTD_compress2(context, packed, sizeof packed, bytes, size);
    require(!ZSTD_isError(length));
    fwrite(packed, 1, length, out);
    ZSTD_freeCCtx(context);
}

static packer *const packers[] = {put_gzip, put_zstd};

static void pack_content(packer *pack, size_t size, struct buffer *file)
{
    uint64_t seed = 1;
    for (size_t i = 0; i < size; i++)
        content[i] = (char)('a' + random_below(&seed, 26));
    pack(buffer_open(file), content, size);
    buffer_close(file);
}

/* Checks that all it gives is a start of `expected`, and returns how much that is. */
static size_t unpack(const char *bytes, size_t size, const char *expected, size_t expected_size,
                     enum pi_source_ending ending)
{
    struct pi_source *source;
    assert_no_error(pi_source_open_memory(bytes, size, &source));
    size_t total = 0;
    char piece[3001];
    for (size_t got = sizeof piece; got == sizeof piece; total += got) {
        assert_no_error(pi_source_read(source, piece, sizeof piece, &got));
        require(total + got <= expected_size);
        assert_true(memcmp(piece, expected + total, got) == 0);
    }
    assert_int_equal(pi_source_ending(source), ending);
    pi_source_close(source);
    return total;
}

static void assert_whole(const char *bytes, size_t size, const char *expected, size_t expected_size)
{
    assert_int_equal(unpack(bytes, size, expected, expected_size, PI_SOURCE_WHOLE), expected_size);
}

TEST(unpacks_by_content_even_twice_over)
{
    for (size_t i = 0; i < PI_COUNT(packers); i++) {
        struct buffer once;
        struct buffer twice;
        pack_content(packers[i], SIZE, &once);
        put_gzip(buffer_open(&twice), once.bytes, once.size);
        buffer_close(&twice);
        assert_whole(content, SIZE, content, SIZE);
        assert_whole(once.bytes, once.size, content, SIZE);
        assert_whole(twice.bytes, twice.size, content, SIZE);
        free(once.bytes);
        free(twice.bytes);
    }
}

TEST(joins_members_and_frames_of_any_size)
{
    for (size_t i = 0; i < PI_COUNT(packers); i++) {
        struct buffer file;
        pack_content(packers[i], SIZE, &file);
        free(file.bytes);
        FILE *out = buffer_open(&file);
        size_t done = 0;
        for (size_t size = 0; done + size <= SIZE; done += size, size = size * 2 + 1)
            packers[i](out, content + done, size);
        buffer_close(&file);
        assert_whole(file.bytes, file.size, content, done);
        free(file.bytes);
    }
}

TEST(zeros_after_gzip_are_padding)
{
    struct buffer file;
    put_gzip(buffer_open(&file), "{}", 2);
    fwrite((char[512]){0}, 1, 512, file.stream);
    buffer_close(&file);
    assert_whole(file.bytes, file.size, "{}", 2);
    free(file.bytes);
}

TEST(a_cut_at_any_byte_is_known_as_one)
{
    for (size_t i = 0; i < PI_COUNT(packers); i++) {
        struct buffer file;
        pack_content(packers[i], 400, &file);
        for (size_t size = 4; size < file.size; size++)
            unpack(file.bytes, size, content, 400, PI_SOURCE_CUT);
        free(file.bytes);
    }
}

TEST(what_precedes_a_cut_is_kept)
{
    for (size_t i = 0; i < PI_COUNT(packers); i++) {
        struct buffer file;
        pack_content(packers[i], SIZE, &file);
        assert_in_range(unpack(file.bytes, file.size * 9 / 10, content, SIZE, PI_SOURCE_CUT),
                        SIZE * 8 / 10, SIZE - 1);
        free(file.bytes);
    }
}

TEST(a_wrong_checksum_is_corruption)
{
    static const size_t checksum_from_end[] = {8, 4};
    for (size_t i = 0; i < PI_COUNT(packers); i++) {
        struct buffer file;
        pack_content(packers[i], SIZE, &file);
        file.bytes[file.size - checksum_from_end[i]] ^= 1;
        assert_in_range(unpack(file.bytes, file.size, content, SIZE, PI_SOURCE_CORRUPT),
                        SIZE * 8 / 10, SIZE);
        free(file.bytes);
    }
}

TEST(a_huge_zstd_window_is_refused)
{
    static const char one_gib_window[] = "\x28\xb5\x2f\xfd\x00\xa0\x09\x00\x00x";
    struct pi_source *source;
    assert_error(pi_source_open_memory(one_gib_window, sizeof one_gib_window - 1, &source),
                 PI_ERROR_LIMIT, "window");
    assert_null(source);
}

TEST(utf16_is_known_with_or_without_its_mark)
{
    assert_whole("{\0\"\0\xe9\0", 6, "{\"é", 4);
    assert_whole("\0{\0\"\0\xe9", 6, "{\"é", 4);
    assert_whole("\xff\xfe{\0", 4, "\xef\xbb\xbf{", 4);
    assert_whole("\xfe\xff\0{", 4, "\xef\xbb\xbf{", 4);
}

TEST(half_a_utf16_pair_becomes_a_stray_byte)
{
    assert_whole("[\0 \0\x3d\xd8]\0", 8, "[ \xff]", 4);
}

TEST(utf16_pairs_may_straddle_buffers)
{
    struct buffer file;
    struct buffer expected;
    fwrite("[\0 \0 \0", 1, 6, buffer_open(&file));
    put_repeated(file.stream, "\x3d\xd8\x01\xde", 40000);
    fputs("[  ", buffer_open(&expected));
    put_repeated(expected.stream, "😁", 40000);
    buffer_close(&file);
    buffer_close(&expected);
    assert_whole(file.bytes, file.size, expected.bytes, expected.size);
    free(file.bytes);
    free(expected.bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unpacks_by_content_even_twice_over),
        cmocka_unit_test(joins_members_and_frames_of_any_size),
        cmocka_unit_test(zeros_after_gzip_are_padding),
        cmocka_unit_test(a_cut_at_any_byte_is_known_as_one),
        cmocka_unit_test(what_precedes_a_cut_is_kept),
        cmocka_unit_test(a_wrong_checksum_is_corruption),
        cmocka_unit_test(a_huge_zstd_window_is_refused),
        cmocka_unit_test(utf16_is_known_with_or_without_its_mark),
        cmocka_unit_test(half_a_utf16_pair_becomes_a_stray_byte),
        cmocka_unit_test(utf16_pairs_may_straddle_buffers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
