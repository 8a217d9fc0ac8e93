#include "cli/runtime/plan_folder.h"

#include <errno.h>
#include <sys/stat.h>

typedef ARRAY(char *) path_list;

static bool path_refuse(const char *path, struct error *error)
{
    if (errno == EEXIST) {
        return error_set(error, "Give -o a new folder: a plan replaces nothing.",
                         "%s already exists", path);
    }
    return error_set(error, "Give -o a folder that you can write to, and that has room.",
                     "can't write %s: %s", path, strerror(errno));
}

// Makes a file, or a folder if there is no text. Takes over the path.
static bool path_make(char *path, const char *text, path_list *made, struct error *error)
{
    FILE *out = text != NULL ? fopen(path, "wxe") : NULL;
    if (text != NULL ? out == NULL : mkdir(path, ACCESSPERMS) != 0) {
        path_refuse(path, error);
        free(path);
        return false;
    }
    ARRAY_PUSH(*made, path);
    if (out == NULL) {
        return true;
    }
    bool written = fputs(text, out) >= 0;
    return (fclose(out) == 0 && written) || path_refuse(path, error);
}

bool plan_folder_write(const char *folder, const struct plan *plan, struct error *error)
{
    path_list made = {0};
    struct stat status;
    bool good =
        stat(folder, &status) == 0 || path_make(memory_format("%s", folder), NULL, &made, error);
    for (size_t number = 1; good && number <= plan->processes.count; number++) {
        good = path_make(memory_format("%s/process-%zu", folder, number), NULL, &made, error);
        ARRAY_EACH (file, plan->processes.items[number - 1].files) {
            good = good && path_make(memory_format("%s/process-%zu/%s", folder, number, file->name),
                                     file->text, &made, error);
        }
    }
    for (size_t index = made.count; index-- > 0;) {
        if (!good) {
            remove(made.items[index]);
        }
        free(made.items[index]);
    }
    ARRAY_FREE(made);
    return good;
}
