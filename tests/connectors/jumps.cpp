/* For -finstrument-functions: ways of leaving a function other than by returning. */
#include <setjmp.h>
#include <unistd.h>

static jmp_buf back;

namespace solver
{
void fail(int how)
{
    if (how)
        throw how;
    longjmp(back, 1);
}
} // namespace solver

static void attempt(int how)
{
    try {
        if (!setjmp(back))
            solver::fail(how);
    } catch (int) {
    }
}

static void slow()
{
    usleep(200);
}

int main()
{
    attempt(0);
    attempt(1);
    for (int i = 0; i < 30; i++)
        slow();
}
