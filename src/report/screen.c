#include "report/screen.h"

#include <inttypes.h>

#include "base/demangle.h"
#include "base/text.h"

static void add(struct pi_line *line, const char *format, va_list arguments) PI_PRINTF(2, 0);

static void add(struct pi_line *line, const char *format, va_list arguments)
{
    size_t room = sizeof line->text - line->length;
    int length = vsnprintf(line->text + line->length, room, format, arguments);
    line->length += length < 0 ? 0 : pi_min_size((size_t)length, room - 1);
}

void pi_line_add(struct pi_line *line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add(line, format, arguments);
    va_end(arguments);
}

void pi_line_join(struct pi_line *line, const char *separator, const char *format, ...)
{
    pi_line_add(line, "%s", line->length > 0 ? separator : "");
    va_list arguments;
    va_start(arguments, format);
    add(line, format, arguments);
    va_end(arguments);
}

void pi_set_ink(FILE *stream, struct pi_style style, const char *code)
{
    if (style.has_colour)
        fprintf(stream, "\x1b[%sm", code);
}

void pi_write_bar(FILE *stream, double share, int width)
{
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    int length = (int)(share * width * 8 + 0.5);
    for (int i = 0; i < length / 8; i++)
        fputs("█", stream);
    fputs(eighths[length > 0 ? length % 8 : 1], stream);
}

/* A path loses its leading folders until the frame fits. */
static struct pi_line describe_frame(const char *file, int64_t line, const char *function,
                                     size_t width)
{
    for (const char *rest = file;;) {
        struct pi_line frame = {0};
        pi_line_add(&frame, "%s%s%s %s", rest == file ? "" : "…", rest, pi_line_suffix(line).text,
                    function ? function : "");
        rest = strpbrk(rest + 1, "/\\");
        if (!rest || pi_text_width(frame.text) <= width)
            return frame;
    }
}

static void add_if_it_fits(struct pi_line *line, size_t width, const char *prefix, const char *text)
{
    if (text && (line->length == 0 ||
                 pi_text_width(line->text) + strlen(prefix) + pi_text_width(text) + 3 <= width))
        pi_line_join(line, " · ", "%s%s", prefix, text);
}

struct pi_line pi_describe_place(const struct pi_place *place, size_t width)
{
    struct pi_line line = {0};
    if (place->file)
        line = describe_frame(place->file, place->line, place->function, width);
    if (place->kernel)
        add_if_it_fits(&line, width, "", pi_short_kernel_name(place->kernel).text);
    const char *range = place->range;
    if (range && pi_starts_with(range, "enumerate(DataLoader)#"))
        range = strstr(range, "SingleProcess")  ? "DataLoader without workers"
                : strstr(range, "MultiProcess") ? "DataLoader with workers"
                                                : "DataLoader";
    bool range_is_long = range && strlen(range) > width / 2;
    add_if_it_fits(&line, width, "", range_is_long ? NULL : range);
    add_if_it_fits(&line, width, "", place->operator_name);
    add_if_it_fits(&line, width, "", range_is_long ? range : NULL);
    add_if_it_fits(&line, width, "", place->module);
    add_if_it_fits(&line, width, "untraced code before ", place->next_operator);
    return line;
}

void pi_write_place(FILE *stream, const struct pi_place *place, size_t column, size_t width)
{
    size_t room = width - column;
    pi_write_fitted(stream, pi_describe_place(place, room).text, room);
    if (place->framework_file) {
        fprintf(stream, "\n%*s→ ", (int)column - 2, "");
        pi_write_fitted(stream,
                        describe_frame(place->framework_file, place->framework_line,
                                       place->framework_function, room)
                            .text,
                        room);
    }
    fputc('\n', stream);
}

struct pi_line pi_short_kernel_name(const char *name)
{
    struct pi_line line = {0};
    char function[256];
    char *demangled = pi_demangle(name);
    pi_function_name(demangled ? demangled : name, function, sizeof function);
    free(demangled);
    /* Copies are named in words. */
    bool is_signature = pi_matches(name, "^void |::|<") || !strchr(name, ' ') ||
                        (strchr(name, '(') && strchr(name, '(') < strchr(name, ' '));
    pi_line_add(&line, "%s", is_signature && *function ? function : name);
    /* PyTorch's wrappers are told apart by the function that they apply. */
    const char *applied = strchr(name, '<');
    if (!applied ||
        !pi_matches(function, "elementwise_kernel|reduce_kernel$|multi_tensor_apply_kernel$"))
        return line;
    while (*applied) {
        size_t length = 0;
        while (pi_is_letter(applied[length]) || pi_is_digit(applied[length]) ||
               applied[length] == '_')
            length++;
        snprintf(function, sizeof function, "%.*s", (int)pi_min_size(length, 80), applied);
        if (pi_matches(function, "Functor|_kernel|Kernel|Ops$|_functor$|_impl$|_scalar$") &&
            !pi_matches(function, "^gpu_kernel|naryFunctor$|^gpu_index_kernel")) {
            pi_line_add(&line, "<%s>", function);
            break;
        }
        applied += length ? length : 1;
    }
    return line;
}

void pi_write_warning(FILE *stream, struct pi_style style, const char *message)
{
    pi_set_ink(stream, style, PI_YELLOW);
    fputs("! ", stream);
    pi_set_ink(stream, style, PI_PLAIN);
    pi_write_wrapped(stream, message, 2, style.width);
}
