#include "report/text/figures.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

// Beyond this a figure means nothing, and its digits would not fit.
#define MOST_SHOWN 1e20

struct short_text figure_format(const char *format, ...)
{
    struct short_text result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

struct short_text figure_count(double count)
{
    if (!(fabs(count) < MOST_SHOWN)) {
        return figure_format("n/a");
    }
    struct short_text digits = figure_format("%.0f", fabs(count));
    struct short_text result = figure_format("%s", count <= -0.5 ? "-" : "");
    char *end = result.text + strlen(result.text);
    size_t length = strlen(digits.text);
    for (size_t index = 0; index < length; index++) {
        if (index > 0 && (length - index) % 3 == 0) {
            *end++ = ',';
        }
        *end++ = digits.text[index];
    }
    *end = '\0';
    return result;
}

struct short_text figure_number(double value)
{
    double size = fabs(value);
    if (size < 0.0005) {
        return figure_format("0");
    }
    if (size < 0.9995) {
        return figure_format("%.3f", value);
    }
    if (size < 9.995) {
        return figure_format("%.2f", value);
    }
    return size < 99.95 ? figure_format("%.1f", value) : figure_count(value);
}

struct short_text figure_money(double amount)
{
    return fabs(amount) < 999.995 ? figure_format("%.2f", amount) : figure_count(amount);
}

struct short_text figure_size(double cores)
{
    return figure_format("%.10g", round(cores * 1000) / 1000 + 0.0);
}

const char *figure_plural(double count)
{
    return count == 1 ? "" : "s";
}

struct short_text figure_cores(double cores)
{
    return figure_format("%s core%s", figure_size(cores).text,
                         figure_plural(round(cores * 1000) / 1000));
}

struct short_text figure_milliseconds(double value)
{
    return figure_format("%s ms", figure_number(value).text);
}

struct short_text figure_range(double low, double high)
{
    return figure_format("%s to %s ms", figure_number(low).text, figure_number(high).text);
}

struct short_text figure_seconds(double seconds)
{
    if (seconds < 0.9995) {
        return figure_format("%.3g ms", seconds * 1000);
    }
    if (seconds < 600) {
        return figure_format("%.3g s", seconds);
    }
    return seconds < 7200 ? figure_format("%.3g min", seconds / 60)
                          : figure_format("%.4g h", seconds / 3600);
}

struct short_text figure_share(double share)
{
    double percent = 100 * share;
    if (percent < 1e-7) {
        return figure_format("0%%");
    }
    if (percent < 0.1) {
        return figure_format("<0.1%%");
    }
    return percent < 9.95 ? figure_format("%.1f%%", percent)
                          : figure_format("%s%%", figure_count(percent).text);
}

struct short_text figure_growth(double growth)
{
    if (!isfinite(growth)) {
        return figure_format("n/a");
    }
    if (growth >= 2) {
        double ratio = 1 + growth;
        return ratio < 99.95 ? figure_format("%.1fx", ratio)
                             : figure_format("%sx", figure_count(ratio).text);
    }
    double percent = 100 * growth;
    if (fabs(percent) < 0.05) {
        return figure_format("0%%");
    }
    return figure_format(fabs(percent) < 99.95 ? "%+.3g%%" : "%+.0f%%", round(10 * percent) / 10);
}

struct short_text figure_time(int64_t time)
{
    struct short_text text = units_format_time(time);
    return figure_format("%.10s %.8s", text.text, text.text + sizeof "YYYY-MM-DD");
}
