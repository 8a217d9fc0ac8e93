// An object of a JSON log, as an entry.
#pragma once

#include "base/intern.h"
#include "formats/json/node.h"
#include "formats/requests/entry.h"

struct known_key {
    struct column column;
    enum writer writer; // if only one writer has such a key
};

// All zeroes to start with.
struct log_objects {
    struct intern_table keys;
    ARRAY(struct known_key) known; // by the key's id
    char numbers[FIELD_COUNT][32]; // the latest entry's, as text
    bool assumed_envoy;            // from no more than "start_time" and "duration"
};

// False for an object that logs no request. The entry points into the object and into `objects`.
bool log_object_parse(struct log_objects *objects, struct node object, struct entry *entry);
void log_objects_free(struct log_objects *objects);
