#include "range/forecast/reader.h"

#include <string.h>

#include "formats/formats.h"
#include "profile/intervals.h"
#include "profile/span_copy.h"
#include "range/forecast/minutes.h"

#define STILL_RUNNING (5 * MINUTE)
#define SPAN_MARGIN (SECOND / 2) // samples show a recording's edges only so closely
#define MOST_PROBES 96

static const char *label_of(const struct window_reader *reader, size_t series, const char *name)
{
    return labels_get(&reader->scope->series.items[series].labels, name);
}

// An instance's own spans, if they are labelled so. Else all but those of other instances: an SDK
// may have another name for it, and the forecast can tell whose they are.
static series_id_list list_span_series(const struct window_reader *reader, size_t series,
                                       struct interval interval)
{
    const char *own = label_of(reader, series, LABEL_INSTANCE);
    series_id_list named = {0};
    series_id_list possible = {0};
    ARRAY_EACH (sibling, reader->siblings) {
        const char *name = labels_get(&sibling->labels, LABEL_INSTANCE);
        if (!sibling->has_spans || interval_overlap(sibling->extent, interval) < 0) {
            continue;
        }
        if (name[0] != '\0' && strcmp(name, own) == 0) {
            ARRAY_PUSH(named, sibling->id);
        } else if (name[0] == '\0' ||
                   intern_find(&reader->instances, name, strlen(name)) == NO_ID) {
            ARRAY_PUSH(possible, sibling->id);
        }
    }
    free(named.count > 0 ? possible.items : named.items);
    return named.count > 0 ? named : possible;
}

static bool read_spans(const struct window_reader *reader, const struct timeline_window *window,
                       struct profile *profile, struct error *error)
{
    struct store_read read = reader->scope->read;
    read.range = (struct interval){MAXIMUM(window->interval.start - SPAN_MARGIN, 0),
                                   window->interval.end + SPAN_MARGIN};
    if (reader->spans != NULL) {
        spans_copy(profile, reader->spans, read.range);
        return true;
    }
    read.series = list_span_series(reader, window->series, window->interval);
    bool good =
        progress_check(read.progress, error) &&
        (read.series.count == 0 || store_read_spans(reader->scope->store, &read, profile, error));
    ARRAY_FREE(read.series);
    // An exporter that tries again repeats spans, which is worth no warning.
    note_list warnings = profile->warnings;
    profile->warnings = (note_list){0};
    formats_finish(profile);
    notes_free(&profile->warnings);
    profile->warnings = warnings;
    return good;
}

// The versions that still ran at the end. A series without the label is of any version.
static void find_present_versions(struct window_reader *reader, struct intern_table *present)
{
    const struct survey *survey = reader->survey;
    size_t count = reader->scope->series.count;
    int64_t end = survey->usage.seen.end;
    intern_add_text(present, "");
    for (size_t series = 0; series < count; series++) {
        const char *version = label_of(reader, series, LABEL_VERSION);
        if (survey->lives[series].end >= end - STILL_RUNNING) {
            intern_add_text(present, version);
        }
    }
    bool has_old = false;
    bool has_settled = false;
    for (size_t series = 0; series < count; series++) {
        const char *version = label_of(reader, series, LABEL_VERSION);
        bool is_old = intern_find(present, version, strlen(version)) == NO_ID;
        if (survey->lives[series].end > 0 && version[0] != '\0') {
            has_old |= is_old;
            has_settled |= !is_old && survey->lives[series].start <= end - DAY;
        }
    }
    reader->is_young_version = has_old && !has_settled;
}

static bool holds_peak(const struct window_reader *reader, const struct timeline_window *window)
{
    struct interval peak = reader->survey->usage.peak.interval;
    return window->series == reader->survey->peak_series &&
           (double)interval_overlap(window->interval, peak) >=
               0.75 * (double)(peak.end - peak.start);
}

static void keep_size(stretch_list *stretches, struct cpu_size size)
{
    size_t kept = 0;
    ARRAY_EACH (stretch, *stretches) {
        if (!cpu_sizes_differ(stretch_size(stretch), size)) {
            stretches->items[kept++] = *stretch;
        }
    }
    stretches->count = kept;
}

static bool shortlist_series(struct window_reader *reader, size_t series, bool is_old_version,
                             struct error *error)
{
    stretch_list stretches;
    bool good = stretches_list(reader->scope, series, reader->scope->read.range, &stretches, error);
    if (reader->as_it_is) {
        keep_size(&stretches, reader->survey->usage.size);
    }
    window_list windows = windows_cut(&stretches, series);
    ARRAY_EACH (window, windows) {
        series_id_list spans = list_span_series(reader, series, window->interval);
        window->has_spans = spans.count > 0 || reader->spans != NULL;
        window->is_old_version = is_old_version;
        window->holds_peak = holds_peak(reader, window);
        ARRAY_FREE(spans);
    }
    windows_shortlist(&windows, &reader->windows);
    ARRAY_FREE(windows);
    ARRAY_FREE(stretches);
    return good;
}

bool window_reader_open(struct window_reader *reader, const struct scope *scope,
                        const struct survey *survey, const struct profile *spans, bool as_it_is,
                        struct error *error)
{
    *reader = (struct window_reader){
        .scope = scope, .survey = survey, .spans = spans, .as_it_is = as_it_is};
    bool good = store_list_series(scope->store, &scope->read, label_of(reader, 0, LABEL_SERVICE),
                                  &reader->siblings, error);
    ARRAY_EACH (sibling, reader->siblings) {
        const char *name = labels_get(&sibling->labels, LABEL_INSTANCE);
        if (sibling->has_timelines) {
            intern_add_text(&reader->instances, name);
        }
    }
    struct intern_table present = {0};
    find_present_versions(reader, &present);
    for (size_t series = 0; good && series < scope->series.count; series++) {
        const char *version = label_of(reader, series, LABEL_VERSION);
        bool is_old = intern_find(&present, version, strlen(version)) == NO_ID;
        good = !scope->series.items[series].has_timelines ||
               shortlist_series(reader, series, is_old, error);
    }
    intern_free(&present);
    return good;
}

void window_reader_free(struct window_reader *reader)
{
    series_list_free(&reader->siblings);
    intern_free(&reader->instances);
    ARRAY_FREE(reader->windows);
}

static bool count_spans(const struct window_reader *reader, struct timeline_window *window,
                        struct error *error)
{
    struct profile *scratch = profile_new();
    bool good = read_spans(reader, window, scratch, error);
    window->spans = scratch->spans.spans.count;
    window->has_spans = false;
    ARRAY_EACH (span, scratch->spans.spans) {
        window->has_spans |= span_is_request(span) && span->start >= window->interval.start &&
                             span->start < window->interval.end;
    }
    profile_free(scratch);
    return good;
}

static struct timeline_window *find_uncounted(const struct window_reader *reader,
                                              const struct window_choice *choice)
{
    ARRAY_EACH (index, choice->windows) {
        struct timeline_window *window = &reader->windows.items[*index];
        if (window->has_spans && window->spans == 0) {
            return window;
        }
    }
    return NULL;
}

bool window_reader_choose(struct window_reader *reader, struct window_choice *choice,
                          struct error *error)
{
    for (int probes = 1;; probes++) {
        *choice = windows_choose(&reader->windows, reader->survey->peak_load);
        struct timeline_window *uncounted = find_uncounted(reader, choice);
        if (uncounted == NULL) {
            return true;
        }
        ARRAY_FREE(choice->windows);
        if (!count_spans(reader, uncounted, error)) {
            return false;
        }
        ARRAY_EACH (window, reader->windows) {
            window->has_spans &= probes < MOST_PROBES || window->spans > 0;
        }
    }
}

static bool has_scheduler(const struct timeline *timeline)
{
    ARRAY_EACH (event, timeline->events) {
        if (event->kind == EVENT_SWITCH_IN) {
            return true;
        }
    }
    return false;
}

// Empties the profile into `kept`, so that the next window joins nothing of this one.
static void set_aside(struct profile *profile, uint32_t group, bool wants_scheduler,
                      struct profile *kept)
{
    ARRAY_EACH (timeline, profile->timelines) {
        if (has_scheduler(timeline) == wants_scheduler && timeline->recorded.count > 0) {
            ARRAY_PUSH(kept->timelines, *timeline);
            ARRAY_PUSH(kept->timeline_groups, group);
        } else {
            timeline_free(timeline);
        }
    }
    ARRAY_EACH (span, profile->spans.spans) {
        span->resource += (uint32_t)kept->spans.resources.count;
        span->trace_id[1] ^= group; // a span that two windows have finds its parent in its own
        ARRAY_PUSH(kept->spans.spans, *span);
    }
    ARRAY_EACH (resource, profile->spans.resources) {
        ARRAY_PUSH(kept->spans.resources, *resource);
        ARRAY_PUSH(kept->resource_groups, group);
    }
    ARRAY_FREE(profile->timelines);
    ARRAY_FREE(profile->spans.spans);
    ARRAY_FREE(profile->spans.resources);
}

static bool read_window(const struct window_reader *reader, const struct timeline_window *window,
                        struct profile *profile, struct error *error)
{
    struct interval range = reader->scope->read.range;
    range.start = MAXIMUM(range.start, window->reach.start);
    range.end = MINIMUM(range.end, window->reach.end);
    struct store_read read = scope_read_one(reader->scope, window->series, range);
    if (!progress_check(read.progress, error) ||
        !store_read_timelines(reader->scope->store, &read, profile, error) ||
        (window->has_spans && !read_spans(reader, window, profile, error))) {
        return false;
    }
    profile_lift_span_labels(profile);
    return true;
}

bool window_reader_read(const struct window_reader *reader, const struct window_choice *choice,
                        struct profile *profile, struct error *error)
{
    struct profile kept = {0};
    bool good = true;
    for (uint32_t group = 0; good && group < choice->windows.count; group++) {
        const struct timeline_window *window = &reader->windows.items[choice->windows.items[group]];
        progress_report(reader->scope->read.progress, "Reading the busiest windows",
                        (double)group / (double)choice->windows.count);
        good = read_window(reader, window, profile, error);
        set_aside(profile, group, window->has_scheduler, &kept);
        if (good && kept.timelines.count == 0) {
            good = error_set(error, "Ask again. If it stays so, run 'corecast store check'.",
                             "the timeline of the busiest window, at %s, can't be read",
                             units_format_time(window->interval.start).text);
        }
    }
    profile->timelines = kept.timelines;
    profile->spans = kept.spans;
    profile->timeline_groups = kept.timeline_groups;
    profile->resource_groups = kept.resource_groups;
    return good;
}
