#include "formats/perf/script/header.h"

#include "base/units.h"
#include "formats/perf/script/line.h"

// Takes "KEY :" and the blanks around the colon.
static bool take_key(struct text *line, const char *key)
{
    struct text rest = *line;
    if (!text_take(&rest, key)) {
        return false;
    }
    rest = text_trim_start(rest);
    if (!text_take(&rest, ":")) {
        return false;
    }
    *line = text_trim_start(rest);
    return true;
}

// "2026-01-05 10:49:44.026733 = 1767610184.026733 (TOD) = 2270.625348426 (monotonic)"
// The date is in the local time of whoever ran `perf script`, so only the numbers are used.
static bool read_reference_time(struct perf_header *header, struct text line)
{
    int64_t time_of_day = 0;
    int64_t clock = 0;
    if (!text_take_through(&line, "= ") || !perf_take_time(&line, &time_of_day) ||
        !text_take(&line, " (TOD) = ") || !perf_take_time(&line, &clock)) {
        return false;
    }
    header->wall_clock = true;
    header->clock_offset = text_contains(line, "realtime") ? 0 : time_of_day - clock;
    return true;
}

// "name = cycles:u, , id = { 5, 6 }, { sample_period, sample_freq } = 4000, freq = 1, ..."
static void read_event(struct perf_header *header, struct dictionary *dictionary, struct text line)
{
    if (!text_take(&line, "name = ") || header->settings.count == PERF_EVENT_LIMIT) {
        return;
    }
    struct text name = text_first(line, text_find(line, ", "));
    uint64_t number = 0;
    if (!text_take_through(&line, "sample_freq } = ") ||
        !text_take_number(&line, UINT64_MAX, &number)) {
        return;
    }
    bool is_frequency = text_contains(line, ", freq = 1");
    ARRAY_PUSH(header->settings, (struct perf_event_setting){
                                     .event = dictionary_add_view(dictionary, name),
                                     .frequency = is_frequency ? number : 0,
                                     .period = is_frequency ? 0 : number,
                                 });
}

bool perf_header_add_line(struct perf_header *header, struct dictionary *dictionary,
                          struct text line)
{
    line = text_trim(line);
    uint64_t cpus = 0;
    if (take_key(&line, "captured on")) {
        // A recording without records may have come before.
        ARRAY_FREE(header->settings);
        *header = (struct perf_header){0};
    } else if (take_key(&line, "hostname")) {
        header->host = dictionary_add_view(dictionary, line);
    } else if (take_key(&line, "nrcpus online") && text_take_number(&line, PERF_CPU_LIMIT, &cpus)) {
        header->cpus = (int)cpus;
    } else if (take_key(&line, "event")) {
        read_event(header, dictionary, line);
    } else if (take_key(&line, "clockid")) {
        header->names_clock = true;
        header->wall_clock = header->wall_clock || text_starts_with(line, "realtime");
    } else if (take_key(&line, "reference time")) {
        return read_reference_time(header, line);
    }
    return true;
}
