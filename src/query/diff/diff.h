// What changed from BASE to NEW, and whether it is more than noise. A side is a list of profiles,
// whose sums have been shaped alike. Time follows the stacks of all profiles, and memory the
// distinct stacks. docs/reference/diff.md gives the method.
#pragma once

#include "query/sums.h"

enum diff_side_index {
    DIFF_BASE,
    DIFF_NEW,
    DIFF_SIDES,
};

enum diff_mode {
    DIFF_DEFAULT,  // absolute for snapshots, and otherwise relative
    DIFF_ABSOLUTE, // values as they are; of several profiles, their mean
    DIFF_RELATIVE, // the smaller total is scaled up to the larger
    DIFF_RATE,     // for each second of `length`
    DIFF_REQUEST,  // for each of `requests`
};

struct diff_input {
    const struct stack_sums *profiles;
    size_t count; // at least 1
    // What one sample of each profile stands for, in any one unit, or 0 if that isn't known.
    // NULL takes it from `duration` and `count`.
    const double *periods;
    // Not 0 where `profiles` are the parts in time of one selection: how many stored profiles that
    // holds. Absolute mode then takes their sum, and not their mean.
    uint64_t stored;
};

#define DIFF_USUAL_NOISE (-1.0) // by the profiles' length, as short runs vary more
#define DIFF_USUAL_LEAST_SHARE 0.01

// Growths and shares are fractions: 0.05 is 5%.
struct diff_options {
    enum diff_mode mode;
    double noise; // how much the cost of a run varies, where the profiles don't show it
    bool merges;
    bool has_gate;
    double most_growth; // that passes the gate
    double least_share; // of NEW, below which the gate ignores a function
};

enum significance {
    SIGNIFICANCE_UNKNOWN, // there are neither counts nor a spread to go by
    SIGNIFICANCE_NOISE,
    SIGNIFICANCE_CHANGE,
};

// A long double holds any int64_t, so what isn't scaled stays exact.
struct change {
    long double values[DIFF_SIDES]; // scaled
    long double difference;
    double percents[DIFF_SIDES]; // of the side's total; 0 if that is 0
    double points;               // the difference of those
    enum significance significance;
};

enum diff_part {
    DIFF_SELF,
    DIFF_TOTAL,
    DIFF_PARTS,
};

struct diff_function {
    const char *name;
    size_t stacks; // the distinct ones that it is in, on either side
    struct change parts[DIFF_PARTS];
};

struct diff_side {
    size_t profiles;
    uint64_t stored;   // as in the input
    long double total; // in the diff's unit, and not scaled
    double scale;
    uint64_t count;    // of samples; these three are 0 if any profile doesn't say
    double seconds;    // that the profiles ran
    uint64_t requests; // served in that time

    // All its profiles as one, for a graph. Times `merged_scale`, its values are the scaled ones.
    // It has only a type, a unit, a total and stacks, and only if `merges` was set.
    struct stack_sums merged;
    double merged_scale;
};

struct offence {
    const char *name; // NULL for the whole profile
    enum diff_part part;
    double growth; // infinite for what BASE doesn't have
    double excess; // what it gained, as a share of NEW's total
};

struct gate {
    enum {
        GATE_NONE,
        GATE_PASSED,
        GATE_TRIPPED,
        GATE_BLIND, // it can't judge, for the reason in `diff.doubt`
    } verdict;
    double most_growth;
    ARRAY(struct offence) offences; // the whole first, and then by excess
    // About the least growth that would be significant, for the whole or the best function.
    double reach;
};

// It points into the sums and the dictionary that it was made from.
struct diff {
    enum diff_mode mode; // never DIFF_DEFAULT
    const char *type;
    const char *unit;
    struct diff_side sides[DIFF_SIDES];
    struct change whole;
    ARRAY(struct diff_function) functions;
    size_t changed;    // how many of them have a significant part
    double noise;      // that was assumed
    const char *doubt; // why change can't be told from noise, as a clause; else NULL
    struct gate gate;
};

// Refuses unlike types, units and events, and a mode whose divisor isn't known. Free the diff
// whatever the result.
bool diff_find(struct diff *diff, const struct diff_input inputs[DIFF_SIDES],
               const struct diff_options *options, const struct dictionary *dictionary,
               note_list *warnings, struct error *error);
void diff_free(struct diff *diff);

enum diff_column {
    DIFF_BY_CHANGE, // significant functions first; then by the size of the difference in self
    DIFF_BY_NAME,
    DIFF_BY_SELF, // in NEW
    DIFF_BY_TOTAL,
    DIFF_BY_STACKS,
    DIFF_BY_SELF_DIFFERENCE,
    DIFF_BY_TOTAL_DIFFERENCE,
};

struct diff_order {
    enum diff_column column;
    bool by_values; // differences are of values, and not of percentages
    bool reversed;  // names ascend and the others descend, unless this is set
};

// Ties go by name.
void diff_sort(struct diff *diff, const struct diff_order *order);

// `focus` is from shape_apply().
void diff_warn_of_focus(const struct diff *diff, uint32_t focus, note_list *warnings);

bool diff_function_changed(const struct diff_function *function);
const char *diff_mode_name(enum diff_mode mode);
const char *diff_side_name(enum diff_side_index side); // "BASE" or "NEW"
