#include "options/values.h"

#include "base/calendar.h"
#include "forecast/options.h"

// Sums and differences of times must not overflow.
#define LATEST_MOMENT (INT64_MAX / 2)

bool flag_parse_count(const char *value, size_t most, size_t *count)
{
    struct text text = text_of(value);
    uint64_t number = 0;
    bool good = text_take_number(&text, most, &number);
    *count = number;
    return good && text.size == 0 && number > 0;
}

bool flag_parse_int(const char *value, int most, int *count)
{
    size_t number = 0;
    bool good = flag_parse_count(value, most, &number);
    *count = (int)number;
    return good;
}

bool flag_parse_number(const char *value, double least, double most, double *number)
{
    return units_parse_number(value, number) && *number >= least && *number <= most;
}

bool flag_parse_percent(const char *value, double least, double most, double *share)
{
    struct text text = text_of(value);
    char *digits = memory_format("%.*s", (int)(text.size - text_ends_with(text, "%")), value);
    double percent = 0;
    bool good = flag_parse_number(digits, least, most, &percent);
    free(digits);
    *share = percent / 100;
    return good;
}

bool flag_parse_cores(const char *value, double *cores)
{
    return units_parse_cores(value, cores) && *cores >= FORECAST_LEAST_CORES &&
           *cores <= FORECAST_MOST_CORES;
}

bool flag_parse_duration(const char *value, int64_t least, int64_t most, int64_t *duration)
{
    return units_parse_duration(value, SECOND, duration) && *duration >= least && *duration <= most;
}

bool flag_parse_size(const char *value, uint64_t least, uint64_t most, uint64_t *bytes)
{
    return units_parse_bytes(value, bytes) && *bytes >= least && *bytes <= most;
}

bool flag_parse_moment(const char *value, int64_t *time)
{
    return calendar_parse_moment(value, calendar_now(), time) && *time >= 0 &&
           *time <= LATEST_MOMENT;
}

bool flag_parse_output(const char *value, const char **path)
{
    *path = value;
    return value[0] != '\0' && strcmp(value, "-") != 0;
}

bool flag_has_ending(const char *path, const char *ending)
{
    const char *dot = strrchr(path, '.');
    return dot != NULL && strcasecmp(dot, ending) == 0;
}

bool flag_parse_page(const char *value, const char **path)
{
    static const char *const others[] = {".json", ".svg", ".txt", ".csv", ".md", ".pdf", ".png"};
    for (size_t index = 0; index < COUNT_OF(others); index++) {
        if (flag_has_ending(value, others[index])) {
            return false;
        }
    }
    return flag_parse_output(value, path);
}

int flag_find_choice(const char *value, const char *const *names, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        if (names[index] != NULL && strcmp(names[index], value) == 0) {
            return (int)index;
        }
    }
    return -1;
}

bool flag_parse_list(const char *value, bool (*read)(void *target, const char *item), void *target)
{
    char *copy = memory_format("%s", value);
    bool good = true;
    for (char *rest = copy; good && rest != NULL;) {
        const char *item = strsep(&rest, ",");
        good = read(target, item + strspn(item, " "));
    }
    free(copy);
    return good;
}

bool flag_check_range(int64_t from, int64_t to, struct error *error)
{
    return from < to ||
           error_set(error, "Give the earlier time to --from. Without --to, a range ends now.",
                     "the range from %s to %s is empty", units_format_time(from).text,
                     units_format_time(to).text);
}
