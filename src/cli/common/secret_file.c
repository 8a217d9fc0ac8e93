#include "cli/common/secret_file.h"

#include <errno.h>
#include <string.h>

#include "base/text.h"

#define FILE_SIZE_LIMIT ((size_t)256 * 1024)

bool secret_file_read(const char *flag, const char *path, char **bytes, size_t *size,
                      struct error *error)
{
    *bytes = NEW(char, FILE_SIZE_LIMIT + 1);
    FILE *file = fopen(path, "re");
    *size = file != NULL ? fread(*bytes, 1, FILE_SIZE_LIMIT, file) : 0;
    int fault = file == NULL || ferror(file) ? errno : 0;
    if (file != NULL) {
        fclose(file);
    }
    return (fault == 0 && *size < FILE_SIZE_LIMIT) ||
           error_set(error, "Give it the path of a file under 256 KiB that this user can read.",
                     "can't read %s: %s", flag, strerror(fault != 0 ? fault : EFBIG));
}

static bool is_one_line(struct text text)
{
    for (size_t index = 0; index < text.size; index++) {
        if ((uint8_t)text.start[index] < ' ') {
            return false;
        }
    }
    return true;
}

bool secret_read_line(const char *noun, const char *flag, const char *path, const char *variable,
                      char **line, struct error *error)
{
    const char *value = getenv(variable);
    struct text text = text_of(value != NULL ? value : "");
    *line = NULL;
    if (path == NULL && text.size == 0) {
        return true;
    }
    char *bytes = NULL;
    bool good = path == NULL || secret_file_read(flag, path, &bytes, &text.size, error);
    if (good) {
        text.start = path != NULL ? bytes : text.start;
        text_take(&text, "\ufeff");
        text = text_trim(text);
        *line = memory_format("%.*s", (int)text.size, text.start);
        const char *origin = path != NULL ? path : variable;
        const char *remedy = "Put it there on one line, in UTF-8, with nothing else.";
        good = (text.size > 0 || error_set(error, remedy, "%s is empty", origin)) &&
               (is_one_line(text) ||
                error_set(error, remedy, "%s holds more than a %s", origin, noun));
    }
    free(bytes);
    return good;
}
