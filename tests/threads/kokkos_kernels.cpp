#include <Kokkos_Core.hpp>
#include <cstdio>

int main(int count, char** arguments) {
    const Kokkos::ScopeGuard kokkos(count, arguments);
    int sum = 0;
    Kokkos::Profiling::pushRegion("solve");
    for (int step = 0; step < 3; ++step) Kokkos::parallel_for("N steps", 10, [](int /*index*/) {});
    Kokkos::parallel_reduce(
        "dot", 10, [](int index, int& part) { part += index; }, sum);
    Kokkos::parallel_for(10, [](int /*index*/) {});
    Kokkos::Profiling::popRegion();
    std::printf("%d\n", sum);
}
