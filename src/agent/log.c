#include "agent/log.h"

#include "base/calendar.h"
#include "base/units.h"

#define BETWEEN_REPEATS (60 * SECOND)

void log_line(log_writer *write, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *line = memory_format_list(format, arguments);
    va_end(arguments);
    write(line);
    free(line);
}

bool log_is_due(struct log_limit *limit)
{
    int64_t now = calendar_monotonic();
    if (now < limit->next) {
        return false;
    }
    limit->next = now + BETWEEN_REPEATS;
    return true;
}
