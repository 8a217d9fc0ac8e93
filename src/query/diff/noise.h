// Tells change from noise. Noise has two parts: which samples happened to be taken, and how runs
// of one program differ. The second is measured where a side has several profiles, and otherwise
// assumed.
#pragma once

#include "query/diff/assumption.h"
#include "query/diff/chance.h"

// That anything unchanged is called significant, in a whole diff.
#define DIFF_RISK 0.05

struct findings {
    struct finding *items; // as the tallies
    double weight;         // of all that were tested
    double risk;
    struct finding whole; // never significant in relative mode
};

// Why change can't be told from noise, as a clause; or NULL if it can.
const char *noise_doubt(const struct footing *footing, const struct tallies *tallies);

// Only for tallies without a doubt. The functions share `risk`, and the whole has half DIFF_RISK.
struct findings findings_make(const struct footing *footing, const struct tallies *tallies,
                              struct assumption assumption, double risk);
void findings_free(struct findings *findings);

// About the least growth that would be significant for one of the findings.
double findings_reach(const struct findings *findings, const struct finding *finding);

// Whether both sides have enough of it for its ratio to mean something.
bool tally_is_well_sampled(const struct tally *tally);

// Of a well-sampled tally: the logarithm of NEW over BASE, and its variance by sampling alone.
double tally_log_ratio(const struct tally *tally);
double tally_counting(const struct tally *tally);
