// Numbers as people read them: about three significant digits, and a unit.
#pragma once

#include "base/units.h"

// Cut short if it doesn't fit.
struct short_text figure_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

struct short_text figure_number(double value);           // "0.417", "12.5", "1,250"
struct short_text figure_count(double count);            // "12,480"
struct short_text figure_money(double amount);           // "20.44", "1,314"
struct short_text figure_size(double cores);             // "1.25": exact to a millicore
struct short_text figure_cores(double cores);            // "1 core", "1.25 cores"
struct short_text figure_milliseconds(double value);     // "41.2 ms"
struct short_text figure_range(double low, double high); // "38.0 to 45.1 ms"
struct short_text figure_seconds(double seconds);        // "10 ms", "20 s", "12.5 min"
struct short_text figure_share(double share);            // "0%", "<0.1%", "4.2%", "37%"
struct short_text figure_growth(double growth); // "+4.2%", "-12%"; "12.5x" from threefold up
struct short_text figure_time(int64_t time);    // "2026-03-01 12:00:05", in UTC

// "" for one, and "s" for any other count.
const char *figure_plural(double count);
