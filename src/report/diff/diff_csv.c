// RFC 4180, with a row for each function.
#include <math.h>

#include "report/diff/diff_wording.h"
#include "report/text/escape.h"

static void write_value(FILE *out, long double value)
{
    bool is_whole = value == floorl(value);
    fprintf(out, is_whole ? ",%.0Lf" : ",%.15Lg", value);
}

static void write_change(FILE *out, const struct change *change)
{
    static const char *const words[] = {[SIGNIFICANCE_UNKNOWN] = "",
                                        [SIGNIFICANCE_NOISE] = "false",
                                        [SIGNIFICANCE_CHANGE] = "true"};
    write_value(out, change->values[DIFF_BASE]);
    write_value(out, change->values[DIFF_NEW]);
    write_value(out, change->difference);
    fprintf(out, ",%.15g,%.15g,%.15g,%s", change->percents[DIFF_BASE], change->percents[DIFF_NEW],
            change->points, words[change->significance]);
}

void report_diff_csv(FILE *out, const struct diff_view *view)
{
    static const char *const keys[] = {"base",    "new",      "diff",       "base_pct",
                                       "new_pct", "diff_pct", "significant"};
    const struct diff *diff = view->diff;
    fputs("name,mode,type,unit,stacks", out);
    for (int part = 0; part < DIFF_PARTS; part++) {
        for (size_t key = 0; key < COUNT_OF(keys); key++) {
            fprintf(out, ",%s_%s", diff_part_name(part), keys[key]);
        }
    }
    fputs("\r\n", out);
    for (size_t row = 0; row < MINIMUM(view->most_rows, diff->functions.count); row++) {
        const struct diff_function *function = &diff->functions.items[row];
        escape_write_csv(out, function->name);
        fprintf(out, ",%s,", diff_mode_name(diff->mode));
        escape_write_csv(out, diff->type);
        fputc(',', out);
        escape_write_csv(out, diff->unit);
        fprintf(out, ",%zu", function->stacks);
        write_change(out, &function->parts[DIFF_SELF]);
        write_change(out, &function->parts[DIFF_TOTAL]);
        fputs("\r\n", out);
    }
}
