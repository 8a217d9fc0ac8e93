// The work of one instance, with everything that its old size did to it taken out.
//
// A job is a list of steps. Jobs meet in lanes: anything with a number of places and a queue, be it
// a pool of workers, an event loop, an interpreter's lock or a mutex.
#pragma once

#include <stdbool.h>

#include "base/array.h"
#include "base/intern.h"

enum step_kind {
    STEP_RUN,     // `length` of CPU time, holding a place in `lane` meanwhile
    STEP_WAIT,    // `length` off the CPU; with 0, just go to the back of the lane's queue
    STEP_SPAWN,   // begin `length` of CPU time in `lane`, alongside this job
    STEP_JOIN,    // wait for all that this job has spawned
    STEP_ACQUIRE, // take a place in `lane`, and keep it across waits
    STEP_RELEASE,
};

struct step {
    int64_t length;
    uint32_t lane;
    enum step_kind kind;
};
typedef ARRAY(struct step) step_list;

// Who gets a lane's next free place.
enum order {
    ORDER_ARRIVAL,
    // An event loop: each round runs the timers that are due, and then all that became ready in the
    // round before.
    ORDER_ROUNDS,
    // Go: a task whose timer fires goes first, and a turn counts from its own start.
    ORDER_TIMERS_FIRST,
};

// Which of a runtime's thread counts gives a lane its places after a restart.
enum sizing {
    SIZING_FIXED,
    SIZING_HANDLERS,
    SIZING_COLLECTOR,
    SIZING_MARKING,
    SIZING_COUNT,
};

struct lane {
    int64_t turn; // a running job gives way to one that has waited this long; 0 for never
    int places;   // 0 for no limit
    enum order order;
    enum sizing sizing;
    bool serves;      // a request starts when it first runs here
    bool pausable;    // its jobs stand still while the world is stopped
    bool stops_world; // while it is acquired
};

// Every workload has these lanes. Each background thread has one more after them.
enum {
    LANE_FREE,    // no limit
    LANE_SERVING, // where requests run
    LANE_POOL,    // the workers, each kept for a whole request
    LANE_FRONT,   // the thread that accepts requests and hands them on
    LANE_HELPER,  // the threads that requests hand work to
    LANE_LOCK,
    LANE_PAUSE,
    LANE_COLLECTOR, // the threads that share the work of a pause
    LANE_MARKING,   // those that collect beside the handlers
    LANE_COUNT,
};

enum release {
    RELEASE_AT_TIME,
    RELEASE_AFTER_START,  // of `trigger`, in a lane that serves
    RELEASE_AFTER_FINISH, // of `trigger`
};

struct job {
    int64_t arrival; // when it came in the recording
    int64_t delay;   // after its trigger
    uint32_t first_step;
    uint32_t step_count;
    uint32_t endpoint; // NO_ID for background work
    uint32_t request;  // the recorded request that this is, or NO_ID
    uint32_t trigger;  // a job's index
    enum release release;
    bool warm_up; // happens once after a start
};
typedef ARRAY(struct job) job_list;

// What jobs are made of. Several workloads share one.
struct program {
    ARRAY(struct lane) lanes;
    step_list steps;
};

struct workload {
    const struct program *program;
    job_list jobs;  // those released at a time are in order of arrival
    int64_t length; // of the recording
};

// The jobs that each job sets off, in order, as chains that end in NO_ID. Both are by job.
struct followers {
    uint32_t *first;
    uint32_t *next;
};

struct followers followers_link(const job_list *jobs);
void followers_free(struct followers *followers);
