/* Which devices a command is about. */
#include "cli/gpu/commands.h"
#include "report/screen.h"

const struct pi_option pi_gpu_options[] = {
    {"device", "ID,...", "only these: an id from `gpu list`, a bus id or a unique id"},
    {"sysroot", "DIR", "read the sys/ and proc/ captured in DIR"},
    {0},
};

bool pi_is_selected(const struct pi_gpu_selection *selection, const struct pi_gpu *gpu)
{
    for (size_t i = 0; i < selection->devices.count; i++)
        if (selection->devices.items[i] == gpu)
            return true;
    return false;
}

static struct pi_error *add_named(struct pi_gpu_selection *named, const char *list)
{
    for (bool has_more = true; has_more;) {
        char name[128];
        size_t length = strcspn(list, ",");
        snprintf(name, sizeof name, "%.*s", (int)length, list);
        struct pi_gpu *gpu = pi_gpus_find(named->gpus, name);
        if (!gpu)
            return pi_error_create(PI_ERROR_ARGUMENT, "`profileinsight gpu list` shows their ids",
                                   "there is no GPU '%s'", name);
        if (!PI_PUSH(&named->devices, gpu))
            return pi_error_no_memory();
        has_more = list[length] == ',';
        list += length + has_more;
    }
    return NULL;
}

static struct pi_error *choose(const struct pi_arguments *arguments,
                               struct pi_gpu_selection *selection)
{
    struct pi_gpu_selection named = {.gpus = selection->gpus};
    struct pi_error *error = NULL;
    for (size_t i = 0; !error && i < arguments->use_count; i++)
        if (strcmp(arguments->uses[i].name, "device") == 0)
            error = add_named(&named, arguments->uses[i].value);
    struct pi_gpu *gpu;
    for (size_t i = 0; !error && (gpu = pi_gpus_get(selection->gpus, i)); i++)
        if (named.devices.count == 0 || pi_is_selected(&named, gpu) ||
            pi_is_selected(&named, pi_gpu_info(gpu)->parent))
            error = pi_error_unless_allocated(PI_PUSH(&selection->devices, gpu));
    free(named.devices.items);
    return error;
}

const char *pi_hint_at_gpus(const struct pi_arguments *arguments)
{
    return pi_option_value(arguments, "sysroot")
               ? "give --sysroot the folder that holds the captured sys/"
               : "check that the amdgpu or nvidia driver is loaded, and that a container or a "
                 "batch job was given a GPU";
}

struct pi_error *pi_select_gpus(const struct pi_arguments *arguments, bool needs_one,
                                struct pi_gpu_selection *selection)
{
    *selection = (struct pi_gpu_selection){0};
    if (arguments->path_count > 0)
        return pi_error_create(PI_ERROR_ARGUMENT, "choose a GPU with --device",
                               "'%s' is not expected here", arguments->paths[0]);
    const struct pi_gpu_options options = {.size = sizeof options,
                                           .sysroot = pi_option_value(arguments, "sysroot")};
    struct pi_error *error = pi_gpus_open(&options, &selection->gpus);
    if (error)
        return error;
    const char *warning;
    for (size_t i = 0; (warning = pi_gpus_warning(selection->gpus, i)); i++)
        pi_write_warning(stderr, pi_choose_style(arguments, stderr), warning);
    if (needs_one && !pi_gpus_get(selection->gpus, 0))
        return pi_error_create(PI_ERROR_IO, pi_hint_at_gpus(arguments),
                               "no AMD or NVIDIA GPU was found");
    return choose(arguments, selection);
}

void pi_release_gpus(struct pi_gpu_selection *selection)
{
    free(selection->devices.items);
    pi_gpus_close(selection->gpus);
}
