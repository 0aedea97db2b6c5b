/*
 * A program written for timemory. Only the way to build it changes:
 *
 *     cc -Iinclude -Iinclude/profileinsight/compat timemory.c -lprofileinsight-measure
 */
#include <timemory/library.h>
#include <timemory/timemory.h>

static void work(const char *name)
{
    timemory_push_region(name);
    timemory_pop_region(name);
}

int main(int argc, char **argv)
{
    timemory_init_library(argc, argv);
    timemory_set_default("wall_clock, CPU_CLOCK");
    timemory_push_region("main");
    work("default");

    timemory_add_components("peak_rss");
    timemory_remove_components("cpu_clock");
    work("changed");

    timemory_push_components_enum(WALL_CLOCK, USER_CLOCK, TIMEMORY_COMPONENTS_END);
    timemory_add_components("sys_clock");
    work("pushed");
    timemory_pop_components();
    work("popped");

    uint64_t first, second = timemory_get_begin_record_types("second", "wall_clock; sys_clock");
    timemory_begin_record("first", &first);
    timemory_end_record(second);
    timemory_end_record(first);

    timemory_pause();
    timemory_pause();
    work("paused");
    timemory_resume();

    void *marker = TIMEMORY_C_BASIC_MARKER("marker", USER_CLOCK); // NOLINT(*-int-to-ptr)
    FREE_TIMEMORY_C_MARKER(marker);
    timemory_pop_region("main");
    timemory_finalize_library();
    return 0;
}
