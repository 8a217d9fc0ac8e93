#include "cli/common/operands.h"

#include <stdio.h>
#include <string.h>

bool operands_check(const char *command, const word_list *paths, struct error *error)
{
    if (paths->count == 0) {
        char remedy[sizeof error->remedy];
        snprintf(remedy, sizeof remedy, "Name one, as in 'corecast %s shop.corecast'.", command);
        return error_set(error, remedy, "there is no file to read");
    }
    size_t dashes = 0;
    ARRAY_EACH (path, *paths) {
        dashes += strcmp(*path, "-") == 0;
    }
    return dashes <= 1 ||
           error_set(error, "Give - only once.", "standard input can't be read twice");
}
