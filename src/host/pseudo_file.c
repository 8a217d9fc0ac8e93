#include "host/pseudo_file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "host/file.h"

#define CPU_NUMBER_LIMIT 65535

char *pseudo_file_read(const char *path_format, ...)
{
    va_list arguments;
    va_start(arguments, path_format);
    char *path = memory_format_list(path_format, arguments);
    va_end(arguments);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    free(path);
    return (char *)file_read_all(descriptor, SIZE_MAX).start;
}

bool pseudo_file_read_number(const char *folder, const char *name, int64_t *number)
{
    char *content = pseudo_file_read("%s/%s", folder, name);
    int64_t value = content == NULL ? -1 : pseudo_file_field_number(content, "", -1);
    free(content);
    if (value >= 0) {
        *number = value;
    }
    return value >= 0;
}

bool pseudo_file_read_cpus(const char *folder, const char *name, id_list *cpus)
{
    char *content = pseudo_file_read("%s/%s", folder, name);
    bool parsed = content != NULL && pseudo_file_parse_cpus(text_trim(text_of(content)), cpus);
    free(content);
    return parsed;
}

bool pseudo_file_write(const char *folder, const char *name, const char *format, ...)
{
    char *path = memory_format("%s/%s", folder, name);
    int descriptor = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);
    free(path);
    if (descriptor < 0) {
        return false;
    }
    va_list arguments;
    va_start(arguments, format);
    char *content = memory_format_list(format, arguments);
    va_end(arguments);
    bool written = TEMP_FAILURE_RETRY(write(descriptor, content, strlen(content))) >= 0;
    free(content);
    close(descriptor);
    return written;
}

struct text pseudo_file_take(struct text *text, const char *separator)
{
    struct text piece = text_first(*text, text_find(*text, separator));
    *text = text_after(*text, MINIMUM(piece.size + strlen(separator), text->size));
    return piece;
}

bool pseudo_file_lists(struct text list, const char *separator, const char *word)
{
    while (list.size > 0) {
        if (text_equals(text_trim(pseudo_file_take(&list, separator)), word)) {
            return true;
        }
    }
    return false;
}

struct text pseudo_file_field(const char *content, const char *key)
{
    struct text rest = text_of(content);
    while (rest.size > 0) {
        struct text line = pseudo_file_take(&rest, "\n");
        if (text_take(&line, key)) {
            return text_trim(line);
        }
    }
    return rest;
}

int64_t pseudo_file_field_number(const char *content, const char *key, int64_t fallback)
{
    struct text field = pseudo_file_field(content, key);
    uint64_t number = 0;
    return text_take_number(&field, INT64_MAX, &number) ? (int64_t)number : fallback;
}

bool pseudo_file_parse_cpus(struct text text, id_list *cpus)
{
    cpus->count = 0;
    do {
        uint64_t first = 0;
        if (!text_take_number(&text, CPU_NUMBER_LIMIT, &first)) {
            return false;
        }
        uint64_t last = first;
        if (text_take(&text, "-") && !text_take_number(&text, CPU_NUMBER_LIMIT, &last)) {
            return false;
        }
        for (uint64_t cpu = first; cpu <= last; cpu++) {
            ARRAY_PUSH(*cpus, (int32_t)cpu);
        }
    } while (text_take(&text, ","));
    return text.size == 0 && cpus->count > 0;
}
