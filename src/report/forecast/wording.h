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
    char *headline;           // what to do: "Give shop a cpuset of 2 cores"
    char *verdict;            // how it stands today
    ARRAY(struct fact) facts; // only those that apply
    char *measured;           // what the figures rest on
    char *estimated;
};

void wording_init(struct wording *wording, const struct view *view);
void wording_free(struct wording *wording);

// What the featured size does to the goals. It holds no name from the input. The caller frees it.
char *wording_outcome(const struct view *view);

// The collector and the threads that the runtime would start with at a size. NULL if there is
// nothing to say. The caller frees it.
char *wording_runtime(const struct forecast *forecast, const struct candidate *size);
