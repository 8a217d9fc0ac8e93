#include "base/memory.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"

static pthread_mutex_t guard_lock = PTHREAD_MUTEX_INITIALIZER;
static char guarded_path[PATH_MAX];

void memory_guard_file(const char *path)
{
    pthread_mutex_lock(&guard_lock);
    snprintf(guarded_path, sizeof guarded_path, "%s", path != NULL ? path : "");
    pthread_mutex_unlock(&guard_lock);
}

// The lock is never released, so only the first thread to get here speaks. Others may still be
// running, so neither stdio nor exit() is safe.
void memory_exhausted(void)
{
    pthread_mutex_lock(&guard_lock);
    if (guarded_path[0] != '\0') {
        unlink(guarded_path);
    }
    static const char message[] =
        "corecast: out of memory. Use a shorter recording, or allow more memory.\n";
    TEMP_FAILURE_RETRY(write(STDERR_FILENO, message, strlen(message)));
    _exit(EXIT_FAILURE);
}

static void *checked(void *block)
{
    if (block == NULL) {
        memory_exhausted();
    }
    return block;
}

void *memory_new(size_t count, size_t size)
{
    return checked(calloc(MAXIMUM(count, 1), size));
}

void *memory_resize(void *block, size_t count, size_t size)
{
    return checked(reallocarray(block, MAXIMUM(count, 1), size));
}

char *memory_format_list(const char *format, va_list arguments)
{
    char *text = NULL;
    return checked(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *memory_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = memory_format_list(format, arguments);
    va_end(arguments);
    return text;
}

static ssize_t stream_write(void *context, const char *bytes, size_t size)
{
    struct memory_stream *stream = context;
    stream->bytes = array_grow(stream->bytes, &stream->capacity, stream->size + size + 1, 1);
    *(char *)mempcpy(stream->bytes + stream->size, bytes, size) = '\0';
    stream->size += size;
    return (ssize_t)size;
}

// open_memstream() would drop what it has no room for, and set no error.
FILE *memory_stream_open(struct memory_stream *stream)
{
    *stream = (struct memory_stream){.bytes = NEW(char, 1), .capacity = 1};
    stream->out = checked(fopencookie(stream, "w", (cookie_io_functions_t){.write = stream_write}));
    return stream->out;
}

char *memory_stream_close(struct memory_stream *stream)
{
    fclose(stream->out);
    return stream->bytes;
}
