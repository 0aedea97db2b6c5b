/* What a counter's name means. */
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/text.h"
#include "measure/components/perf.h"

#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name
#define SOFTWARE(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name
#define CACHE(cache, operation, result)                                                            \
    PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##operation << 8 |    \
                            PERF_COUNT_HW_CACHE_RESULT_##result << 16

/* The kernel's own, which need no library. */
static const struct {
    const char *name;
    uint32_t type;
    uint64_t config;
    const char *description;
} events[] = {
    {"task-clock", SOFTWARE(TASK_CLOCK), "CPU time"},
    {"page-faults", SOFTWARE(PAGE_FAULTS), "Page faults in user mode"},
    {"minor-faults", SOFTWARE(PAGE_FAULTS_MIN), "Those that read no disk"},
    {"major-faults", SOFTWARE(PAGE_FAULTS_MAJ), "Those that read a disk"},
    {"context-switches", SOFTWARE(CONTEXT_SWITCHES), "Context switches"},
    {"cpu-migrations", SOFTWARE(CPU_MIGRATIONS), "Moves to another core"},
    {"cycles", HARDWARE(CPU_CYCLES), "Cycles"},
    {"ref-cycles", HARDWARE(REF_CPU_CYCLES), "Cycles at the nominal clock"},
    {"instructions", HARDWARE(INSTRUCTIONS), "Instructions"},
    {"branches", HARDWARE(BRANCH_INSTRUCTIONS), "Branches"},
    {"branch-misses", HARDWARE(BRANCH_MISSES), "Mispredicted branches"},
    {"cache-references", HARDWARE(CACHE_REFERENCES), "Cache accesses, mostly of the last level"},
    {"cache-misses", HARDWARE(CACHE_MISSES), "Those that missed"},
    {"stalled-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND), "Cycles without instructions"},
    {"stalled-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND), "Cycles stalled in execution"},
    {"L1-dcache-loads", CACHE(L1D, READ, ACCESS), "Level 1 data loads"},
    {"L1-dcache-stores", CACHE(L1D, WRITE, ACCESS), "Level 1 data stores"},
    {"L1-dcache-load-misses", CACHE(L1D, READ, MISS), "Level 1 data load misses"},
    {"L1-icache-load-misses", CACHE(L1I, READ, MISS), "Level 1 instruction misses"},
    {"LLC-loads", CACHE(LL, READ, ACCESS), "Last level loads"},
    {"LLC-load-misses", CACHE(LL, READ, MISS), "Last level load misses"},
    {"LLC-stores", CACHE(LL, WRITE, ACCESS), "Last level stores"},
    {"LLC-store-misses", CACHE(LL, WRITE, MISS), "Last level store misses"},
    {"dTLB-load-misses", CACHE(DTLB, READ, MISS), "Data TLB load misses"},
    {"dTLB-store-misses", CACHE(DTLB, WRITE, MISS), "Data TLB store misses"},
    {"iTLB-load-misses", CACHE(ITLB, READ, MISS), "Instruction TLB misses"},
};

/* Intel counts instructions by width, and a fused multiply-add twice. */
#define FP "FP_ARITH_INST_RETIRED:"
#define DOUBLES_TO_256 FP "SCALAR_DOUBLE 2*" FP "128B_PACKED_DOUBLE 4*" FP "256B_PACKED_DOUBLE"
#define SINGLES_TO_256 FP "SCALAR_SINGLE 4*" FP "128B_PACKED_SINGLE 8*" FP "256B_PACKED_SINGLE"
#define DOUBLES DOUBLES_TO_256 " 8*" FP "512B_PACKED_DOUBLE"
#define SINGLES SINGLES_TO_256 " 16*" FP "512B_PACKED_SINGLE"

/* A formula is the first of its '|'-separated sums whose events this CPU has. A sum's terms are
 * "EVENT" or "WEIGHT*EVENT", separated by spaces. */
static const struct {
    const char *name;
    const char *formula;
    const char *description;
} presets[] = {
    {"PAPI_TOT_CYC", "cycles", "Cycles"},
    {"PAPI_REF_CYC", "ref-cycles", "Cycles at the nominal clock"},
    {"PAPI_TOT_INS", "instructions", "Instructions"},
    {"PAPI_RES_STL", "RESOURCE_STALLS:ANY|stalled-cycles-backend", "Cycles stalled on a resource"},
    {"PAPI_BR_INS", "branches", "Branches"},
    {"PAPI_BR_CN", "BR_INST_RETIRED:COND|RETIRED_CONDITIONAL_BRANCH_INSTRUCTIONS",
     "Conditional branches"},
    {"PAPI_BR_MSP", "branch-misses", "Mispredicted branches"},
    {"PAPI_LD_INS",
     "MEM_INST_RETIRED:ALL_LOADS|MEM_UOPS_RETIRED:ALL_LOADS|"
     "LS_DISPATCH:LD_DISPATCH:LD_ST_DISPATCH|LD_SPEC",
     "Loads"},
    {"PAPI_SR_INS",
     "MEM_INST_RETIRED:ALL_STORES|MEM_UOPS_RETIRED:ALL_STORES|"
     "LS_DISPATCH:STORE_DISPATCH:LD_ST_DISPATCH|ST_SPEC",
     "Stores"},
    {"PAPI_LST_INS",
     "MEM_INST_RETIRED:ALL_LOADS MEM_INST_RETIRED:ALL_STORES|"
     "MEM_UOPS_RETIRED:ALL_LOADS MEM_UOPS_RETIRED:ALL_STORES|"
     "LS_DISPATCH:LD_DISPATCH:STORE_DISPATCH:LD_ST_DISPATCH|LD_SPEC ST_SPEC",
     "Loads and stores"},
    {"PAPI_L1_DCA",
     "LS_DISPATCH:LD_DISPATCH:STORE_DISPATCH:LD_ST_DISPATCH|L1D_CACHE|"
     "L1-dcache-loads L1-dcache-stores",
     "Level 1 data accesses"},
    {"PAPI_L1_DCM", "L1-dcache-load-misses", "Level 1 data misses"},
    {"PAPI_L1_ICM", "L1-icache-load-misses", "Level 1 instruction misses"},
    {"PAPI_L1_TCM", "L1-dcache-load-misses L1-icache-load-misses", "Level 1 misses"},
    {"PAPI_L2_DCA", "L2_RQSTS:ALL_DEMAND_REFERENCES|L2D_CACHE", "Level 2 data accesses"},
    {"PAPI_L2_DCM",
     "LONGEST_LAT_CACHE:REFERENCE -1*L2_RQSTS:CODE_RD_MISS|"
     "CORE_TO_L2_CACHEABLE_REQUEST_ACCESS_STATUS:LS_RD_BLK_C|L2D_CACHE_REFILL",
     "Level 2 data misses"},
    {"PAPI_L2_TCM", "LONGEST_LAT_CACHE:REFERENCE|L2D_CACHE_REFILL", "Level 2 misses"},
    {"PAPI_L3_TCA", "LONGEST_LAT_CACHE:REFERENCE|L3D_CACHE", "Level 3 accesses"},
    {"PAPI_L3_TCM", "LONGEST_LAT_CACHE:MISS|L3D_CACHE_REFILL", "Level 3 misses"},
    {"PAPI_TLB_DM",
     "DTLB_LOAD_MISSES:WALK_COMPLETED DTLB_STORE_MISSES:WALK_COMPLETED|"
     "dTLB-load-misses",
     "Data TLB misses"},
    {"PAPI_TLB_IM", "iTLB-load-misses", "Instruction TLB misses"},
    {"PAPI_FP_OPS",
     "RETIRED_SSE_AVX_FLOPS:ANY|" DOUBLES " " SINGLES "|" DOUBLES_TO_256 " " SINGLES_TO_256,
     "Floating-point operations"},
    {"PAPI_DP_OPS", DOUBLES "|" DOUBLES_TO_256, "Double-precision operations"},
    {"PAPI_SP_OPS", SINGLES "|" SINGLES_TO_256, "Single-precision operations"},
};

const char *pi_perf_name_at(size_t index)
{
    if (index < PI_COUNT(events))
        return events[index].name;
    index -= PI_COUNT(events);
    return index < PI_COUNT(presets) ? presets[index].name : NULL;
}

static struct perf_event_attr in_user_mode(uint32_t type, uint64_t config)
{
    return (struct perf_event_attr){
        .type = type, .config = config, .exclude_kernel = 1, .exclude_hv = 1};
}

static bool add_event(struct pi_perf_recipe *recipe, const char *name, int64_t weight)
{
    struct perf_event_attr *event = &recipe->events[recipe->count];
    recipe->weights[recipe->count++] = weight;
    for (size_t i = 0; i < PI_COUNT(events); i++)
        if (strcasecmp(name, events[i].name) == 0) {
            *event = in_user_mode(events[i].type, events[i].config);
            recipe->description = events[i].description;
            return true;
        }
    recipe->description = "An event of this CPU";
    size_t digits = name[0] == 'r' ? strspn(name + 1, "0123456789abcdefABCDEF") : 0;
    /* "read" is no number. */
    if (digits > 0 && digits <= 16 && !name[digits + 1] && strpbrk(name, "0123456789")) {
        *event = in_user_mode(PERF_TYPE_RAW, strtoull(name + 1, NULL, 16));
        return true;
    }
    return pi_libpfm_encode(name, event, &recipe->fault);
}

static bool add_sum(struct pi_perf_recipe *recipe, const char *term)
{
    *recipe = (struct pi_perf_recipe){0};
    for (;; term++) {
        char *star;
        int64_t weight = strtoll(term, &star, 10);
        term = *star == '*' ? star + 1 : term;
        char name[96];
        size_t length = strcspn(term, " |");
        snprintf(name, sizeof name, "%.*s", (int)length, term);
        if (!add_event(recipe, name, *star == '*' ? weight : 1) || recipe->fault)
            return false;
        term += length;
        if (*term != ' ')
            return true;
    }
}

static void use_formula(struct pi_perf_recipe *recipe, const char *formula)
{
    for (const char *sum = formula; sum; sum = strchr(sum, '|')) {
        sum += *sum == '|';
        if (add_sum(recipe, sum))
            return;
    }
    recipe->fault = pi_why_no_libpfm() ? pi_why_no_libpfm() : "this CPU has no event for it";
}

bool pi_perf_look_up(const char *name, struct pi_perf_recipe *recipe)
{
    *recipe = (struct pi_perf_recipe){0};
    for (size_t i = 0; i < PI_COUNT(presets); i++)
        if (strcmp(name, presets[i].name) == 0) {
            use_formula(recipe, presets[i].formula);
            recipe->description = presets[i].description;
            return true;
        }
    if (pi_starts_with(name, "PAPI_")) {
        recipe->fault = "it is not among the presets that `profileinsight avail counters` lists";
        return true;
    }
    if (add_event(recipe, name, 1))
        return true;
    /* Without the library, what looks like one of its names is taken for one. */
    recipe->fault = pi_why_no_libpfm();
    return recipe->fault && strpbrk(name, ":ABCDEFGHIJKLMNOPQRSTUVWXYZ");
}
