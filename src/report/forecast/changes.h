// The commands that apply a size, and that undo it.
// They hold placeholders in capitals, never a name from the input, so they are safe to paste.
#pragma once

#include "forecast/result.h"

#define CHANGE_COUNT 3

struct change {
    const char *key;      // in JSON
    const char *platform; // for people
    char apply[128];
    char rollback[128];
    const char *note; // what to know before running them
    // The runtime's settings, which go first. Both are empty when there are none.
    char configure[384];
    char unconfigure[256];
};

// The size's variables as a shell takes them, each after `before`. A list of flags keeps what it
// holds today, as OLD_FLAGS. Release it with free().
char *changes_variables(const struct candidate *size, const char *before);

void changes_make(struct change changes[CHANGE_COUNT], const struct forecast *forecast,
                  const struct candidate *size);
