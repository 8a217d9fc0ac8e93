// What the terminal, the page and the JSON all say of a tuning. Release text with free().
#pragma once

#include "report/tuning/tuning.h"

const char *provenance_name(enum provenance provenance); // "measured", "simulated", or NULL
const char *domain_name(enum domain domain);             // "in_core", or NULL for none
const char *step_name(enum step step);                   // "tile", or NULL when unknown

char *words_headline(const struct gaps *gaps);
char *words_largest_gap(const struct gaps *gaps);
char *words_next_step(const struct gaps *gaps);
char *words_method(const struct gaps *gaps);

struct table words_metrics_table(const struct gaps *gaps);
struct table words_versions_table(const struct tuning *tuning); // empty for fewer than two
