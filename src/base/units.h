// Times and cores, to and from text. A time or a duration is an int64_t of nanoseconds.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define MICROSECOND INT64_C(1000)
#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)
#define MINUTE (60 * SECOND)
#define HOUR (3600 * SECOND)
#define DAY (24 * HOUR)

// Short text that is returned by value, for use as a printf argument.
struct short_text {
    char text[48];
};

// A plain, finite, unsigned decimal such as "1.5", with nothing after it.
bool units_parse_number(const char *text, double *number);

// "0.5" or "500m".
bool units_parse_cores(const char *text, double *cores);

// A number with us, ms, s, m, h, d or w. A bare number counts in `bare_unit`, or is refused if
// that is 0.
bool units_parse_duration(const char *text, int64_t bare_unit, int64_t *duration);

// A number of bytes, in any case: with kB, MB, GB or TB for powers of 1,000, and for powers of
// 1,024 with KiB, Ki (as Kubernetes has it) or K (as Docker and the JVM have), and so on.
bool units_parse_bytes(const char *text, uint64_t *bytes);

// RFC 3339 in UTC, to the millisecond.
struct short_text units_format_time(int64_t since_epoch);
