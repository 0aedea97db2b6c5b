/*
 * A Kokkos program that knows nothing of the toolkit. With Debian's Kokkos:
 *
 *     g++ -I/usr/include/trilinos views.cpp -o views -ltrilinos_kokkoscore
 *     profileinsight time --with kokkos -- ./views
 */
#include <cstdio>

#include <Kokkos_Core.hpp>
#include <Kokkos_Profiling_ProfileSection.hpp>

int main(int argc, char **argv)
{
    Kokkos::ScopeGuard kokkos(argc, argv);
    const int length = 1000;
    Kokkos::Profiling::ProfilingSection section("all work");
    section.start();

    Kokkos::Profiling::pushRegion("solve");
    Kokkos::View<double *> x("x", length), y("y", length);
    for (int round = 0; round < 3; round++)
        Kokkos::parallel_for(
            "fill", length, KOKKOS_LAMBDA(int i) { x(i) = i; });
    Kokkos::deep_copy(y, x);
    Kokkos::Profiling::popRegion();

    double total = 0;
    Kokkos::parallel_reduce(
        "add", length, KOKKOS_LAMBDA(int i, double &sum) { sum += y(i); }, total);
    Kokkos::parallel_scan(
        "running sum", length, KOKKOS_LAMBDA(int i, double &sum, bool) { sum += y(i); });
    section.stop();
    std::printf("total %g\n", total);
}
