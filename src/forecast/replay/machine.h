// A model of how Linux gives CPU time to one cgroup: fair sharing of its CPUs in slices, and the
// CFS bandwidth quota with its per-CPU balances, tick-late accounting and cpu.stat counters.
//
// It knows tasks only as ids with an amount of work. The caller owns the clock: it submits work,
// calls machine_settle(), and calls machine_advance() when the time of machine_next() comes.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/heap.h"
#include "forecast/period.h"

struct limit {
    int cpus;      // that the cgroup may run on
    int host_cpus; // the scheduler's slice follows the host
    int64_t quota; // CPU time per period; 0 for none
    // A slice ends on time, as with HRTICK or a program that often reads its CPU clock. Otherwise
    // it ends at the next tick, or when a wake-up makes the kernel look.
    bool prompt_slices;
    uint64_t seed; // for the choice of a CPU when all are busy
    int64_t phase; // periods begin at this time, modulo the period
};

// As in cpu.stat.
struct throttling {
    uint64_t periods;
    uint64_t throttled;
};

struct machine;

// EEVDF's base slice on a host with so many CPUs.
int64_t machine_slice(int host_cpus);

struct machine *machine_new(const struct limit *limit);
void machine_free(struct machine *machine);

// Makes a task runnable. Ids should be small and dense. A task that `continues` is the same thread
// as the one that just finished or was withdrawn: it keeps that CPU and the rest of its slice.
// A `pausable` task stands still while the machine is paused.
void machine_submit(struct machine *machine, int64_t now, uint32_t task, int64_t work,
                    bool continues, bool pausable);

// Takes back a runnable task, and returns the work it has left. Not while paused.
int64_t machine_withdraw(struct machine *machine, int64_t now, uint32_t task);

void machine_pause(struct machine *machine, int64_t now, bool paused);

// Gives free CPUs to waiting tasks. Call it after each batch of changes.
void machine_settle(struct machine *machine, int64_t now);

// When something next happens, or INT64_MAX.
int64_t machine_next(const struct machine *machine);

// Handles one event at the time of machine_next(). Returns a task whose work is done, or NO_ID.
uint32_t machine_advance(struct machine *machine, int64_t now);

// When the quota next lets work run: `now`, unless a CPU is throttled.
int64_t machine_resumes(const struct machine *machine, int64_t now);

struct throttling machine_throttling(const struct machine *machine);
