/*
 * Loads SQLite, zstd, ISA-L and zlib at their first call, since loading them at the start would be
 * a third of what `time` adds to a command. Each listed function is defined here as a jump, so the
 * linker leaves its library out. One that is not listed works too, and brings that cost back.
 */
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/installation.h"

#define EXIT_NOT_RUN 127
/* It is empty, and links the libraries that the build found, or a wheel's renamed copies. */
#define DEPENDENCIES "libprofileinsight-dependencies.so"

// clang-format off
#define SQLITE(X) \
    X(sqlite3_bind_double) X(sqlite3_bind_int64) X(sqlite3_bind_parameter_count) \
    X(sqlite3_bind_text) X(sqlite3_close) X(sqlite3_column_count) X(sqlite3_column_double) \
    X(sqlite3_column_int) X(sqlite3_column_name) X(sqlite3_column_text) X(sqlite3_column_type) \
    X(sqlite3_create_function) X(sqlite3_db_config) X(sqlite3_db_filename) X(sqlite3_db_handle) \
    X(sqlite3_deserialize) X(sqlite3_errmsg) X(sqlite3_errstr) X(sqlite3_exec) \
    X(sqlite3_file_control) X(sqlite3_finalize) X(sqlite3_free) X(sqlite3_limit) \
    X(sqlite3_mprintf) X(sqlite3_open) X(sqlite3_open_v2) X(sqlite3_prepare_v2) X(sqlite3_reset) \
    X(sqlite3_result_error_code) X(sqlite3_result_null) X(sqlite3_set_authorizer) \
    X(sqlite3_step) X(sqlite3_stmt_readonly) X(sqlite3_str_append) X(sqlite3_str_appendall) \
    X(sqlite3_str_appendf) X(sqlite3_str_finish) X(sqlite3_str_new) X(sqlite3_user_data) \
    X(sqlite3_value_blob) X(sqlite3_value_bytes) X(sqlite3_value_double) X(sqlite3_value_int64) \
    X(sqlite3_value_numeric_type) X(sqlite3_value_text) X(sqlite3_value_type)
#define ZSTD(X) \
    X(ZSTD_createDStream) X(ZSTD_decompressStream) X(ZSTD_freeDStream) X(ZSTD_getErrorCode) \
    X(ZSTD_isError)
#define ZLIB(X)                                                                                    \
    X(gzclose) X(gzdopen) X(gzwrite) X(inflate) X(inflateEnd) X(inflateInit2_) X(inflateReset)
#define ISAL(X) X(isal_inflate) X(isal_inflate_init)

/* JUMP goes to a function's address if that is known, and otherwise to BIND, which asks for it and
 * keeps the registers of the arguments. */
#if defined(__x86_64__)
#define JUMP(function) \
    "endbr64; lea " function "(%rip), %r11; cmpq $0, (%r11); je pi_bind_and_jump; jmp *(%r11)"
#define BIND \
    ".irp r, rdi, rsi, rdx, rcx, r8, r9, rax; push %\\r; .endr; sub $128, %rsp\n" \
    ".irp n, 0, 1, 2, 3, 4, 5, 6, 7; movaps %xmm\\n, 16 * \\n(%rsp); .endr\n" \
    "mov %r11, %rdi; call pi_bind_deferred; mov %rax, %r11\n" \
    ".irp n, 0, 1, 2, 3, 4, 5, 6, 7; movaps 16 * \\n(%rsp), %xmm\\n; .endr\n" \
    "add $128, %rsp; .irp r, rax, r9, r8, rcx, rdx, rsi, rdi; pop %\\r; .endr; jmp *%r11"
#elif defined(__aarch64__) /* The hint is BTI C. */
#define JUMP(function) \
    "hint 34; adrp x17, " function "; add x17, x17, :lo12:" function "\n" \
    "ldar x16, [x17]; cbz x16, pi_bind_and_jump; br x16"
#define BIND \
    "stp x29, x30, [sp, -208]!\n" \
    ".irp n, 0, 1, 2, 3, 4, 5, 6, 7; str x\\n, [sp, 16 + 8 * \\n]; str q\\n, [sp, 80 + 16 * \\n]\n" \
    ".endr; mov x0, x17; bl pi_bind_deferred; mov x16, x0\n" \
    ".irp n, 0, 1, 2, 3, 4, 5, 6, 7; ldr x\\n, [sp, 16 + 8 * \\n]; ldr q\\n, [sp, 80 + 16 * \\n]\n" \
    ".endr; ldp x29, x30, [sp], 208; br x16"
#endif
// clang-format on

#ifdef JUMP
struct function {
    void *_Atomic address; /* First, for JUMP. */
    const char *name;
    const char *usual_library;
};

static void *open_library(const struct function *function)
{
    struct pi_arena arena = {0};
    const char *folder = pi_library_folder(&arena);
    const char *path = folder ? pi_arena_format(&arena, "%s/" DEPENDENCIES, folder) : NULL;
    void *library = path ? dlopen(path, RTLD_LAZY) : NULL;
    pi_arena_deinit(&arena);
    /* The program may have been started as the loader's argument, or have been copied alone. */
    library = library ? library : dlopen("$ORIGIN/../lib/" DEPENDENCIES, RTLD_LAZY);
    return library ? library : dlopen(function->usual_library, RTLD_LAZY);
}

/* Ends the program as the loader would. */
__attribute__((used)) void *pi_bind_deferred(struct function *function)
{
    int callers_errno = errno;
    void *library = open_library(function);
    void *address = library ? dlsym(library, function->name) : NULL;
    if (!address) {
        fprintf(stderr, "profileinsight: %s\nTry: install that library, or this program again\n",
                dlerror());
        _exit(EXIT_NOT_RUN);
    }
    errno = callers_errno;
    function->address = address;
    return address;
}

#define CODE(name, code)                                                                           \
    __asm__(".pushsection .text; .balign 16; .globl " #name "; .hidden " #name "; .type " #name    \
            ", %function\n" #name ": " code "\n.popsection");
#define DEFINE(name, library)                                                                      \
    __attribute__((used)) struct function pi_deferred_##name = {NULL, #name, library};             \
    CODE(name, JUMP("pi_deferred_" #name))
#define IN_SQLITE(name) DEFINE(name, "libsqlite3.so.0")
#define IN_ZSTD(name) DEFINE(name, "libzstd.so.1")
#define IN_ZLIB(name) DEFINE(name, "libz.so.1")
#define IN_ISAL(name) DEFINE(name, "libisal.so.2")

CODE(pi_bind_and_jump, BIND)
SQLITE(IN_SQLITE)
ZSTD(IN_ZSTD)
ZLIB(IN_ZLIB)
ISAL(IN_ISAL)
#endif
