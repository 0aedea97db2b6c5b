/* Runs main() of a library that it loads privately, as Python loads a module; that many times. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    int status = 0;
    for (int times = argc > 2 ? atoi(argv[2]) : 1; times > 0 && status == 0; times--) {
        void *library = dlopen(argv[1], RTLD_LAZY | RTLD_LOCAL);
        if (!library)
            return fprintf(stderr, "%s\n", dlerror());
        status = ((int (*)(int, char **))dlsym(library, "main"))(1, argv);
        if (times > 1)
            dlclose(library);
    }
    return status;
}
