// What this machine lets this user do, found by trying each thing and undoing it.
#pragma once

#include <stdint.h>

#include "base/error.h"

struct check {
    const char *group; // "record", "spans" or "verify"
    const char *key;   // for JSON
    const char *title;
    const char *loss; // whole sentences: what is lost without it
    bool granted;
    struct error fault; // unless granted
};

struct checkup {
    char kernel[72]; // its release
    uint32_t user;
    bool paranoid_known;
    int paranoid;       // kernel.perf_event_paranoid
    int cgroup_version; // of the cpu controller; 0 when there is none
    bool cgroup_hybrid; // that is 1, and a v2 tree is mounted too
    bool can_record;
    bool can_record_cgroups;
    bool can_verify;            // by running a service under a quota
    ARRAY(struct check) checks; // a group's are together
};

// Release `checks` with ARRAY_FREE().
struct checkup checkup_run(void);
