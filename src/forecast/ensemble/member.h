// One version of everything that a recording leaves open: the period's phase, the machine's speed,
// the stand-ins for missing requests, and the bursts drawn again. An ensemble is several of them.
#pragma once

#include "forecast/ensemble/resample.h"
#include "forecast/instances.h"

#define MEMBERS 16

// What a member finds at one size.
struct finding {
    struct statistics *groups; // for each endpoint, and then for all requests together
    struct throttling throttling;
    double load;
    bool is_cliff; // a runtime was restarted with another collector
};

struct member;

// Replays the recording at its own size, and fills in `today`. The instances and the options must
// outlive the member.
struct member *member_new(const struct instance_set *instances,
                          const struct forecast_options *options, size_t number,
                          struct finding *today);
void member_free(struct member *member); // accepts NULL

// Without spans there is one group, whose latencies are the delays that the size adds.
void member_replay(const struct member *member, double cores, struct finding *finding);

// Adds the latencies, uncorrected, that the replay at the recorded size gave the endpoint's
// recorded requests, and those that they really had.
void member_fit(const struct member *member, size_t endpoint, integer_list *replayed,
                integer_list *recorded);

// A standard normal value for each member, evenly spread over the members.
double member_deviation(size_t number);
