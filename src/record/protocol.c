#include "record/protocol.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"

struct pi_path pi_format_path(const char *format, ...)
{
    struct pi_path path;
    va_list arguments;
    va_start(arguments, format);
    // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): wrong in a file that is compiled twice
    int length = vsnprintf(path.text, sizeof path.text, format, arguments);
    va_end(arguments);
    if (length < 0 || (size_t)length >= sizeof path.text)
        path.text[0] = '\0';
    return path;
}

bool pi_path_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

struct pi_path pi_capture_folder(const char *folder, int capture)
{
    return capture > 0 ? pi_format_path("%s/capture-%d", folder, capture)
                       : pi_format_path("%s", folder);
}

struct pi_path pi_control_file(const char *folder, const char *name)
{
    return pi_format_path("%s/" PI_CONTROL_FOLDER "/%s", folder, name);
}

struct pi_own_host pi_own_host(void)
{
    struct pi_own_host name = {""};
    if (gethostname(name.text, sizeof name.text - 1) != 0 || !name.text[0])
        return (struct pi_own_host){"host"};
    return name;
}

int64_t pi_variable_number(const char *name)
{
    const char *text = getenv(name);
    return text && pi_is_digit(*text) ? strtoll(text, NULL, 10) : -1;
}
