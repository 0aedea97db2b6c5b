/* cmocka, and what several test programs share. Running out of memory fails the test. */
#ifndef PI_TESTS_SUPPORT_H
#define PI_TESTS_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

/* Unlike cmocka's assertions, this is known not to return, which static analysis needs. */
#define require(condition) ((condition) ? (void)0 : stop_test(#condition, __FILE__, __LINE__))
_Noreturn void stop_test(const char *condition, const char *file, int line);

void assert_contains(const char *text, const char *part);
/* Both release the error. */
void assert_no_error(struct pi_error *error);
void assert_error(struct pi_error *error, enum pi_error_code code, const char *message_part);

/* Bytes collected through a stream. Must not move while it is open. Free `bytes`. */
struct buffer {
    FILE *stream;
    char *bytes; /* NUL-terminated. This and `size` are valid once it is closed. */
    size_t size;
};
FILE *buffer_open(struct buffer *buffer);
char *buffer_close(struct buffer *buffer);

void put_repeated(FILE *stream, const char *text, size_t count);

/* A copy, to be freed, with exactly the zero bytes that the scanner may read after it. */
char *padded(const char *text);

/* As a group's setup and teardown: the tests run inside a new, empty folder. */
int enter_scratch_folder(void **state);
int leave_scratch_folder(void **state);

/* Also makes the folders on the way, from the current one. */
void write_file(const char *path, const void *bytes, size_t size);
void write_text_file(const char *path, const char *text);

#endif
