// What a request picks: series by a selector and a profile type, and samples by span and call site.
#pragma once

#include "range/scope/scope.h"
#include "server/querier/methods.h"
#include "server/querier/profile_type.h"

// The series that store the type under one name.
struct pick_part {
    struct scope scope;
    const char *name;
    bool is_derived; // its samples are read by that name, and their CPU time is the value
};

struct pick {
    struct profile_type type;
    bool is_snapshot;
    bool mixes_events; // some series has several, which may have watched the same time
    struct selector for_store;
    struct selector for_types;
    ARRAY(struct pick_part) parts;

    struct dictionary *dictionary;
    ARRAY(uint32_t) call_site; // functions' names, from the root
    struct intern_table spans;
    struct intern_table traces;
};

// A request's start and end, which are in milliseconds. Without both, a listing takes all time.
bool pick_read_range(struct message request, bool is_listing, struct interval *range,
                     struct error *error);

// A pick must not move. Free it whatever the result. Finding nothing is no failure.
bool pick_open(struct pick *pick, struct querier_call *call, struct message request,
               struct interval range, struct dictionary *dictionary, struct error *error);
void pick_free(struct pick *pick);

// Passes on the samples that are picked, with one value: that of the type, by its listed name.
struct pick_filter {
    const struct pick *pick;
    const struct pick_part *part;
    struct sample_sink next;
    bool drops_labels;

    // Of the present source.
    size_t column;
    struct value_type type;
};

struct sample_sink pick_filter_sink(struct pick_filter *filter);

// What a value in this unit is multiplied by to be in the one that was asked for.
double pick_scale(const struct pick *pick, const char *unit);
