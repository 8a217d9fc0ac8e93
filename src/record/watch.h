// Records every subject of a host with one set of events for each CPU: samples all the time, and
// scheduler events in windows. Its owner decides when pieces end, and what each becomes.
//
// A piece lies wholly inside a window, or wholly outside.
#pragma once

#include "record/kernel/clocks.h"
#include "record/router.h"

struct watch_options {
    // How to sample and name, and take_piece(). The target is always the machine.
    struct record_options record;
    subject_finder *find;
    // Takes over a finished draft, which lacks only its readings and its count of CPUs. One that
    // has samples must be given to watch_send().
    void (*take_draft)(void *context, struct subject *subject, struct draft *draft);
    void *context;
};

// It must not move once it has started.
struct watch {
    struct watch_options options;
    struct record_summary summary; // what the user's rights allow, and warnings of the rest
    struct event_plan plan;        // `switches` holds while a window is open
    struct event_set events;
    struct ordering ordering;
    struct clocks clocks;
    struct namer *namer;
    struct router router;

    int64_t now;      // all records before it have been taken; on the records' clock
    uint64_t samples; // that the kernel wrote, for a subject or not
    uint64_t records; // of any other kind
    uint64_t lost;
};

// Free it whether or not this succeeds. It has no subjects until the first step or survey.
bool watch_start(struct watch *watch, const struct watch_options *options, struct error *error);
void watch_free(struct watch *watch);

// Waits at most that long, or until a signal is handled, and takes in the records.
void watch_step(struct watch *watch, int64_t patience);

// Ends the subject's piece now, or with its last record if it has no processes left.
void watch_cut(struct watch *watch, struct subject *subject);

// Ends every piece, and starts the next ones inside a window or outside. If no window can be
// opened it fails, and they start outside.
bool watch_cut_all(struct watch *watch, bool in_window, struct error *error);

// Takes over the draft. take_piece() gets its `context`, and the samples that the subject has had
// since it last sent one. `subject` may be NULL, for none.
void watch_send(struct watch *watch, const struct subject *subject, struct draft *draft);

// Follows a step of the wall clock, and returns it. Call it straight after watch_cut_all().
int64_t watch_follow_clock(struct watch *watch);

// Waits until take_piece() has had all that was sent.
void watch_finish(struct watch *watch);
