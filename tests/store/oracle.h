// Works out from the specimens what a store must answer, and asserts that it does, with no warning.
// `series` is one of them, or -1 for all.
#pragma once

#include "specimen.h"

struct sums {
    int64_t cpu[SPECIMEN_STACKS][SPECIMEN_ROUTES];
    int64_t total;
    int64_t count;
    int64_t length;
    uint64_t times;  // their sum, wrapped
    int64_t sources; // it isn't compared
};

// Asserts nothing, so any thread may call it. The request's type must be `cpu`.
bool sums_read(struct store *store, int series, struct interval range,
               const struct sample_request *request, note_list *warnings, struct sums *sums,
               struct error *error);
struct sums sums_expect(const specimen_list *stored, int series, struct interval range,
                        const struct sample_request *request);

void oracle_check_samples(struct store *store, const specimen_list *stored, int series,
                          struct interval range, const struct sample_request *request);
void oracle_check_totals(struct store *store, const specimen_list *stored, struct interval range,
                         int64_t step);
void oracle_check_series(struct store *store, const specimen_list *stored, struct interval range);
// Stretches, timelines and spans. The series' specimens mustn't overlap.
void oracle_check_timelines(struct store *store, const specimen_list *stored, int series,
                            struct interval range);

static const struct sample_request CPU = {.type = "cpu"};

// Reads every series. Asserts that a warning has these words, or for NULL that there is none.
struct sums oracle_read(struct store *store, struct interval range,
                        const struct sample_request *request, const char *warning);
// Asserts that no timeline and no span is left, and that each read warns in these words.
void oracle_expect_no_timelines(struct store *store, const char *of_timelines,
                                const char *of_spans);
