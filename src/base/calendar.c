#include "base/calendar.h"

#include <ctype.h>
#include <strings.h>
#include <time.h>

#include "base/memory.h"
#include "base/units.h"

#define FIRST_YEAR 1970
#define LAST_YEAR 2260 // 63 bits of nanoseconds end in 2262

static bool take_digits(struct text *text, size_t count, int limit, int *number)
{
    if (text->size < count) {
        return false;
    }
    struct text digits = text_first(*text, count);
    uint64_t value = 0;
    if (!text_take_number(&digits, limit, &value) || digits.size > 0) {
        return false;
    }
    *text = text_after(*text, count);
    *number = (int)value;
    return true;
}

// The digits after a point.
static int64_t take_fraction(struct text *text, int64_t unit)
{
    int64_t nanoseconds = 0;
    while (text->size > 0 && character_is_digit(text->start[0])) {
        unit /= 10;
        nanoseconds += (text->start[0] - '0') * unit;
        *text = text_after(*text, 1);
    }
    return nanoseconds;
}

bool calendar_take_zone(struct text *text, int64_t *offset)
{
    *offset = 0;
    if (text_take(text, "Z") || text_take(text, "z")) {
        return true;
    }
    struct text rest = *text;
    int sign = text_take(&rest, "-") ? -1 : text_take(&rest, "+");
    int hours = 0;
    int minutes = 0;
    if (sign == 0 || !take_digits(&rest, 2, 23, &hours)) {
        return false;
    }
    bool has_colon = text_take(&rest, ":");
    if (!take_digits(&rest, 2, 59, &minutes) && has_colon) {
        return false;
    }
    *offset = sign * (hours * 60 + minutes) * MINUTE;
    *text = rest;
    return true;
}

// `parts` has the year and the month as they are written. Fails for a day that the month lacks.
static bool join_parts(struct tm parts, int64_t *time)
{
    if (parts.tm_year < FIRST_YEAR || parts.tm_year > LAST_YEAR) {
        return false;
    }
    parts.tm_year -= 1900;
    int month = --parts.tm_mon;
    int day = parts.tm_mday;
    time_t seconds = timegm(&parts);
    // A month or a day that is too large has carried over, perhaps far past the last year.
    if (parts.tm_mon != month || parts.tm_mday != day) {
        return false;
    }
    *time = seconds * SECOND;
    return true;
}

static bool take_point(struct text *text)
{
    return text->size > 1 && character_is_digit(text->start[1]) &&
           (text_take(text, ".") || text_take(text, ","));
}

bool calendar_take_time(struct text *text, int64_t *time, bool *has_zone)
{
    struct text rest = *text;
    struct tm parts = {0};
    bool good = take_digits(&rest, 4, LAST_YEAR, &parts.tm_year) && text_take(&rest, "-") &&
                take_digits(&rest, 2, 12, &parts.tm_mon) && text_take(&rest, "-") &&
                take_digits(&rest, 2, 31, &parts.tm_mday) &&
                (text_take(&rest, "T") || text_take(&rest, "t") || text_take(&rest, " ")) &&
                take_digits(&rest, 2, 23, &parts.tm_hour) && text_take(&rest, ":") &&
                take_digits(&rest, 2, 59, &parts.tm_min) && text_take(&rest, ":") &&
                take_digits(&rest, 2, 59, &parts.tm_sec);
    if (!good || !join_parts(parts, time)) {
        return false;
    }
    if (take_point(&rest)) {
        *time += take_fraction(&rest, SECOND);
    }
    int64_t offset = 0;
    *has_zone = calendar_take_zone(&rest, &offset);
    *time -= offset;
    *text = rest;
    return true;
}

static bool take_integer(struct text *text, int limit, int *number)
{
    uint64_t value = 0;
    bool taken = text_take_number(text, limit, &value);
    *number = (int)value;
    return taken;
}

static bool take_any_case(struct text *text, const char *word, size_t size)
{
    if (text->size < size || strncasecmp(text->start, word, size) != 0) {
        return false;
    }
    *text = text_after(*text, size);
    return true;
}

static void skip_any_of(struct text *text, const char *characters)
{
    while (text->size > 0 && text->start[0] != '\0' && strchr(characters, text->start[0]) != NULL) {
        *text = text_after(*text, 1);
    }
}

// An English month, whole or in three letters.
static bool take_month_name(struct text *text, int *month)
{
    const char *const names[] = {"January",   "February", "March",    "April",
                                 "May",       "June",     "July",     "August",
                                 "September", "October",  "November", "December"};
    for (size_t index = 0; index < COUNT_OF(names); index++) {
        if (take_any_case(text, names[index], strlen(names[index])) ||
            take_any_case(text, names[index], 3)) {
            *month = (int)index + 1;
            return true;
        }
    }
    return false;
}

static bool take_date(struct text *text, struct tm *parts, bool *is_ambiguous)
{
    int numbers[3] = {0};
    size_t named = COUNT_OF(numbers);
    bool is_dotted = false;
    for (size_t place = 0; place < COUNT_OF(numbers); place++) {
        if (place > 0) {
            is_dotted = text_starts_with(*text, ".");
            skip_any_of(text, "-/., ");
        }
        if (!take_integer(text, LAST_YEAR, &numbers[place])) {
            if (place == 2 || !take_month_name(text, &numbers[place])) {
                return false;
            }
            named = place;
        }
    }
    if (numbers[0] >= FIRST_YEAR) {
        *parts = (struct tm){.tm_year = numbers[0], .tm_mon = numbers[1], .tm_mday = numbers[2]};
        return true;
    }
    bool month_first = named == 0 || numbers[1] > 12;
    *parts = (struct tm){
        .tm_year = numbers[2] < 70 ? numbers[2] + 2000 : numbers[2],
        .tm_mon = numbers[month_first ? 0 : 1],
        .tm_mday = numbers[month_first ? 1 : 0],
    };
    // Wherever dates have dots, the day comes first.
    *is_ambiguous = named == COUNT_OF(numbers) && !is_dotted && parts->tm_mday <= 12 &&
                    parts->tm_mday != parts->tm_mon;
    return true;
}

static bool take_time_of_day(struct text *text, struct tm *parts, struct written_time *written)
{
    if (!take_integer(text, 23, &parts->tm_hour) || !text_take(text, ":") ||
        !take_digits(text, 2, 59, &parts->tm_min) ||
        (text_take(text, ":") && !take_digits(text, 2, 59, &parts->tm_sec))) {
        return false;
    }
    written->has_fraction = take_point(text);
    written->time = written->has_fraction ? take_fraction(text, SECOND) : 0;
    skip_any_of(text, " ");
    bool is_afternoon = take_any_case(text, "PM", 2);
    if (is_afternoon || take_any_case(text, "AM", 2)) {
        if (parts->tm_hour > 12) {
            return false;
        }
        parts->tm_hour = parts->tm_hour % 12 + (is_afternoon ? 12 : 0);
    }
    return true;
}

bool calendar_parse_written(struct text text, struct written_time *written)
{
    *written = (struct written_time){0};
    struct tm parts;
    if (!take_date(&text, &parts, &written->is_ambiguous)) {
        return false;
    }
    skip_any_of(&text, "Tt:,@ ");
    int64_t whole = 0;
    if (!take_time_of_day(&text, &parts, written) || !join_parts(parts, &whole)) {
        return false;
    }
    skip_any_of(&text, " ");
    int64_t offset = 0;
    bool is_named = text_take(&text, "UTC") || text_take(&text, "GMT");
    bool has_offset = calendar_take_zone(&text, &offset);
    written->has_zone = is_named || has_offset;
    written->time += whole - offset;
    // Go writes the zone's name after its offset.
    if (has_offset && text_take(&text, " ")) {
        while (text.size > 0 && isupper((unsigned char)text.start[0])) {
            text = text_after(text, 1);
        }
    }
    return text.size == 0;
}

bool calendar_take_decimal(struct text *text, int64_t unit, int64_t *nanoseconds)
{
    uint64_t whole = 0;
    if (!text_take_number(text, INT64_MAX / unit - 1, &whole)) {
        return false;
    }
    *nanoseconds = (int64_t)whole * unit + (text_take(text, ".") ? take_fraction(text, unit) : 0);
    return true;
}

bool calendar_parse_moment(const char *text, int64_t now, int64_t *time)
{
    struct text rest = text_of(text);
    if (text_take(&rest, "now")) {
        int64_t ago = 0;
        bool good =
            rest.size == 0 || (text_take(&rest, "-") && units_parse_duration(rest.start, 0, &ago));
        *time = now - ago;
        return good;
    }
    bool has_zone = false;
    if (calendar_take_time(&rest, time, &has_zone)) {
        return has_zone && rest.size == 0;
    }
    return calendar_take_decimal(&rest, SECOND, time) && rest.size == 0;
}

int64_t calendar_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

int64_t calendar_monotonic(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}
