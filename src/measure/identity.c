#include "measure/identity.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/rank.h"
#include "measure/process.h"

static int rank = -1, rank_count = -1;
static uint64_t job;

void pi_measure_set_rank(int new_rank, int new_count)
{
    if (new_rank < 0)
        return;
    PI_STORE(rank_count, new_count > new_rank ? new_count : -1);
    PI_STORE(rank, new_rank);
}

static uint64_t hash_job_name(void)
{
    static const char *const names[] = {"SLURM_JOB_ID", "SLURM_STEP_ID",  "PBS_JOBID",
                                        "LSB_JOBID",    "PMIX_NAMESPACE", "TORCHELASTIC_RUN_ID"};
    uint64_t hash = 0;
    for (size_t i = 0; i < PI_COUNT(names); i++) {
        const char *value = getenv(names[i]);
        if (value && strcmp(value, "none") != 0)
            hash = pi_stable_hash(hash, value);
    }
    return hash;
}

void pi_identity_load(void)
{
    struct pi_launched_rank launched = pi_launched_rank();
    if (PI_LOAD(rank) < 0)
        pi_measure_set_rank(launched.rank, launched.count);
    PI_STORE(job, hash_job_name());
}

uint64_t pi_stable_hash(uint64_t hash, const char *text)
{
    hash ^= UINT64_C(0xcbf29ce484222325); /* FNV-1a. */
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
    return hash;
}

struct pi_identity pi_identify(void)
{
    struct pi_identity who = {
        .pid = getpid(),
        .parent_pid = getppid(),
        .rank = PI_LOAD(rank),
        .rank_count = PI_LOAD(rank_count),
        .job = PI_LOAD(job),
        .start_unix_ns = PI_LOAD(pi_toolkit.start_unix_ns),
        .end_unix_ns = pi_wall_time(),
    };
    if (who.start_unix_ns == 0)
        who.start_unix_ns = who.end_unix_ns;
    snprintf(who.program, sizeof who.program, "%s", program_invocation_short_name);
    gethostname(who.host, sizeof who.host - 1);
    return who;
}
