// Takes in the profiles of a diff, one after another, and finds the type that they all
// have. Every type that may still be the one is summed, so nothing is read twice.
#pragma once

#include "query/sums.h"

// What else a profile said.
struct intake_facts {
    bool wall_clock;
    struct interval watched; // within the selection's times
};

// One of each for every profile, in the order in which they came.
struct intake_result {
    size_t count;
    struct stack_sums *sums;
    double *periods; // for a diff_input
    struct intake_facts *facts;
};

struct intake;

// The dictionary and the selection must outlive it.
struct intake *intake_new(struct dictionary *dictionary, const struct selection *selection);
void intake_free(struct intake *intake); // accepts NULL

// It refuses a source that has no type in common with those before it.
struct sample_sink intake_sink(struct intake *intake);

// Makes one profile of the sources since the last call, if need be of none. `name` is for messages,
// where no source gave one.
void intake_close_profile(struct intake *intake, const char *name);

// Call it after the last profile. Unless the selection names a type, it takes one that is some
// profile's default, or else `samples`. Free the result whatever the outcome.
bool intake_finish(struct intake *intake, struct intake_result *result, note_list *warnings,
                   struct error *error);
void intake_result_free(struct intake_result *result);
