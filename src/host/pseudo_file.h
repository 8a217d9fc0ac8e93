// The small text files of /proc and /sys. On failure, errno says why.
#pragma once

#include "base/text.h"
#include "host/process.h"

// The whole file with a NUL after it, or NULL. Release it with free().
char *pseudo_file_read(const char *path_format, ...) __attribute__((format(printf, 1, 2)));

// A file that starts with an unsigned number.
bool pseudo_file_read_number(const char *folder, const char *name, int64_t *number);

// A file such as "0-3,8".
bool pseudo_file_read_cpus(const char *folder, const char *name, id_list *cpus);

// Writes with one call, as the kernel wants, to a file that exists.
bool pseudo_file_write(const char *folder, const char *name, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

// Takes what comes before the next `separator`, and the separator.
struct text pseudo_file_take(struct text *text, const char *separator);

// Whether `word` is one of the pieces between separators.
bool pseudo_file_lists(struct text list, const char *separator, const char *word);

// The rest of the first line that starts with `key`, trimmed. Empty when there is none.
struct text pseudo_file_field(const char *content, const char *key);

// The number that such a line starts with, or `fallback`.
int64_t pseudo_file_field_number(const char *content, const char *key, int64_t fallback);

bool pseudo_file_parse_cpus(struct text text, id_list *cpus);
