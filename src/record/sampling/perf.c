#include "record/sampling/perf.h"

#include <asm/perf_regs.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Room for five snapshots. It counts against the limit on locked memory. */
#define RING_BYTES (256 * PI_KIB)

/* They come in the order of their numbers. */
#ifdef __aarch64__
#define REGISTERS                                                                                  \
    (1ULL << PERF_REG_ARM64_X29 | 1ULL << PERF_REG_ARM64_LR | 1ULL << PERF_REG_ARM64_SP |          \
     1ULL << PERF_REG_ARM64_PC)
#else
#define REGISTERS (1ULL << PERF_REG_X86_BP | 1ULL << PERF_REG_X86_SP | 1ULL << PERF_REG_X86_IP)
#endif

struct sample {
    struct perf_event_header header;
    uint64_t time;
    uint64_t abi;
    uint64_t frame_pointer;
#ifdef __aarch64__
    uint64_t link;
#endif
    uint64_t stack_pointer;
    uint64_t program_counter;
    uint64_t room; /* That many bytes of stack follow, and then how many of them are filled. */
};

/* Most systems let a user sample only outside the kernel. */
static int open_event(struct pi_perf_source *source, int thread, int64_t period)
{
    struct perf_event_attr event = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof event,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = (uint64_t)period,
        .sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_regs_user = REGISTERS,
        .sample_stack_user = PI_STACK_BYTES,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
        .exclude_hv = true,
    };
    long descriptor = syscall(SYS_perf_event_open, &event, thread, -1, -1, PERF_FLAG_FD_CLOEXEC);
    source->excludes_kernel = descriptor < 0 && (errno == EACCES || errno == EPERM);
    event.exclude_kernel = true;
    if (source->excludes_kernel)
        descriptor = syscall(SYS_perf_event_open, &event, thread, -1, -1, PERF_FLAG_FD_CLOEXEC);
    return (int)descriptor;
}

static size_t mapped_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE) + RING_BYTES;
}

int pi_perf_source_open(struct pi_perf_source *source, int thread, int64_t period)
{
    int descriptor = open_event(source, thread, period);
    if (descriptor < 0)
        return errno;
    void *memory = mmap(NULL, mapped_size(), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    int failure = memory == MAP_FAILED ? errno : 0;
    /* The mapping keeps the event alive. */
    close(descriptor);
    source->memory = failure ? NULL : memory;
    return failure;
}

void pi_perf_source_close(struct pi_perf_source *source)
{
    if (source->memory)
        munmap(source->memory, mapped_size());
    source->memory = NULL;
}

int pi_perf_refusal(void)
{
    struct pi_perf_source source = {0};
    int failure = pi_perf_source_open(&source, 0, PI_SECOND);
    pi_perf_source_close(&source);
    return failure;
}

static void copy_out(const struct perf_event_mmap_page *page, uint64_t position, void *out,
                     size_t size)
{
    const char *ring = (const char *)page + page->data_offset;
    size_t offset = position % RING_BYTES;
    size_t first = pi_min_size(size, RING_BYTES - offset);
    memcpy(out, ring + offset, first);
    memcpy((char *)out + first, ring, size - first);
}

static bool read_sample(const struct perf_event_mmap_page *page, uint64_t position,
                        struct pi_snapshot *snapshot)
{
    struct sample sample;
    copy_out(page, position, &sample, sizeof sample);
    if (sample.header.size < sizeof sample || sample.abi != PERF_SAMPLE_REGS_ABI_64)
        return false;
    snapshot->time = (int64_t)sample.time;
    snapshot->registers = (struct pi_registers){.program_counter = sample.program_counter,
                                                .stack_pointer = sample.stack_pointer,
                                                .frame_pointer = sample.frame_pointer};
#ifdef __aarch64__
    snapshot->registers.link = sample.link;
#endif
    uint64_t filled = 0;
    if (sample.room > 0)
        copy_out(page, position + sizeof sample + sample.room, &filled, sizeof filled);
    snapshot->stack_size = pi_min_size(filled, PI_STACK_BYTES);
    copy_out(page, position + sizeof sample, snapshot->stack, snapshot->stack_size);
    return true;
}

bool pi_perf_source_take(struct pi_perf_source *source, struct pi_snapshot *snapshot,
                         uint64_t *lost)
{
    struct perf_event_mmap_page *page = source->memory;
    bool found = false;
    while (page && !found &&
           page->data_tail < __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE)) {
        struct {
            struct perf_event_header header;
            uint64_t id;
            uint64_t lost;
        } record;
        copy_out(page, page->data_tail, &record, sizeof record);
        *lost += record.header.type == PERF_RECORD_LOST ? record.lost : 0;
        found = record.header.type == PERF_RECORD_SAMPLE &&
                read_sample(page, page->data_tail, snapshot);
        __atomic_store_n(&page->data_tail, page->data_tail + record.header.size, __ATOMIC_RELEASE);
    }
    return found;
}
