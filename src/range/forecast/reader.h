// Finds the windows of one service that are worth replaying, and reads them with their spans.
#pragma once

#include "range/forecast/survey.h"

struct window_reader {
    const struct scope *scope;
    const struct survey *survey;
    const struct profile *spans; // in place of the store's, or NULL
    series_list siblings;        // all of the service's series: the selector may not fit its spans'
    struct intern_table instances; // the labels of those that have timelines
    window_list windows;           // the shortlist
    bool as_it_is;
    bool is_young_version;
};

// With `as_it_is`, windows at another size than today's are left out. Free the reader whatever the
// result.
bool window_reader_open(struct window_reader *reader, const struct scope *scope,
                        const struct survey *survey, const struct profile *spans, bool as_it_is,
                        struct error *error);
void window_reader_free(struct window_reader *reader);

// As windows_choose(), but it sees for itself which windows have spans.
bool window_reader_choose(struct window_reader *reader, struct window_choice *choice,
                          struct error *error);

// Each window becomes a group of its own in the profile, numbered by its place in the choice.
bool window_reader_read(const struct window_reader *reader, const struct window_choice *choice,
                        struct profile *profile, struct error *error);
