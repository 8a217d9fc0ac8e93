#include "cli/common/secret_file.h"

#include <errno.h>
#include <string.h>

#define FILE_SIZE_LIMIT ((size_t)256 * 1024)

bool secret_file_read(const char *flag, const char *path, char **bytes, size_t *size,
                      struct error *error)
{
    FILE *file = fopen(path, "re");
    int fault = errno;
    if (file != NULL) {
        *bytes = NEW(char, FILE_SIZE_LIMIT + 1);
        *size = fread(*bytes, 1, FILE_SIZE_LIMIT, file);
        fault = ferror(file) ? errno : 0;
        fclose(file);
    }
    if (file == NULL || fault != 0 || *size == FILE_SIZE_LIMIT) {
        return error_set(error, "Give it the path of a file under 256 KiB that this user can read.",
                         "can't read %s: %s", flag, strerror(fault != 0 ? fault : EFBIG));
    }
    return true;
}
