/* ROCTx and NVTX: a stack of ranges, and others by handle. */
#include "base/common.h"
#include "measure/forward/forward.h"

static void begin(void *data, const struct pi_region_event *event)
{
    const pi_any_function *calls = ((struct pi_tool *)data)->calls;
    if (event->kind == PI_REGION_NESTED)
        ((int (*)(const char *))calls[PI_TOOL_BEGIN])(event->name);
    else if (calls[PI_TOOL_START] && calls[PI_TOOL_STOP])
        *event->note = ((uint64_t(*)(const char *))calls[PI_TOOL_START])(event->name);
}

static void end(void *data, const struct pi_region_event *event)
{
    const pi_any_function *calls = ((struct pi_tool *)data)->calls;
    if (event->kind == PI_REGION_NESTED)
        ((int (*)(void))calls[PI_TOOL_END])();
    else if (calls[PI_TOOL_START] && calls[PI_TOOL_STOP])
        ((void (*)(uint64_t))calls[PI_TOOL_STOP])(*event->note);
}

const struct pi_forward_style pi_style_ranges = {.begin = begin, .end = end};

/*
 * NVTX has no library to call. A tool asks each client for a table of slots in each of its modules,
 * and fills them with its own functions. The numbers are those of nvtxTypes.h.
 */
enum {
    TABLE_CALLBACKS = 1,
    TABLE_VERSION = 3,
    NVTX_VERSION = 3
};
enum {
    MODULE_CORE = 1,
    MODULE_COUNT = 7,
    MOST_SLOTS = 16
};
enum {
    CORE_START = 5,
    CORE_END = 7,
    CORE_PUSH = 9,
    CORE_POP = 11
};

static pi_any_function slots[MODULE_COUNT][MOST_SLOTS];

static int get_slots(int module, pi_any_function ***table, unsigned *count)
{
    /* With slot 0, which is not used. */
    static const unsigned counts[MODULE_COUNT] = {0, 16, 9, 15, 7, 16, 7};
    static pi_any_function *tables[MODULE_COUNT][MOST_SLOTS + 1];
    if (module < MODULE_CORE || module >= MODULE_COUNT)
        return 0;
    for (unsigned slot = 1; slot < counts[module]; slot++)
        tables[module][slot] = &slots[module][slot];
    if (table)
        *table = tables[module];
    if (count)
        *count = counts[module];
    return 1;
}

static void accept_version(uint32_t version)
{
    (void)version;
}

static const void *get_table(uint32_t id)
{
    static const struct {
        size_t size;
        int (*get_slots)(int, pi_any_function ***, unsigned *);
    } callbacks = {sizeof callbacks, get_slots};
    static const struct {
        size_t size;
        uint32_t version, reserved;
        void (*accept_version)(uint32_t);
    } version = {sizeof version, NVTX_VERSION, 0, accept_version};
    if (id == TABLE_CALLBACKS)
        return &callbacks;
    return id == TABLE_VERSION ? &version : NULL;
}

static const char *open_nvtx(struct pi_tool *tool)
{
    const pi_any_function *core = slots[MODULE_CORE];
    if (!((int (*)(const void *(*)(uint32_t)))tool->calls[PI_TOOL_OPEN])(get_table) ||
        !core[CORE_PUSH] || !core[CORE_POP])
        return "the attached tool takes no ranges";
    tool->calls[PI_TOOL_BEGIN] = core[CORE_PUSH];
    tool->calls[PI_TOOL_END] = core[CORE_POP];
    tool->calls[PI_TOOL_START] = core[CORE_START];
    tool->calls[PI_TOOL_STOP] = core[CORE_END];
    return NULL;
}

const struct pi_forward_style pi_style_nvtx = {.open = open_nvtx, .begin = begin, .end = end};
