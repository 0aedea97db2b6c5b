/* Finds a CUPTI that suits the job, and asks the driver about its devices. */
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for dl_iterate_phdr
#include <dlfcn.h>
#include <glob.h>
#include <link.h>
#include <stdlib.h>

#include "base/library.h"
#include "base/text.h"
#include "record/cuda/cuda.h"
#include "record/protocol.h"

#define NEWEST_CUDA 13

struct pi_cuda_functions pi_cuda;

#define SYMBOL(name, ...) {#name, offsetof(struct pi_cuda_functions, name)},
static const struct pi_symbol needed[] = {PI_CUPTI_FUNCTIONS(SYMBOL)};
static const struct pi_symbol later[] = {PI_CUPTI_LATER_FUNCTIONS(SYMBOL)};
static const struct pi_symbol of_driver[] = {PI_CU_FUNCTIONS(SYMBOL)};

struct search {
    struct pi_path loaded;   /* A CUPTI that the process has. */
    struct pi_path runtime;  /* The folder of its CUDA runtime. */
    struct pi_path packages; /* The folder of its Python packages. */
    int newest;              /* The last major version of CUDA that the driver and we both know. */
    int refused;             /* That of a CUPTI which was of no use; or 0. */
};

static int look_at(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    struct search *search = context;
    const char *path = object->dlpi_name;
    const char *slash = strrchr(path, '/');
    const char *packages = strstr(path, "-packages/");
    if (slash && pi_starts_with(slash, "/libcupti"))
        search->loaded = pi_format_path("%s", path);
    if (slash && pi_starts_with(slash, "/libcudart"))
        search->runtime = pi_format_path("%.*s", (int)(slash - path), path);
    if (packages)
        search->packages = pi_format_path("%.*s-packages", (int)(packages - path), path);
    return 0;
}

/* The CUPTI of CUDA 12.1 has the number of 11.8's, but knows more functions. */
static int major_of(uint32_t version)
{
    const char *name = NULL;
    if (version >= 130000)
        return (int)(version / 10000);
    if (version == 18 &&
        pi_cuda.cuptiGetCallbackName(PI_CUPTI_CB_DOMAIN_RUNTIME_API, PI_CUPTI_CALL_OF_CUDA_12,
                                     &name) == PI_CUPTI_SUCCESS)
        return 12;
    return version >= 19 ? 12 : version >= 13 ? 11 : 10;
}

static bool try_library(struct search *search, const char *path)
{
    void *library = *path ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
    if (!library)
        return false;
    uint32_t version = 0;
    if (pi_bind_symbols(library, needed, PI_COUNT(needed), &pi_cuda) == 0 &&
        pi_cuda.cuptiGetVersion(&version) == PI_CUPTI_SUCCESS) {
        int major = major_of(version);
        if (major >= 11 && major <= search->newest) {
            pi_bind_symbols(library, later, PI_COUNT(later), &pi_cuda);
            return true;
        }
        search->refused = major;
    }
    dlclose(library);
    return false;
}

/* The newest first. */
static bool try_folder(struct search *search, const char *folder, const char *below)
{
    glob_t found;
    if (!folder || !*folder ||
        glob(pi_format_path("%s%s/libcupti.so.*", folder, below).text, 0, NULL, &found) != 0)
        return false;
    bool succeeded = false;
    for (size_t i = found.gl_pathc; i > 0 && !succeeded; i--)
        succeeded = try_library(search, found.gl_pathv[i - 1]);
    globfree(&found);
    return succeeded;
}

/* The job's own copy comes first: it would get ours in its place, if it loaded that later. */
static bool try_usual_places(struct search *search)
{
    static const char *const names[] = {"libcupti.so.13", "libcupti.so.12", "libcupti.so.11.8",
                                        "libcupti.so"};
    const char *toolkits[] = {getenv("CUDA_HOME"), getenv("CUDA_PATH"), "/usr/local/cuda"};
    if (try_folder(search, search->runtime.text, "") ||
        try_folder(search, search->packages.text, "/nvidia/*/lib"))
        return true;
    for (size_t i = 0; i < PI_COUNT(names); i++)
        if (try_library(search, names[i]))
            return true;
    for (size_t i = 0; i < PI_COUNT(toolkits); i++)
        if (try_folder(search, toolkits[i], "/lib*") ||
            try_folder(search, toolkits[i], "/extras/CUPTI/lib64"))
            return true;
    return false;
}

bool pi_open_cupti(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    int version = 0;
    if (!driver || pi_bind_symbols(driver, of_driver, PI_COUNT(of_driver), &pi_cuda) > 0 ||
        pi_cuda.cuDriverGetVersion(&version) != 0) {
        pi_sink_note("CUDA is not recorded: the driver does not tell its version");
        return false;
    }
    if (version < 11000) {
        pi_sink_note("CUDA is not recorded: the driver is older than CUDA 11. Update it");
        return false;
    }
    struct search search = {.newest = (int)pi_min(version / 1000, NEWEST_CUDA)};
    dl_iterate_phdr(look_at, &search);
    const char *chosen = getenv(PI_CHOSEN_CUPTI);
    chosen = chosen && *chosen ? chosen : NULL;
    /* Two copies in one process would both hook the driver. */
    if (chosen                ? try_library(&search, chosen)
        : *search.loaded.text ? try_library(&search, search.loaded.text)
                              : try_usual_places(&search))
        return true;
    if (search.refused)
        pi_sink_note("CUDA is not recorded: the CUPTI at hand is that of CUDA %d, and with this "
                     "driver it must be of CUDA 11%s. Name another in " PI_CHOSEN_CUPTI,
                     search.refused,
                     search.newest == 11 ? "" : pi_format_path(" to %d", search.newest).text);
    else if (chosen)
        pi_sink_note("CUDA is not recorded: " PI_CHOSEN_CUPTI " names no CUPTI that can be loaded");
    else
        pi_sink_note("CUDA is not recorded: there is no libcupti. It comes with the CUDA toolkit "
                     "and with `pip install nvidia-cuda-cupti%s`; name it in " PI_CHOSEN_CUPTI,
                     search.newest == 11   ? "-cu11"
                     : search.newest == 12 ? "-cu12"
                                           : "");
    return false;
}

static int attribute(int which, int device)
{
    int value = 0;
    pi_cuda.cuDeviceGetAttribute(&value, which, device);
    return value;
}

bool pi_describe_cuda_devices(void)
{
    int count = 0;
    if (pi_cuda.cuDeviceGetCount(&count) != 0)
        return false;
    for (int id = 0, device = 0; id < count && pi_cuda.cuDeviceGet(&device, id) == 0; id++) {
        char name[256] = "";
        size_t memory = 0;
        pi_cuda.cuDeviceGetName(name, sizeof name - 1, device);
        pi_cuda.cuDeviceTotalMem_v2(&memory, device);
        pi_sink_describe_device(&(struct pi_sink_device){
            .name = pi_sink_keep(name),
            .id = id,
            .major = attribute(PI_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device),
            .minor = attribute(PI_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device),
            .processors = attribute(PI_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device),
            .memory = (int64_t)memory});
    }
    return true;
}
