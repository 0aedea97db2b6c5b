// Healthy: a step computes, reduces 16 MiB, gathers 4 MiB and sends 1 MiB to itself, on one rank.
#include <nccl.h>

#include "relax.cuh"

constexpr int COUNT = 1 << 22;
constexpr int ROUNDS = 4096;

static void check_nccl(ncclResult_t status)
{
    if (status == ncclSuccess)
        return;
    std::fprintf(stderr, "NCCL: %s\n", ncclGetErrorString(status));
    std::exit(EXIT_FAILURE);
}

int main(int argc, char **argv)
{
    Options options = parse_options(argc, argv, {"healthy"});
    std::vector<float> values = sample_values(COUNT);
    DeviceArray<float> in(values), out(COUNT), sums(COUNT), part(COUNT / 4);
    ncclUniqueId id;
    ncclComm_t world;
    check_nccl(ncclGetUniqueId(&id));
    check_nccl(ncclCommInitRank(&world, 1, id, 0));
    run_steps(options, [&] {
        relax<<<COUNT / BLOCK, BLOCK>>>(in, out, ROUNDS);
        check_nccl(ncclAllReduce(out, sums, COUNT, ncclFloat, ncclSum, world, nullptr));
        check_nccl(ncclAllGather(out, part, COUNT / 4, ncclFloat, world, nullptr));
        check_nccl(ncclGroupStart());
        check_nccl(ncclSend(sums, COUNT / 16, ncclFloat, 0, world, nullptr));
        check_nccl(ncclRecv(part, COUNT / 16, ncclFloat, 0, world, nullptr));
        check_nccl(ncclGroupEnd());
    });
    check_nccl(ncclCommDestroy(world));
    return check_results(sums.to_host(), [&](size_t i) { return relaxed(values[i], ROUNDS); });
}
