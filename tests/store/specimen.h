// Made-up uploads, in a form plain enough for a test to work out any answer by itself.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/random.h"
#include "base/units.h"
#include "store/store.h"

#define SPECIMEN_SERIES 3
#define SPECIMEN_STACKS 48
#define SPECIMEN_ROUTES 3 // the values of the label `route`; 0 stands for none
#define SPECIMEN_ROW_LIMIT 40
#define SPECIMEN_THREADS 2

#define AN_HOUR (3600 * SECOND)
#define A_DAY (24 * AN_HOUR)
#define SPECIMEN_EPOCH (INT64_C(19968) * A_DAY) // a multiple of 64 days, in 2024
#define ALL_TIME ((struct interval){INT64_MIN, INT64_MAX})

#define ASSERT_WORKS(call, error)                                                                  \
    do {                                                                                           \
        if (!(call)) {                                                                             \
            fail_msg("%s", (error).cause);                                                         \
        }                                                                                          \
    } while (0)

enum specimen_kind {
    SPECIMEN_SUMMED,    // no times, as from Go; it has the type `cpu` alone
    SPECIMEN_TIMED,     // the others have `samples` too
    SPECIMEN_RECORDING, // with a scheduler event for each sample, and a span for each
    SPECIMEN_KINDS,
};

struct specimen_row {
    int stack;
    int route;
    int thread;
    int64_t time;
    int64_t cpu;
};

struct specimen {
    uint64_t number; // its digest
    int series;
    enum specimen_kind kind;
    struct interval interval;
    size_t row_count;
    struct specimen_row rows[SPECIMEN_ROW_LIMIT];
};
typedef ARRAY(struct specimen) specimen_list;

// The same arguments give the same one.
struct specimen specimen_make(uint64_t number, int series, enum specimen_kind kind,
                              struct interval interval);

// Ten minutes in each of so many hours, counted from SPECIMEN_EPOCH. Free the list.
specimen_list specimen_make_hours(int series, enum specimen_kind kind, int64_t first,
                                  int64_t count);

// It asserts nothing, so any thread or process may call it.
bool specimen_write(struct store *store, const struct specimen *specimen,
                    struct write_result *result, struct error *error);

// One at a time. It asserts that each works.
void specimens_write(struct store *store, const specimen_list *specimens);

// One upload to series 0. Each sample has a label of its own, and all have stack 0.
void specimen_write_requests(struct store *store, int64_t start, int64_t count, int64_t value);

// A read of one series, or of all for -1. Free its list of series.
struct store_read specimen_read(int series, struct interval range, note_list *warnings);

label_set specimen_labels(int series); // free them
uint64_t specimen_series_id(int series);
int specimen_stack(const struct dictionary *dictionary, uint32_t stack);
