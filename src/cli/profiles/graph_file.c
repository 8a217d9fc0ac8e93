#include "cli/profiles/graph_file.h"

#include <string.h>

#include "cli/common/output.h"

static bool has_ending(const char *path, const char *ending)
{
    const char *dot = strrchr(path, '.');
    return dot != NULL && strcasecmp(dot, ending) == 0;
}

bool graph_file_parse(const char *value, const char **path)
{
    *path = value;
    return has_ending(value, ".svg") || has_ending(value, ".html") || has_ending(value, ".htm");
}

bool graph_file_write(const char *path, const struct flame_report *report, struct error *error)
{
    return output_write(path, has_ending(path, ".svg") ? report_flame_svg : report_flame_html,
                        report, error);
}
