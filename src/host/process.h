// What /proc says about a process. `root` is the folder that holds proc/ and sys/: HOST_ROOT for
// this machine, or a tree that a test made. A process can exit at any moment, so the functions that
// return a bare false do so when it is gone, and the caller decides whether that matters.
#pragma once

#include <stdint.h>

#include "base/error.h"

#define HOST_ROOT ""

// More bytes of arguments, or of environment, than the kernel lets a program start with.
#define PROCESS_WORDS_LIMIT ((size_t)8 << 20)

// Process ids, thread ids or CPU numbers. Functions that fill one replace what it held.
typedef ARRAY(int32_t) id_list;

bool ids_contain(const id_list *ids, int32_t id);
void ids_sort(id_list *ids); // and drops repeats

struct task_status {
    char name[64];         // raw bytes, not yet valid UTF-8
    char state;            // 'R' running or runnable, 'S' or 'D' blocked, 'Z' a zombie, ...
    int32_t pid;           // of its process
    int32_t parent;        // of its process
    int32_t namespace_pid; // as its innermost PID namespace numbers them; the same as the
    int32_t namespace_tid; //   plain ids where it shares ours
    uint32_t user;         // effective uid
};

// `tid` is any thread's id; a process's id names its main thread.
bool process_read_status(const char *root, int32_t tid, struct task_status *status);

// These lists ascend.
void process_list_all(const char *root, id_list *pids);
bool process_list_threads(const char *root, int32_t pid, id_list *tids);
void process_list_descendants(const char *root, int32_t pid, id_list *pids); // without `pid`
bool process_list_cpus(const char *root, int32_t pid, id_list *cpus);        // its affinity
bool process_list_online_cpus(const char *root, id_list *cpus);

// How many CPUs any of these processes of this machine may run on; 0 when unknown.
int process_count_cpus(const id_list *pids);

// User and system time of all its threads, dead ones too, in nanoseconds. It moves in steps of a
// clock tick, 10 ms. `children` is that of the children that it has waited for.
bool process_read_cpu_time(const char *root, int32_t pid, int64_t *own, int64_t *children);

// When it began, in clock ticks since boot. That tells it from a later process with the same id.
bool process_read_start(const char *root, int32_t pid, uint64_t *ticks);

// Whether it is gone or on its way out, when v1 shows it in the top cgroups.
bool process_is_exiting(const char *root, int32_t pid);

// Whether /proc numbers processes as our PID namespace does, and isn't that of one above it.
bool process_ids_are_ours(const char *root);

// Whether it has a TCP socket that waits for connections.
bool process_is_listening(const char *root, int32_t pid);
