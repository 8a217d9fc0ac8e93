#include "base/units.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/memory.h"

// Reads a leading decimal, and returns what follows it, or NULL if there is none.
static const char *read_decimal(const char *text, double *number)
{
    size_t length = strspn(text, "0123456789.");
    char *end = NULL;
    *number = strtod(text, &end);
    return length > 0 && end == text + length && isfinite(*number) ? end : NULL;
}

bool units_parse_number(const char *text, double *number)
{
    const char *rest = read_decimal(text, number);
    return rest != NULL && *rest == '\0';
}

bool units_parse_cores(const char *text, double *cores)
{
    const char *unit = read_decimal(text, cores);
    if (unit != NULL && strcmp(unit, "m") == 0) {
        *cores /= 1000;
        return true;
    }
    return unit != NULL && *unit == '\0';
}

bool units_parse_bytes(const char *text, uint64_t *bytes)
{
    static const struct {
        const char *name;
        double size;
    } units[] = {{"", 1},        {"B", 1},        {"kB", 1e3},     {"MB", 1e6},     {"GB", 1e9},
                 {"TB", 1e12},   {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40},
                 {"Ki", 0x1p10}, {"Mi", 0x1p20},  {"Gi", 0x1p30},  {"Ti", 0x1p40},  {"K", 0x1p10},
                 {"M", 0x1p20},  {"G", 0x1p30},   {"T", 0x1p40}};
    double number = 0;
    const char *unit = read_decimal(text, &number);
    for (size_t index = 0; unit != NULL && index < COUNT_OF(units); index++) {
        double size = number * units[index].size;
        if (strcasecmp(unit + strspn(unit, " "), units[index].name) == 0 && size < 0x1p63) {
            *bytes = (uint64_t)size;
            return true;
        }
    }
    return false;
}

bool units_parse_duration(const char *text, int64_t bare_unit, int64_t *duration)
{
    const struct {
        const char *name;
        int64_t length;
    } units[] = {{"", bare_unit}, {"us", MICROSECOND}, {"ms", MILLISECOND}, {"s", SECOND},
                 {"m", MINUTE},   {"h", HOUR},         {"d", DAY},          {"w", 7 * DAY}};
    double number = 0;
    const char *unit = read_decimal(text, &number);
    if (unit == NULL) {
        return false;
    }
    unit += strspn(unit, " ");
    for (size_t index = 0; index < COUNT_OF(units); index++) {
        double nanoseconds = number * (double)units[index].length;
        if (strcmp(unit, units[index].name) == 0 && units[index].length > 0 && nanoseconds < 1e18) {
            *duration = llround(nanoseconds);
            return true;
        }
    }
    return false;
}

struct short_text units_format_time(int64_t since_epoch)
{
    struct short_text result;
    time_t seconds = since_epoch / SECOND;
    struct tm parts;
    size_t length = strftime(result.text, sizeof result.text, "%FT%T", gmtime_r(&seconds, &parts));
    snprintf(result.text + length, sizeof result.text - length, ".%03dZ",
             (int)(llabs(since_epoch % SECOND) / MILLISECOND));
    return result;
}
