// Preloaded into a program, it makes one allocation fail, whether ours or a library's.
//
// ALLOCATION_TALLY names a file that holds a `struct tally`, which a test may change at any time.
// Only the 1st, 2nd, 4th, 8th... allocation from each call stack is counted, so that a sample of
// numbers isn't spent on the busiest loop. The failed one's stack goes to ALLOCATION_STACK.
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define TOLD_FRAMES 8 // that tell one call stack from another
#define SHOWN_FRAMES 24
#define SLOT_BITS 20

struct tally {
    _Atomic int64_t counted;
    _Atomic int64_t failing; // the number of the one to fail, or 0
};

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

static struct tally *tally;
static _Atomic uint32_t visits[1 << SLOT_BITS];
static _Thread_local bool is_inside __attribute__((tls_model("initial-exec")));

__attribute__((constructor)) static void tally_open(void)
{
    void *frame;
    backtrace(&frame, 1); // its first call loads a library
    const char *path = getenv("ALLOCATION_TALLY");
    int file = path != NULL ? open(path, O_RDWR) : -1;
    void *shared = mmap(NULL, sizeof *tally, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (shared == MAP_FAILED) {
        abort();
    }
    close(file);
    tally = shared;
}

static bool is_counted(void)
{
    void *frames[TOLD_FRAMES];
    uint64_t hash = 0;
    for (int index = backtrace(frames, TOLD_FRAMES); index-- > 0;) {
        hash = (hash ^ ((uintptr_t)frames[index] & 0xfff)) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 29; // only places within pages go in, which are the same in every run
    }
    uint32_t before = visits[hash >> (64 - SLOT_BITS)]++;
    return (before & (before + 1)) == 0;
}

static void stack_write(void)
{
    void *frames[SHOWN_FRAMES];
    const char *path = getenv("ALLOCATION_STACK");
    int file = path != NULL ? open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600) : -1;
    backtrace_symbols_fd(frames, backtrace(frames, SHOWN_FRAMES), file);
    close(file);
}

static bool must_fail(void)
{
    if (tally == NULL || is_inside) {
        return false;
    }
    is_inside = true;
    bool fails = is_counted() && ++tally->counted == tally->failing;
    if (fails) {
        stack_write();
        errno = ENOMEM;
    }
    is_inside = false;
    return fails;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
void *malloc(size_t size)
{
    return must_fail() ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    return must_fail() ? NULL : __libc_calloc(count, size);
}

void *realloc(void *block, size_t size)
{
    return size > 0 && must_fail() ? NULL : __libc_realloc(block, size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return must_fail() ? NULL : __libc_memalign(alignment, size);
}

int posix_memalign(void **block, size_t alignment, size_t size)
{
    *block = aligned_alloc(alignment, size);
    return *block != NULL ? 0 : ENOMEM;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
