// Any text as a JSON string.
#pragma once

#include <jansson.h>

// Bytes that aren't UTF-8 become U+FFFD, and NULL gives null.
json_t *json_text(const char *text);
