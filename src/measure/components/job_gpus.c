#include "measure/components/job_gpus.h"

#include <profileinsight/measure.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "measure/components/kernel_files.h"

static struct pi_gpu *whole_of(struct pi_gpu *gpu)
{
    return pi_gpu_info(gpu)->parent ? pi_gpu_info(gpu)->parent : gpu;
}

size_t pi_job_gpu_position(const struct pi_job_gpus *gpus, struct pi_gpu *gpu)
{
    size_t position = 0;
    while (position < gpus->count && gpus->devices[position] != whole_of(gpu))
        position++;
    return position;
}

static void add(struct pi_job_gpus *gpus, struct pi_gpu *gpu)
{
    if (pi_job_gpu_position(gpus, gpu) == gpus->count && gpus->count < PI_MOST_JOB_GPUS)
        gpus->devices[gpus->count++] = whole_of(gpu);
}

/* All or none. */
static bool add_named(struct pi_job_gpus *gpus, const char *list)
{
    while (*list) {
        char name[96];
        size_t length = strcspn(list, ",");
        snprintf(name, sizeof name, "%.*s", (int)length, list);
        struct pi_gpu *gpu = pi_gpus_find(gpus->set, name);
        if (!gpu) {
            snprintf(gpus->fault, sizeof gpus->fault, "there is no GPU '%s'", name);
            gpus->count = 0;
            return false;
        }
        add(gpus, gpu);
        list += length + (list[length] == ',');
    }
    return true;
}

/* CUDA numbers GPUs of one model by their address, as we do. */
static bool are_alike_and_nvidia(const struct pi_gpus *set)
{
    const char *model = pi_gpu_info(pi_gpus_get(set, 0))->pci_id;
    struct pi_gpu *gpu;
    for (size_t i = 0; (gpu = pi_gpus_get(set, i)); i++)
        if (strcmp(pi_gpu_info(gpu)->vendor, "nvidia") != 0 ||
            pi_text_compare(pi_gpu_info(gpu)->pci_id, model) != 0)
            return false;
    return true;
}

static void choose(struct pi_job_gpus *gpus)
{
    const char *chosen = pi_setting_get("GPUS");
    if (chosen && *chosen) {
        add_named(gpus, chosen);
        return;
    }
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    if (visible && (are_alike_and_nvidia(gpus->set) || pi_is_letter(*visible))) {
        bool hides_all = !*visible || *visible == '-';
        if (hides_all)
            snprintf(gpus->fault, sizeof gpus->fault, "CUDA_VISIBLE_DEVICES hides every GPU");
        if (hides_all || add_named(gpus, visible))
            return;
    }
    gpus->fault[0] = '\0';
    struct pi_gpu *gpu;
    for (size_t i = 0; (gpu = pi_gpus_get(gpus->set, i)); i++)
        add(gpus, gpu);
}

void pi_open_job_gpus(struct pi_job_gpus *gpus)
{
    *gpus = (struct pi_job_gpus){0};
    const char *root = pi_machine_root();
    struct pi_gpu_options options = {.size = sizeof options, .sysroot = *root ? root : NULL};
    struct pi_error *error = pi_gpus_open(&options, &gpus->set);
    if (!error && pi_gpus_get(gpus->set, 0)) {
        choose(gpus);
        return;
    }
    const char *reason = error ? pi_error_message(error) : pi_gpus_warning(gpus->set, 0);
    snprintf(gpus->fault, sizeof gpus->fault, "%s",
             reason ? reason : "no AMD or NVIDIA GPU was found");
    pi_error_destroy(error);
}
