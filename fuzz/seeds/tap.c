// Linked into the readers' tests, it keeps in $FUZZ_TAP each file that their builders make.
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/input.h"

#define SIZE_LIMIT 65536
#define FILE_LIMIT 400 // some tests try every truncation of a file

struct input *__real_input_open(const char *path, const struct progress *progress,
                                struct error *error);

static void keep(const char *path, const char *folder)
{
    static char bytes[SIZE_LIMIT];
    static int count;
    struct stat status;
    if (count == FILE_LIMIT || stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        status.st_size > SIZE_LIMIT) {
        return;
    }
    char *name = memory_format("%s/%d-%d", folder, getpid(), count++);
    FILE *from = fopen(path, "rb");
    FILE *to = fopen(name, "wb");
    if (from == NULL || to == NULL) {
        abort();
    }
    fwrite(bytes, 1, fread(bytes, 1, sizeof bytes, from), to);
    fclose(from);
    fclose(to);
    free(name);
}

struct input *__wrap_input_open(const char *path, const struct progress *progress,
                                struct error *error)
{
    const char *folder = getenv("FUZZ_TAP");
    if (folder != NULL) {
        keep(path, folder);
    }
    return __real_input_open(path, progress, error);
}

// libFuzzer does its own damage.
void __wrap_assert_survives_damage(struct text bytes)
{
    (void)bytes;
}
