// How far a range's advice can be trusted. Its weakest part decides.
#pragma once

#include "forecast/result.h"

enum confidence_level {
    CONFIDENCE_NONE, // no size is advised
    CONFIDENCE_LOW,
    CONFIDENCE_MEDIUM,
    CONFIDENCE_HIGH,
};

struct confidence {
    enum confidence_level level;
    note_list reasons; // what holds it down, the worst first; or else what it rests on
};

// The forecast must be of a range. Release the reasons with notes_free().
struct confidence confidence_judge(const struct forecast *forecast);

// The most that so long a watch allows.
enum confidence_level confidence_of_time(double seconds);
