/**
 * @file
 * Regions that end with their scope, for C++11 and later. Link -lprofileinsight-measure.
 *
 *     void solve()
 *     {
 *         PI_SCOPE("solve");
 *         ...
 *     }
 */
#ifndef PROFILEINSIGHT_MEASURE_HPP
#define PROFILEINSIGHT_MEASURE_HPP

#include <string>

#include <profileinsight/measure.h>

namespace profileinsight
{

/** A nested region, from here until the scope is left, by an exception too. The name is copied. */
class region
{
  public:
    explicit region(const char *name) noexcept
    {
        pi_region_begin(name);
    }
    explicit region(const std::string &name) noexcept : region(name.c_str())
    {
    }
    /** With more components, such as "cpu,peak_rss". */
    region(const char *name, const char *components) noexcept
    {
        if (pi_measure_is_on())
            pi_region_begin_with(name, components);
    }
    region(const std::string &name, const char *components) noexcept
        : region(name.c_str(), components)
    {
    }
    ~region()
    {
        pi_region_end(nullptr);
    }
    region(const region &) = delete;
    region &operator=(const region &) = delete;
};

/** A region that may overlap others. It can be moved, so as to outlive the scope that began it. */
class overlapping_region
{
  public:
    overlapping_region() noexcept = default;
    explicit overlapping_region(const char *name) noexcept : handle_(pi_region_start(name))
    {
    }
    explicit overlapping_region(const std::string &name) noexcept : overlapping_region(name.c_str())
    {
    }
    overlapping_region(overlapping_region &&other) noexcept : handle_(other.handle_)
    {
        other.handle_ = 0;
    }
    overlapping_region &operator=(overlapping_region &&other) noexcept
    {
        if (this != &other) {
            stop();
            handle_ = other.handle_;
            other.handle_ = 0;
        }
        return *this;
    }
    ~overlapping_region()
    {
        stop();
    }
    /** End it before its scope does. */
    void stop() noexcept
    {
        pi_region_stop(handle_);
        handle_ = 0;
    }

  private:
    uint64_t handle_ = 0;
};

} // namespace profileinsight

#define PI_SCOPE_JOIN(prefix, number) prefix##number
#define PI_SCOPE_VARIABLE(number) PI_SCOPE_JOIN(pi_scope_, number)

/* With -DPI_MEASURE_DISABLE these evaluate nothing, and the library need not be linked. */
#ifdef PI_MEASURE_DISABLE
#define PI_SCOPE(...) ((void)sizeof(::profileinsight::region(__VA_ARGS__)))
#else
/** Takes a name, and optionally components. */
#define PI_SCOPE(...)                                                                              \
    const ::profileinsight::region PI_SCOPE_VARIABLE(__COUNTER__)                                  \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }
#endif
/** Named after the enclosing function. */
#define PI_FUNCTION_SCOPE() PI_SCOPE(__func__)

#endif
