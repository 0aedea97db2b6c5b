/* Regions in C++:  c++ scopes.cpp -lprofileinsight-measure */
#include <cstdio>
#include <stdexcept>
#include <vector>

#include <profileinsight/measure.hpp>

static void check(int level)
{
    PI_FUNCTION_SCOPE();
    if (level == 1)
        throw std::runtime_error("no convergence");
}

int main()
{
    PI_SCOPE("solve", "cpu");
    for (int level = 0; level < 3; level++) {
        PI_SCOPE("level " + std::to_string(level % 2));
        try {
            check(level);
        } catch (const std::exception &error) {
            std::puts(error.what());
        }
    }

#ifndef PI_MEASURE_DISABLE
    std::vector<profileinsight::overlapping_region> requests;
    for (int i = 0; i < 4; i++)
        requests.emplace_back("request");
    requests.erase(requests.begin());
#endif
}
