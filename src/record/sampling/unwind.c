#include "record/sampling/unwind.h"

#include "base/clock.h"

/* Reading the map holds up the process's own changes to it. */
#define MAP_LIFE (2 * PI_SECOND)
#define SHORTEST_MAP_LIFE (20 * PI_MS)
#define WORD sizeof(uint64_t)

/* Return addresses may be signed in their upper bits. */
#ifdef __aarch64__
#define ADDRESS_BITS ((UINT64_C(1) << 48) - 1)
#else
#define ADDRESS_BITS UINT64_MAX
#endif

struct walk {
    struct pi_address_space *space;
    const struct pi_snapshot *snapshot;
    struct pi_registers at;
    bool is_return; /* The counter stands after a call, perhaps in the next function. */
};

/* 0 outside the copy. */
static uint64_t load(const struct walk *walk, uint64_t address)
{
    uint64_t offset = address - walk->snapshot->registers.stack_pointer;
    size_t size = walk->snapshot->stack_size;
    return size >= WORD && offset <= size - WORD ? pi_load64(walk->snapshot->stack + offset) : 0;
}

static uint64_t follow(const struct walk *walk, struct pi_recipe recipe, uint64_t frame,
                       uint64_t unchanged)
{
    if (recipe.base == PI_BASE_UNCHANGED)
        return unchanged;
    uint64_t base = recipe.base == PI_BASE_STACK_POINTER   ? walk->at.stack_pointer
                    : recipe.base == PI_BASE_FRAME_POINTER ? walk->at.frame_pointer
                    : recipe.base == PI_BASE_FRAME         ? frame
                                                           : 0;
    uint64_t value = base ? base + (uint64_t)(int64_t)recipe.offset : 0;
    return recipe.is_loaded ? load(walk, value) : value;
}

static bool step(struct walk *walk, const struct pi_unwind_rule *rule)
{
    uint64_t frame = follow(walk, rule->frame, 0, 0);
    struct pi_registers caller = {
        .program_counter = follow(walk, rule->return_address, frame, walk->at.link) & ADDRESS_BITS,
        .stack_pointer = frame,
        .frame_pointer = follow(walk, rule->frame_pointer, frame, walk->at.frame_pointer)};
    /* In an epilogue, a register that is restored already has its place below the stack. */
    if (!caller.frame_pointer && !walk->is_return && rule->frame.base == PI_BASE_STACK_POINTER)
        caller.frame_pointer = walk->at.frame_pointer;
    if (frame < walk->at.stack_pointer || !caller.program_counter)
        return false;
    walk->at = caller;
    walk->is_return = !rule->is_signal_frame;
    return true;
}

enum evidence {
    REFUTED,
    POSSIBLE,
    CERTAIN,
};

/* Whether the instruction before `back` calls the function that begins at `start` in `callee`. */
static enum evidence calls(struct pi_address_space *space, uint64_t back,
                           const struct pi_module *callee, uint64_t start)
{
    const struct pi_module *module = pi_module_at(space, &back);
    const uint8_t *code = module ? pi_elf_code_at(&module->file, back - 7, 7) : NULL;
    if (!code)
        return REFUTED;
#ifdef __aarch64__
    (void)callee, (void)start;
    return POSSIBLE;
#else
    if (code[2] != 0xE8) {
        /* An indirect call is 2, 3, 4, 6 or 7 bytes long. */
        for (size_t at = 0; at < 6; at++)
            if (at != 2 && code[at] == 0xFF && (code[at + 1] & 0x38) == 0x10)
                return POSSIBLE;
        return REFUTED;
    }
    int32_t distance;
    memcpy(&distance, code + 3, sizeof distance);
    uint64_t target = back + (uint64_t)(int64_t)distance;
    if (module == callee && target == start)
        return CERTAIN;
    /* A stub of the linker has no symbol. */
    return start && pi_elf_function_at(&module->file, target, &target) ? REFUTED : POSSIBLE;
#endif
}

/* The kernel does not tell a blocked thread's frame pointer. The frame's record lies further up the
 * stack: a saved pointer, and then the address after the call of this function. */
static uint64_t search_frame_pointer(const struct walk *walk, const struct pi_module *module,
                                     uint64_t start)
{
    uint64_t end = walk->snapshot->registers.stack_pointer + walk->snapshot->stack_size;
    uint64_t possible = 0;
    for (uint64_t record = (walk->at.stack_pointer + 15) / 16 * 16; record + 2 * WORD <= end;
         record += 2 * WORD) {
        enum evidence evidence =
            calls(walk->space, load(walk, record + WORD) & ADDRESS_BITS, module, start);
        if (evidence == CERTAIN)
            return record;
        /* Locals that are never written keep the records of earlier calls, which lead nowhere or
         * back into this function. */
        uint64_t back = load(walk, record + WORD) & ADDRESS_BITS;
        uint64_t caller = 0;
        if (evidence == POSSIBLE && !possible && load(walk, record) - record - 1 < 8 * PI_MIB &&
            !(pi_module_at(walk->space, &back) == module &&
              pi_elf_function_at(&module->file, back, &caller) && caller == start))
            possible = record;
    }
    return possible;
}

static struct pi_module *module_of(struct walk *walk, uint64_t *address)
{
    struct pi_module *module = pi_module_at(walk->space, address);
    if (module || pi_steady_time() - walk->space->read_at < SHORTEST_MAP_LIFE)
        return module;
    /* Compiled code has no file, so a miss may stay one. */
    pi_read_address_space(walk->space);
    return pi_module_at(walk->space, address);
}

size_t pi_unwind(struct pi_address_space *space, const struct pi_snapshot *snapshot,
                 uint32_t frames[PI_DEEPEST_STACK])
{
    /* As in a linker's stub, whose rule needs the counter's value. */
    static const struct pi_unwind_rule just_called = {
#ifdef __aarch64__
        {PI_BASE_STACK_POINTER, false, 0},
        {.base = PI_BASE_UNCHANGED},
#else
        {PI_BASE_STACK_POINTER, false, 8},
        {PI_BASE_FRAME, true, -8},
#endif
        {.base = PI_BASE_UNCHANGED},
        false};
    if (pi_steady_time() - space->read_at > MAP_LIFE)
        pi_read_address_space(space);
    struct walk walk = {space, snapshot, snapshot->registers, false};
    size_t count = 0;
    size_t own_count = 0; /* Without those that only start the thread. */
    for (bool goes_on = true; goes_on && count + PI_MOST_INLINED <= PI_DEEPEST_STACK;) {
        uint64_t address = walk.at.program_counter - walk.is_return;
        struct pi_module *module = module_of(&walk, &address);
        const struct pi_location *found =
            module ? pi_name_location(space->modules, module, address) : NULL;
        if (!found || found->frame_count == 0)
            break;
        struct pi_location location = *found;
        bool is_stub = count == 0 && location.rule.frame.base == PI_BASE_UNKNOWN &&
                       location.rule.return_address.base != PI_BASE_UNKNOWN;
        memcpy(frames + count, location.frames, location.frame_count * sizeof *frames);
        count += location.frame_count;
        own_count = location.starts_threads ? own_count : count;
        if (location.rule.frame.base == PI_BASE_FRAME_POINTER && !walk.at.frame_pointer)
            walk.at.frame_pointer = search_frame_pointer(&walk, module, location.function_start);
        goes_on = step(&walk, is_stub ? &just_called : &location.rule);
    }
    return own_count > 0 ? own_count : count;
}
