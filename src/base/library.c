#include "base/library.h"

#include <dlfcn.h>
#include <string.h>

bool library_load(const char *file, const char *package, const struct library_function *functions,
                  size_t count, struct error *error)
{
    void *library = dlopen(file, RTLD_LAZY | RTLD_LOCAL);
    bool found = library != NULL;
    for (size_t index = 0; found && index < count; index++) {
        void *address = dlsym(library, functions[index].name);
        memcpy(functions[index].pointer, &address, sizeof address);
        found = address != NULL;
    }
    if (!found) {
        const char *cause = dlerror();
        // glibc tells only in words that it found the file, and couldn't map it.
        char *remedy =
            cause != NULL && strstr(cause, " map ") != NULL
                ? memory_format("Allow more memory, and check that its disk isn't mounted noexec.")
                : memory_format("Install it. On Debian: apt-get install %s.", package);
        error_set(error, remedy, "can't load %s: %s", file,
                  cause != NULL ? cause : "a function is missing");
        free(remedy);
    }
    return found;
}
