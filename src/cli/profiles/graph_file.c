#include "cli/profiles/graph_file.h"

#include "cli/common/output.h"
#include "options/values.h"

bool graph_file_parse(const char *value, const char **path)
{
    *path = value;
    return flag_has_ending(value, ".svg") || flag_has_ending(value, ".html") ||
           flag_has_ending(value, ".htm");
}

bool graph_file_write(const char *path, const struct flame_report *report, struct error *error)
{
    return output_write(path, flag_has_ending(path, ".svg") ? report_flame_svg : report_flame_html,
                        report, error);
}
