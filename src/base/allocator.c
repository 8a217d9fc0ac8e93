// Makes a library's failed allocation end the process, as our own does, so no caller checks for
// one. Left to themselves, libraries report it as bad input or not at all: a sound segment is taken
// for damaged, a key goes missing from JSON, a stack is cut short.
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

#include "base/memory.h"

// A sanitizer must be the first to see each allocation. Before glibc 2.34, dlsym() itself
// allocates.
#if !defined(CORECAST_SANITIZED) && __GLIBC_PREREQ(2, 34)

// A library that asks for this much is acting on a size from an input, and is left to refuse it.
#define SUSPECT_SIZE ((size_t)1 << 30)

// The allocator that this file hides: the C library's, or a preloaded one.
#define NEXT(function)                                                                             \
    ({                                                                                             \
        static __typeof__(function) *_Atomic next;                                                 \
        if (next == NULL) {                                                                        \
            next = (__typeof__(function) *)dlsym(RTLD_NEXT, #function);                            \
        }                                                                                          \
        (__typeof__(function) *)next;                                                              \
    })

static void *checked(void *block, size_t size)
{
    if (block == NULL && size > 0 && size < SUSPECT_SIZE) {
        memory_exhausted();
    }
    return block;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
void *malloc(size_t size)
{
    return checked(NEXT(malloc)(size), size);
}

void *calloc(size_t count, size_t size)
{
    size_t total;
    return checked(NEXT(calloc)(count, size),
                   __builtin_mul_overflow(count, size, &total) ? SUSPECT_SIZE : total);
}

void *realloc(void *block, size_t size)
{
    return checked(NEXT(realloc)(block, size), size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return checked(NEXT(aligned_alloc)(alignment, size), size);
}

int posix_memalign(void **block, size_t alignment, size_t size)
{
    int status = NEXT(posix_memalign)(block, alignment, size);
    if (status == ENOMEM) {
        checked(NULL, size);
    }
    return status;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

#endif
