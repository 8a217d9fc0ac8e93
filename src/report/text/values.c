#include "report/text/values.h"

#include <math.h>

#include "report/text/figures.h"

struct step {
    const char *name;
    double size;
};

// Three significant digits, without trailing zeroes, in the largest step that the value reaches.
static struct short_text figure_in_steps(double value, const struct step *steps, size_t count)
{
    size_t index = 0;
    while (index + 1 < count && fabs(value) >= 0.9995 * steps[index + 1].size) {
        index++;
    }
    double scaled = fabs(value) / steps[index].size;
    struct short_text number = scaled < 100 ? figure_format("%.3g", scaled) : figure_count(scaled);
    return figure_format("%s%s%s", value < 0 ? "-" : "", number.text, steps[index].name);
}

struct short_text value_figure(double value, const char *unit)
{
    static const struct step times[] = {{" ns", 1}, {" us", 1e3}, {" ms", 1e6}, {" s", 1e9}};
    static const struct step sizes[] = {
        {" B", 1}, {" KiB", 0x1p10}, {" MiB", 0x1p20}, {" GiB", 0x1p30}, {" TiB", 0x1p40}};
    static const struct step plain = {"", 1};
    if (value != 0 && unit_nanoseconds(unit) > 0) {
        return figure_in_steps(value * (double)unit_nanoseconds(unit), times, COUNT_OF(times));
    }
    if (value != 0 && unit_bytes(unit) > 0) {
        return figure_in_steps(value * (double)unit_bytes(unit), sizes, COUNT_OF(sizes));
    }
    return figure_in_steps(value, &plain, 1);
}

char *value_title(const struct stack_sums *sums)
{
    struct short_text time = {""};
    if (sums->duration > 0 && unit_nanoseconds(sums->unit) == 0) {
        time = figure_format(" (%s)", value_figure(sums->duration, "nanoseconds").text);
    }
    bool names_event = sums->chose_event && sums->event != NULL;
    return memory_format("Total %s: %s%s%s%s", sums->type,
                         value_figure(sums->total, sums->unit).text, time.text,
                         names_event ? ", of the event " : "", names_event ? sums->event : "");
}
