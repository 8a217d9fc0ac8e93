// The flame graph that `flame` and `diff` write to -o: a page or a picture, by the name's ending.
#pragma once

#include "report/flame/flame.h"

#define WANTS_GRAPH_FILE "a file's name that ends in .html or .svg"

bool graph_file_parse(const char *value, const char **path);
bool graph_file_write(const char *path, const struct flame_report *report, struct error *error);
