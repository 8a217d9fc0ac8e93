// The answer in sentences, shared by the terminal, the HTML and the JSON.
// Names in them are shortened. Whoever shows them must still escape them.
#pragma once

#include "report/forecast/view.h"

struct fact {
    const char *key;   // in JSON
    const char *label; // for people
    char *text;
};

struct wording {
    char *service;
    char *headline;           // what to do: "Limit shop to 1.3 cores, and request 0.6"
    char *verdict;            // how it stands today
    ARRAY(struct fact) facts; // only those that apply
    char *measured;           // what the figures rest on
    char *estimated;
};

void wording_init(struct wording *wording, const struct view *view);
void wording_free(struct wording *wording);

// What the featured size does to the goals. It holds no name from the input. The caller frees it.
char *wording_outcome(const struct view *view);
